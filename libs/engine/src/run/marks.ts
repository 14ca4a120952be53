import { isDeepStrictEqual } from 'node:util';
import { TidegateError } from '@tidegate/job';
import { cursorsAfterRollback } from '../changes/cursor-memory.ts';
import type { Json } from '../contract/index.ts';
import type { Mark } from '../journal/memory.ts';
import { toJson } from './to-json.ts';
import type { Load, Run } from './run-state.ts';

const isSame = (a: Json, b: Json): boolean => isDeepStrictEqual(toJson(a), toJson(b));

/** Under the target's lock. Rows that were read before another run's would put old values over its new ones. */
export async function refuseOvertaken({ journal }: Run, { sink, marks }: Load): Promise<void> {
  for (const { key, before } of marks) {
    if (key.kind !== 'cursor' || isSame(await journal.recall(key), before)) continue;
    throw new TidegateError('overtaken', `another run or a reset moved the cursor of ${sink.label} meanwhile`, {
      hint: 'Nothing was published. Run the job again, and it goes on from there.',
    });
  }
}

/** Safe to repeat, however late: what has changed since the run planned is newer, and stays. */
export async function advanceMarks({ journal }: Run, marks: readonly Mark[]): Promise<void> {
  for (const { key, before, after } of marks)
    if (isSame(await journal.recall(key), before)) await journal.remember(key, after);
}

/** A rollback takes rows out, so the next run has to read them again. */
export async function takeBackMarks({ journal, context }: Run, marks: readonly Mark[]): Promise<void> {
  for (const mark of marks.filter(({ key }) => key.kind === 'cursor'))
    await journal.remember(mark.key, cursorsAfterRollback(mark, await journal.recall(mark.key), context.runId));
}
