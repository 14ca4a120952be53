// The position of a first run, or of a cursor that was reset.
import { TidegateError } from '@tidegate/job';
import { LF } from '../shared/line-splitter.ts';
import type { LogFile } from './log-file.ts';
import { entryAt, type Tracked } from './tracked.ts';
import { isSkipped, type Entry, type Start } from './position.ts';

const STEP_BYTES = 2 ** 16;

const offsetGiven = (start: Start, { path, family, role }: LogFile): number | undefined =>
  typeof start === 'string' ? undefined : (start.get(path) ?? (role === 'live' ? start.get(family) : undefined));

/** As with `tail -F`, what was rotated before the start is not read, unless `path` selects it. */
export const isBeforeStart = (start: Start, file: LogFile): boolean =>
  offsetGiven(start, file) === undefined &&
  (start === 'end' || !(file.role === 'live' || (file.role === 'selected' && start === 'beginning')));

/** So that a half-written line is read whole. */
async function lastLineEnd({ file, entry }: Tracked): Promise<number> {
  for (let to = entry.size; to > entry.offset; to -= STEP_BYTES) {
    const from = Math.max(entry.offset, to - STEP_BYTES);
    const at = (await file.bytes(from, to)).lastIndexOf(LF);
    if (at >= 0) return from + at + 1;
  }
  return entry.offset;
}

const badPlace = (place: string, problem: string): TidegateError =>
  new TidegateError('bad_usage', `the cursor names ${place}, which is ${problem}`, {
    hint: 'Reset it to beginning, to end, or to the first byte of a line in a file that is there.',
  });

async function offsetAt(start: Start, tracked: Tracked, isFinal: boolean): Promise<number> {
  const { file, entry } = tracked;
  if (isBeforeStart(start, file)) return isFinal ? entry.size : lastLineEnd(tracked);
  const offset = offsetGiven(start, file) ?? 0;
  if (offset <= entry.offset) return entry.offset;
  if ((await file.bytes(offset - 1, offset))[0] === LF || (offset === entry.size && file.role !== 'live'))
    return offset;
  throw badPlace(`byte ${offset} of ${file.path}`, 'not the start of a line');
}

export async function entriesAt(
  start: Start,
  tracked: readonly Tracked[],
  isFinal: (file: LogFile) => boolean,
): Promise<Tracked[]> {
  for (const [path, offset] of typeof start === 'string' ? [] : start) {
    if (offset > 0 && !tracked.some(({ file }) => offsetGiven(new Map([[path, offset]]), file) !== undefined))
      throw badPlace(path, 'empty, or not among the followed files');
  }
  const moved: Tracked[] = [];
  for (const own of tracked) {
    const entry: Entry = isSkipped(own.entry)
      ? own.entry
      : await entryAt(own, await offsetAt(start, own, isFinal(own.file)));
    moved.push({ file: own.file, entry });
  }
  return moved;
}
