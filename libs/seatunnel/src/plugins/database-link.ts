// The JDBC URLs of MySQL, Postgres, Oracle and Impala.
import type { Link } from '../convert/flow.ts';
import type { Options } from '../convert/options.ts';
import type { Context } from '../convert/plugin.ts';
import { namesOf } from '../convert/rules.ts';

export interface Url {
  /** As written, up to its settings. */
  address: string;
  hosts: string;
  database: string | undefined;
  settings: [string, string][];
}

/** A link, and what the URL asks of a source that reads through it. */
export interface Server {
  link: Link;
  reading?: Record<string, unknown>;
}

type Fields = Record<string, unknown>;
/** By name in lower case: the connection's fields that a setting gives. */
type Readers = Record<string, (value: string) => Fields>;

const anyOf = (names: string): RegExp => new RegExp(`^(?:${namesOf(names).join('|')})$`, 'i');

/** These tune the driver, or choose a Java type for a value that is now carried as it is. */
const ONLY_TUNING = anyOf(`.*time_?out.* .*keep_?alive .*cache.* .*buffer.* .*fetch.* .*batch.* .*reconnect.* .*prep.*
  useUnicode characterEncoding characterSetResults charSet connectionCollation useCompression allowMultiQueries
  failOverReadOnly nullCatalogMeansCurrent nullNamePatternMatchesAll useInformationSchema useAffectedRows .*remarks.*
  useOldAliasMetadataBehavior allowLoadLocalInfile.* maxAllowedPacket useLocalSessionState jdbcCompliantTruncation
  tinyInt1isBit transformedBitIsBoolean yearIsDateType useLegacyDatetimeCode useTimezone useJDBCCompliantTimezoneShift
  enabledTLSProtocols verifyServerCertificate stringtype ApplicationName loggerLevel readOnly binaryTransfer
  .*timezoneAsRegion .*mapDateToTimestamp .*J2EE13Compliant .*disableOob UseNativeQuery Log(Level|Path) v\\$session\\..*`);

const isSecure = (mode: string): boolean => !/^(false|no|disabled?|allow|prefer(red)?)$/i.test(mode);
const tls = (mode: string): Fields => (isSecure(mode) ? { tls: true } : {});
const ACCOUNT: Readers = { user: (user) => ({ user }), password: (password) => ({ password }) };

function fieldsOf(options: Options, settings: Url['settings'], readers: Readers): Fields {
  const known = new Map(Object.entries({ ...ACCOUNT, ...readers }));
  const fields: Fields = {};
  for (const [name, value] of settings) {
    const reader = known.get(name.toLowerCase());
    if (!reader && !ONLY_TUNING.test(name))
      options.refuse(
        'url',
        `the setting ${/^[\w.]{1,60}$/.test(name) ? `${name} ` : ''}is not supported`,
        'It may change the result. Remove it if it does not.',
      );
    Object.assign(fields, reader?.(value));
  }
  if (fields['tls']) options.note('url', "The server's certificate is now verified, whatever the URL says.");
  const [user, password] = [options.text('username'), options.text('password')];
  return { ...fields, ...(user && { user }), ...(password && { password }) };
}

function addressOf(options: Options, hosts: string, usualPort: number): Fields {
  if (hosts.includes(',')) options.refuse('url', 'it names several servers', 'Name one, here or with --connections.');
  const [, host = hosts, port = String(usualPort)] = /^(.*):([^:\]]+)$/.exec(hosts) ?? [];
  return { host, port: /^\d+$/.test(port) ? Number(port) : port };
}

/** These drivers decode the values in a URL. */
function decoded(settings: Url['settings']): Url['settings'] {
  const plain = (value: string): string => new URLSearchParams(`v=${value.replaceAll('+', '%2B')}`).get('v') ?? '';
  return settings.map(([name, value]) => [name, plain(value)]);
}

export function mySqlServer({ options, resolver, settings: job }: Context, url: Url, own: Url['settings']): Server {
  const reading: Fields = {};
  const zone = (name: string): Fields => {
    if (name !== job.timezone)
      options.note('url', `A DATETIME now keeps its wall clock. The driver moved it between ${name} and Java's zone.`);
    return {};
  };
  const fields = fieldsOf(options, [...decoded(url.settings), ...own], {
    usessl: tls,
    requiressl: tls,
    sslmode: tls,
    allowpublickeyretrieval: (value) => ({ allow_public_key_retrieval: value }),
    servertimezone: zone,
    connectiontimezone: zone,
    zerodatetimebehavior(value) {
      if (/^convert_?to_?null$/i.test(value)) reading['zero_dates_as_null'] = true;
      else if (!/^exception$/i.test(value))
        options.refuse('url', 'a zero date is never rounded', 'Write zeroDateTimeBehavior=convertToNull.');
      return {};
    },
  });
  const server = resolver.server?.('mysql', url.address) ?? { ...addressOf(options, url.hosts, 3306), ...fields };
  return { link: { type: 'mysql', connection: { database: url.database, ...server } }, reading };
}

