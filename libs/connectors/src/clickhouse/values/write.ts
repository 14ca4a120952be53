import { fixedOffsetSeconds } from '@tidegate/engine/contract';
import { typeName } from '@tidegate/job';
import type { ServerFacts } from '../server/link.ts';
import { text } from '../sql.ts';
import { asDay, asExact, asFloat, asText, asTime, type ExactType } from './coerce.ts';
import type { ScalarColumnType } from './column-type.ts';
import { limitDigits, ticksOf } from './times.ts';
import { NoConversion, type Conversion, type Value } from './value.ts';

export type DateLimits = Pick<ServerFacts, 'hasWideDates'>;
type Of<Kind> = Extract<ScalarColumnType, { kind: Kind }>;

export const UUID_FORM = '^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$';
const LARGEST_OFFSET = 14 * 3600;

export const decimalBits = (precision: number): number =>
  precision <= 9 ? 32 : precision <= 18 ? 64 : precision <= 38 ? 128 : 256;

const dayRange = ({ hasWideDates }: DateLimits): [number, number] =>
  hasWideDates ? [-719_528, 2_932_896] : [-25_567, 120_529];
const isoDay = (seconds: number): string => new Date(seconds * 1000).toISOString().slice(0, 10);

/** The first and the last day that a column holds, since 1970. */
export const dayRangeOf = ({ bits }: Of<'date'>, limits: DateLimits): [number, number] =>
  bits === 16 ? [0, 65_535] : dayRange(limits);

/** The same in seconds. */
export function secondRangeOf({ precision }: Pick<Of<'datetime'>, 'precision'>, limits: DateLimits): [number, number] {
  if (precision === undefined) return [0, 2 ** 32 - 1];
  const [firstDay, lastDay] = dayRange(limits);
  const ticksLimit = Math.floor(2 ** 63 / 10 ** precision) - 1;
  return [Math.max(firstDay * 86_400, -ticksLimit), Math.min(lastDay * 86_400 + 86_399, ticksLimit)];
}

function writeExact(value: Value, type: ExactType, conversion: Conversion): string {
  const { sql, column } = asExact(value, type, conversion);
  if (column?.type === typeName(type)) return column.sql;
  if (type.kind === 'boolean') return `(${sql} != 0)`;
  if (type.kind === 'integer') return `to${type.signed ? '' : 'U'}Int${type.bits}(${sql})`;
  return `reinterpret(toInt${decimalBits(type.precision)}(${sql}), 'Decimal(${type.precision}, ${type.scale})')`;
}

function writeDate(value: Value, type: Of<'date'>, limits: DateLimits, conversion: Conversion): string {
  const { days } = asDay(value, conversion);
  const [first, last] = dayRangeOf(type, limits);
  conversion.misfits.push({
    when: `${days} < ${first} OR ${days} > ${last}`,
    reason: `is outside ${isoDay(first * 86_400)} to ${isoDay(last * 86_400)}`,
  });
  return type.bits === 16
    ? `reinterpretAsDate(toUInt16(${days}))`
    : `addDays(toDate32('1970-01-01'), toInt32(${days}))`;
}

function writeDateTime(
  value: Value,
  { precision, zone }: Of<'datetime'>,
  limits: DateLimits,
  conversion: Conversion,
): string {
  const time = limitDigits(asTime(value, 'instant', conversion), precision ?? 0, conversion);
  const [first, last] = secondRangeOf({ precision }, limits);
  // West of Greenwich, 9999-12-31 ends in the UTC year 10000.
  const slack =
    limits.hasWideDates && last % 86_400 === 86_399 && zone === conversion.zone && fixedOffsetSeconds(zone) !== 0
      ? LARGEST_OFFSET
      : 0;
  conversion.misfits.push({
    when: `${time.seconds} < ${first} OR ${time.seconds} > ${last + slack}`,
    reason: `is outside ${isoDay(first)} to ${isoDay(last)}`,
  });
  return precision === undefined
    ? `reinterpretAsDateTime(toUInt32(${time.seconds}))`
    : `reinterpret(${ticksOf(time, precision)}, 'DateTime64(${precision})')`;
}

function writeFixed(value: Value, { bytes }: Of<'fixed'>, conversion: Conversion): string {
  const { sql, isBinary } = asText(value, conversion);
  // ClickHouse pads with zero bytes, which could not be told from the value's own.
  if (isBinary) conversion.misfits.push({ when: `length(${sql}) != ${bytes}`, reason: `is not ${bytes} bytes long` });
  else
    conversion.misfits.push(
      { when: `length(${sql}) > ${bytes}`, reason: `is longer than ${bytes} bytes` },
      { when: `endsWith(${sql}, '\\0')`, reason: 'ends in a zero byte' },
    );
  return sql;
}

function writeEnum(value: Value, { members }: Of<'enum'>, conversion: Conversion): string {
  if (value.kind !== 'text' && value.kind !== 'exact') throw new NoConversion('an Enum takes its names or its numbers');
  const { sql } =
    value.kind === 'text' ? value : asExact(value, { kind: 'integer', bits: 16, signed: true }, conversion);
  const names = `[${members.map(({ name }) => text(name)).join(', ')}]`;
  const position =
    value.kind === 'text'
      ? `indexOf(${names}, ${sql})`
      : `indexOf([${members.map(({ number }) => number).join(', ')}], toInt16(${sql}))`;
  conversion.misfits.push({ when: `${position} = 0`, reason: 'is not a member of the Enum' });
  return `arrayElement(${names}, greatest(${position}, 1))`;
}

function writeAddress(value: Value, kind: 'uuid' | 'ipv4' | 'ipv6', { misfits }: Conversion): string {
  if (value.kind !== 'text') throw new NoConversion('a UUID or an IP address is read from text');
  const { sql } = value;
  if (kind === 'uuid') misfits.push({ when: `NOT match(${sql}, ${text(UUID_FORM)})`, reason: 'is not a UUID' });
  // 010 is 8 to some programs and 10 to others.
  if (kind === 'ipv4')
    misfits.push({ when: `toString(toIPv4OrZero(${sql})) != ${sql}`, reason: 'is not an IPv4 address' });
  if (kind === 'ipv6') misfits.push({ when: `isNull(toIPv6OrNull(${sql}))`, reason: 'is not an IP address' });
  return `to${{ uuid: 'UUID', ipv4: 'IPv4', ipv6: 'IPv6' }[kind]}OrZero(${sql})`;
}

/** An expression that the INSERT's own cast turns into the column's type without loss. */
export function write(value: Value, type: ScalarColumnType, limits: DateLimits, conversion: Conversion): string {
  switch (type.kind) {
    case 'boolean':
    case 'integer':
    case 'decimal':
      return writeExact(value, type, conversion);
    case 'float':
      return asFloat(value, type.bits, conversion).sql;
    case 'string':
      return asText(value, conversion).sql;
    case 'fixed':
      return writeFixed(value, type, conversion);
    case 'enum':
      return writeEnum(value, type, conversion);
    case 'date':
      return writeDate(value, type, limits, conversion);
    case 'datetime':
      return writeDateTime(value, type, limits, conversion);
    default:
      return writeAddress(value, type.kind, conversion);
  }
}
