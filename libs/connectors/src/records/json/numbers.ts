import { exactRange, isWide, TEXT_FORMS } from '@tidegate/engine/contract';
import { type ScalarType, typeName } from '@tidegate/job';
import type { ByteSink } from '../../files/binary/byte-sink.ts';
import { unscaled } from '../../files/decimal-text.ts';
import { decimalWriter } from '../../files/segments/slot.ts';
import { writeInt64 } from '../../sql/rows/cells.ts';
import { isDigit } from './lexing.ts';
import type { Refuse, Rule } from './rules.ts';
import { NUMBER, STRING, type Tape } from './tape.ts';

export type ScalarWriter = (values: ByteSink, tape: Tape, token: number) => void;
type Exact = Extract<ScalarType, { kind: 'integer' | 'decimal' }>;

/** A double holds so many exactly. */
const SAFE_DIGITS = 15;
const POWERS = Array.from({ length: SAFE_DIGITS + 1 }, (_, power) => Number(`1e${power}`));
/** Enough for any double in full. */
const MAX_CHARACTERS = 1100;
const [NUMERAL, FLOAT_WORD] = [new RegExp(TEXT_FORMS.number), new RegExp(TEXT_FORMS.floatWord, 'i')];

/** After `shortDigits`: how many of them follow the point. */
let places = 0;

/** The digits of a plain number, as an integer. NaN for any other value, and where there are too many. */
function shortDigits(tape: Tape, token: number): number {
  const kind = tape.kind(token);
  const { bytes } = tape;
  const end = tape.end(token);
  const isNegative = bytes[tape.start(token)] === 0x2d;
  const start = tape.start(token) + (isNegative ? 1 : 0);
  if ((kind !== NUMBER && kind !== STRING) || end === start || end - start > SAFE_DIGITS) return Number.NaN;
  let digits = 0;
  places = 0;
  for (let at = start; at < end; at++) {
    const byte = bytes[at] as number;
    if (isDigit(byte)) digits = digits * 10 + (byte - 0x30);
    else if (byte === 0x2e && places === 0 && at < end - 1) places = end - at - 1;
    else return Number.NaN;
  }
  return isNegative ? -digits : digits;
}

/** The value times 10 to the power of `scale`, where that is plainly a safe integer. Otherwise NaN. */
export function shortUnscaled(tape: Tape, token: number, scale: number): number {
  const value = shortDigits(tape, token) * (places <= scale ? (POWERS[scale - places] ?? Number.NaN) : Number.NaN);
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : Number.NaN;
}

/** A number, also one in quotes. */
export function numeralOf(tape: Tape, token: number): string | undefined {
  const kind = tape.kind(token);
  if ((kind !== NUMBER && !tape.isText(token)) || tape.end(token) - tape.start(token) > MAX_CHARACTERS)
    return undefined;
  const text = tape.text(token);
  return kind === NUMBER || NUMERAL.test(text) ? text : undefined;
}

function storeOf(
  type: Exact,
): [short: (values: ByteSink, value: number) => void, (values: ByteSink, value: bigint) => void] {
  if (type.kind === 'decimal') {
    const store = decimalWriter(type);
    return [type.precision <= 18 ? writeInt64 : (values, value) => store(values, BigInt(value)), store];
  }
  if (type.bits === 64) return [writeInt64, (values, value) => values.bigInt64(BigInt.asIntN(64, value))];
  return [(values, value) => values.int32(value), (values, value) => values.int32(Number(value))];
}

export function exactWriter(type: Exact, { range, digits }: Rule, refuse: Refuse): ScalarWriter {
  const scale = type.kind === 'decimal' ? type.scale : 0;
  const kept = Math.min(scale, digits ?? scale);
  let [min, max] = exactRange(type);
  const [least = min, most = max] = (range ?? []).map((bound) => unscaled(bound, scale));
  [min, max] = [least > min ? least : min, most < max ? most : max];
  const outside = `is out of range for ${range ? 'its column' : typeName(type)}`;
  const [shortMin, shortMax] = kept < scale || isWide(type) ? [1, 0] : [Number(min), Number(max)];
  const [storeShort, store] = storeOf(type);
  return (values, tape, token) => {
    const short = shortUnscaled(tape, token, scale);
    if (short >= shortMin && short <= shortMax) return storeShort(values, short);
    const text = numeralOf(tape, token) ?? refuse(tape, token, `is not a number (${typeName(type)})`);
    const value = kept < scale && unscaled(text, kept) === undefined ? undefined : unscaled(text, scale);
    if (value === undefined && Number.isFinite(Number(text)))
      refuse(tape, token, kept === 0 ? 'is not a whole number' : `has more than ${kept} fractional digits`);
    if (value === undefined || value < min || value > max) return refuse(tape, token, outside);
    return isWide(type) ? values.sizedText(scale === 0 ? String(value) : text) : store(values, value);
  };
}

/** A fraction becomes the nearest float, but a whole number, which may be an id, must keep its digits. */
export function floatWriter(bits: 32 | 64, { range, isFinite }: Rule, refuse: Refuse): ScalarWriter {
  const [min = -Infinity, max = Infinity] = (range ?? []).map(Number);
  const narrow = bits === 32 ? Math.fround : Number;
  function long(tape: Tape, token: number): number {
    const text = numeralOf(tape, token);
    if (text === undefined) {
      const word = tape.isText(token) ? tape.text(token) : '';
      if (isFinite || !FLOAT_WORD.test(word)) refuse(tape, token, `is not a number (float${bits})`);
      return /nan/i.test(word) ? Number.NaN : word.startsWith('-') ? -Infinity : Infinity;
    }
    const value = narrow(Number(text));
    if (!Number.isFinite(value) || (value === 0 && /^[^e]*[1-9]/i.test(text)))
      refuse(tape, token, `is out of range for float${bits}`);
    const isRounded = /^[+-]?\d+$/.test(text) && ![BigInt(value), unscaled(String(value), 0)].includes(BigInt(text));
    return isRounded ? refuse(tape, token, `would be rounded as a float${bits}`) : value;
  }
  return (values, tape, token) => {
    const digits = shortDigits(tape, token);
    const isPlain = !Number.isNaN(digits) && (places > 0 || narrow(digits) === digits);
    const value = isPlain ? digits / (POWERS[places] as number) : long(tape, token);
    if (value < min || value > max) refuse(tape, token, 'is out of range for its column');
    const at = values.reserve(bits / 8);
    if (bits === 32) values.view.setFloat32(at, value, true);
    else values.view.setFloat64(at, value, true);
  };
}
