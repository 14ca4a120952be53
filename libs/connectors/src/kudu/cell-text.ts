import { decimalText } from '../shared/decimal-text.ts';
import { floorTo } from '../sql/axis.ts';
import type { Cell, KuduType } from './client/types.ts';

const [MICROS, DAY_MS] = [1_000_000n, 86_400_000];
const FLOAT_DIGITS = [1, 2, 3, 4, 5, 6, 7, 8, 9];

function timeText(micros: bigint): string {
  const whole = floorTo(micros, MICROS);
  const clock = new Date(Number(whole / 1000n));
  if (Number.isNaN(clock.getTime())) return `${micros} µs`;
  const fraction = micros === whole ? '' : `.${String(micros - whole).padStart(6, '0')}`;
  return clock.toISOString().replace('T', ' ').replace('.000Z', fraction);
}

/** For people. A time is shown as in UTC, and bytes in hex. */
export function cellText(type: KuduType, cell: Cell): string | null {
  if (cell === null) return null;
  if (cell instanceof Uint8Array) return Buffer.from(cell).toString('hex');
  if (type.kind === 'decimal') return decimalText(BigInt(cell), type.scale);
  if (type.kind === 'unixtime_micros') return timeText(BigInt(cell));
  if (type.kind === 'date') return new Date(Number(cell) * DAY_MS).toISOString().slice(0, 10);
  if (type.kind !== 'float') return String(cell);
  const roundings = FLOAT_DIGITS.map((digits) => Number(Number(cell).toPrecision(digits)));
  return String(roundings.find((rounded) => Math.fround(rounded) === cell) ?? cell);
}
