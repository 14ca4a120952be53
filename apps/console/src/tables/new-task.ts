import { matchesName, normalizeName, parsePattern } from '@tidegate/job';
import { stringify } from 'yaml';
import { isKudu } from '../wizard/model/kudu.ts';
import { NIGHTLY } from '../wizard/model/tracking.ts';

export type Way = 'whole' | 'cursor' | 'compare';

/** The primary key of the tables that match a pattern. */
export interface OwnKey {
  tables: string;
  key: string[];
}

/** What the form asks. */
export interface WholeDatabases {
  name: string;
  timezone: string;
  cron: string | undefined;
  source: { type: string; name: string };
  tables: string[];
  exclude: string[];
  sink: { type: string; name: string };
  database: string;
  table: string;
  /** Of Kudu: the template of whole names, in place of `database` and `table`, and the keys. */
  kudu?: { names: string; key: string[]; ownKeys: OwnKey[] };
  way: Way;
  cursor: string;
  fallback: string;
  /** Whether a comparison every night brings the deletes that a cursor misses. */
  repairs: boolean;
}

export const OWN_NAME = '${table}';

function targetOf({ sink, database, table, kudu }: WholeDatabases): object {
  if (!isKudu(sink) || !kudu) return { database, table: table === OWN_NAME ? undefined : table };
  const own = kudu.ownKeys.map(({ tables, key }) => [tables, { key }] as const);
  return {
    table: kudu.names,
    key: kudu.key.length > 0 ? kudu.key : undefined,
    per_table: own.length > 0 ? Object.fromEntries(own) : undefined,
  };
}

export function taskTextOf(form: WholeDatabases): string {
  const { name, timezone, cron, source, tables, exclude, sink, way, cursor, fallback } = form;
  const tracking = { whole: {}, cursor: { incremental: { cursor }, fallback }, compare: { compare: {}, fallback } }[
    way
  ];
  const mode = way === 'whole' ? { mode: 'overwrite', scope: 'all' } : { mode: 'upsert' };
  const task = {
    name,
    timezone,
    // A snapshot that was missed cannot be taken later.
    schedule: cron && { cron, missed: 'latest' },
    compare: form.repairs ? { cron: NIGHTLY, repair: true } : undefined,
    sources: [
      {
        type: source.type,
        connection: source.name,
        tables,
        exclude: exclude.length > 0 ? exclude : undefined,
        ...tracking,
      },
    ],
    sinks: [{ type: sink.type, connection: sink.name, ...targetOf(form), ...mode }],
  };
  return stringify(task, { lineWidth: 0, singleQuote: true });
}

/** The databases of the target that are there already, and that the task would write to. */
export function databasesAtStake(
  { tables, database }: Pick<WholeDatabases, 'tables' | 'database'>,
  inSource: readonly string[],
  inTarget: readonly string[],
): string[] {
  const patterns = tables.flatMap((text) => parsePattern(text) ?? []);
  const read = inSource.filter((name) => patterns.some((pattern) => matchesName(pattern.database, name)));
  const written = read.map((name) => database.replaceAll('${database}', normalizeName(name)).toLowerCase());
  return inTarget.filter((name) => written.includes(name.toLowerCase()));
}
