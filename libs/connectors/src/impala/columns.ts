import type { TextRows } from '@tidegate/engine/contract';
import type { LogicalType } from '@tidegate/job';
import { describeColumn, isChar, isNested, type ServerColumn } from '../hive/column-types.ts';
import { quoteName } from '../hive/sql-text.ts';
import { timePoint } from '../sql/axis.ts';
import type { SqlColumn } from '../sql/dialect.ts';
import type { Flavour } from './flavour.ts';

/** Ten billion values of this many digits add up within Impala's 38. */
const SUMMED_DIGITS = 28;
const FIRST_TIMESTAMP = timePoint('1400-01-01 00:00:00');

export interface DescribedTable {
  columns: (ServerColumn & { comment: string | null })[];
  isKudu: boolean;
  /** A Kudu table's primary key, if it is unique. */
  key?: string[];
}

/** Reads the result of DESCRIBE. Only that of a Kudu table has `primary_key`. */
export function parseDescribe(headings: readonly string[], rows: TextRows): DescribedTable {
  // Hive goes on with a section that repeats the partition columns.
  const end = rows.findIndex(([name]) => /^(#|\s*$)/.test(name ?? ''));
  const own = end < 0 ? rows : rows.slice(0, end);
  const keyRows = own.filter((row) => row[headings.indexOf('primary_key')] === 'true');
  const isUnique = keyRows.length > 0 && keyRows.every((row) => row[headings.indexOf('key_unique')] !== 'false');
  return {
    columns: own.map(([name, type, comment]) => ({
      name: String(name).trim(),
      type: String(type).trim().replaceAll(/\n\s*/g, ''),
      comment: comment?.trim() || null,
    })),
    isKudu: headings.includes('primary_key'),
    ...(isUnique && { key: keyRows.map(([name]) => String(name)) }),
  };
}

function sumOf(value: string, type: LogicalType, flavour: Flavour): string | undefined {
  if (type.kind === 'string' || type.kind === 'binary') return `SUM(${flavour.bytes(value)})`;
  // Impala's sum of integers wraps around at 64 bits.
  if (type.kind === 'integer') return `SUM(CAST(${value} AS decimal(${SUMMED_DIGITS},0)))`;
  return type.kind === 'decimal' && type.precision <= SUMMED_DIGITS ? `SUM(${value})` : undefined;
}

export function columnOf({ name, type: native }: ServerColumn, flavour: Flavour): SqlColumn {
  const sql = quoteName(name);
  const type: LogicalType = isNested(native)
    ? { kind: 'unsupported', name: native }
    : describeColumn({ name, type: native }).type;
  const column = { name, type, native, sql, value: isChar(native) ? `rtrim(CAST(${sql} AS string))` : sql };
  if (type.kind === 'unsupported') return column;
  const figures = { count: `COUNT(${sql})`, sum: sumOf(column.value, type, flavour) };
  if (type.kind === 'date' || type.kind === 'timestamp') {
    const lowest = type.kind === 'timestamp' ? FIRST_TIMESTAMP : undefined;
    return { ...column, ...figures, order: type.kind, lowest, fetch: (time) => `CAST(${time} AS string)` };
  }
  return { ...column, ...figures, ...(['integer', 'decimal', 'float'].includes(type.kind) && { order: 'number' }) };
}
