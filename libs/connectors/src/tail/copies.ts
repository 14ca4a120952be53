// Tells the files that repeat another one's bytes from those that only begin alike.
import type { LogFile } from './log-file.ts';
import type { Entry } from './position.ts';
import { Remains } from './remains.ts';

async function isStartOf(file: LogFile, other: LogFile): Promise<boolean> {
  const [first, size] = [await file.padding(), await file.size()];
  return size > first && other.holds(await file.anchorAt(size, first, size));
}

function mayBeCopyOf(file: LogFile, other: LogFile, known: readonly Entry[]): boolean {
  if (other.isPacked || other === file) return false;
  if (file.born && other.born && BigInt(file.born) < BigInt(other.born)) return false;
  if (other instanceof Remains) return true;
  if (other.role !== 'live') return file.isPacked;
  // Where the path has passed to another inode, rotation renames, and a file in between may hold just a heading.
  return !known.some(
    ({ family, state, inode }) => family === other.family && state === 'live' && inode !== other.inode,
  );
}

/** What a file is a copy of: between the two steps of `copytruncate`, or after gzip until the original is let go. */
export async function originalOf(
  file: LogFile,
  family: readonly LogFile[],
  known: readonly Entry[],
): Promise<LogFile | undefined> {
  if (file.wasLive) return undefined;
  for (const other of family) if (mayBeCopyOf(file, other, known) && (await isStartOf(file, other))) return other;
  return undefined;
}

/** What was kept of a truncated file is not needed where a copy on the disk has all of it. */
export async function isSuperseded(file: LogFile, candidates: readonly LogFile[]): Promise<boolean> {
  if (!(file instanceof Remains) || !file.anchor) return false;
  for (const other of candidates) if (!other.wasLive && (await other.holds(file.anchor))) return true;
  return false;
}
