import type { LogFile } from './log-file.ts';
import { isSkipped, type Entry } from './position.ts';

export interface Tracked {
  file: LogFile;
  /** Its `size` is that of now. */
  entry: Entry;
}

export const unreadBytes = ({ entry }: Tracked): number => (isSkipped(entry) ? 0 : entry.size - entry.offset);

export async function entryAt({ file, entry }: Tracked, offset: number): Promise<Entry> {
  if (offset === entry.offset) return entry;
  return { ...entry, offset, ...(await file.anchorAt(offset, entry.head[0], entry.size)) };
}

function stateOf(tracked: Tracked, isFinal: boolean): Entry['state'] {
  const { file, entry } = tracked;
  if (isSkipped(entry)) return entry.state;
  if (file.role === 'live' && !file.isPacked) return 'live';
  if (unreadBytes(tracked) <= 0 && (isFinal || entry.state === 'finished')) return 'finished';
  return file.role === 'deleted' ? 'deleted' : 'rotated';
}

/** The entry with what is true of its file now. `isFinal`: nothing more will be written to it. */
export function renewed(tracked: Tracked, isFinal: boolean): Entry {
  const { family, path, inode, born, stored, modified } = tracked.file;
  const state = stateOf(tracked, isFinal);
  const own = tracked.file.role === 'live' ? family : tracked.entry.family;
  return { ...tracked.entry, family: own, path: path === own ? undefined : path, inode, born, stored, modified, state };
}
