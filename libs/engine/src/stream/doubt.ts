// A supervisor restarts whatever exits. After a batch whose fate is unknown, that could publish it twice.
import { TidegateError, type Job } from '@tidegate/job';
import type { Journal } from '../journal/journal.ts';
import { doubtKey } from '../journal/memory.ts';

export async function refuseIfInDoubt(journal: Journal, job: Job, isOverridden = false): Promise<void> {
  const message = await journal.recall(doubtKey(job.name));
  if (typeof message !== 'string') return;
  if (isOverridden) return journal.remember(doubtKey(job.name), null);
  throw new TidegateError('publish_uncertain', `the stream ended at a batch that may have been published: ${message}`, {
    hint: 'Check the target. If it has that batch, move the position past it with `tidegate cursor --to`. Then start the stream once with --append-again.',
  });
}
