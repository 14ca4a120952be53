import { TidegateError } from '@tidegate/job';
import type { TailConfig } from './config.ts';
import type { LogFile } from './log-file.ts';
import { nameOf, type Entry } from './position.ts';

export interface Loss {
  /** If not, there is reason to think that the file had no more lines than were read. */
  isGrave: boolean;
  text: string;
}

interface Scene {
  all: readonly LogFile[];
  /** The files that have no entry. */
  unknown: readonly LogFile[];
  known: readonly Entry[];
  wasSeenRead: (entry: Entry) => boolean;
}

const DAY_MICROSECONDS = 86_400e6;

/** As of a log with the date in its name: the writer had moved on long ago, and no file has taken that name. */
const wasRetired = ({ family, modified }: Entry, { all, known }: Scene): boolean =>
  !all.some((file) => file.family === family) && known.some((other) => other.modified > modified + DAY_MICROSECONDS);

/** Of an unfinished file that was not found again. */
export function lossOf(entry: Entry, scene: Scene): Loss {
  const { all, unknown, wasSeenRead } = scene;
  const { family, offset, hasMore } = entry;
  const isTruncated = all.some(({ inode, role }) => inode === entry.inode && role === 'live');
  const fate = `${nameOf(entry)} was read up to byte ${offset}, then ${isTruncated ? 'truncated' : 'removed'}, and no copy of it is found.`;
  if (hasMore) return { isGrave: true, text: `${fate} Its lines from there to byte ${entry.size} are lost.` };
  const later = unknown.find((file) => file.family === family && file.role !== 'live' && !file.wasLive);
  const wasInUse = entry.state === 'live' && !entry.isCopied;
  if (later && wasInUse)
    return {
      isGrave: true,
      text: `${fate} Rotation has gone past it: any lines from there to ${later.path} are lost.`,
    };
  if (wasInUse && !wasSeenRead(entry) && !wasRetired(entry, scene))
    return { isGrave: true, text: `${fate} Any lines that it got after that byte are lost.` };
  return { isGrave: false, text: `${fate} No unread line was seen in it.` };
}

export function refuseLosses(losses: readonly Loss[], { on_loss }: TailConfig): void {
  const grave = losses.filter(({ isGrave }) => isGrave).map(({ text }) => text);
  if (grave.length === 0 || on_loss === 'continue') return;
  const more = grave.length > 3 ? ` So it is with ${grave.length - 3} more files.` : '';
  throw new TidegateError('bad_data', grave.slice(0, 3).join(' ') + more, {
    hint: 'Put the file back, plain or as gzip, or say where it is with `rotated`. To go on without it, run once with `on_loss: continue`.',
  });
}
