import type { Servers } from './servers.ts';
import { clickHouseTable, hiveTable, type Table } from './tables.ts';
import { CHECK_MARK } from './wire/steps.ts';

export type Mode = 'overwrite' | 'append' | 'upsert';

/** Loads a day of its own source into its own target. */
export interface Task {
  kind: string;
  name: string;
  mode: Mode;
  source: Table;
  target: Table;
  definition: object;
}

interface Kind {
  name: string;
  mode: Mode;
  /** The partition key of a target in ClickHouse. With none, the load goes from ClickHouse to Hive. */
  partitionKey?: string;
  source?: object;
  sink?: object;
  retries?: number;
}

const DAY = { dt: '${dt}' };
const COUNTED = { check_sql: `select count() as ${CHECK_MARK} from \${table} where dt = '\${dt}'` };

/** A day lies in several partitions, so that it can be half published. Most have no `check_sql` to hide a bug. */
const KINDS: Kind[] = [
  { name: 'partitions', mode: 'overwrite', partitionKey: '(dt, id % 2)' },
  { name: 'slice', mode: 'overwrite', partitionKey: '(toYYYYMM(dt), id % 2)', retries: 2 },
  { name: 'append', mode: 'append', partitionKey: '(toYYYYMM(dt), id % 2)', retries: 2 },
  { name: 'upsert', mode: 'upsert', partitionKey: 'toYYYYMM(dt)', sink: { key: ['dt', 'id'] } },
  { name: 'cluster', mode: 'overwrite', partitionKey: 'toYYYYMM(dt)', source: { route: 'cluster' }, sink: COUNTED },
  { name: 'export', mode: 'overwrite' },
  { name: 'export_append', mode: 'append', retries: 2 },
];

export const scratchFolder = (database: string): string => `/tmp/${database}`;
export const datasourceOf = (database: string, system: Table['system']): string => `${database}_${system}`;

/** `database` names a database in both servers, and begins the names of tasks and datasources. */
export function tasksIn(servers: Servers, database: string): Task[] {
  const stepOn = ({ system, name }: Table): object => ({
    type: system,
    connection: datasourceOf(database, system),
    table: name,
    ...(system === 'hive' && { scratch: scratchFolder(database) }),
  });
  return KINDS.map(({ mode, partitionKey, retries = 0, ...kind }) => {
    const [from, to] = [`${database}.${kind.name}_source`, `${database}.${kind.name}_target`];
    const source = partitionKey ? hiveTable(servers, from) : clickHouseTable(servers, from, '(dt, id % 3)');
    const target = partitionKey ? clickHouseTable(servers, to, partitionKey) : hiveTable(servers, to);
    const name = `${database}_${kind.name}`;
    const definition = {
      name,
      retry: { times: retries, delay: '1s' },
      sources: [{ ...stepOn(source), partition: DAY, ...kind.source }],
      sinks: [{ ...stepOn(target), mode, ...(mode === 'overwrite' && { scope: DAY }), ...kind.sink }],
    };
    return { kind: kind.name, name, mode, source, target, definition };
  });
}
