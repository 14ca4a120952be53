// Cursors are kept by a sink's address. The same table under a new one would otherwise get all its rows again.
import { TidegateError } from '@tidegate/job';
import type { MemoryKey } from '../journal/memory.ts';
import type { Run } from '../run/run-state.ts';
import { cursorKey, readCursors } from './cursor-memory.ts';
import { isNewStart, type Followed, type Planned } from './saved-cursor.ts';

/** A shorter incarnation is a time or a counter, which tables of other names may share. */
const UNIQUE_LENGTH = 16;

/** Notes where an appended table is. `isNew`: the job remembers no cursor there, and would begin at the start. */
export async function keepAddress(run: Run, { sink, plan }: Planned, source: Followed, isNew: boolean): Promise<void> {
  const { journal, job } = run;
  if (plan.key !== undefined || plan.incarnation === '') return;
  const resource = plan.incarnation.length < UNIQUE_LENGTH ? `${plan.incarnation} ${sink.label}` : plan.incarnation;
  const key: MemoryKey = { kind: 'address', job: job.name, resource };
  const address = await journal.recall(key);
  if (address === sink.identity) return;
  if (isNew && typeof address === 'string' && !run.appendAgain) {
    const memory = readCursors(await journal.recall({ ...cursorKey(job, sink), resource: address }));
    const old = memory?.cursors.find((own) => own.value !== null && !isNewStart(source.start, own));
    if (old) {
      throw new TidegateError(
        'repeated_append',
        `the job has appended to ${sink.label} under another address, up to ${old.value}`,
        {
          hint: 'Use the old address, or say where to go on with a new `start`. To add all the rows again, reset the cursor.',
        },
      );
    }
  }
  await journal.remember(key, sink.identity);
}
