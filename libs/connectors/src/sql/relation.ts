import type { TextRows } from '@tidegate/engine/contract';
import { sqlTokens, suggestName, TidegateError } from '@tidegate/job';
import type { SqlSourceConfig } from './config.ts';
import type { Dialect, Inspection, SqlColumn } from './dialect.ts';
import { tableLabel, tableSql, type TableName } from './names.ts';

/** What a source reads, before it is described. */
export interface Named {
  /** `shop.orders`, or `query`. */
  label: string;
  table?: TableName;
  /** What follows FROM. It has the alias `t`. */
  from: string;
}

/** The described rows of a source. */
export interface Relation extends Named, Inspection {
  dialect: Dialect;
  columns: SqlColumn[];
  jdbcTypes?: SqlSourceConfig['jdbc_types'];
  /** The conditions of `filter`. */
  conditions: string[];
  /** Runs a statement on a session of its own, so not while holding another. */
  rows(sql: string): Promise<TextRows>;
}

/** Servers differ on what a backslash in quotes means, so only a last semicolon is looked for. */
export function withoutSemicolon(sql: string): string {
  const last = sqlTokens(sql).at(-1);
  return last?.text === ';' ? sql.slice(0, last.start) : sql.replace(/;\s*$/, '');
}

export function relationOf(dialect: Dialect, { table, query = '', connection }: SqlSourceConfig): Named {
  // The line break ends a comment.
  if (table === undefined) return { label: 'query', from: `(${withoutSemicolon(query).trim()}\n) t` };
  const name = dialect.tableName(table, connection);
  return { label: tableLabel(name), table: name, from: `${tableSql(dialect, name)} t` };
}

/** A query with one of these may give other rows when it is run again, even in the same snapshot. */
const UNREPEATABLE =
  /^(limit|fetch|rownum|sample|tablesample|rand|random|dbms_random|uuid_short|row_number|group_concat|any_value)$/i;

export const isRepeatable = ({ table, from }: Named): boolean =>
  table !== undefined || !sqlTokens(from).some(({ text }) => UNREPEATABLE.test(text));

/** What follows FROM, with the filter and any further conditions. */
export function rowsOf({ from, conditions }: Pick<Relation, 'from' | 'conditions'>, ...more: string[]): string {
  const all = [...conditions, ...more];
  return all.length === 0 ? from : `${from} WHERE ${all.map((condition) => `(${condition})`).join(' AND ')}`;
}

/** An expression of a column's type, as a select list must have it. */
export const fetched = (column: SqlColumn, expression = column.value): string =>
  column.fetch?.(expression) ?? expression;

/** The column that an option names: exactly, or else the only one that differs in case. */
export function columnNamed<T extends { name: string }>(
  columns: readonly T[],
  name: string,
  option: string,
  holder = 'source',
): T {
  const alike = columns.filter((column) => column.name.toLowerCase() === name.toLowerCase());
  const found = alike.length === 1 ? alike[0] : alike.find((column) => column.name === name);
  if (found) return found;
  const names = columns.map((column) => column.name);
  throw new TidegateError('bad_job', `${option}: the ${holder} has no column "${name}".`, {
    hint: suggestName(name, names),
  });
}
