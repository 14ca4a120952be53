import type { LogicalType } from '@tidegate/job';
import { decimalText } from '../../../shared/decimal-text.ts';
import { STATS } from '../../orc/statistics.ts';
import { proto, type ProtoFields, zigzag } from './bytes.ts';

const HAS_NULL = 10;
const MAX_BOUND_BYTES = 1024;
const LAST_CHARACTER = Buffer.from('\u{10FFFF}');

type Bound = number | bigint | Uint8Array;

const isBelow = (a: Bound, b: Bound): boolean =>
  typeof a === 'object' && typeof b === 'object' ? Buffer.compare(a, b) < 0 : a < b;

/** Ends before a character that `LAST_CHARACTER` is certain to exceed. */
function prefixOf(text: Uint8Array): Uint8Array {
  const end = text.findIndex((byte, at) => at >= MAX_BOUND_BYTES && byte >> 6 !== 2 && byte !== LAST_CHARACTER[0]);
  return end < 0 ? text : text.subarray(0, end);
}

function textBounds(min: Uint8Array, max: Uint8Array): ProtoFields {
  const [low, high] = [prefixOf(min), prefixOf(max)];
  return {
    ...(low === min ? { 1: min } : { 4: low }),
    ...(high === max ? { 2: max } : { 5: Buffer.concat([high, LAST_CHARACTER]) }),
  };
}

/** What is known of a column in a stripe, or in the file. */
export class Statistics {
  values = 0;
  hasNull = false;
  /** Of exact numbers, or of lengths. */
  sum = 0n;
  floatSum = 0;
  hasNaN = false;
  #min?: Bound;
  #max?: Bound;

  see(value: Bound): void {
    // Bytes are copied, since DuckDB takes its memory back.
    if (this.#min === undefined || isBelow(value, this.#min))
      this.#min = typeof value === 'object' ? Buffer.from(value) : value;
    if (this.#max === undefined || isBelow(this.#max, value))
      this.#max = typeof value === 'object' ? Buffer.from(value) : value;
  }

  add(other: Statistics): void {
    this.values += other.values;
    this.sum += other.sum;
    this.floatSum += other.floatSum;
    this.hasNull ||= other.hasNull;
    this.hasNaN ||= other.hasNaN;
    for (const bound of [other.#min, other.#max]) if (bound !== undefined) this.see(bound);
  }

  encode(type: LogicalType): Buffer {
    const typed = this.values > 0 ? this.#typed(type) : {};
    return proto({ [STATS.values]: this.values, ...typed, [HAS_NULL]: Number(this.hasNull) });
  }

  #typed(type: LogicalType): ProtoFields {
    const [min = Number.NaN, max = Number.NaN, sum] = [this.#min, this.#max, this.sum];
    if (type.kind === 'binary') return { [STATS.binary]: proto({ 1: zigzag(sum) }) };
    if (typeof min === 'object' || typeof max === 'object')
      return { [STATS.string]: proto({ ...textBounds(min as Uint8Array, max as Uint8Array), 3: zigzag(sum) }) };
    switch (type.kind) {
      case 'boolean':
        return { [STATS.bucket]: proto({ 1: sum }) };
      case 'integer': {
        const total = BigInt.asIntN(64, sum) === sum ? zigzag(sum) : undefined;
        return { [STATS.integer]: proto({ 1: zigzag(min), 2: zigzag(max), 3: total }) };
      }
      case 'float': {
        // Java sorts NaN last, and would skip a stripe whose maximum left it out.
        const figures = [min, this.hasNaN ? Number.NaN : max, this.floatSum].map((one) => ({ double: Number(one) }));
        return { [STATS.double]: proto({ 1: figures[0], 2: figures[1], 3: figures[2] }) };
      }
      case 'decimal': {
        const text = (unscaled: number | bigint): string => decimalText(BigInt(unscaled), type.scale);
        const total = sum < 10n ** 38n && sum > -(10n ** 38n) ? text(sum) : undefined;
        return { [STATS.decimal]: proto({ 1: text(min), 2: text(max), 3: total }) };
      }
      case 'date':
        return { [STATS.date]: proto({ 1: zigzag(min), 2: zigzag(max) }) };
      case 'timestamp':
      case 'instant':
        return { [STATS.timestamp]: proto({ 3: zigzag(min), 4: zigzag(max) }) };
      default:
        return {};
    }
  }
}
