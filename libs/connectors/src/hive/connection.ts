import { userInfo } from 'node:os';
import { suggestName } from '@tidegate/job';
import * as z from 'zod';
import { accountOptions, checkAccount, servicePrincipalSchema } from '../kerberos/options.ts';

const flag = z.union([z.boolean(), z.stringbool()], { error: 'expected true or false' });
const HOST = String.raw`(?:[\w.-]+|\[[\da-fA-F:.]+\])`;

const nameNodes = z.preprocess(
  (value) => (typeof value === 'string' ? value.split(',').map((node) => node.trim()) : value),
  z.array(z.string().regex(new RegExp(`^${HOST}:\\d{1,5}$`), 'expected host:port, such as namenode:9870')).min(1),
);

const options = {
  user: z.string().min(1).optional().describe('The account, for HiveServer2 and for WebHDFS.'),
  password: z.string().optional().describe('For LDAP or custom authentication.'),
  auth: z
    .enum(['plain', 'nosasl', 'kerberos'])
    .default('plain')
    .describe('`plain` suits the server modes NONE, LDAP and CUSTOM.'),
  principal: servicePrincipalSchema,
  ...accountOptions,
  transport: z.enum(['binary', 'http']).default('binary').describe('As in hive.server2.transport.mode.'),
  http_path: z.string().default('cliservice').describe('The path of the HTTP endpoint.'),
  tls: flag.default(false).describe('Connects to HiveServer2 with TLS and checks its certificate.'),
  ca_file: z.string().optional().describe('A PEM file of the authorities to trust.'),
  webhdfs: nameNodes.optional().describe('The HTTP addresses of the NameNodes, active and standby.'),
  webhdfs_tls: flag.optional().describe('Whether WebHDFS uses HTTPS. The default is the value of `tls`.'),
  hdfs_name: z.string().optional().describe('What `hdfs://NAME/` calls that HDFS, where a gateway hides it.'),
  timeout: z.coerce.number().positive().max(86_400).default(600).describe('Seconds that the server may stay silent.'),
};

const fieldsSchema = z
  .strictObject({
    host: z.string().min(1).describe('The HiveServer2 or Spark Thrift Server.'),
    port: z.coerce.number().int().min(1).max(65_535).optional().describe('10000, or 10001 for the HTTP transport.'),
    database: z.string().min(1).optional().describe('Where names without a database are looked up.'),
    ...options,
  })
  .refine((fields) => fields.ca_file === undefined || fields.tls || fields.webhdfs_tls === true, {
    error: 'ca_file has no effect without TLS: add tls=true',
  })
  .refine((fields) => fields.auth !== 'nosasl' || fields.transport === 'http' || !fields.password, {
    error: 'auth=nosasl checks no password: remove one of them',
  })
  .superRefine(checkAccount)
  .overwrite((fields) => (fields.principal === undefined ? fields : { ...fields, auth: 'kerberos' as const }));

/** `product` names another server that speaks the protocol, in errors. */
export type HiveConnection = z.output<typeof fieldsSchema> & { product?: 'Impala' };

const JDBC_OPTIONS: Record<string, string> = { transportMode: 'transport', httpPath: 'http_path', ssl: 'tls' };
const JDBC_REFUSALS: Record<string, string> = {
  servicediscoverymode: 'ZooKeeper discovery is not supported: give the host and port of one HiveServer2',
  ssltruststore: 'Java trust stores cannot be read: export the certificate as PEM and name it in ca_file',
};
const URL_FORM = 'expected hive://user:password@host:port/database?option=value, with special characters %-encoded';
const URL_PARTS = new RegExp(
  `^(hive|jdbc:hive2)://(?:([^:/?#@]*)(?::([^/?#]*))?@)?(${HOST})(?::(\\d+))?(?:/([^;?#/]*))?([;?].*)?$`,
  'i',
);

/** Errors quote no value: any part of a mistyped URL may be a piece of the password. */
function fieldsOfUrl(url: string): Record<string, string> {
  const isJdbc = /^jdbc:/i.test(url);
  const refusal = Object.entries(JDBC_REFUSALS).find(([name]) => url.toLowerCase().includes(`;${name}=`));
  if (isJdbc && refusal) throw new Error(refusal[1]);
  const [, scheme, user, password, host, port, database, rest = ''] = URL_PARTS.exec(url.trim()) ?? [];
  if (scheme === undefined) throw new Error(URL_FORM);
  const decode = (text: string): string => {
    if (/%(?![\da-f]{2})/i.test(text)) throw new Error(URL_FORM);
    return decodeURIComponent(text);
  };
  const fields: Record<string, string> = {};
  for (const [name, value] of Object.entries({ user, password, host, port, database })) {
    if (value) fields[name] = decode(value);
  }
  const aliases = isJdbc ? JDBC_OPTIONS : {};
  const known = [...Object.keys(aliases), ...Object.keys(options)];
  for (const option of rest.slice(1).split(isJdbc ? /[;?]/ : '&')) {
    if (option === '') continue;
    const [, typed, text = ''] = /^([\w.]+)=(.*)$/.exec(option) ?? [];
    if (typed === undefined) throw new Error(URL_FORM);
    const match = known.find((name) => name.toLowerCase() === typed.toLowerCase());
    if (match === undefined) {
      if (rest.includes('@')) throw new Error(URL_FORM);
      const hint = typed.includes('.') ? 'Put server settings in init_sql, as SET.' : suggestName(typed, known);
      throw new Error(`unknown URL option "${typed}". ${hint}`);
    }
    const name = aliases[match] ?? match;
    if (name in fields) throw new Error(`the URL gives ${name} twice`);
    // JDBC takes its values as written.
    fields[name] = isJdbc ? text : decode(text);
  }
  for (const name of ['auth', 'transport']) if (fields[name]) fields[name] = fields[name].toLowerCase();
  if (fields.auth === 'ldap' || fields.auth === 'none') fields.auth = 'plain';
  return fields;
}

export const connectionSchema: z.ZodType<HiveConnection> = z.preprocess((value, context) => {
  if (typeof value !== 'string') return value;
  try {
    return fieldsOfUrl(value);
  } catch (error) {
    context.addIssue({ code: 'custom', message: (error as Error).message, input: undefined });
    return z.NEVER;
  }
}, fieldsSchema);

export function portOf(connection: HiveConnection): number {
  return connection.port ?? (connection.transport === 'http' ? 10_001 : 10_000);
}

export function addressOf(connection: HiveConnection): string {
  return `${connection.host}:${portOf(connection)}`;
}

export const serverOf = (connection: HiveConnection): string =>
  `${connection.product ?? 'Hive'} at ${addressOf(connection)}`;

/** Without the brackets of an IPv6 address. */
export function hostnameOf(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}

/** With Kerberos the ticket decides who is signed in, and this is the name that Hadoop usually makes of it. */
export function userOf({ user, auth, kerberos_principal }: HiveConnection): string {
  const account = kerberos_principal?.replace(/[/@].*/, '');
  return auth === 'kerberos' ? (account ?? user ?? userInfo().username) : (user ?? account ?? 'anonymous');
}
