import type { StepConnection } from '@tidegate/seatunnel';
import * as z from 'zod';
import type { Datasource } from '../database/generated/client.ts';
import { hostsIn, storedForm, type Need } from './needs.ts';

const text = z.string().optional();
const serverSchema = z.looseObject({
  host: z.string(),
  port: z.number().optional(),
  user: text,
  kerberos_principal: text,
  database: text,
  transport: text,
  tls: z.boolean(),
});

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
    const { user: name, kerberos_principal: user = name, host = '', port, tls } = fields;
    const place = settled.flatMap((name) =>
      fields[name] === undefined ? [] : `${name === 'sid' ? ':' : '/'}${fields[name]}`,
    );
    return `${type}${tls === 'true' ? 's' : ''}://${user ? `${user}@` : ''}${host.toLowerCase()}:${port}${place.join('')}`;
  }
  const { host, port, user = 'anonymous', kerberos_principal, transport, tls } = serverSchema.parse(connection);
  const usual = type === 'hive' ? (transport === 'http' ? 10_001 : 10_000) : tls ? 8443 : 8123;
  const scheme = type === 'hive' ? 'hive' : 'http';
  return `${scheme}${tls ? 's' : ''}://${kerberos_principal ?? user}@${host.toLowerCase()}:${port ?? usual}`;
}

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
  const [{ [home]: _, ...connection }, isComplete] = storedForm(type, written);
  const address = addressOf(type, connection);
  const isUsual = database === undefined || database === usualHome(type);
  const startsElsewhere = (row: Datasource): number => Number(databaseOf(type, row.connection) !== usualHome(type));
  return {
    key: isUsual ? address : `${address}/${database}`,
    type,
    connection: isComplete ? { ...connection, ...(!isUsual && { [home]: database }) } : undefined,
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