export function postgresServer({ options, resolver }: Context, url: Url, own: Url['settings']): Server {
  const { schema, ...fields } = fieldsOf(options, [...decoded(url.settings), ...own], {
    ssl: tls,
    sslmode: tls,
    sslrootcert: (ca_file) => ({ ca_file }),
    currentschema(written) {
      if (written.includes(','))
        options.refuse('url', 'currentSchema names several schemas', 'Name one, and write the others before tables.');
      return { schema: /^"(.*)"$/.exec(written)?.[1] ?? options.fix('url', written).toLowerCase() };
    },
  });
  const server = resolver.server?.('postgres', url.address) ?? { ...addressOf(options, url.hosts, 5432), ...fields };
  const connection = { database: url.database, ...server, ...(schema !== undefined && { schema }) };
  return { link: { type: 'postgres', connection } };
}

const ORACLE = /^jdbc:oracle:(?:thin|oci8?):(?:([^/@]+)\/("[^"]*"|[^@]*))?@(.*)$/is;

export function oracleServer({ options, resolver }: Context, url: string, own: Url['settings']): Server {
  const [, user, password, place = ''] = ORACLE.exec(url) ?? [];
  const account = user !== undefined && { user, password: password?.replace(/^"(.*)"$/, '$1') };
  const fields = { ...account, ...fieldsOf(options, own, {}) };
  const named = resolver.server?.('oracle', `jdbc:oracle:thin:@${place.trim()}`);
  if (!named && !/^[^@]*[(:/][^@]*$/.test(place))
    options.refuse(
      'url',
      'it names no Oracle server',
      'After the only @, write host:1521/SERVICE, host:1521:SID, or the (DESCRIPTION=…) from tnsnames.ora. Or give this URL a connection with --connections.',
    );
  const connection = named ?? { descriptor: place.trim(), ...fields };
  return { link: { type: 'oracle', connection } };
}

const IMPALA_AUTH = ['nosasl', 'kerberos', 'plain', 'plain'];

export function impalaServer({ options, resolver, settings }: Context, url: Url, own: Url['settings']): Server {
  const { isBare, service, serviceHost, ...fields } = fieldsOf(options, [...url.settings, ...own], {
    authmech: (mechanism) => ({
      auth:
        IMPALA_AUTH[Number(mechanism || Number.NaN)] ??
        options.refuse('url', 'this AuthMech is not supported', 'Use 0, 1, 2 or 3.'),
    }),
    krbservicename: (name) => ({ service: name }),
    krbhostfqdn: (host) => ({ serviceHost: host }),
    // krb5.conf tells the realm, and the connection the account.
    krbrealm: () => ({}),
    krbauthtype: () => ({}),
    usesasl: (value) => ({ isBare: value === '0' }),
    uid: (user) => ({ user }),
    pwd: (password) => ({ password }),
    ssl: (value) => ({ ...(value !== '0' && tls(value)) }),
    request_pool: (pool) => ({ pool }),
    transportmode: (mode) => ({ ...(/^http$/i.test(mode) && { transport: 'http' }) }),
    httppath: (http_path) => ({ http_path }),
  });
  if (fields['auth'] === 'kerberos')
    Object.assign(fields, settings.site.kerberos, {
      principal: [service ?? 'impala', serviceHost ?? '_HOST'].map(String).join('/'),
    });
  else if (isBare) fields['auth'] = 'nosasl';
  // Spark demanded a password even where the driver sent none. A server with no security does not answer one.
  const isSent = fields['auth'] === 'plain' || (isBare && fields['transport'] === 'http');
  if (!isSent && fields['password'])
    options.note('url', 'The password is not used, since the URL asks for no sign-in.');
  if (!isSent) delete fields['password'];
  const server = resolver.server?.('impala', url.address) ?? { ...addressOf(options, url.hosts, 21_050), ...fields };
  return { link: { type: 'impala', connection: { database: url.database, ...server } } };
}
