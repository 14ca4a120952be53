// Cuts what is unread into a window of whole lines.
import { countLines, isReached, type Amount } from '../shared/line-count.ts';
import type { LogFile } from './log-file.ts';
import { unreadBytes, type Tracked } from './tracked.ts';

export interface Cut {
  to: number;
  rows: number;
  /** The limit has kept whole lines out. */
  hasMore: boolean;
}

const SAMPLE_BYTES = 2 ** 16;

async function cutOf({ file, entry }: Tracked, limit: Amount, isFinal: boolean): Promise<Cut> {
  const lines = await countLines(file.chunks(entry.offset, entry.size), limit);
  const cut = { to: entry.offset + lines.bytes, rows: lines.rows, hasMore: lines.hasMore };
  if (!isFinal || cut.to >= entry.size) return cut;
  // The last line of a finished file needs no end.
  return isReached(limit, lines) ? { ...cut, hasMore: true } : { to: entry.size, rows: cut.rows + 1, hasMore: false };
}

/** Each followed path gets a share of the limit, and what one leaves goes to the others. Its oldest file goes first. */
export async function cutWindow(
  tracked: readonly Tracked[],
  limit: Amount,
  isFinal: (file: LogFile) => boolean,
): Promise<Map<Tracked, Cut>> {
  const families = new Map<string, Tracked[]>();
  for (const own of tracked.filter((one) => unreadBytes(one) > 0))
    families.set(own.entry.family, [...(families.get(own.entry.family) ?? []), own]);
  const weightOf = (files: Tracked[]): number => files.reduce((bytes, own) => bytes + unreadBytes(own), 0);
  const cuts = new Map<Tracked, Cut>();
  const left = { ...limit };
  for (const [done, files] of [...families.values()].toSorted((a, b) => weightOf(a) - weightOf(b)).entries()) {
    const share = {
      rows: Math.ceil(left.rows / (families.size - done)),
      bytes: Math.ceil(left.bytes / (families.size - done)),
    };
    for (const own of files) {
      const cut = await cutOf(own, share, isFinal(own.file));
      cuts.set(own, cut);
      for (const amount of [share, left]) {
        amount.rows -= cut.rows;
        amount.bytes -= cut.to - own.entry.offset;
      }
    }
  }
  return cuts;
}

/** The rows are estimated from the first lines. A half-written line does not count. */
export async function backlogOf(tracked: readonly Tracked[], isFinal: (file: LogFile) => boolean): Promise<Amount> {
  const backlog = { rows: 0, bytes: 0 };
  for (const own of tracked.filter((one) => unreadBytes(one) > 0)) {
    const bytes = unreadBytes(own);
    // Reaching the offset of a packed file would take as long as reading it.
    const sampled = own.file.isPacked ? { ...own, entry: { ...own.entry, offset: 0 } } : own;
    const { rows, to } = await cutOf(sampled, { rows: Infinity, bytes: SAMPLE_BYTES }, isFinal(own.file));
    if (rows === 0) continue;
    backlog.rows += Math.max(1, Math.round((rows * bytes) / (to - sampled.entry.offset)));
    backlog.bytes += bytes;
  }
  return backlog;
}
