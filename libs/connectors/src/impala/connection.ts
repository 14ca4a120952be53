import * as z from 'zod';
import { isPlainName } from '../hive/sql-text.ts';
import { accountOptions, checkAccount, servicePrincipalSchema } from '../kerberos/options.ts';
import { urlOrFields } from '../shared/url-or-fields.ts';
import { connectionFields, switchSchema } from '../sql/connection.ts';

const URL_FORM = 'impala://user:password@host:21050/database?option=value';
const PORTS = { binary: 21_050, http: 28_000 };

const fieldsSchema = z
  .strictObject({
    ...connectionFields,
    user: connectionFields.user.default('anonymous'),
    port: z.coerce.number().int().min(1).max(65_535).optional().describe('21050, or 28000 for the HTTP transport.'),
    database: z
      .string()
      .refine(isPlainName, 'expected letters, digits and _')
      .default('default')
      .describe('Where names without a database are looked up.'),
    auth: z
      .enum(['plain', 'nosasl', 'kerberos'])
      .optional()
      .describe('`plain` with a password. Without one, both are tried.'),
    principal: servicePrincipalSchema,
    ...accountOptions,
    transport: z.enum(['binary', 'http']).default('binary').describe('Thrift on a socket, or over HTTP.'),
    http_path: z.string().default('cliservice').describe('The path of the HTTP endpoint.'),
    pool: z
      .string()
      .regex(/^[\w.-]+$/, 'expected a name such as root.etl')
      .optional()
      .describe('The admission control pool.'),
    abort_on_error: switchSchema
      .default(true)
      .describe('Fails on a damaged file or value, which Impala would skip or read as NULL.'),
    timeout: z.coerce.number().positive().max(86_400).default(600).describe('Seconds that the server may stay silent.'),
  })
  .refine(({ tls, ca_file }) => tls || ca_file === undefined, 'ca_file has no effect without TLS: set tls=true')
  .refine(
    ({ auth, transport, password }) => auth !== 'nosasl' || transport === 'http' || !password,
    'auth=nosasl checks no password: remove one of them',
  )
  .superRefine(checkAccount)
  .overwrite((fields) => ({
    ...fields,
    port: fields.port ?? PORTS[fields.transport],
    ...((fields.principal ?? fields.kerberos_principal) !== undefined && { auth: 'kerberos' as const }),
  }));

export type ImpalaConnection = z.output<typeof fieldsSchema> & { port: number };

/** The properties of Cloudera's JDBC driver and of Hive's, in lower case. The others only tune a driver. */
const JDBC_OPTIONS: Record<string, string> = {
  uid: 'user',
  user: 'user',
  pwd: 'password',
  password: 'password',
  ssl: 'tls',
  transportmode: 'transport',
  httppath: 'http_path',
  request_pool: 'pool',
  authmech: 'auth',
  auth: 'auth',
  principal: 'principal',
  kerberos_principal: 'kerberos_principal',
  keytab_file: 'keytab_file',
};
const JDBC_AUTH: Record<string, string> = { 0: 'nosasl', 1: 'kerberos', 2: 'plain', 3: 'plain', ldap: 'plain' };

function jdbcFields(properties: readonly string[]): [string, string][] {
  const fields = properties.flatMap((property): [string, string][] => {
    const [, typed = '', value = ''] = /^([\w.]+)=(.*)$/s.exec(property) ?? [];
    if (typed === '' && property !== '') throw new Error(URL_FORM);
    // Left out, it would read with the account's own rights. As an unknown field, it is refused by name.
    if (/^(DelegationUID|impala\.doas\.user)$/i.test(typed)) return [[typed, value]];
    const name = Object.hasOwn(JDBC_OPTIONS, typed.toLowerCase()) ? JDBC_OPTIONS[typed.toLowerCase()] : undefined;
    if (name === 'auth') return [[name, JDBC_AUTH[value.toLowerCase()] ?? value.toLowerCase()]];
    if (name === 'transport') return [[name, /^http$/i.test(value) ? 'http' : 'binary']];
    return name === undefined ? [] : [[name, value]];
  });
  const valueOf = (name: string): string | undefined =>
    properties.find((property) => property.toLowerCase().startsWith(`${name}=`))?.slice(name.length + 1);
  const [service, host] = [valueOf('krbservicename'), valueOf('krbhostfqdn')];
  if (valueOf('authmech') === '1' && (service ?? host))
    fields.push(['principal', `${service ?? 'impala'}/${host ?? '_HOST'}`]);
  const isBare = properties.some((property) => /^UseSasl=0$/i.test(property));
  return fields.map(([name, value]) => [name, isBare && name === 'auth' && value === 'plain' ? 'nosasl' : value]);
}

function fieldsOfUrl(written: string): Record<string, string> {
  const isJdbc = /^jdbc:/i.test(written);
  const [address = '', ...properties] = isJdbc ? written.slice('jdbc:'.length).split(';') : [written];
  const url = new URL(address);
  const isMistyped = url.hash !== '' || /[/@]/.test(url.pathname.slice(1)) || /^\?[^=]*@/.test(url.search);
  if (isMistyped || !/^(impala|hive2?):$/.test(url.protocol)) throw new Error(URL_FORM);
  const parts = { user: url.username, password: url.password, port: url.port, database: url.pathname.slice(1) };
  return Object.fromEntries([
    ['host', url.hostname],
    ...Object.entries(parts).flatMap(([name, value]) => (value ? [[name, decodeURIComponent(value)]] : [])),
    // Impala's files are never read, so the URL of a Hive connection serves as it is.
    ...[...url.searchParams].filter(([name]) => name !== 'webhdfs'),
    ...jdbcFields(properties),
  ]) as Record<string, string>;
}

export const connectionSchema = urlOrFields(fieldsSchema, fieldsOfUrl, URL_FORM) as z.ZodType<ImpalaConnection>;
