import { duckFloatText, duckType, exactRange } from '@tidegate/engine/contract';
import { DAY_MICROS, floorDivide, wallClock } from '@tidegate/engine/measuring';
import type { ScalarType } from '@tidegate/job';
import { decoded, parse } from './read.ts';
import { NoConversion } from './types.ts';
import type { Leaf, Time, Value } from './value.ts';

type ExactType = Extract<Value, { kind: 'exact' }>['type'];

/** 0001-01-01 and 9999-12-31. */
const HIVE_DAYS = [-719_162, 2_932_896] as const;
/** 1677-09-22 and 2262-04-10. */
const NANOSECOND_DAYS = [-106_751, 106_750] as const;
const OUT_OF_RANGE = 'is outside 0001-01-01 to 9999-12-31';

const dateOf = (days: string): string => `(DATE '1970-01-01' + (${days})::INTEGER)`;
const outside = (micros: string, [first, last]: readonly [number, number]): string =>
  `${micros} NOT BETWEEN ${BigInt(first) * BigInt(DAY_MICROS)} AND ${BigInt(last + 1) * BigInt(DAY_MICROS) - 1n}`;

/** With as many fractional digits as it has. */
function timeText({ sql, nanos = '0' }: Time): string {
  const whole = `strftime(make_timestamp(${sql}), '%Y-%m-%d %H:%M:%S.%f') || lpad(${nanos}::VARCHAR, 3, '0')`;
  return `rtrim(rtrim(${whole}, '0'), '.')`;
}

function checkedDay(days: string, leaf: Leaf): string {
  leaf.misfit(`${days} NOT BETWEEN ${HIVE_DAYS[0]} AND ${HIVE_DAYS[1]}`, dateOf(days), OUT_OF_RANGE);
  return dateOf(days);
}

function checkedTime(time: Time, leaf: Leaf): Time {
  leaf.misfit(outside(time.sql, HIVE_DAYS), `make_timestamp(${time.sql})`, OUT_OF_RANGE);
  return time;
}

function asText(value: Value, leaf: Leaf): string {
  switch (value.kind) {
    case 'text':
      return value.sql;
    case 'bytes':
      return decoded(value.sql, leaf);
    case 'day':
      return `${checkedDay(value.sql, leaf)}::VARCHAR`;
    case 'time':
      return `(${timeText(checkedTime(value, leaf))}${value.isInstant ? " || 'Z'" : ''})`;
    case 'exact':
      // DuckDB prints .5 for a decimal that has no whole digits.
      return `regexp_replace(${value.sql}::VARCHAR, '^(-?)[.]', '\\10.')`;
    case 'float':
      return `replace(replace(replace(${duckFloatText(value.sql)}, 'inf', 'Infinity'), '-nan', 'nan'), 'nan', 'NaN')`;
    default:
      return `${value.sql}::VARCHAR`;
  }
}

const shown = ({ kind, sql }: Value): string => (kind === 'float' ? duckFloatText(sql) : sql);
const scaleOf = (type: ExactType): number => (type.kind === 'decimal' ? type.scale : 0);

function holdsAll(wider: ExactType, type: ExactType): boolean {
  if (scaleOf(wider) < scaleOf(type)) return false;
  const factor = 10n ** BigInt(scaleOf(wider) - scaleOf(type));
  const [[least, most], [min, max]] = [exactRange(wider), exactRange(type)];
  return least <= min * factor && max * factor <= most;
}

function asExact(value: Value, type: ExactType, leaf: Leaf): string {
  const target = duckType(type);
  if (value.kind === 'boolean')
    return asExact(
      { kind: 'exact', sql: `${value.sql}::TINYINT`, type: { kind: 'integer', bits: 8, signed: true } },
      type,
      leaf,
    );
  if (value.kind === 'day') return parse(`replace(${asText(value, leaf)}, '-', '')`, type, leaf).sql;
  if (value.kind !== 'exact') return parse(asText(value, leaf), type, leaf).sql;
  const sql = `try_cast(${value.sql} AS ${target})`;
  if (!holdsAll(type, value.type))
    leaf.misfit(`${value.sql} IS NOT NULL AND ${sql} IS NULL`, value.sql, 'is out of range');
  if (scaleOf(type) < scaleOf(value.type)) {
    const isRounded = `${sql} IS NOT NULL AND try_cast(${sql} AS ${duckType(value.type)}) IS DISTINCT FROM ${value.sql}`;
    leaf.misfit(isRounded, value.sql, `has more than ${scaleOf(type)} fractional digits`);
  }
  return sql;
}

