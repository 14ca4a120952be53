import { TidegateError } from '@tidegate/job';
import type { TailConfig } from './config.ts';
import type { LogFile } from './log-file.ts';
import { nameOf, type Entry } from './position.ts';

export interface Loss {
  /** If not, nothing shows that the file had more lines than were read. */
  isCertain: boolean;
  text: string;
}

/** Of an unfinished file that was not found again. `unknown` are the files that have no entry. */
export function lossOf(entry: Entry, all: readonly LogFile[], unknown: readonly LogFile[]): Loss {
  const { family, offset, hasMore } = entry;
  const isTruncated = all.some(({ inode, role }) => inode === entry.inode && role === 'live');
  const fate = `${nameOf(entry)} was read up to byte ${offset}, then ${isTruncated ? 'truncated' : 'removed'}, and no copy of it is found.`;
  if (hasMore) return { isCertain: true, text: `${fate} Its lines from there to byte ${entry.size} are lost.` };
  const later = unknown.find((file) => file.family === family && file.role !== 'live' && !file.wasLive);
  if (later && entry.state === 'live' && !entry.isCopied)
    return {
      isCertain: true,
      text: `${fate} Rotation has gone past it: any lines from there to ${later.path} are lost.`,
    };
  return { isCertain: false, text: `${fate} No unread line was seen in it.` };
}

export function refuseLosses(losses: readonly Loss[], { on_loss }: TailConfig): void {
  const certain = losses.filter(({ isCertain }) => isCertain).map(({ text }) => text);
  if (certain.length === 0 || on_loss === 'continue') return;
  const more = certain.length > 3 ? ` So it is with ${certain.length - 3} more files.` : '';
  throw new TidegateError('bad_data', certain.slice(0, 3).join(' ') + more, {
    hint: 'Put the file back, plain or as gzip, or say where it is with `rotated`. To go on without it, run once with `on_loss: continue`.',
  });
}
