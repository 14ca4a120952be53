import { EVERY_ROW, findByName, floatOfCell } from '@tidegate/engine/contract';
import { type Condition, type Filter, suggestName, TidegateError } from '@tidegate/job';
import { decimalText } from '../../../shared/decimal-text.ts';
import { cellOf } from '../../../shared/duck-literal.ts';
import type { Link } from '../link.ts';
import { namesOf, type Table, type TableColumn } from '../table.ts';

/** `EVERY_ROW` is no condition in Postgres. */
export const conditionOf = (scope: string): string => (scope === EVERY_ROW ? 'TRUE' : `(${scope})`);

function timeText(micros: bigint): string {
  const fraction = ((micros % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const whole = new Date(Number((micros - fraction) / 1000n)).toISOString().slice(0, 19).replace('T', ' ');
  return fraction === 0n ? whole : `${whole}.${String(fraction).padStart(6, '0')}`;
}

const shortestDecimal = (cell: string, scale: number): string =>
  decimalText(BigInt(cell), scale).replace(/\.0*$|(\.\d*[1-9])0+$/, '$1');

/** The server would take other text for 0, or round it, so it is given only values of the column's type. */
function literalOf(
  { dialect, context }: Link,
  { name, type: native, capacity, isArray }: TableColumn,
  text: string,
): string {
  if (!capacity || isArray) {
    throw new TidegateError('unsupported', `the scope cannot name ${name}, which is of type ${native}`, {
      hint: 'Name another column, or give the condition as a DELETE in pre_sql.',
    });
  }
  const { type } = capacity;
  const cell = cellOf(text, type, { where: `scope.${name}`, zone: context.timezone });
  switch (type.kind) {
    case 'string':
      return dialect.base.text(text);
    case 'binary':
      return dialect.bytes(cell);
    case 'boolean':
      return cell === '1' ? 'TRUE' : 'FALSE';
    case 'integer':
      return cell;
    case 'decimal':
      return shortestDecimal(cell, type.scale);
    case 'float':
      return Number.isFinite(floatOfCell(cell)) ? floatOfCell(cell).toExponential() : dialect.base.text(text);
    case 'date':
      return `DATE '${timeText(BigInt(cell) * 86_400_000_000n).slice(0, 10)}'`;
    case 'timestamp':
      return `TIMESTAMP '${timeText(BigInt(cell))}'`;
    default:
      return dialect.instant(timeText(BigInt(cell)));
  }
}

function conditionSql(link: Link, column: TableColumn, condition: Condition): string {
  const [name, literal] = [link.quote(column.name), (text: string): string => literalOf(link, column, text)];
  if (condition === null) return `${name} IS NULL`;
  if (typeof condition === 'string') return `${name} = ${literal(condition)}`;
  if (Array.isArray(condition)) return `${name} IN (${condition.map(literal).join(', ')})`;
  return `${name} >= ${literal(condition.from)} AND ${name} < ${literal(condition.to)}`;
}

function filterSql(link: Link, { columns }: Table, filter: Filter): string {
  const conditions = Object.entries(filter).map(([name, condition]) => {
    const column = findByName(columns, name);
    if (column) return conditionSql(link, column, condition);
    throw new TidegateError('bad_job', `scope: ${link.label} has no column "${name}"`, {
      hint: suggestName(name, namesOf(columns)),
    });
  });
  return conditions.join(' AND ');
}

/** The job's `scope`, and what `pre_sql` would have deleted. Null if nothing is replaced. */
export function scopeOf(link: Link, table: Table, deletions: readonly string[]): string | null {
  const { scope, mode } = link.config;
  if (mode === 'upsert' && deletions.length > 0) {
    throw new TidegateError('bad_job', `an upsert deletes no rows, but pre_sql deletes from ${link.label}`, {
      hint: 'Use mode: overwrite to replace those rows, or remove the statement.',
    });
  }
  const own = scope === undefined ? [] : [scope === 'all' ? EVERY_ROW : filterSql(link, table, scope)];
  const all = [...own, ...deletions];
  if (all.includes(EVERY_ROW)) return EVERY_ROW;
  if (all.length > 0) return all.length === 1 ? all.join('') : all.map(conditionOf).join(' OR ');
  if (mode !== 'overwrite') return null;
  throw new TidegateError('bad_job', `an overwrite needs a scope, and pre_sql deletes nothing from ${link.label}`, {
    hint: 'Add one, such as scope: {dt: "${dt}"}, or scope: all for the whole table.',
  });
}
