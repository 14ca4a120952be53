// What both sides of a comparison must do alike. See `RangeSum`.
import { createHash } from 'node:crypto';
import { CELLS_PER_HASH, type KeyRanges, type Measure, type RangeSum, type TextRows } from '@tidegate/engine/contract';

export const isText = ({ kind }: Measure['type']): boolean => kind === 'string' || kind === 'binary';

export const isIntegral = (type: Measure['type']): boolean =>
  type.kind === 'integer' || (type.kind === 'decimal' && type.scale === 0);

/** The cell of a NULL. It is only letters, digits and a sign, so it needs no escapes. */
export function nullCell({ type, fill }: Measure): string {
  if (fill === null) return 'N';
  return isText(type) ? createHash('md5').update(Buffer.from(fill, 'hex')).digest('hex') : fill;
}

/** `digestOf` joins cells by `|`, and gives their MD5 in lower-case hex. */
export function rowDigest(cells: readonly string[], digestOf: (cells: readonly string[]) => string): string {
  if (cells.length <= CELLS_PER_HASH) return digestOf(cells);
  const runs = Array.from({ length: Math.ceil(cells.length / CELLS_PER_HASH) }, (_, at) =>
    digestOf(cells.slice(at * CELLS_PER_HASH, (at + 1) * CELLS_PER_HASH)),
  );
  return digestOf(runs);
}

/** The first and last key of each run of neighbouring spans. */
export function spansOf(numbers: readonly string[], width: string): [bigint, bigint][] {
  const spans: [bigint, bigint][] = [];
  for (const number of numbers.map(BigInt).toSorted((a, b) => Number(a - b))) {
    const [first, last] = [number * BigInt(width), (number + 1n) * BigInt(width) - 1n];
    const before = spans.at(-1);
    if (before?.[1] === first - 1n) before[1] = last;
    else spans.push([first, last]);
  }
  return spans;
}

export const coversEveryKey = ({ cut, numbers }: KeyRanges): boolean =>
  cut.kind === 'hash' && numbers.length === cut.count;

/** From rows of a range's number, its count and its hash. Shards may each have a row for one range. */
export function rangeSums(rows: TextRows): Map<string, RangeSum> {
  const sums = new Map<string, RangeSum>();
  for (const [number, count, hash] of rows) {
    const before = sums.get(String(number)) ?? { rows: 0, hash: '0' };
    sums.set(String(number), {
      rows: before.rows + Number(count),
      hash: String(BigInt(before.hash) + BigInt(hash ?? 0)),
    });
  }
  return sums;
}
