import { posix } from 'node:path';
import { fillParameters } from '@tidegate/job';
import type { StepConnection } from '@tidegate/seatunnel';
import * as z from 'zod';
import type { Datasource } from '../database/generated/client.ts';
import { parseConnection, type Connection } from '../datasources/connections.ts';
import { badRequest } from '../http/errors.ts';
import type { Perimeter } from '../secrets/perimeter.ts';

/** What a step asks of a datasource. */
export interface Need {
  /** The address and account, as far as they are known. Steps with one key get one datasource. */
  key: string;
  type: StepConnection['type'];
  /** What a new datasource would hold. */
  connection: Connection | undefined;
  /** Whether someone may choose this one for it. */
  isOfKind(stored: Datasource): boolean;
  /** Those that lead to the same place with the same account, the best first. Passwords are never compared. */
  matchesIn(ofKind: Datasource[]): Datasource[];
}

const text = z.string().optional();
const serverSchema = z.looseObject({
  host: z.string(),
  port: z.number().optional(),
  user: text,
  database: text,
  transport: text,
  tls: z.boolean(),
});
const rootSchema = z.looseObject({ root: z.string(), webhdfs: text, endpoint: text, access_key: text });

/** What a connection of these types cannot leave once it is open. */
const SETTLED: Record<string, string[]> = {
  mysql: [],
  postgres: ['database'],
  oracle: ['service', 'sid'],
  redis: ['database'],
  impala: [],
  socket: [],
};
const settledSchema = z.record(z.string(), z.coerce.string());

/** The field that says where names without a database are looked up. Oracle's are in the account's own schema. */
const homeField = (type: string): string | undefined =>
  type === 'postgres'
    ? 'schema'
    : ['oracle', 'redis', 'kafka', 'kudu', 'socket'].includes(type)
      ? undefined
      : 'database';
const usualHome = (type: string): string => (type === 'postgres' ? 'public' : 'default');

export function databaseOf(type: string, connection: unknown): string {
  const home = z.looseObject({}).safeParse(connection).data?.[homeField(type) ?? ''];
  return typeof home === 'string' ? home : usualHome(type);
}

/** The field in which a connection of these types lists its servers. */
const CLUSTERS: Record<string, string> = { kafka: 'brokers', kudu: 'masters' };
const fieldsOf = (connection: unknown): Record<string, string> =>
  settledSchema.parse(JSON.parse(JSON.stringify(connection)));

function addressOf(type: string, connection: unknown): string {
  const listed = CLUSTERS[type];
  if (listed) {
    const { user, tls, [listed]: servers = '' } = fieldsOf(connection);
    const sorted = servers
      .toLowerCase()
      .split(',')
      .map((server) => server.trim())
      .toSorted();
    return `${type}${tls === 'true' ? 's' : ''}://${user ? `${user}@` : ''}${sorted.join(',')}`;
  }
  const settled = SETTLED[type];
  if (settled) {
    const fields = fieldsOf(connection);
    const { user, host = '', port, tls } = fields;
    const place = settled.flatMap((name) =>
      fields[name] === undefined ? [] : `${name === 'sid' ? ':' : '/'}${fields[name]}`,
    );
    return `${type}${tls === 'true' ? 's' : ''}://${user ? `${user}@` : ''}${host.toLowerCase()}:${port}${place.join('')}`;
  }
  const { host, port, user = 'anonymous', transport, tls } = serverSchema.parse(connection);
  const usual = type === 'hive' ? (transport === 'http' ? 10_001 : 10_000) : tls ? 8443 : 8123;
  const scheme = type === 'hive' ? 'hive' : 'http';
  return `${scheme}${tls ? 's' : ''}://${user}@${host.toLowerCase()}:${port ?? usual}`;
}

/** As it would be stored, and whether it can be: a password may be a variable that has no value. */
function storedForm(type: string, written: unknown): [connection: Connection, isWhole: boolean] {
  let isWhole = true;
  const open = (): string => {
    isWhole = false;
    return '';
  };
  const fields = Object.entries(parseConnection(type, written)).map(([name, value]): [string, unknown] => [
    name,
    typeof value === 'string' ? fillParameters(value, 'text', { named: open, time: open }) : value,
  ]);
  return [Object.fromEntries(fields), isWhole];
}

const hostsIn = (addresses: string): string[] =>
  addresses.split(',').map((address) =>
    address
      .trim()
      .toLowerCase()
      .replaceAll(/^.*[@/](?=.)|:\d+\/?$/g, ''),
  );
const onlyOne = (rows: Datasource[]): Datasource[] => (rows.length === 1 ? rows : []);

