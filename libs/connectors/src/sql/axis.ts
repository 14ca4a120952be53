import { TidegateError } from '@tidegate/job';
import { DateTime } from 'luxon';
import { unscaled } from '../files/decimal-text.ts';
import type { Dialect, Order, SqlColumn } from './dialect.ts';
import { DAY_SECONDS, parseTime } from './rows/times.ts';

/** Enough for Oracle's smallest number and for any double. */
const NUMBER_SCALE = 400;
const MAX_LENGTH = 1000;
export const ONE = 10n ** BigInt(NUMBER_SCALE);
export const SECOND = 1_000_000_000n;
const DAY = BigInt(DAY_SECONDS) * SECOND;
/** The years 1 to 9999, which every server can be asked about. */
export const [FIRST_TIME, LAST_TIME] = [-62_135_596_800n * SECOND, 253_402_300_800n * SECOND - 1n];
const WRITTEN_TIME = /^(\d{4})-?(\d\d)-?(\d\d)(?:[ T](\d\d:\d\d)(:\d\d(?:\.\d{1,9})?)? ?(Z|[+-]\d\d(?::[0-5]\d)?)?)?$/;

export const floorTo = (point: bigint, step: bigint): bigint => point - (((point % step) + step) % step);
export const least = (a: bigint, b: bigint): bigint => (a < b ? a : b);
export const greatest = (a: bigint, b: bigint): bigint => (a > b ? a : b);

function spellNumber(point: bigint): string {
  const digits = String(point < 0n ? -point : point).padStart(NUMBER_SCALE + 1, '0');
  const fraction = digits.slice(-NUMBER_SCALE).replace(/0+$/, '');
  return `${point < 0n ? '-' : ''}${digits.slice(0, -NUMBER_SCALE)}${fraction && '.'}${fraction}`;
}

function spellTime(point: bigint): string {
  const whole = floorTo(point, SECOND);
  const fraction = String(point - whole)
    .padStart(9, '0')
    .replace(/(000)+$/, '');
  const clock = new Date(Number(whole / 1_000_000n)).toISOString().slice(0, 19).replace('T', ' ');
  return `${clock}${fraction && '.'}${fraction}`;
}

export function timePoint(text: string): bigint | undefined {
  const time = parseTime(text);
  const point = time && BigInt(time.seconds) * SECOND + BigInt(time.nanos);
  return point !== undefined && point >= FIRST_TIME && point <= LAST_TIME ? point : undefined;
}

const minutes = (count: number): bigint => BigInt(Math.round(count * 60)) * SECOND;
const inUtc = (point: bigint): DateTime => DateTime.fromMillis(Number(point / 1_000_000n), { zone: 'utc' });

export const wallClockAt = (instant: bigint, zone: string): bigint =>
  zone === 'UTC' ? instant : instant + minutes(inUtc(instant).setZone(zone).offset);

const instantAt = (wallClock: bigint, zone: string): bigint =>
  zone === 'UTC' ? wallClock : wallClock - minutes(inUtc(wallClock).setZone(zone, { keepLocalTime: true }).offset);

/** A user's date or time in nanoseconds. Where an instant meets a wall clock, `zone` applies. */
export function writtenTime(text: string, order: Order, zone: string): bigint | undefined {
  const [, year, month, day, clock = '00:00', seconds = ':00', offset] = WRITTEN_TIME.exec(text) ?? [];
  const wallClock = timePoint(`${year}-${month}-${day} ${clock}${seconds}`);
  if (wallClock === undefined) return undefined;
  const [hours = 0, rest = 0] = (offset ?? '').slice(1).split(':').map(Number);
  const shift = minutes((offset?.startsWith('-') ? -1 : 1) * (hours * 60 + rest));
  const instant = offset === undefined ? instantAt(wallClock, zone) : wallClock - shift;
  const point = order === 'instant' ? instant : offset === undefined ? wallClock : wallClockAt(instant, zone);
  return point >= FIRST_TIME && point <= LAST_TIME ? point : undefined;
}

/**
 * The values of an ordered column as exact integers, called points: nanoseconds, or a number times `ONE`. Whatever
 * reaches a statement is spelled anew from its point, so no text of a user or a server does.
 */
export class Axis {
  readonly column: SqlColumn;
  readonly order: Order;
  /** The distance between two neighbouring values. */
  readonly step: bigint;
  readonly #dialect: Dialect;
  readonly #zone: string;

  constructor(dialect: Dialect, column: SqlColumn, zone: string, option: string) {
    const { order, type, name, native } = column;
    if (!order) {
      throw new TidegateError('bad_job', `${option}: "${name}" is ${native}, and not a number, date or time.`, {
        hint: 'Name another column, or read a `query` that casts this one.',
      });
    }
    [this.#dialect, this.column, this.#zone, this.order] = [dialect, column, zone, order];
    if (type.kind === 'timestamp' || type.kind === 'instant') this.step = 10n ** BigInt(9 - type.precision);
    else if (type.kind === 'decimal') this.step = ONE / 10n ** BigInt(type.scale);
    else this.step = order === 'date' ? DAY : type.kind === 'integer' ? ONE : 1n;
  }

  /** A value from the server. Undefined for NULL, and for what has no place, such as NaN. */
  found(text: string | null | undefined): bigint | undefined {
    if (text === null || text === undefined || text.length > MAX_LENGTH) return undefined;
    return this.order === 'number' ? unscaled(text, NUMBER_SCALE) : timePoint(text);
  }

  /** A value from a user. Where an instant meets a wall clock, the job's zone applies. */
  written(text: string, option: string): bigint {
    const point = this.order === 'number' ? this.found(text) : writtenTime(text, this.order, this.#zone);
    if (point !== undefined) return point;
    const { name, native } = this.column;
    throw new TidegateError(
      'bad_job',
      `${option}: "${text.slice(0, 100)}" is no value of "${name}", which is ${native}.`,
      {
        hint: this.order === 'number' ? 'Write a number, such as 42.' : 'Write 2026-01-31 or 2026-01-31 10:00:00.',
      },
    );
  }

  /** As a user would write it. */
  spell(point: bigint): string {
    if (this.order === 'number') return spellNumber(point);
    return this.order === 'date'
      ? spellTime(point).slice(0, 10)
      : `${spellTime(point)}${this.order === 'instant' ? 'Z' : ''}`;
  }

  /** A condition on the column. A server would round a point between two values, so it is moved to the right one here. */
  is(operator: '<' | '<=' | '=' | '>=' | '>', point: bigint): string {
    const below = floorTo(point, this.step);
    const { sql, comparedWith, lowest = point } = this.column;
    if (point < lowest) return operator === '=' ? '1 = 0' : this.is(operator.startsWith('<') ? '<' : '>=', lowest);
    if (below === point) return `${comparedWith?.(point) ?? sql} ${operator} ${this.#literal(point)}`;
    return operator === '=' ? '1 = 0' : this.is(operator.startsWith('<') ? '<=' : '>', below);
  }

  /** The finest step of cuts between ranges. */
  get gridStep(): bigint {
    return this.order === 'number' ? greatest(this.step, ONE / 1_000_000n) : this.step;
  }

  /** Leaves out zero dates, infinite ones and the like. */
  get ordinary(): string[] {
    return this.order === 'number' ? [] : [this.is('>=', FIRST_TIME), this.is('<=', LAST_TIME)];
  }

  #literal(point: bigint): string {
    if (this.order === 'number') return spellNumber(point);
    return this.#dialect.time(this.spell(point).replace('Z', ''), this.order);
  }
}
