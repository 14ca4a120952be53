import { fixedOffsetSeconds } from '@tidegate/engine/contract';
import { offsetAt } from '../../files/zones.ts';
import { DAY_SECONDS } from '../../sql/rows/times.ts';

const MAX_REMEMBERED_DAYS = 100_000;

/** Turns instants into a zone's wall clock and back, all in seconds since 1970. */
export class Clock {
  readonly zone: string;
  readonly #fixed: number | undefined;
  /** For each day: its first offset, the second at which the last one begins, and that. A lookup takes microseconds. */
  readonly #days = new Map<number, [before: number, change: number, after: number]>();

  constructor(zone: string) {
    this.zone = zone;
    this.#fixed = fixedOffsetSeconds(zone);
  }

  wallOf(instant: number): number {
    return instant + (this.#fixed ?? this.#offsetAt(instant));
  }

  /** The earlier of two where clocks go back, and NaN for a time that they skip. */
  instantOf(wall: number): number {
    if (this.#fixed !== undefined) return wall - this.#fixed;
    const early = wall - this.#offsetAt(wall - DAY_SECONDS);
    if (this.wallOf(early) === wall) return early;
    const late = wall - this.#offsetAt(wall + DAY_SECONDS);
    return this.wallOf(late) === wall ? late : Number.NaN;
  }

  #offsetAt(instant: number): number {
    const number = Math.floor(instant / DAY_SECONDS);
    const day = this.#days.get(number) ?? this.#learn(number);
    return instant < day[1] ? day[0] : day[2];
  }

  #learn(number: number): [number, number, number] {
    const offset = (second: number): number => offsetAt(this.zone, second * 1000);
    let [low, high] = [number * DAY_SECONDS, (number + 1) * DAY_SECONDS];
    const [before, after] = [offset(low), offset(high)];
    while (before !== after && high - low > 1) {
      const middle = Math.floor((low + high) / 2);
      if (offset(middle) === before) low = middle;
      else high = middle;
    }
    if (this.#days.size >= MAX_REMEMBERED_DAYS) this.#days.clear();
    this.#days.set(number, [before, high, after]);
    return [before, high, after];
  }
}
