// The steps of `runJob`, each for a process of its own. A failure is in the report; none of them throws.
import type { Job, RunReport } from '@tidegate/job';
import type { Json } from '../contract/index.ts';
import { acknowledge } from './acknowledge.ts';
import { cleanUp, discardLateWrites } from './clean-up.ts';
import type { StepOptions } from './options.ts';
import { discardEarlierTry, planFlows } from './plan-step.ts';
import { publish, resumePublishing } from './publish-step.ts';
import { recoverTargets } from './recovery.ts';
import { flowsOf, toRunPlan, type Outline, type RunPlan, type Work } from './run-plan.ts';
import { takeStep } from './run-state.ts';
import { reportRejects } from './source-rejects.ts';
import { stage, type StagedSplit } from './stage-step.ts';
import { toJson } from './to-json.ts';
import { verifyFlows } from './verify-step.ts';

/** Safe to repeat after a kill. */
export async function planRun(job: Job, options: StepOptions): Promise<{ report: RunReport; plan?: RunPlan }> {
  const { report, result } = await takeStep(job, options, async (run) => {
    run.recorder.step('plan');
    await discardEarlierTry(run);
    return toRunPlan(run, await planFlows(run));
  });
  return { report, plan: result };
}

/** `nextWriter` gives a number that the run has never used. Of several results for one split, any one may be kept. */
export async function stageSplit(
  job: Job,
  outline: Json,
  work: Json,
  nextWriter: () => Promise<number>,
  options: StepOptions,
): Promise<{ report: RunReport; staged?: Json }> {
  const { report, result } = await takeStep(job, options, async (run) => {
    run.recorder.step('stage');
    const staged = await stage(run, flowsOf(run, outline as unknown as Outline, [work as unknown as Work]), nextWriter);
    const [first] = staged;
    const read = first?.readings.length ? first.readings.map(({ found }) => found) : [first?.source];
    run.recorder.report.rows.read = read.reduce((sum, profile) => sum + (profile?.rows ?? 0), 0);
    reportRejects(run, staged);
    return toJson(staged);
  });
  return { report, staged: result };
}

/** Verifies, publishes and confirms. Called again after a kill, it goes on from the run's saved decisions. */
export async function finishRun(
  job: Job,
  outline: Json,
  splits: readonly { work: Json; staged: Json }[],
  options: StepOptions,
): Promise<RunReport> {
  const { report } = await takeStep(job, options, async (run) => {
    const planned = outline as unknown as Outline;
    const works = splits.map(({ work }) => work as unknown as Work);
    // The checks add up the splits that they are given, so they could not tell that one is missing.
    if (works.length !== planned.splitCount || new Set(works.map(({ at }) => at)).size !== works.length)
      throw new Error(`each of the ${planned.splitCount} planned splits must be staged once`);
    Object.assign(run.recorder.report, structuredClone(planned.report));
    run.recovered.push(...planned.recovered);

    const flows = flowsOf(run, planned, works);
    const staged = splits.flatMap((split) => split.staged as unknown as StagedSplit[]);
    reportRejects(run, staged);
    if (!(await resumePublishing(run, flows))) await publish(run, await verifyFlows(run, flows, staged));
    await acknowledge(run, flows);
  });
  return report;
}

/** Once the outcome is saved: removes the run's leftovers and entries, but not what an unfinished publication needs. */
export async function cleanUpRun(job: Job, options: StepOptions): Promise<RunReport> {
  return (await takeStep(job, { ...options, signal: undefined }, cleanUp)).report;
}

/** For a worker that was still staging a split when the run ended: the run's own clean-up may have passed. */
export async function cleanUpLateSplit(job: Job, options: StepOptions): Promise<RunReport> {
  return (await takeStep(job, { ...options, signal: undefined }, discardLateWrites)).report;
}

/** Finishes the publications that ended runs left open in this job's tables, as the next run there would. */
export async function recoverTables(job: Job, options: StepOptions): Promise<RunReport> {
  return (await takeStep(job, options, recoverTargets)).report;
}
