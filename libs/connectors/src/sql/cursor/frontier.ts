// How far a source's writers have got, told so that a stray value far ahead of the others does not count.
import { TidegateError } from '@tidegate/job';
import { type Axis, FIRST_TIME, floorTo, greatest, least, ONE, SECOND, timePoint, wallClockAt } from '../axis.ts';
import type { Session } from '../dialect.ts';
import { fetched, type Relation, rowsOf } from '../relation.ts';

const DEFAULT_DURATION = '15m';
const UNIT_SECONDS: Record<string, bigint> = { s: 1n, m: 60n, h: 3600n, d: 86_400n };
/** The default look-back of a number covers this many rows, and this distance. */
const LAST_ROWS = 1000;
/** A number is stray if it is this far above the next lower one, and half as large again. */
const LEAP = 1_000_000n * ONE;

export interface Frontier {
  /** The highest value, but for times in the future. Absent if there is none. */
  top?: bigint;
  /** The lowest value that a row may have and still be committed after this moment. */
  floor?: bigint;
  /** For times: later ones are in the future. */
  now?: bigint;
}

/** How far a zone's clocks are about to be put back. Rows will then be stamped behind the cursor. */
export function comingSetback(utc: bigint, zone: string): bigint {
  const ahead = 2n * 3600n * SECOND;
  return greatest(0n, wallClockAt(utc, zone) + ahead - wallClockAt(utc + ahead, zone));
}

export class LookBack {
  readonly #axis: Axis;
  readonly #distance: bigint;
  readonly #isGiven: boolean;

  constructor(axis: Axis, written: string | undefined) {
    const isNumber = axis.order === 'number';
    const [, count = '', unit = ''] =
      /^(\d+)(\D?)$/.exec(written ?? (isNumber ? String(LAST_ROWS) : DEFAULT_DURATION)) ?? [];
    if (isNumber !== (unit === '') && BigInt(count) !== 0n) {
      const problem = `lookback: ${written} does not suit "${axis.column.name}", which is ${axis.column.native}.`;
      throw new TidegateError('bad_job', problem, {
        hint: isNumber ? 'Write a distance with no unit, such as 1000.' : 'Write a duration, such as 15m.',
      });
    }
    [this.#axis, this.#isGiven] = [axis, written !== undefined];
    this.#distance = BigInt(count) * (isNumber ? ONE : (UNIT_SECONDS[unit] ?? 0n) * SECOND);
  }

  behind(point: bigint): bigint {
    const floor = floorTo(point - this.#distance, this.#axis.step);
    return this.#axis.order === 'number' ? floor : greatest(floor, FIRST_TIME);
  }

  frontier(session: Session, relation: Relation, conditions: string[], zone: string): Promise<Frontier> {
    return this.#axis.order === 'number'
      ? this.#ofNumbers(session, relation, conditions)
      : this.#ofTimes(session, relation, conditions, zone);
  }

  async #ofNumbers(session: Session, relation: Relation, conditions: string[]): Promise<Frontier> {
    const { column } = this.#axis;
    const rows = rowsOf(relation, ...conditions, `${column.sql} IS NOT NULL`);
    const select = `SELECT ${fetched(column, column.sql)} AS tidegate_value FROM ${rows} ORDER BY ${column.sql} DESC`;
    const points = (await session.rows(relation.dialect.limit(select, LAST_ROWS))).map(([text]) => this.#point(text));
    const [top, last] = [points[0], points.at(-1)];
    if (top === undefined || last === undefined) return {};
    const underLeap = points.findLast((point, at) => {
      const gap = (points[at - 1] ?? point) - point;
      return gap > LEAP && 2n * gap > point;
    });
    const floor = this.behind(underLeap ?? top);
    return { top, floor: this.#isGiven ? floor : least(floor, last) };
  }

  async #ofTimes(session: Session, relation: Relation, conditions: string[], zone: string): Promise<Frontier> {
    const axis = this.#axis;
    const [clocks = []] = await session.rows(session.clock ?? relation.dialect.clock);
    const [utc, local = utc] = clocks.map((text) => timePoint(text ?? ''));
    if (utc === undefined || local === undefined) throw new Error(`the server's clock reads ${clocks.join(' and ')}`);
    // Nobody has said which zone a wall clock is in. Taking the earlier one may repeat rows, but misses none.
    const wallClock = zone === 'UTC' ? least(utc, local) : wallClockAt(utc, zone);
    // A column that keeps whole seconds may have rounded up.
    const now = (axis.order === 'instant' ? utc : wallClock) + least(axis.step, SECOND) / 2n;
    const rows = rowsOf(relation, ...conditions, axis.is('>=', FIRST_TIME), axis.is('<=', now));
    const [[max] = []] = await session.rows(`SELECT ${fetched(axis.column, `MAX(${axis.column.sql})`)} FROM ${rows}`);
    if (max === null || max === undefined) return { now };
    const top = this.#point(max);
    return { top, floor: this.behind(axis.order === 'instant' ? top : top - comingSetback(utc, zone)), now };
  }

  #point(text: string | null | undefined): bigint {
    const point = this.#axis.found(text);
    if (point !== undefined) return point;
    throw new TidegateError('bad_data', `The cursor "${this.#axis.column.name}" holds ${text?.slice(0, 100)}.`, {
      hint: 'Mend that row, or leave it out with `filter`.',
    });
  }
}
