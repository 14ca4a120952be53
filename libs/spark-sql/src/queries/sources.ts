import { duckName } from '@tidegate/engine/contract';
import { suggestName } from '@tidegate/job';
import { unify } from '../casts/coercion.ts';
import { mistake } from '../errors.ts';
import { compare } from '../expressions/comparison.ts';
import {
  type Column,
  findAmong,
  type Relation,
  sameName,
  type Scope,
  unknownColumn,
  usable,
} from '../expressions/scope.ts';
import { translateCondition } from '../expressions/translate.ts';
import type { Source } from '../syntax/ast.ts';
import { columnValue } from '../values/logical.ts';
import { Layer } from './layer.ts';

/** Gives a relation's columns a table's name and, if any are listed, new names. */
export function renamed(relation: Relation, table: string | undefined, names: readonly string[]): Relation {
  const columns = relation.columns.filter((column) => !column.isHidden);
  if (names.length > 0 && names.length !== columns.length) {
    throw mistake(
      `${names.length} names (${names.join(', ')}) are given for ${columns.length} columns.`,
      'Name each column once.',
    );
  }
  return {
    ...relation,
    columns: columns.map(({ name, value }, index) => ({ name: names[index] ?? name, table, value })),
  };
}

function readTable(name: string, { translation, ctes }: Scope): Relation {
  const layer = new Layer(translation);
  const cte = ctes.get(name.toLowerCase());
  if (cte) {
    translation.reads.addIndirect();
    return { columns: layer.addColumns(cte.columns), order: layer.addOrder(cte.order), sql: layer.over(cte.sql) };
  }
  const table = translation.tables.get(name.toLowerCase());
  if (!table)
    throw mistake(`There is no table "${name}".`, suggestName(name, [...ctes.keys(), ...translation.tables.keys()]));
  translation.reads.add(table.sql);
  const columns = table.columns.map((own) => ({
    name: own.name,
    value: columnValue(duckName(own.name), own.type, translation.session),
  }));
  return { columns: layer.addColumns(columns), sql: layer.over(table.sql) };
}

type Join = Source & { kind: 'join' };

/** USING and NATURAL: each shared column comes once, and first. */
function shareColumns(
  { type, using }: Join,
  left: Column[],
  right: Column[],
  scope: Scope,
): { on: string; columns: Column[] } {
  const { session } = scope.translation;
  const isShared = (own: Column): boolean =>
    !own.isHidden && right.some((other) => !other.isHidden && sameName(own.name, other.name));
  const names = Array.isArray(using) ? using : left.filter(isShared).map((own) => own.name);
  const find = (columns: Column[], name: string): Column => {
    const found = findAmong(columns, [name]);
    if (!found) throw unknownColumn({ ...scope, columns }, [name]);
    usable(found.column.value);
    return found.column;
  };
  const pairs = names.map((name) => [find(left, name), find(right, name)] as const);
  const shared = pairs.map(([one, other]): Column => {
    if (type !== 'full') return type === 'right' ? other : one;
    const values = unify([one.value, other.value], session, 'USING');
    return {
      name: one.name,
      value: { sql: `coalesce(${values.map((own) => own.sql).join(', ')})`, type: (values[0] ?? one.value).type },
    };
  });
  const isCopy = (own: Column): boolean => pairs.some((pair) => pair.includes(own));
  const rest = [...left, ...right].filter((own) => !shared.includes(own));
  return {
    on: pairs.map(([one, other]) => compare('=', one.value, other.value, session).sql).join(' AND ') || 'true',
    columns: [
      ...shared,
      ...rest.filter(isCopy).map((own) => ({ ...own, isHidden: true })),
      ...rest.filter((own) => !isCopy(own)),
    ],
  };
}

function join(source: Join, scope: Scope): Relation {
  const { reads } = scope.translation;
  const left = reads.combine(['right', 'full'].includes(source.type), () => translateSource(source.left, scope));
  const right = reads.combine(!['inner', 'right'].includes(source.type), () => translateSource(source.right, scope));
  const both = [...left.columns, ...right.columns];
  const { on, columns } = source.using
    ? shareColumns(source, left.columns, right.columns, scope)
    : { on: source.on ? translateCondition(source.on, { ...scope, columns: both }, 'ON') : 'true', columns: both };
  const isFilter = source.type === 'semi' || source.type === 'anti';
  return {
    sql: `(SELECT * FROM ${left.sql} ${source.type.toUpperCase()} JOIN ${right.sql} ON ${on})`,
    columns: isFilter ? columns.filter((own) => left.columns.some(({ value }) => value === own.value)) : columns,
  };
}

export function translateSource(source: Source, scope: Scope): Relation {
  switch (source.kind) {
    case 'table':
      return renamed(readTable(source.name, scope), source.name, []);
    case 'derived':
      return renamed(scope.translation.query(source.query, scope), undefined, []);
    case 'named':
      return renamed(translateSource(source.of, scope), source.name, source.columns);
    default:
      return join(source, scope);
  }
}