/** `database` is given if the step's SQL depends on the connection's. */
export function serverNeed({ type, connection: written, metastoreUri }: StepConnection, database?: string): Need {
  const isOfKind = (stored: Datasource): boolean => stored.type === type;
  if (written === undefined) {
    const isOnMetastore = ({ connection }: Datasource): boolean =>
      metastoreUri === undefined || hostsIn(metastoreUri).includes(serverSchema.parse(connection).host.toLowerCase());
    const matchesIn = (rows: Datasource[]): Datasource[] => onlyOne(rows.filter(isOnMetastore));
    return { key: metastoreUri ?? type, type, connection: undefined, isOfKind, matchesIn };
  }
  const home = homeField(type) ?? '';
  const [{ [home]: _, ...connection }, isWhole] = storedForm(type, written);
  const address = addressOf(type, connection);
  const isUsual = database === undefined || database === usualHome(type);
  const startsElsewhere = (row: Datasource): number => Number(databaseOf(type, row.connection) !== usualHome(type));
  return {
    key: isUsual ? address : `${address}/${database}`,
    type,
    connection: isWhole ? { ...connection, ...(!isUsual && { [home]: database }) } : undefined,
    isOfKind,
    matchesIn: (rows) =>
      rows
        .filter(
          (row) =>
            addressOf(type, row.connection) === address && (!database || databaseOf(type, row.connection) === database),
        )
        .toSorted((a, b) => startsElsewhere(a) - startsElsewhere(b)),
  };
}

interface Root {
  system: 'local' | 'hdfs' | 's3';
  /** The NAME in `hdfs://NAME/`, or the bucket. */
  name: string;
  /** The NameNodes' HTTP addresses, or the endpoint. */
  servers: string[];
  account: string;
  folder: string;
}

function rootOf(connection: unknown): Root {
  const { root, webhdfs, endpoint = '', access_key = '' } = rootSchema.parse(connection);
  const [, scheme = 'file', authority = '', path = root] = /^(\w+):\/\/([^/]*)(.*)$/s.exec(root) ?? [];
  const folder = posix.resolve('/', path);
  if (/^file$/i.test(scheme)) return { system: 'local', name: '', servers: [], account: '', folder };
  if (/^s3/i.test(scheme))
    return { system: 's3', name: authority, servers: [endpoint.replace(/\/$/, '')], account: access_key, folder };
  const [, account = '', nodes = ''] = /^(?:\w+:\/\/)?(?:(.*)@)?([^/]*)/.exec(webhdfs ?? authority) ?? [];
  const name = webhdfs === undefined ? '' : authority.toLowerCase();
  return { system: 'hdfs', name, servers: nodes.toLowerCase().split(','), account, folder };
}

/** The path as a step of that datasource writes it. Undefined if it lies outside its root. */
export function pathBelow(connection: unknown, path: string): string | undefined {
  const below = posix.relative(rootOf(connection).folder, posix.resolve('/', path));
  return below.split('/')[0] === '..' ? undefined : below || '.';
}

export function fileNeed(
  { connection: written }: StepConnection,
  place: NonNullable<StepConnection['place']>,
  perimeter: Perimeter,
): Need {
  const { system, authority, path } = place;
  if (!path.startsWith('/'))
    throw badRequest(`the path ${path} is relative to where the job was started`, 'Write the whole path in the file.');
  const localRoot = system === 'local' ? perimeter.rootOf(posix.resolve('/', path)) : undefined;
  const given = system === 'local' ? localRoot : written;
  const [connection, isWhole] = given === undefined ? [] : storedForm('file', given);
  const wanted = connection && rootOf(connection);
  const isSamePlace = ({ name, servers, account }: Root): boolean => {
    if (system === 'local') return true;
    if (wanted)
      return (
        account === wanted.account &&
        servers.some((server) => wanted.servers.includes(server)) &&
        (system === 'hdfs' || name === wanted.name)
      );
    return (
      authority === undefined ||
      name === authority.toLowerCase() ||
      hostsIn(servers.join()).includes(hostsIn(authority)[0] ?? '')
    );
  };
  const depthOf = (row: Datasource): number => rootOf(row.connection).folder.length;
  const account = wanted?.account ? `${wanted.account}@` : '';
  const server = wanted?.servers.join(',');
  return {
    key: {
      local: `file://${localRoot ?? path}`,
      hdfs: wanted ? `webhdfs://${account}${server}` : authority === undefined ? 'hdfs' : `hdfs://${authority}`,
      s3: `s3://${account}${authority}${server ? ` at ${server}` : ''}`,
    }[system],
    type: 'file',
    connection: isWhole ? connection : undefined,
    isOfKind: (stored) => stored.type === 'file' && rootOf(stored.connection).system === system,
    matchesIn(rows) {
      const there = rows.filter((row) => isSamePlace(rootOf(row.connection)));
      // With several file systems, nothing tells which one a bare path means.
      const isDoubtful =
        !wanted && new Set(there.map((row) => rootOf(row.connection).servers.toSorted().join())).size > 1;
      const holding = there.filter((row) => pathBelow(row.connection, path) !== undefined);
      return isDoubtful ? [] : holding.toSorted((a, b) => depthOf(b) - depthOf(a));
    },
  };
}
