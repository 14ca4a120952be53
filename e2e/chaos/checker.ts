// Knows nothing of how Tidegate loads or checks. It compares lines that the servers' own SQL gave.
import type { Mode } from './tasks.ts';

export interface Difference {
  /** Rows that should be there, and are not. */
  lost: string[];
  /** Rows that are there once too often, or should not be there at all. */
  doubled: string[];
}

export const dayOf = (row: string): string => row.slice(0, row.indexOf('\t'));
const keyOf = (row: string): string => row.split('\t', 2).join();

/** What a day must hold after a load that succeeded. */
export function afterLoad(mode: Mode, before: readonly string[], source: readonly string[]): string[] {
  if (mode === 'overwrite') return [...source];
  if (mode === 'append') return [...before, ...source];
  const loaded = new Set(source.map(keyOf));
  return [...before.filter((row) => !loaded.has(keyOf(row))), ...source];
}

/** Whatever became of a publish, no row may be there twice, and an append has taken none away. */
export function harmOfUnknown(
  mode: Mode,
  before: readonly string[],
  source: readonly string[],
  found: readonly string[],
): Difference {
  const { lost } = differenceOf(mode === 'append' ? before : [], found);
  return { lost, doubled: differenceOf([...before, ...source], found).doubled };
}

export function differenceOf(expected: readonly string[], found: readonly string[]): Difference {
  const surplus = new Map<string, number>();
  for (const row of found) surplus.set(row, (surplus.get(row) ?? 0) + 1);
  for (const row of expected) surplus.set(row, (surplus.get(row) ?? 0) - 1);
  const rowsWith = (sign: number): string[] =>
    [...surplus].flatMap(([row, count]) => Array<string>(Math.max(0, sign * count)).fill(row));
  return { lost: rowsWith(-1), doubled: rowsWith(1) };
}
