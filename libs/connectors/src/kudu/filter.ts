import { type Condition, type Filter, TidegateError } from '@tidegate/job';
import { unscaled } from '../files/decimal-text.ts';
import { floorTo, writtenTime } from '../sql/axis.ts';
import { columnNamed } from '../sql/relation.ts';
import { boundsOf, holdsBigints, isIndirect } from './client/cells.ts';
import type { KuduColumn, Predicate, Value } from './client/types.ts';
import { kuduTypeName, type Timestamps } from './column-types.ts';

const MAX_VALUES = 10_000;
/** A number may be written with this many more digits after its point than the column has. */
const SPARE_DIGITS = 100;
const [MICROSECOND, DAY] = [1000n, 86_400n * 10n ** 9n];

export interface FilterReading {
  timestamps: Timestamps;
  /** The job's. */
  zone: string;
  /** For messages: `filter` or `scope`. */
  option: string;
}

type Given = NonNullable<Condition>;

function badValue({ name, type }: KuduColumn, text: string, { option }: FilterReading): never {
  const isTime = type.kind === 'date' || type.kind === 'unixtime_micros';
  const example = isTime ? '2026-01-31 or 2026-01-31 10:00:00' : type.kind === 'bool' ? 'true or false' : 'a number';
  const problem = `"${text.slice(0, 100)}" is no value of "${name}", which is ${kuduTypeName(type)}`;
  throw new TidegateError('bad_job', `${option}: ${problem}.`, { hint: `Write ${example}.` });
}

const isRange = (given: Given): given is { from: string; to: string } =>
  typeof given !== 'string' && !Array.isArray(given);

function plainPredicate(column: KuduColumn, given: Given, reading: FilterReading): Predicate {
  const { name, type } = column;
  const valueOf = (text: string): Value => {
    if (isIndirect(type)) return text;
    if (type.kind === 'bool')
      return /^(true|false|0|1)$/.test(text) ? /true|1/.test(text) : badValue(column, text, reading);
    const value = type.kind === 'float' ? Math.fround(Number(text)) : Number(text);
    return Number.isFinite(value) && /^[\d.e+-]+$/i.test(text) ? value : badValue(column, text, reading);
  };
  if (isRange(given)) return { column: name, from: valueOf(given.from), to: valueOf(given.to) };
  return { column: name, oneOf: [given].flat().map(valueOf) };
}

/** For types that count in whole steps. A value between two steps, or beyond the last, is neither rounded nor refused. */
function steppedPredicate(column: KuduColumn, given: Given, reading: FilterReading): Predicate {
  const { name, type } = column;
  const isTime = type.kind === 'date' || type.kind === 'unixtime_micros';
  const step = !isTime ? 10n ** BigInt(SPARE_DIGITS) : type.kind === 'date' ? DAY : MICROSECOND;
  const order = type.kind !== 'date' && reading.timestamps === 'instant' ? 'instant' : 'timestamp';
  const pointOf = (text: string): bigint =>
    (isTime
      ? writtenTime(text, order, reading.zone)
      : unscaled(text, SPARE_DIGITS + (type.kind === 'decimal' ? type.scale : 0))) ?? badValue(column, text, reading);
  const [min, max] = boundsOf(type);
  const cellOf = (steps: bigint): Value => (holdsBigints(type) ? steps : Number(steps));
  if (!isRange(given)) {
    const points = [given].flat().map(pointOf);
    const held = points.filter((point) => point % step === 0n && point / step >= min && point / step <= max);
    return { column: name, oneOf: held.map((point) => cellOf(point / step)) };
  }
  const ceilingOf = (text: string): bigint => -floorTo(-pointOf(text), step) / step;
  const [from, to] = [ceilingOf(given.from), ceilingOf(given.to)];
  if (from > max || to <= min || from >= to) return { column: name, oneOf: [] };
  return { column: name, ...(from > min && { from: cellOf(from) }), ...(to <= max && { to: cellOf(to) }) };
}

/** One for each condition, in order. */
export function predicatesOf(columns: readonly KuduColumn[], filter: Filter, reading: FilterReading): Predicate[] {
  return Object.entries(filter).map(([name, condition]) => {
    const column = columnNamed(columns, name, reading.option, 'table');
    if (condition === null) return { column: column.name, isNull: true };
    if (Array.isArray(condition) && condition.length > MAX_VALUES) {
      throw new TidegateError('bad_job', `${reading.option}: "${column.name}" has more than ${MAX_VALUES} values.`, {
        hint: 'Use a range.',
      });
    }
    const { type } = column;
    const isPlain = isIndirect(type) || type.kind === 'bool' || type.kind === 'float' || type.kind === 'double';
    return (isPlain ? plainPredicate : steppedPredicate)(column, condition, reading);
  });
}
