import type { ScalarType } from '@tidegate/job';
import { writeMicros } from '../../sql/rows/cells.ts';
import { DAY_SECONDS } from '../../sql/rows/times.ts';
import { OtherUnit } from '../decoder.ts';
import type { Clock } from './clock.ts';
import { type Moment, type MomentReader, readIsoText } from './moments.ts';
import type { ScalarWriter } from './numbers.ts';
import type { Refuse, Rule } from './rules.ts';

export type TimeType = Extract<ScalarType, { kind: 'date' | 'timestamp' | 'instant' }>;

const ALL_YEARS = ['0001-01-01', '9999-12-31 23:59:59'] as const;
/** What 64 bits of nanoseconds hold, with a day to spare for any zone. */
const [FIRST_IN_NANOS, LAST_IN_NANOS] = [-106_750 * DAY_SECONDS, 106_749 * DAY_SECONDS];

function secondsOf(bound: string): number | undefined {
  const moment: Moment = { seconds: 0, nanos: 0, isInstant: false };
  return readIsoText(bound, moment) ? moment.seconds : undefined;
}

const [FIRST, LAST] = ALL_YEARS.map(secondsOf) as [number, number];

export const isInAnyYear = (seconds: number): boolean => seconds >= FIRST && seconds <= LAST;

/** Whether its values lie in a segment as nanoseconds, and not as microseconds. */
export const isInNanos = (type: TimeType, hasNanos: boolean): boolean =>
  hasNanos && type.kind !== 'date' && type.precision > 6;

export function timeWriter(
  type: TimeType,
  { range, rangeKind, digits = 9 }: Rule,
  refuse: Refuse,
  { read, clock, hasNanos, cutsTimes }: { read: MomentReader; clock: Clock; hasNanos: boolean; cutsTimes: boolean },
): ScalarWriter {
  const [first = FIRST, last = LAST] = (range ?? []).map(secondsOf);
  const isInRange = (seconds: number): boolean => {
    if (!range) return true;
    const isSame = rangeKind === undefined || rangeKind === type.kind;
    const own = isSame ? seconds : rangeKind === 'instant' ? clock.instantOf(seconds) : clock.wallOf(seconds);
    return own >= first && own <= last;
  };
  const outside = `is outside ${(range ?? ALL_YEARS).map((bound) => bound.slice(0, 10)).join(' to ')}`;
  const precision = type.kind === 'date' ? 0 : Math.min(type.precision, digits, cutsTimes ? 6 : 9);
  const tick = 10 ** (9 - precision);
  const [wantsInstant, isDate, inNanos] = [type.kind === 'instant', type.kind === 'date', isInNanos(type, hasNanos)];
  return (values, tape, token) => {
    const { seconds: written, nanos: fraction, isInstant } = read(tape, token);
    const nanos = cutsTimes ? fraction - (fraction % tick) : fraction;
    if (!isInAnyYear(written)) refuse(tape, token, outside);
    const seconds = isInstant === wantsInstant ? written : isInstant ? clock.wallOf(written) : clock.instantOf(written);
    if (Number.isNaN(seconds)) refuse(tape, token, `is a time that clocks in ${clock.zone} skip`);
    if (!isInAnyYear(seconds) || !isInRange(seconds)) refuse(tape, token, outside);
    if (isDate) {
      if (seconds % DAY_SECONDS !== 0 || nanos !== 0) refuse(tape, token, 'has a time of day, as no date can');
      return values.int32(seconds / DAY_SECONDS);
    }
    if (nanos % tick !== 0) refuse(tape, token, `has more than ${precision} fractional digits; see finer_times`);
    if (inNanos ? seconds < FIRST_IN_NANOS || seconds > LAST_IN_NANOS : nanos % 1000 !== 0) throw new OtherUnit();
    if (inNanos) values.bigInt64(BigInt(seconds) * 1_000_000_000n + BigInt(nanos));
    else writeMicros(values, seconds, nanos / 1000);
  };
}
