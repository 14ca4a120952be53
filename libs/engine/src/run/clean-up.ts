import { messageOf } from '@tidegate/job';
import type { Sink, Source } from '../contract/index.ts';
import { isUnfinished } from '../journal/journal.ts';
import { clearSpool } from '../relay/spooled.ts';
import { retrying } from './retry.ts';
import type { Run } from './run-state.ts';
import { removeEntry } from './withdrawal.ts';

/** What cannot be removed now keeps its journal entry, and the next run tries again. This never throws. */
export async function cleanUp({
  job,
  context,
  journal,
  recorder,
  sources,
  targets,
  spool,
  endedRuns,
}: Run): Promise<void> {
  const { runId } = context;
  endedRuns.push(runId);
  const discardAll = async (resources: (() => Promise<Source | Sink>)[]): Promise<void> => {
    // Sources may share an identity, and so an entry. It goes once they all have discarded.
    const isClean = new Map<string, boolean>();
    const attempt = async (identity: string, work: () => Promise<void>): Promise<void> => {
      try {
        await work();
      } catch (error) {
        isClean.set(identity, false);
        recorder.note(`Temporary data in ${identity} is left for the next run to remove: ${messageOf(error)}`);
      }
    };
    for (const open of resources) {
      const resource = await open();
      await attempt(resource.identity, async () => {
        const entry = await journal.entryOf(runId, resource.identity);
        if (!entry || isUnfinished(entry)) return;
        context.fence?.();
        await resource.discard(runId);
        isClean.set(resource.identity, isClean.get(resource.identity) ?? true);
      });
    }
    const forget = async (identity: string): Promise<void> => {
      const entry = await journal.entryOf(runId, identity);
      if (entry) await removeEntry(journal, entry);
    };
    for (const [identity, clean] of isClean) if (clean) await attempt(identity, () => forget(identity));
  };
  await Promise.allSettled([
    spool &&
      clearSpool(spool, runId).catch((error: unknown) =>
        recorder.note(`Some files are left in the spool: ${messageOf(error)}`),
      ),
    discardAll(job.sources.map((_, at) => () => sources.get(at))),
    ...targets.map(({ sink }) => discardAll([() => Promise.resolve(sink)])),
  ]);
}

/** A transaction's stalled writer is fenced off by its server, and leaves nothing. */
export async function discardLateWrites({ context: { runId }, journal, recorder, targets }: Run): Promise<void> {
  for (const { sink } of targets.filter((target) => !target.sink.transactions)) {
    const entry = await journal.entryOf(runId, sink.identity);
    if (!entry || !isUnfinished(entry)) await retrying(recorder, undefined, () => sink.discard(runId));
  }
}
