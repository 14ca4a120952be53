import { isDeepStrictEqual } from 'node:util';
import type { Job } from '@tidegate/job';
import type { Json, Sink } from '../contract/index.ts';
import { cursorMemorySchema, type CursorMemory, type Mark, type MemoryKey } from '../journal/memory.ts';
import type { Run } from '../run/run-state.ts';
import type { Target } from '../run/workspace.ts';

export const readCursors = (remembered: Json): CursorMemory | undefined =>
  remembered === null ? undefined : cursorMemorySchema.parse(remembered);

export const cursorKey = (job: Job, sink: Sink): MemoryKey => ({
  kind: 'cursor',
  job: job.name,
  resource: sink.identity,
});

/** Keeps the cursors as they are, under a new version. Take it before the source or the target is read. */
export async function cursorMark({ job, journal, context }: Run, { sink }: Target): Promise<Mark> {
  const key = cursorKey(job, sink);
  const before = await journal.recall(key);
  const after = { incarnation: '', cursors: [], ...readCursors(before), target: sink.label, version: context.runId };
  return { key, before, after };
}

/** A log can be read again from the earlier of two places, and its `start` may lie after both. */
function positionsAfterRollback(
  before: CursorMemory | undefined,
  now: CursorMemory | undefined,
): CursorMemory['cursors'] {
  const movedAt = new Date().toISOString();
  return (before?.cursors ?? []).flatMap((own) => {
    const current = now?.cursors.find(({ subject }) => subject === own.subject);
    return current ? [{ ...(current.savedAt < own.savedAt ? current : own), movedAt }] : [];
  });
}

/** Where the cursors have moved since, no place is known to be safe but the beginning. */
export function cursorsAfterRollback({ before, after }: Mark, current: Json, version: string): Json {
  const reached = cursorMemorySchema.parse(after);
  if (reached.cursors.length > 0 && reached.cursors.every(({ isPosition }) => isPosition))
    return { ...reached, cursors: positionsAfterRollback(readCursors(before), readCursors(current)), version };
  const placesOf = (memory: Json): unknown => readCursors(memory)?.cursors.map((own) => [own.subject, own.value]);
  const isUnmoved = [after, before].some((memory) => isDeepStrictEqual(placesOf(current), placesOf(memory)));
  const earlier = isUnmoved ? readCursors(before) : undefined;
  return { ...(earlier ?? { ...reached, cursors: [] }), version };
}
