import { sqlTokens } from '@tidegate/job';
import { dialectOf, isKeyed, sqlName } from './dialect.ts';
import type { TaskView } from './document.ts';
import { isKudu, kuduName, kuduParts } from './kudu.ts';

export interface TableRef {
  datasource: string;
  database: string;
  table: string;
}

export const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

type Typed = { type?: string | undefined } | undefined;

export function tableText(database: string, table: string, end?: Typed): string {
  if (isKudu(end)) return kuduName(database, table);
  const { unquoted, name } = dialectOf(end);
  return [database, table]
    .filter(Boolean)
    .map(unquoted ? name : sqlName)
    .join('.');
}

/** As the catalog of `end` lists them. `database` is empty where the text names none. */
export function tableParts(written = '', end?: Typed): { database: string; table: string } {
  if (isKudu(end)) return kuduParts(written);
  const { unquoted } = dialectOf(end);
  const names = sqlTokens(written)
    .filter(({ text }) => text !== '.')
    .map(({ kind, text }) =>
      kind === 'backtick' || kind === 'double'
        ? text.slice(1, -1).replaceAll(/\\(.)/g, '$1')
        : (unquoted?.(text) ?? text),
    );
  return { database: names.at(-2) ?? '', table: names.at(-1) ?? '' };
}

/** The sink's table, folder, topic or template of keys, as it is written. */
export const targetText = (sink: TaskView['sink'] | undefined): string | undefined => {
  const keyed = isKeyed(sink) && (sink?.['topic'] ?? sink?.['key']);
  return typeof keyed === 'string' ? keyed : (sink?.table ?? sink?.path);
};

/** Of a folder, they are the first two levels. Keys go by their first word. */
export function targetParts(sink: TaskView['sink'] | undefined): { database: string; table: string } {
  if (isKeyed(sink)) return { database: '', table: targetText(sink)?.split(/[:{]/)[0] ?? '' };
  if (sink?.path === undefined) return tableParts(sink?.table, sink);
  const [database = '', table = ''] = sink.path.split('/').filter((level) => level !== '' && level !== '.');
  return { database, table };
}

/** The conditions by which the source picks its rows. */
export const filterOf = ({ source }: TaskView): Record<string, unknown> | undefined =>
  source[dialectOf(source).filterOption];

/** Where a database source looks for a table whose name says nothing of that. */
export function homeOf(end: { type: string; connection: Record<string, unknown> } | undefined): string {
  const field = { mysql: 'database', impala: 'database', postgres: 'schema', oracle: 'user' }[end?.type ?? ''];
  const home = end?.connection[field ?? ''];
  return typeof home !== 'string' ? '' : field === 'user' ? home.toUpperCase() : home;
}

/** The table that the source reads, if it can be looked up. */
export function sourceTableOf({ source }: TaskView, home = ''): TableRef | undefined {
  const { connection, table, path } = source;
  const [folder = '', subfolder = '', ...deeper] = path?.split('/') ?? [];
  const parts = path === undefined ? tableParts(table, source) : { database: folder, table: subfolder };
  const isFixed = !(path ?? table ?? '').includes('$') && !/@[\w.]+$/.test(table ?? '') && deeper.length === 0;
  const database = parts.database || home;
  return connection && database && parts.table && isFixed ? { datasource: connection, ...parts, database } : undefined;
}

export function mostCommon(values: readonly string[]): string | undefined {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].toSorted(([, a], [, b]) => b - a)[0]?.[0];
}
