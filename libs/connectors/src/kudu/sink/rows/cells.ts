// Kudu's values in DuckDB. Text is held as its bytes, since Kudu compares it so and does not enforce UTF-8.
import {
  DuckDBBlobValue,
  DuckDBDateValue,
  DuckDBDecimalValue,
  DuckDBTimestampValue,
  type DuckDBAppender,
  type DuckDBValue,
} from '@duckdb/node-api';
import { duckType } from '@tidegate/engine/contract';
import { valueOfCell } from '../../../shared/duck-literal.ts';
import { cellText } from '../../cell-text.ts';
import type { Cell, KuduType, Predicate, Value } from '../../client/types.ts';
import { logicalTypeOf } from '../../column-types.ts';
import { isBytes, type Stored } from '../plan/columns.ts';

const SHOWN_CHARACTERS = 100;

/** Kudu's names may differ only in case, which DuckDB's may not. */
export const fieldOf = ({ name }: { name: string }): string => `c${Buffer.from(name).toString('hex')}`;

export const fieldsOf = (columns: readonly Stored[], alias?: string): string =>
  columns.map((column) => `${alias ? `${alias}.` : ''}${fieldOf(column)}`).join(', ');

export const heldAs = (type: KuduType): string =>
  isBytes(type) ? 'BLOB' : duckType(logicalTypeOf(type, 'wall_clock'));

/** Long text is compared by its SHA-256, which no short text can equal, so that a join need not hold it. */
function compared(column: Stored, alias: string): string {
  const field = `${alias}.${fieldOf(column)}`;
  return isBytes(column.type) ? `if(octet_length(${field}) < 64, ${field}, encode(sha256(${field})))` : field;
}

export const sameValues = (columns: readonly Stored[], one: string, other: string): string =>
  columns.map((column) => `${compared(column, one)} IS NOT DISTINCT FROM ${compared(column, other)}`).join(' AND ');

export function cellOf(value: DuckDBValue): Cell {
  if (value instanceof DuckDBBlobValue) return value.bytes;
  if (value instanceof DuckDBTimestampValue) return value.micros;
  if (value instanceof DuckDBDecimalValue) return value.value;
  return value instanceof DuckDBDateValue ? value.days : (value as Cell);
}

export function appenderOf(appender: DuckDBAppender, type: KuduType): (value: Value) => void {
  switch (type.kind) {
    case 'bool':
      return (value) => appender.appendBoolean(value as boolean);
    case 'int8':
    case 'int16':
    case 'int32':
      return (value) => appender.appendInteger(value as number);
    case 'int64':
      return (value) => appender.appendBigInt(value as bigint);
    case 'float':
      return (value) => appender.appendFloat(value as number);
    case 'double':
      return (value) => appender.appendDouble(value as number);
    case 'decimal':
      return (value) => appender.appendDecimal(new DuckDBDecimalValue(value as bigint, type.precision, type.scale));
    case 'date':
      return (value) => appender.appendDate(new DuckDBDateValue(value as number));
    case 'unixtime_micros':
      return (value) => appender.appendTimestamp(new DuckDBTimestampValue(value as bigint));
    default:
      return (value) => appender.appendBlob(value as Uint8Array);
  }
}

export function literalOf(value: Value | undefined, type: KuduType): string {
  if (value === undefined) return `NULL::${heldAs(type)}`;
  if (typeof value === 'string' || typeof value === 'object') return `unhex('${Buffer.from(value).toString('hex')}')`;
  const isFloat = type.kind === 'float' || type.kind === 'double';
  return valueOfCell(isFloat ? `'${value}'::DOUBLE` : `'${value}'`, logicalTypeOf(type, 'wall_clock'));
}

/** What Kudu's predicates mean, over the rows named `alias`. It is never NULL. */
export function conditionOf(predicates: readonly Predicate[], columns: readonly Stored[], alias: string): string {
  const terms = predicates.flatMap((predicate) => {
    const column = columns.find(({ name }) => name === predicate.column);
    if (!column) throw new Error(`the rows lack the column ${predicate.column}`);
    const field = `${alias}.${fieldOf(column)}`;
    if ('isNull' in predicate) return `${field} IS ${predicate.isNull ? '' : 'NOT '}NULL`;
    if ('oneOf' in predicate)
      return `${field} IN (${[...predicate.oneOf, undefined].map((value) => literalOf(value, column.type)).join(', ')})`;
    const bounds = Object.entries({ '>=': predicate.from, '<': predicate.to }).filter(([, own]) => own !== undefined);
    return [
      `${field} IS NOT NULL`,
      ...bounds.map(([sign, value]) => `${field} ${sign} ${literalOf(value, column.type)}`),
    ];
  });
  return `coalesce(${['true', ...terms].join(' AND ')}, false)`;
}

export const textOf = (value: Value, type: KuduType): string =>
  typeof value === 'object' && type.kind !== 'binary' ? Buffer.from(value).toString() : (cellText(type, value) ?? '');

function shownCell(cell: Cell | undefined, type: KuduType): string {
  if (cell === null || cell === undefined) return 'NULL';
  const text = textOf(cell, type);
  if (!isBytes(type)) return text;
  return JSON.stringify(text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text);
}

/** For people: `id = 7, day = 2026-01-31`. The row begins with these columns. */
export const described = (columns: readonly Stored[], row: readonly Cell[]): string =>
  columns.map(({ name, type }, at) => `${name} = ${shownCell(row[at], type)}`).join(', ');
