import { TidegateError } from '@tidegate/job';
import { bytesOf, sizeOf, valueOf } from './cells.ts';
import type { ColumnId, TableSchema, WireColumn } from './messages.ts';
import type { KuduColumn, KuduType, Partitioning } from './types.ts';

const TYPE_CODES = {
  int8: 1,
  int16: 3,
  int32: 5,
  int64: 7,
  string: 8,
  bool: 9,
  float: 10,
  double: 11,
  binary: 12,
  unixtime_micros: 13,
  varchar: 19,
  date: 20,
} as const;
/** By the bytes that a value takes. */
const DECIMAL_CODES: Record<number, number> = { 4: 15, 8: 16, 16: 17 };
const KINDS = Object.keys(TYPE_CODES) as (keyof typeof TYPE_CODES)[];

function typeOf({ name, type, attributes: { precision = 0, scale = 0, length = 0 } = {} }: WireColumn): KuduType {
  if (Object.values(DECIMAL_CODES).includes(type)) return { kind: 'decimal', precision, scale };
  const kind = KINDS.find((candidate) => TYPE_CODES[candidate] === type);
  if (kind) return kind === 'varchar' ? { kind, length } : { kind };
  throw new TidegateError('unsupported', `The column "${name}" has a type (${type}) that Kudu 1.18 does not have.`, {
    hint: 'Use a table without such a column.',
  });
}

export const columnsOf = ({ schema }: TableSchema): KuduColumn[] =>
  schema.columns.map((column) => {
    const { name, isKey = false, isNullable = false, isImmutable, isAutoIncrementing, comment, writeDefault } = column;
    const type = typeOf(column);
    return {
      name,
      type,
      isKey,
      isNullable,
      ...(isImmutable && { isImmutable }),
      ...(isAutoIncrementing && { isAutoIncrementing }),
      ...(comment && { comment }),
      ...(writeDefault && { default: valueOf(type, writeDefault) }),
    };
  });

/** All that a scan says of a column. */
export function projected({ name, type, isNullable }: KuduColumn): WireColumn {
  if (type.kind === 'decimal') return { name, isNullable, type: DECIMAL_CODES[sizeOf(type)] ?? 0, attributes: type };
  return { name, isNullable, type: TYPE_CODES[type.kind], attributes: type.kind === 'varchar' ? type : undefined };
}

/** All that a write says of a column. */
export function written(column: KuduColumn): WireColumn {
  const { isKey, isImmutable, isAutoIncrementing } = column;
  return { ...projected(column), isKey, isImmutable, isAutoIncrementing };
}

export function declared(column: KuduColumn): WireColumn {
  const value = column.default === undefined ? undefined : bytesOf(column.type, column.default);
  return { ...written(column), comment: column.comment, readDefault: value, writeDefault: value };
}

export const indexOf = ({ schema }: TableSchema, { id, name }: ColumnId): number =>
  schema.columns.findIndex((column) => (id === undefined ? column.name === name : column.id === id));

export function partitioningOf(table: TableSchema): Partitioning {
  const namesOf = (ids: ColumnId[]): string[] => ids.map((id) => table.schema.columns[indexOf(table, id)]?.name ?? '');
  const { hash, range } = table.partitioning;
  return {
    hash: hash.map(({ columns, buckets, seed = 0 }) => ({ columns: namesOf(columns), buckets, seed })),
    range: namesOf(range?.columns ?? []),
  };
}
