import type { Table } from '@tidegate/engine/contract';
import { suggestName } from '@tidegate/job';
import { mistake, unsupported } from '../errors.ts';
import type { TableUses } from '../queries/table-uses.ts';
import type { CallExpression, Expression, Query } from '../syntax/ast.ts';
import type { Session, Value } from '../values/value.ts';

export interface Column {
  name: string;
  /** The name or alias of its table. */
  table?: string;
  value: Value;
  /** One side's copy of a USING column: found only with its table's name. */
  isHidden?: boolean;
}

/** Rows on their way through a query. In the SQL every column has a name of its own, such as `c12`. */
export interface Relation {
  /** An item for FROM. */
  sql: string;
  columns: Column[];
  /** The order that the rows are meant to have. It is applied only where it shows. */
  order?: { column: string; direction: string }[];
}

/** What the whole translation shares. */
export interface Translation {
  session: Session;
  tables: ReadonlyMap<string, Table>;
  reads: TableUses;
  /** A name that nothing else in the SQL has. */
  freshName(): string;
  query(query: Query, scope: Scope): Relation;
}

/** What the names and calls of an expression mean where it stands. */
export interface Scope {
  translation: Translation;
  /** The queries of WITH, by name in lower case. */
  ctes: ReadonlyMap<string, Relation>;
  columns: readonly Column[];
  /** Searched before `columns`, the first first: a lambda's parameters, or the select list for ORDER BY. */
  nearer?: readonly (readonly Column[])[];
  /** Searched after `columns`: the select list for HAVING. */
  farther?: readonly Column[];
  /** The scope around a subquery. */
  outer?: Scope;
  /** After GROUP BY or DISTINCT, `columns` are gone: this gives what is left of an expression over them. */
  grouped?(expression: Expression, scope: Scope): Value | undefined;
  /** Translates an aggregate or window function, where one is allowed. */
  aggregate?(call: CallExpression, scope: Scope): Value;
  window?(call: CallExpression, scope: Scope): Value;
  /** The parts of a condition for which NULL and false mean the same. */
  filters?: ReadonlySet<Expression>;
}

export const sameName = (left: string | undefined, right: string | undefined): boolean =>
  left?.toLowerCase() === right?.toLowerCase();

/** A column, and the parts of a dotted name that are left for its fields. */
export interface Found {
  column: Column;
  fields: string[];
}

export function findAmong(columns: readonly Column[], parts: readonly string[]): Found | undefined {
  const [first, second] = parts;
  const qualified =
    second === undefined ? [] : columns.filter((own) => sameName(own.table, first) && sameName(own.name, second));
  const matches =
    qualified.length > 0 ? qualified : columns.filter((own) => !own.isHidden && sameName(own.name, first));
  const [column] = matches;
  if (matches.some((other) => other.value.sql !== column?.value.sql)) {
    const choices = matches.map(({ table, name }) => (table ? `${table}.${name}` : name));
    throw mistake(
      `The name "${parts.join('.')}" is ambiguous.`,
      `It could be ${choices.join(' or ')}: name the table, or use aliases.`,
    );
  }
  return column && { column, fields: parts.slice(qualified.length > 0 ? 2 : 1) };
}

export function findNearer(scope: Scope, parts: readonly string[]): Found | undefined {
  for (const columns of scope.nearer ?? []) {
    const found = findAmong(columns, parts);
    if (found) return found;
  }
  return undefined;
}

export function unknownColumn(scope: Scope, parts: readonly string[]): Error {
  const all = [...(scope.nearer ?? []).flat(), ...scope.columns, ...(scope.farther ?? [])];
  const names = all.map(({ table, name }) => (parts.length > 1 && table ? `${table}.${name}` : name));
  return mistake(`There is no column "${parts.join('.')}".`, suggestName(parts.join('.'), [...new Set(names)]));
}

/** For a value that something is computed from. */
export function usable(value: Value): Value {
  if (value.type.kind !== 'opaque') return value;
  throw unsupported(`Computing with a column of type ${value.type.name}`, 'It can only be selected as it is.');
}
