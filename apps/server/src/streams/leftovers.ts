// What a stream's former owners left in its journal.
import { cleanUpRun, recoverTables, type StreamRunOptions } from '@tidegate/engine';
import { newRunId, type Job } from '@tidegate/job';
import type { Db } from '../database/database.ts';
import type { StreamEntry } from '../database/generated/client.ts';
import type { Failure } from '../runs/run-view.ts';
import { failureOf } from '../worker/assignments.ts';
import { entryIn } from '../worker/journal-rows.ts';
import type { Claim } from './claims.ts';
import type { StreamJournal } from './stream-journal.ts';

const doubtAbout = (entry: StreamEntry): Failure => ({
  code: 'publish_uncertain',
  message: `batch ${entry.runId} was publishing to ${entryIn(entry).publication?.target}, at an address that the task's datasources no longer have`,
  hint: 'Put the old address back and start the stream, which finishes that batch. Or check the target for its rows and start the stream as it is, which gives the batch up.',
});

/**
 * Each batch is finished or discarded by the version that began it, since a later one may write elsewhere. A decision
 * goes forward whatever has become of the owner's grants. `error` says why one is still open.
 */
export async function finishLeftovers(
  { streamEntry }: Db,
  journal: StreamJournal,
  { taskId, version: newest, overridesDoubt }: Claim,
  prepare: (version: number) => Promise<{ job: Job; options: StreamRunOptions }>,
): Promise<{ error?: Failure; isStranded?: true }> {
  const stillOpen = (version?: number): Promise<StreamEntry[]> =>
    streamEntry.findMany({ where: { taskId, version, isOpen: true } });

  /** Of the entries of one version, or of all. */
  async function finishWith(version: number, of?: number): Promise<Failure | undefined> {
    // Its job can no longer be made if a datasource is gone.
    const prepared = await prepare(version).catch((error: unknown) => void failureOf(error));
    if (!prepared) return undefined;
    const { job, options } = prepared;
    const { error } = await recoverTables(job, { ...options, runId: newRunId() });
    await journal.close();
    if (error && (journal.isInDoubt || (await stillOpen(of)).length > 0)) return error;
    for (const { runId } of await streamEntry.groupBy({ by: ['runId'], where: { taskId, version } }))
      await cleanUpRun(job, { ...options, runId });
    return undefined;
  }

  for (const { version } of await streamEntry.groupBy({ by: ['version'], where: { taskId } })) {
    const error = await finishWith(version, version);
    if (error) return { error };
  }
  if ((await stillOpen()).length === 0) return {};
  // It may reach the same table through another datasource.
  const error = await finishWith(newest);
  if (error) return { error };

  const stranded = await stillOpen();
  if (stranded[0] && !overridesDoubt) return { error: doubtAbout(stranded[0]), isStranded: true };
  for (const { runId, resource } of stranded) await journal.remove(runId, resource);
  return {};
}
