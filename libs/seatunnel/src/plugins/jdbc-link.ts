import type { Link } from '../convert/flow.ts';
import type { Block, Options } from '../convert/options.ts';
import { writtenIn, type Context } from '../convert/plugin.ts';
import { noEffect, read, refused, REQUIRED, type Rules } from '../convert/rules.ts';
import { clickHouseLink } from './clickhouse-link.ts';
import { impalaServer, mySqlServer, oracleServer, postgresServer, type Server, type Url } from './database-link.ts';
import { KERBEROS, ownAccount } from './kerberos.ts';

interface Database {
  name: string;
  /** What follows `jdbc:`. */
  scheme: RegExp;
  /** Absent while this release lacks the database. */
  server?: (context: Context, url: string, settings: Url['settings']) => Server;
}

export const JDBC_SERVER: Rules = {
  url: read('connection', REQUIRED),
  'username user': read('connection'),
  password: read('connection'),
  properties: read('connection', { how: "As the URL's own settings." }),
  use_kerberos: read('connection', { how: 'For Hive. Without it, the three options below have no effect.' }),
  ...KERBEROS,
  compatible_mode: refused('Only the database itself is supported.', '', 'mysql'),
  'driver dialect': noEffect('The URL tells the database.'),
};

const HIVE_SETTINGS = new Map(
  Object.entries({
    transportmode: 'transport',
    httppath: 'http_path',
    ssl: 'tls',
    auth: 'auth',
    principal: 'principal',
    user: 'user',
    password: 'password',
    webhdfs: 'webhdfs',
  }),
);

function hiveLink({ options, settings: { site } }: Context, { hosts, database, settings }: Url): Link {
  const [, host = hosts, port] = /^(.*):([^:\]]+)$/.exec(hosts) ?? [];
  const connection: Record<string, unknown> = { host, port, database };
  for (const [name, value] of settings) {
    const hint = 'ZooKeeper discovery and session settings cannot be used. Name one HiveServer2.';
    const option =
      HIVE_SETTINGS.get(name.toLowerCase()) ??
      options.refuse('url', `the setting ${/^[\w.]{1,60}$/.test(name) ? `${name} ` : ''}is not supported`, hint);
    connection[option] = option === 'auth' ? value.toLowerCase().replace(/^(none|ldap)$/, 'plain') : value;
  }
  const [user, password] = [options.text('username'), options.text('password')];
  const account = (options.flag('use_kerberos') ? ownAccount(options) : undefined) ?? site.kerberos;
  return {
    type: 'hive',
    connection: { ...connection, ...account, ...(user && { user }), ...(password && { password }) },
  };
}

const NO_URL = {
  message: 'this is no URL of a known database',
  hint: 'Write it as jdbc:mysql://host:3306/database, with postgresql, clickhouse or hive2 in place of mysql.',
};

/** `own` are added to its settings. */
function partsOf(options: Options, url: string, own: Url['settings'] = []): Url {
  const [, protocol, hosts, database, rest = ''] =
    /^jdbc:\w+:(?:(https?):)?\/\/([^/?;#@]+)(?:\/([^/?;#]*))?([?;#].*)?$/i.exec(url) ?? [];
  if (hosts === undefined) return options.refuse('url', NO_URL.message, NO_URL.hint);
  // What follows such a mark may be the rest of the password, so no error may quote it as a setting.
  if (/password=[^?&;#]*[?&;#][^=?&;#]+(?:[?&;#]|$)/i.test(rest))
    options.refuse('url', 'its password holds one of ? & ; #', 'Move it to the option `password`.');
  const settings = rest
    .split(/[?&;#]/)
    .filter(Boolean)
    .map((pair): [string, string] => [pair.replace(/=.*/, ''), pair.replace(/^[^=]*=?/, '')]);
  if (protocol?.toLowerCase() === 'https') settings.push(['ssl', 'true']);
  return {
    address: url.slice(0, url.length - rest.length),
    hosts,
    database: database || undefined,
    settings: [...settings, ...own],
  };
}

/** To add a database, give it a `server`. */
export const DATABASES: readonly Database[] = [
  {
    name: 'ClickHouse',
    scheme: /^(clickhouse|ch):/,
    server: (context, url, own) => ({
      link: clickHouseLink(context, { ...partsOf(context.options, url, own), settingsIn: 'url' }),
    }),
  },
  {
    name: 'Hive',
    scheme: /^hive2:/,
    server: (context, url, own) => ({ link: hiveLink(context, partsOf(context.options, url, own)) }),
  },
  {
    name: 'MySQL, MariaDB',
    scheme: /^(mysql|mariadb):/,
    server: (context, url, own) => mySqlServer(context, partsOf(context.options, url), own),
  },
  {
    name: 'Postgres',
    scheme: /^postgresql:/,
    server: (context, url, own) => postgresServer(context, partsOf(context.options, url), own),
  },
  { name: 'Oracle', scheme: /^oracle:/, server: oracleServer },
  {
    name: 'Impala',
    scheme: /^impala:/,
    server: (context, url, own) => impalaServer(context, partsOf(context.options, url), own),
  },
  { name: 'SQL Server', scheme: /^(sqlserver|jtds):/ },
];

export const schemeOf = (url: string): string => /^jdbc:(\w{1,30}:)/i.exec(url.trim())?.[1]?.toLowerCase() ?? '';
const databaseOf = (url: string): Database | undefined => DATABASES.find(({ scheme }) => scheme.test(schemeOf(url)));

export function lackedDatabase(block: Block): string | undefined {
  const url = writtenIn(block, 'url') ?? '';
  const database = databaseOf(url);
  return database?.server ? undefined : (database?.name ?? (schemeOf(url).slice(0, -1) || undefined));
}

export const JDBC = {
  becomes: '`clickhouse`, `hive`, `mysql`, `postgres`, `oracle` or `impala`, as the URL says',
  lacks: lackedDatabase,
};

/** One of those that the connectors of SQL databases serve. */
export const isDatabase = ({ type }: Link): boolean => ['mysql', 'postgres', 'oracle'].includes(type);

export function databaseIn({ connection }: Link): string | undefined {
  const database = typeof connection === 'object' ? connection['database'] : undefined;
  return typeof database === 'string' ? database : undefined;
}

/** `more` are settings of the driver that the block gives as `jdbc.NAME`. */
export function jdbcServer(context: Context, more: Url['settings'] = []): Server {
  const { options } = context;
  const written = options.required('url').trim();
  if (!options.flag('use_kerberos')) options.skip(...Object.keys(KERBEROS));
  else if (!/^jdbc:hive2:/i.test(options.fix('url', written)))
    options.refuse('use_kerberos', 'only a jdbc:hive2 URL can use it', 'Sign in with a password.');
  const url = /^jdbc:\w+:/i.test(written) ? written : options.fix('url', written);
  const own = [...more, ...options.pairs('properties')].map(([name, value]): [string, string] => [
    name.replace(/^jdbc\./, ''),
    value,
  ]);
  return databaseOf(url)?.server?.(context, url, own) ?? options.refuse('url', NO_URL.message, NO_URL.hint);
}
