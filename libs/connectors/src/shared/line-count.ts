// Counts line ends apart from the splitter, so that the rows have something to be checked against.
import { LF } from './line-splitter.ts';

export type Amount = { rows: number; bytes: number };
export const NO_LIMIT: Amount = { rows: Infinity, bytes: Infinity };

export const isReached = (limit: Amount, { rows, bytes }: Amount): boolean =>
  rows >= limit.rows || bytes >= limit.bytes;

/** The whole lines within a limit, with the one that crosses it. `hasMore`: another one follows. */
export async function countLines(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  limit: Amount,
): Promise<Amount & { hasMore: boolean }> {
  const taken = { rows: 0, bytes: 0, hasMore: false };
  let before = 0;
  for await (const chunk of chunks) {
    for (let at = chunk.indexOf(LF); at >= 0; at = chunk.indexOf(LF, at + 1)) {
      if (isReached(limit, taken)) return { ...taken, hasMore: true };
      taken.rows++;
      taken.bytes = before + at + 1;
    }
    before += chunk.length;
  }
  return taken;
}
