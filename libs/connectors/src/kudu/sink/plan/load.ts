import type { SinkPlan, SourceDescription } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import type { LoadedColumn } from '../../../sql/sink/plan/columns.ts';
import type { ColumnSpec } from '../../client/types.ts';
import type { KuduSinkConfig } from '../config.ts';
import type { Link } from '../link.ts';
import { namesOf, planKuduColumns, tableColumnOf, type Stored } from './columns.ts';
import { refuseOtherKey, statedKey } from './key.ts';
import { filterOf, isWholeTable, scopePredicates, scopeText, type PinnedScope } from './scope.ts';

/** What a load does, whichever job reads it. */
export interface Intent {
  runId: string;
  tableId: string;
  mode: KuduSinkConfig['mode'];
  ignoresExisting: boolean;
  scope: PinnedScope | null;
  key: Stored[];
  /** The columns that are loaded, the key's first. */
  columns: Stored[];
}

/** The handle of a run's staging. */
export interface Load extends Intent {
  /** In the order of `columns`. */
  conversions: LoadedColumn[];
}

/** A table that exists, or one that would be created. */
export interface Shape {
  id?: string;
  columns: readonly ColumnSpec[];
  key: readonly string[];
}

const stored = (columns: readonly ColumnSpec[], names: readonly string[]): Stored[] =>
  columns.filter(({ name }) => names.includes(name)).map(({ name, type }) => ({ name, type }));

function effectOf({ label, config }: Link, { mode, scope, key, ignoresExisting }: Load): string[] {
  const by = namesOf(key).join(', ');
  const replaced = scope && (isWholeTable(scope) ? `all of ${label}` : `the rows of ${label} in ${scopeText(scope)}`);
  const kept = config.keep_replaced > 0 ? `kept for ${config.keep_replaced / 3600} h` : 'not kept';
  return [
    {
      append: `Adds the rows to ${label} once. A key (${by}) that it holds already ${ignoresExisting ? 'is passed over' : 'fails the run'}.`,
      upsert: `Merges the rows into ${label} by ${by}. Other rows and columns stay as they are.`,
      overwrite: `Replaces ${replaced}: upserts the rows by ${by}, then deletes the keys that the source no longer has.`,
    }[mode],
    "Kudu cannot swap a table's contents. The rows are checked in a work table, then written, read back and compared value by value.",
    'Readers see a mix of old and new rows during the load. If a row is refused or differs, the old rows are put back.',
    ...(scope ? [`The replaced rows are ${kept}.`] : []),
  ];
}

function statementsOf({ label }: Link, { mode, columns }: Load): string[] {
  const write = `${mode === 'append' ? 'INSERT' : 'UPSERT'} INTO ${label} (${namesOf(columns).join(', ')})`;
  return mode === 'overwrite' ? [write, `DELETE FROM ${label} the keys in scope that were not staged`] : [write];
}

function refuseCounter({ label }: Link, { columns }: Shape): void {
  if (!columns.some(({ isAutoIncrementing }) => isAutoIncrementing)) return;
  throw new TidegateError('unsupported', `${label} has a primary key that is not unique`, {
    hint: 'Its rows cannot be found again, to check them or to repeat a load. Load a table whose key is unique.',
  });
}

function refuseUnfilledScope({ scope, columns: loaded }: Load, { columns, key }: Shape): void {
  const own = columns.map((column) => ({ ...column, isKey: key.includes(column.name) }));
  const unfilled = scopePredicates(own, scope).find(({ column }) => !namesOf(loaded).includes(column))?.column;
  if (unfilled === undefined) return;
  throw new TidegateError('bad_job', `the scope names ${unfilled}, which the load does not fill`, {
    hint: `Give the rows their value with columns: {${unfilled}: {value: ...}}.`,
  });
}

export async function planLoad(
  link: Link,
  source: SourceDescription,
  table: Shape,
): Promise<{ load: Load; plan: SinkPlan }> {
  const { config, context } = link;
  const { mode, timestamps } = config;
  refuseCounter(link, table);
  // A default would give every row the same key.
  const columns = table.columns.map((own) => (table.key.includes(own.name) ? { ...own, default: undefined } : own));
  const { loaded, shown } = await planKuduColumns(link, source.columns, columns);
  const targets = columns.map((column) => tableColumnOf(column, timestamps));
  refuseOtherKey(link, statedKey(link, source, targets) ?? table.key, table.key);
  const load: Load = {
    runId: context.runId,
    tableId: table.id ?? '',
    mode,
    ignoresExisting: config.ignore_existing === true,
    scope: config.scope === undefined ? null : { filter: filterOf(config.scope), timestamps, zone: context.timezone },
    key: stored(columns, table.key),
    columns: stored(columns, namesOf(loaded)),
    conversions: loaded,
  };
  refuseUnfilledScope(load, table);
  const plan = {
    columns: shown,
    measures: loaded.map(({ measure }) => measure),
    replaces: mode === 'overwrite',
    key: mode === 'upsert' ? [...table.key] : undefined,
    incarnation: load.tableId,
    effect: effectOf(link, load),
    statements: statementsOf(link, load),
  };
  return { load, plan };
}
