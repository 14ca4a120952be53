// A stream's failures and recoveries. Each spell of trouble alerts once, and again if the retries end.
// The caller has locked the stream's row.
import { raiseStreamAlert } from '../alerts/raise.ts';
import type { Work } from '../database/database.ts';
import type { Stream, StreamPhase } from '../database/generated/client.ts';
import type { Failure } from '../runs/run-view.ts';
import { detailsIn } from './batches.ts';
import { FAILURES_TO_ALERT } from './limits.ts';
import { isMeantToRun, streamOf } from './stream-view.ts';

const LONGEST_WAIT_SECONDS = 300;

/** For failures outside the engine, which has its own back-off. `failures` came before this one. */
export const secondsToWait = (failures: number): number => Math.min(LONGEST_WAIT_SECONDS, 2 ** failures);

export const entering = (phase: StreamPhase, before: Stream): Pick<Stream, 'phase' | 'since'> => ({
  phase,
  since: phase === before.phase ? before.since : new Date(),
});

/** With no `delay`, in seconds, starting again cannot help. */
export async function recordFailure(work: Work, taskId: string, error: Failure, delay?: number): Promise<void> {
  const { db } = work;
  const before = await streamOf(db, taskId);
  const isFinal = delay === undefined || before.phase === 'failed';
  // One that has failed may still be finishing a batch, and that must not hide why it failed.
  const keepsError = delay !== undefined && before.phase === 'failed';
  const failures = before.failures + 1;
  const endsRetries = isFinal && before.phase !== 'failed' && before.failures >= FAILURES_TO_ALERT;
  const isFirst = before.alerted === null && (isFinal || failures >= FAILURES_TO_ALERT);
  const isNews = isMeantToRun(before) && (isFirst || endsRetries);
  const event = error.code === 'check_failed' ? 'mismatch' : 'failure';
  await db.stream.update({
    where: { taskId },
    data: {
      ...entering(isFinal ? 'failed' : 'backing_off', before),
      failures,
      error: keepsError ? undefined : JSON.stringify(error),
      retryAt: delay ? new Date(Date.now() + delay * 1000) : null,
      alerted: isNews ? event : undefined,
      // Whoever asked for that restart did not know of the doubt.
      mustRestart: delay === undefined && error.code === 'publish_uncertain' ? false : undefined,
    },
  });
  if (!isNews) return;
  const last =
    event === 'mismatch' && (await db.streamBatch.findFirst({ where: { taskId, number: before.lastBatch } }));
  const mismatches = last ? detailsIn(last).checks.filter(({ status }) => status === 'mismatched') : [];
  await raiseStreamAlert(work, taskId, event, event, { mismatches });
}

/** It has published a batch, or has nothing to publish. */
export async function recordHealth(work: Work, before: Stream): Promise<void> {
  const { taskId, phase, error, alerted, isWanted } = before;
  if (phase === 'failed' || (phase === 'running' && error === null)) return;
  await work.db.stream.update({
    where: { taskId },
    data: {
      ...entering('running', before),
      ...(!isWanted && { since: before.since }),
      error: null,
      failures: 0,
      retryAt: null,
      alerted: null,
    },
  });
  if (alerted !== null) await raiseStreamAlert(work, taskId, 'recovery', alerted === 'mismatch' ? alerted : 'failure');
}
