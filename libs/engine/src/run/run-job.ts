import { setTimeout as sleep } from 'node:timers/promises';
import { isUsageCode, newRunId, type ErrorCode, type Job, type RunReport } from '@tidegate/job';
import { acknowledge } from './acknowledge.ts';
import { cleanUp } from './clean-up.ts';
import type { RunOptions } from './options.ts';
import { planFlows } from './plan-step.ts';
import { publish } from './publish-step.ts';
import { asTidegateError, Recorder } from './recorder.ts';
import { withRun, type Run } from './run-state.ts';
import { reportRejects } from './source-rejects.ts';
import { stage } from './stage-step.ts';
import { verifyFlows } from './verify-step.ts';
import type { WorkspaceOptions } from './workspace.ts';

async function runSteps(run: Run): Promise<void> {
  const flows = await planFlows(run);
  run.recorder.step('stage');
  let writers = 0;
  const staged = await stage(run, flows, () => Promise.resolve(writers++));
  reportRejects(run, staged);
  await publish(run, await verifyFlows(run, flows, staged));
  await acknowledge(run, flows);
}

/** One attempt, with all its steps in this process. */
export async function runOnce(
  job: Job,
  options: RunOptions & Pick<WorkspaceOptions, 'limitsOf' | 'fence' | 'batch'>,
  recorder: Recorder,
): Promise<void> {
  const runId = newRunId();
  recorder.beginAttempt(runId);
  recorder.step('plan');
  const leave = await options.journal.enter(runId);
  const fence = (): void => {
    options.fence?.();
    options.journal.requireAlive?.(runId);
  };
  try {
    await withRun(job, { ...options, runId, fence, keepsSourcesOpen: true }, recorder, (run) =>
      runSteps(run).finally(() => cleanUp(run)),
    );
  } finally {
    await Promise.allSettled([leave()]);
  }
}

const FAILOVERS = 2;

/** The seconds until a failed load is tried again, if that could help and could do no harm. `attempt` counts from 1. */
export function retryDelay(code: ErrorCode, attempt: number, { times, delay }: Job['retry']): number | undefined {
  // Another replica is ready now, or the other run is over, whatever the job's policy.
  if ((code === 'replica_lost' || code === 'overtaken') && attempt <= times + FAILOVERS) return 0;
  const isFutile =
    isUsageCode(code) || ['cancelled', 'post_sql_failed', 'publish_uncertain', 'schema_changed'].includes(code);
  return isFutile || attempt > times ? undefined : delay;
}

export async function byRetryPolicy<T>(
  { retry }: Job,
  signal: AbortSignal | undefined,
  recorder: Recorder,
  work: () => Promise<T>,
): Promise<T> {
  let delay: number | undefined;
  for (let attempt = 1; ; attempt++) {
    try {
      if (delay !== undefined) await sleep(delay * 1000, undefined, { signal });
      return await work();
    } catch (thrown) {
      const error = asTidegateError(thrown, signal);
      delay = retryDelay(error.code, attempt, retry);
      if (delay === undefined) throw error;
      recorder.note(`Attempt ${attempt} failed, and the next starts in ${delay} s: ${error.message}`);
    }
  }
}

/** Runs a job, by its retry policy. A failure is in the report; this never throws. */
export function runJob(job: Job, options: RunOptions): Promise<RunReport> {
  const recorder = new Recorder(job, (event) => options.onEvent?.(event));
  return byRetryPolicy(job, options.signal, recorder, () => runOnce(job, options, recorder)).then(
    () => recorder.finish(),
    (error: unknown) => recorder.finish(asTidegateError(error, undefined)),
  );
}

/** The report of a job that could not be started. */
export function refusedReport(jobName: string, error: unknown): RunReport {
  return new Recorder({ name: jobName, secrets: [] }).finish(asTidegateError(error, undefined));
}
