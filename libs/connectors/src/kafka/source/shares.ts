// How much of each partition a window takes, and which split reads it.
import type { Split } from '@tidegate/engine/contract';
import * as z from 'zod';

const MEGABYTE = 2 ** 20;
/** Each split makes files of its own, so a second one must be worth it. */
const TWO_SPLITS_BYTES = 64 * MEGABYTE;
/** Also the most that is read again after a failure. */
const MAX_SPLIT_BYTES = 512 * MEGABYTE;
const MAX_SPLITS = 5000;

const rangeSchema = z.object({
  topic: z.string(),
  topicId: z.string().optional(),
  partition: z.int(),
  /** The leader's, when the range was pinned. */
  epoch: z.int(),
  from: z.int(),
  to: z.int(),
  /** An estimate. */
  bytes: z.number(),
});
export type Range = z.output<typeof rangeSchema>;
export const rangesSchema = z.array(rangeSchema);

export const spellRange = ({ topic, partition, from, to }: Range): string =>
  `${topic}-${partition} ${from} to ${to - 1}`;

export interface Waiting {
  offsets: number;
  bytesEach: number;
}

/** The most that one partition may give, so that all together stay within the limit. At least 1, so that none starves. */
export function fairShare(waiting: readonly Waiting[], limit: { rows: number; bytes: number }): number {
  const fits = (share: number): boolean => {
    let [rows, bytes] = [0, 0];
    for (const { offsets, bytesEach } of waiting) {
      rows += Math.min(offsets, share);
      bytes += Math.min(offsets, share) * bytesEach;
    }
    return rows <= limit.rows && bytes <= limit.bytes;
  };
  let [low, high] = [1, waiting.reduce((most, { offsets }) => Math.max(most, offsets), 1)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

function pieces(range: Range, maxBytes: number): Range[] {
  const length = range.to - range.from;
  const count = Math.max(1, Math.min(length, Math.ceil(range.bytes / maxBytes)));
  const edge = (at: number): number => (at === count ? range.to : range.from + Math.floor((length / count) * at));
  return Array.from({ length: count }, (_, at) => ({
    ...range,
    from: edge(at),
    to: edge(at + 1),
    bytes: range.bytes / count,
  }));
}

/** Few splits of like size. A partition is cut only if it is larger than a split. */
export function splitsOf(ranges: readonly Range[], isOne = false): Split[] {
  const total = ranges.reduce((sum, { bytes }) => sum + bytes, 0);
  const maxBytes = Math.max(MAX_SPLIT_BYTES, total / MAX_SPLITS);
  const count = isOne ? 1 : Math.max(total < TWO_SPLITS_BYTES ? 1 : 2, Math.ceil(total / maxBytes));
  const bins = Array.from({ length: count }, () => ({ bytes: 0, ranges: [] as Range[] }));
  for (const piece of ranges.flatMap((range) => pieces(range, maxBytes)).sort((a, b) => b.bytes - a.bytes)) {
    const lightest = bins.reduce((least, bin) => (bin.bytes < least.bytes ? bin : least));
    lightest.bytes += piece.bytes;
    lightest.ranges.push(piece);
  }
  return bins.flatMap(({ bytes, ranges: own }) => {
    own.sort(
      (a, b) => Number(a.topic > b.topic) - Number(a.topic < b.topic) || a.partition - b.partition || a.from - b.from,
    );
    const [first] = own;
    const more = own.length > 1 ? ` and ${own.length - 1} more` : '';
    return first ? [{ label: `${spellRange(first)}${more}`, weight: Math.max(1, Math.round(bytes)), spec: own }] : [];
  });
}
