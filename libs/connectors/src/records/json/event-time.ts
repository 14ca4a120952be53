import { TidegateError } from '@tidegate/job';
import { patternParts } from '@tidegate/spark-sql/date-pattern';
import type { Slot } from '../../files/segments/slot.ts';
import { DAY_SECONDS } from '../../sql/rows/times.ts';
import type { RecordOptions } from '../config.ts';
import { BadRecord, writeSized } from '../decoder.ts';
import type { Clock } from './clock.ts';
import type { MomentReader } from './moments.ts';
import { refuserOf } from './rules.ts';
import { MISSING, NULL, type Tape } from './tape.ts';
import { isInAnyYear } from './times.ts';

export type EventTime = NonNullable<RecordOptions['event_time']>;

/** Where each field lies in an ISO text, and for how many seconds it stays the same. */
const LETTERS: Record<string, { from: number; to: number; seconds: number }> = {
  y: { from: 0, to: 4, seconds: DAY_SECONDS },
  M: { from: 5, to: 7, seconds: DAY_SECONDS },
  d: { from: 8, to: 10, seconds: DAY_SECONDS },
  H: { from: 11, to: 13, seconds: 3600 },
  m: { from: 14, to: 16, seconds: 60 },
};
/** Newer partitions do not count towards `max_partitions`, so stray times cannot crowd out current records. */
const RECENT_SECONDS = 7 * DAY_SECONDS;
const MAX_REMEMBERED = 50_000;

function printerOf(name: string, pattern: string): { seconds: number; print: (iso: string) => string } {
  const pieces = patternParts(pattern).map((part) => {
    if (typeof part === 'string') return { seconds: DAY_SECONDS, print: () => part };
    const { letter, count } = part;
    const field = LETTERS[letter];
    if (!field || (letter !== 'y' && count > 2)) {
      throw new TidegateError('bad_job', `event_time.columns.${name}: cannot write ${letter.repeat(count)}`, {
        hint: 'Make the pattern of yyyy, MM, dd, HH and mm, such as yyyy-MM-dd.',
      });
    }
    const from = letter === 'y' && count === 2 ? 2 : field.from;
    const print = (iso: string): string => String(Number(iso.slice(from, field.to))).padStart(count, '0');
    return { seconds: field.seconds, print };
  });
  return {
    seconds: Math.min(DAY_SECONDS, ...pieces.map(({ seconds }) => seconds)),
    print: (iso) => pieces.map(({ print }) => print(iso)).join(''),
  };
}

/** Fills the columns that are made of a record's time. `slots` has those that are wanted, in the order of `columns`. */
export function eventTimeWriter(
  { field, columns, max_age, max_ahead, max_partitions }: EventTime,
  slots: readonly (Slot | undefined)[],
  { read, clock, now }: { read: MomentReader; clock: Clock; now: number },
): (tape: Tape, token: number) => void {
  const refuse = refuserOf(field);
  const printers = Object.entries(columns).map(([name, pattern]) => printerOf(name, pattern));
  const span = Math.min(DAY_SECONDS, ...printers.map(({ seconds }) => seconds));
  const wallNow = clock.wallOf(now);
  const known = new Map<number, Buffer[]>();
  const old = new Set<string>();

  function learn(tape: Tape, token: number, number: number): Buffer[] {
    const iso = new Date(number * span * 1000).toISOString();
    const texts = printers.map(({ print }) => print(iso));
    const key = texts.join('/');
    if (number * span < wallNow - RECENT_SECONDS && !old.has(key)) {
      if (old.size >= max_partitions)
        refuse(
          tape,
          token,
          `would make more than ${max_partitions} old partitions at once (event_time.max_partitions)`,
        );
      old.add(key);
    }
    if (known.size >= MAX_REMEMBERED) known.clear();
    const values = texts.map((text) => Buffer.from(text));
    known.set(number, values);
    return values;
  }

  return (tape, token) => {
    if (token === MISSING || tape.kind(token) === NULL) throw new BadRecord(`has no event time in "${field}"`);
    const { seconds, isInstant } = read(tape, token);
    const wall = isInstant && isInAnyYear(seconds) ? clock.wallOf(seconds) : seconds;
    if (wall > wallNow + max_ahead) refuse(tape, token, 'lies further ahead than event_time.max_ahead');
    if (wall < wallNow - max_age || !isInAnyYear(wall)) refuse(tape, token, 'is older than event_time.max_age');
    const number = Math.floor(wall / span);
    const values = known.get(number) ?? learn(tape, token, number);
    for (let at = 0; at < slots.length; at++) {
      const slot = slots[at];
      if (slot) writeSized(slot.value(0), values[at] as Buffer);
    }
  };
}