function asFloat(value: Value, type: Extract<ScalarType, { kind: 'float' }>, leaf: Leaf): string {
  if (value.kind === 'text' || value.kind === 'bytes') return parse(asText(value, leaf), type, leaf).sql;
  const sql = `try_cast(${value.sql} AS ${duckType(type)})`;
  const own =
    value.kind === 'exact' ? duckType(value.type) : value.kind === 'float' && value.bits > type.bits && 'DOUBLE';
  if (own) {
    // Its digits survive if the float is the same number, or prints as it.
    const differs = (back: string): string => `try_cast(${back} AS ${own}) IS DISTINCT FROM ${value.sql}`;
    const isDecimal = value.kind === 'exact' && value.type.kind === 'decimal';
    leaf.misfit(
      [duckFloatText(sql), ...(isDecimal ? [] : [sql])].map(differs).join(' AND '),
      shown(value),
      'would be rounded',
    );
  }
  return sql;
}

function asBoolean(value: Value, leaf: Leaf): string {
  if (value.kind === 'boolean') return value.sql;
  if (value.kind === 'text' || value.kind === 'bytes') return parse(asText(value, leaf), { kind: 'boolean' }, leaf).sql;
  leaf.misfit(`${value.sql} NOT IN (0, 1)`, shown(value), 'is neither 0 nor 1');
  return `(${value.sql} = 1)`;
}

export function asWallClock(value: Value, leaf: Leaf): Time {
  if (value.kind === 'text' || value.kind === 'bytes')
    return asWallClock(parse(asText(value, leaf), { kind: 'timestamp', precision: 9 }, leaf), leaf);
  if (value.kind === 'day') return { kind: 'time', sql: `(${value.sql} * ${DAY_MICROS})`, isInstant: false };
  if (value.kind !== 'time') throw new NoConversion('a number is not a time');
  return value.isInstant ? { ...value, sql: wallClock(value.sql, leaf.zone), isInstant: false } : value;
}

function asDate(value: Value, leaf: Leaf): string {
  if (value.kind === 'day') return checkedDay(value.sql, leaf);
  const time = asWallClock(value, leaf);
  leaf.misfit(`${time.sql} % ${DAY_MICROS} <> 0 OR ${time.nanos ?? 0} <> 0`, timeText(time), 'has a time of day');
  return checkedDay(floorDivide(time.sql, DAY_MICROS), leaf);
}

/** How a timestamp lies in a file. */
export type TimeUnit = 'micros' | 'nanos' | 'text';

function asTimestamp(value: Value, unit: TimeUnit, leaf: Leaf): string {
  const time = checkedTime(asWallClock(value, leaf), leaf);
  if (unit === 'text') return timeText(time);
  if (time.nanos !== undefined) {
    leaf.watch('fine', `${time.nanos} <> 0`, timeText(time));
    leaf.watch('far', outside(time.sql, NANOSECOND_DAYS), timeText(time));
  }
  return unit === 'nanos'
    ? `make_timestamp_ns(${time.sql} * 1000 + ${time.nanos ?? 0})`
    : `make_timestamp(${time.sql})`;
}

/** The value as a Hive type. */
export function write(value: Value, type: ScalarType, unit: TimeUnit, leaf: Leaf): string {
  switch (type.kind) {
    case 'string':
      return asText(value, leaf);
    case 'binary':
      return value.kind === 'bytes' ? value.sql : `encode(${asText(value, leaf)})`;
    case 'boolean':
      return asBoolean(value, leaf);
    case 'integer':
    case 'decimal':
      return asExact(value, type, leaf);
    case 'float':
      return asFloat(value, type, leaf);
    case 'date':
      return asDate(value, leaf);
    default:
      return asTimestamp(value, unit, leaf);
  }
}
