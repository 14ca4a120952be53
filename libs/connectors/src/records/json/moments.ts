// Reads a time in any of the forms in which JSON has them.
import { unscaled } from '../../files/decimal-text.ts';
import { timeReader } from '../../files/text/time-pattern.ts';
import { DAY_SECONDS, epochDay } from '../../sql/rows/times.ts';
import { isDigit } from './lexing.ts';
import { numeralOf, shortUnscaled } from './numbers.ts';
import type { Refuse } from './rules.ts';
import { NUMBER, STRING, type Tape } from './tape.ts';

export interface Moment {
  /** Since 1970: in UTC if it `isInstant`, and otherwise on the wall clock. */
  seconds: number;
  nanos: number;
  isInstant: boolean;
}

/** Every call returns the same object. */
export type MomentReader = (tape: Tape, token: number) => Moment;

/** The fractional digits of a second that each counts in. */
const EPOCH_DIGITS = new Map([
  ['epoch_seconds', 0],
  ['epoch_millis', 3],
  ['epoch_micros', 6],
  ['epoch_nanos', 9],
]);
const EPOCH_DAYS = 'epoch_days';
const NANOS = 1_000_000_000n;

/** NaN unless there are two digits. */
function pair(bytes: Uint8Array, at: number, end: number): number {
  if (at + 2 > end || !isDigit(bytes[at] as number) || !isDigit(bytes[at + 1] as number)) return Number.NaN;
  return (bytes[at] as number) * 10 + (bytes[at + 1] as number) - 11 * 0x30;
}

const below = (value: number, limit: number): number => (value < limit ? value : Number.NaN);

/** `Z`, `+08`, `+0800` or `+08:00`, in seconds. */
function offsetOf(bytes: Uint8Array, at: number, end: number): number {
  const sign = bytes[at] as number;
  const length = end - at;
  if ((sign | 0x20) === 0x7a && length === 1) return 0;
  const hasMinutes = length === 5 || (length === 6 && bytes[at + 3] === 0x3a);
  if ((sign !== 0x2b && sign !== 0x2d) || (length !== 3 && !hasMinutes)) return Number.NaN;
  const minutes = hasMinutes ? below(pair(bytes, end - 2, end), 60) : 0;
  return (sign === 0x2d ? -60 : 60) * (below(pair(bytes, at + 1, end), 19) * 60 + minutes);
}

/** `2026-01-31[T10:00[:00[.123456789]][Z]]`, with a space or a `T`. Returns whether the bytes are that. */
export function readIso(bytes: Uint8Array, start: number, end: number, into: Moment): boolean {
  if (end - start < 10 || bytes[start + 4] !== 0x2d || bytes[start + 7] !== 0x2d) return false;
  const year = pair(bytes, start, end) * 100 + pair(bytes, start + 2, end);
  let seconds = epochDay(year, pair(bytes, start + 5, end), pair(bytes, start + 8, end)) * DAY_SECONDS;
  let at = start + 10;
  let nanos = 0;
  if (at < end) {
    if ((((bytes[at] as number) | 0x20) !== 0x74 && bytes[at] !== 0x20) || bytes[at + 3] !== 0x3a) return false;
    seconds += below(pair(bytes, at + 1, end), 24) * 3600 + below(pair(bytes, at + 4, end), 60) * 60;
    at += 6;
    if (at < end && bytes[at] === 0x3a) {
      seconds += below(pair(bytes, at + 1, end), 60);
      at += 3;
      if (at + 1 < end && bytes[at] === 0x2e && isDigit(bytes[at + 1] as number)) {
        for (let unit = 1e8; ++at < end && unit >= 1 && isDigit(bytes[at] as number); unit /= 10)
          nanos += ((bytes[at] as number) - 0x30) * unit;
      }
    }
  }
  into.isInstant = at < end;
  into.seconds = at < end ? seconds - offsetOf(bytes, at, end) : seconds;
  into.nanos = nanos;
  return !Number.isNaN(into.seconds);
}

export function readIsoText(text: string, into: Moment): boolean {
  const bytes = Buffer.from(text);
  return readIso(bytes, 0, bytes.length, into);
}

function readEpoch(tape: Tape, token: number, digits: number, into: Moment): boolean {
  const perSecond = 10 ** digits;
  const ticks = shortUnscaled(tape, token, 0);
  if (!Number.isNaN(ticks)) {
    into.seconds = Math.floor(ticks / perSecond);
    into.nanos = (ticks - into.seconds * perSecond) * (1e9 / perSecond);
    return true;
  }
  const all = unscaled(numeralOf(tape, token) ?? '', 9 - digits);
  if (all === undefined) return false;
  const nanos = ((all % NANOS) + NANOS) % NANOS;
  into.seconds = Number((all - nanos) / NANOS);
  into.nanos = Number(nanos);
  return true;
}

/**
 * ISO text is read under any `format`, and a number only under one that gives its unit. `option` is where the format is
 * or should be. With `countsLocally`, a number counts from 1970 on the wall clock, as Avro's local timestamps do.
 */
export function momentReader(
  format: string | undefined,
  option: string,
  refuse: Refuse,
  countsLocally = false,
): MomentReader {
  const moment: Moment = { seconds: 0, nanos: 0, isInstant: false };
  const digits = EPOCH_DIGITS.get(format ?? '');
  const pattern = digits === undefined && format !== EPOCH_DAYS ? timeReader(option, format) : undefined;

  function read(tape: Tape, token: number): boolean {
    const kind = tape.kind(token);
    const respelled = pattern && (kind === NUMBER || tape.isText(token)) ? pattern(tape.text(token)) : undefined;
    if (respelled !== undefined) return readIsoText(respelled, moment);
    if (kind === STRING) {
      if (readIso(tape.bytes, tape.start(token), tape.end(token), moment)) return true;
    } else if (tape.isText(token)) return readIsoText(tape.text(token), moment);
    moment.isInstant = digits !== undefined && !countsLocally;
    if (digits !== undefined) return readEpoch(tape, token, digits, moment);
    moment.nanos = 0;
    moment.seconds = format === EPOCH_DAYS ? shortUnscaled(tape, token, 0) * DAY_SECONDS : Number.NaN;
    return !Number.isNaN(moment.seconds);
  }

  return (tape, token) => {
    if (read(tape, token)) return moment;
    if (format !== undefined) return refuse(tape, token, `is no time in ${format}`);
    return tape.kind(token) === NUMBER
      ? refuse(tape, token, `is a time with no unit; set ${option} to epoch_seconds or epoch_millis`)
      : refuse(tape, token, `is no time like 2026-01-31T10:00:00Z; another pattern goes in ${option}`);
  };
}
