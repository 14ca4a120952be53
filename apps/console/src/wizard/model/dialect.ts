// What the wizard has to know of a system to suggest SQL and defaults for it.
import type { Filter } from '@tidegate/job';

export const sqlName = (name: string): string =>
  /^[A-Za-z_]\w*$/.test(name) ? name : `\`${name.replaceAll(/[`\\]/g, '\\$&')}\``;
export const sqlString = (value: string): string => `'${value.replaceAll(/['\\]/g, '\\$&')}'`;

export interface Dialect {
  name(this: void, name: string): string;
  /** A table's name as the catalog lists it. */
  folded(this: void, name: string): string;
  /** What the server takes a name without quotes for. */
  unquoted?(this: void, name: string): string;
  count: string;
  /** An edge of the interval, read in the task's zone as a scope reads it. Absent where that depends on the column. */
  edge?(this: void, value: string, zone: string): string;
  /** The statement that removes the rows of `filter`, which `terms` spell. Undefined if there is none. */
  deletion(this: void, table: string, terms: string[], filter: Filter): string | undefined;
  /** The source's option that picks rows. */
  filterOption: 'partition' | 'filter';
  /** Whether a source's `filterOption` and a sink's `scope` may name any column, and not only partition columns. */
  filtersAnyColumn: boolean;
  /** Whether a table whose details say "no rows" surely has none. */
  hasTrueCounts: boolean;
  /** Whether a table's own DDL takes the grant of free-form SQL. */
  ddlIsFreeSql: boolean;
  /** Whether a column can hold a bitmap or a sketch. */
  hasStates: boolean;
  /** Whether a sink takes `pre_sql` and `check_sql`. */
  hasSql: boolean;
  /** The modes of a sink. With none, it has no `scope` either. */
  modes: readonly string[];
  /** Whether a sink can be compared with its source by key ranges. */
  compares?: boolean;
  /** Whether every table has a primary key, in any mode. */
  needsKey?: boolean;
  /** Whether its DATE holds a time of day too. */
  dateHasTime?: boolean;
}

const CLICKHOUSE: Dialect = {
  name: sqlName,
  folded: (name) => name,
  count: 'count()',
  edge: (value, zone) => `toDateTime(${sqlString(value)}, ${sqlString(zone)})`,
  deletion: (table, terms) => `DELETE FROM ${table} WHERE ${terms.join(' AND ')}`,
  filterOption: 'partition',
  filtersAnyColumn: true,
  hasTrueCounts: true,
  ddlIsFreeSql: false,
  hasStates: true,
  hasSql: true,
  modes: ['overwrite', 'append', 'upsert'],
  compares: true,
};

const HIVE_RESERVED = new Set(
  `all alter and application array as authorization between bigint binary boolean both by cache case cast char column
  commit conf constraint create cross cube current current_date current_timestamp cursor database date decimal delete
  describe distinct double drop else end except exchange exists extended external extract false fetch float floor
  following for foreign from full function grant group grouping having if import in inner insert int integer intersect
  interval into is join lateral left less like local macro map more none not null numeric of on only or order out outer
  over partition percent preceding precision preserve primary procedure qualify range reads reduce references regexp
  revoke right rlike rollback rollup row rows select set smallint some start sync table tablesample then time timestamp
  to transform trigger true truncate unbounded union unique uniquejoin update user using values varchar views when where
  window with`.split(/\s+/),
);

const HIVE: Dialect = {
  name: (name) =>
    /^[a-z]\w*$/i.test(name) && !HIVE_RESERVED.has(name.toLowerCase()) ? name : `\`${name.replaceAll('`', '``')}\``,
  folded: (name) => name.toLowerCase(),
  count: 'count(*)',
  edge: sqlString,
  deletion: (table, terms, filter) =>
    Object.values(filter).some((condition) => condition === null || Array.isArray(condition))
      ? undefined
      : `ALTER TABLE ${table} DROP IF EXISTS PARTITION (${terms.join(', ')})`,
  filterOption: 'partition',
  filtersAnyColumn: false,
  hasTrueCounts: false,
  ddlIsFreeSql: true,
  hasStates: false,
  hasSql: true,
  modes: ['overwrite', 'append'],
};

/** For a connector that is not listed. */
const PLAIN: Dialect = {
  ...HIVE,
  name: sqlName,
  folded: CLICKHOUSE.folded,
  deletion: CLICKHOUSE.deletion,
  ddlIsFreeSql: false,
};

/** A name needs no quotes if it is plain, and the server would read it as it is. */
function database(quote: string, unquoted: (name: string) => string): Dialect {
  return {
    ...PLAIN,
    name: (name) =>
      /^[a-z]\w*$/i.test(name) && unquoted(name) === name && !HIVE_RESERVED.has(name.toLowerCase())
        ? name
        : quote + name.replaceAll(quote, quote + quote) + quote,
    unquoted,
    edge: undefined,
    filterOption: 'filter',
    filtersAnyColumn: true,
    ddlIsFreeSql: true,
    modes: CLICKHOUSE.modes,
  };
}

const DIALECTS = new Map<string, Dialect>([
  ['clickhouse', CLICKHOUSE],
  ['hive', HIVE],
  ['file', { ...PLAIN, hasSql: false }],
  ['mysql', database('`', (name) => name)],
  ['postgres', database('"', (name) => name.toLowerCase())],
  ['oracle', { ...database('"', (name) => name.toUpperCase()), dateHasTime: true }],
  ['impala', { ...database('`', HIVE.folded), name: HIVE.name, folded: HIVE.folded }],
  [
    'kudu',
    {
      ...PLAIN,
      filterOption: 'filter',
      filtersAnyColumn: true,
      hasSql: false,
      modes: CLICKHOUSE.modes,
      needsKey: true,
    },
  ],
  ['kafka', { ...PLAIN, hasSql: false, modes: [] }],
  ['redis', { ...PLAIN, hasSql: false, modes: [] }],
]);

export const dialectOf = (end: { type?: string | undefined } | undefined): Dialect =>
  DIALECTS.get(end?.type ?? '') ?? PLAIN;

/** Whether a sink writes keys by a template, or messages, and has no table. */
export const isKeyed = (end: { type?: string | undefined } | undefined): boolean => dialectOf(end).modes.length === 0;
