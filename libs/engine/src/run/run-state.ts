import { TidegateError, type Job, type RunReport } from '@tidegate/job';
import type { Stakes } from '../changes/mass-deletion.ts';
import type { Chain } from '../chain/chain.ts';
import { sinksByFlow } from '../chain/flow-steps.ts';
import type { Cursor, Json, SinkPlan, Source, Split, Staging } from '../contract/index.ts';
import type { Journal, PublicationRecord } from '../journal/journal.ts';
import type { Mark } from '../journal/memory.ts';
import { fencedJournal } from './fence.ts';
import type { StepOptions } from './options.ts';
import { asTidegateError, Recorder } from './recorder.ts';
import { itemAt, withWorkspace, type Target, type Workspace, type WorkspaceOptions } from './workspace.ts';

/** What every step of a run works with. */
export interface Run extends Workspace {
  journal: Journal;
  appendAgain: boolean;
  /** The publications of dead runs that this one finished. */
  recovered: Pick<PublicationRecord, 'appendKeys' | 'rows'>[];
}

/** One sink's part in a run. */
export interface Load extends Target {
  plan: Pick<SinkPlan, 'measures' | 'replaces' | 'incarnation' | 'key' | 'isEmpty'>;
  handle: Json;
  staging: Staging;
  appendKeys: string[];
  marks: Mark[];
  /** Set where it replaces only the key ranges that a comparison found to differ, which may now be empty. */
  repair?: Stakes;
}

/** A chain whose sources are pinned. */
export interface Pinned {
  chain: Chain;
  splits: Split[];
  /** By table: the server's own count of a source's rows, where it has one. */
  rows: Record<string, number | undefined>;
}

/** Where a source's window ends. */
export interface Reached {
  sourceAt: number;
  cursor: Cursor;
}

/** Sources that are read once, for all the loads that are made of them. */
export interface Flow extends Pinned {
  loads: Load[];
  reached?: Reached[];
}

export function withRun<T>(
  job: Job,
  options: StepOptions & WorkspaceOptions,
  recorder: Recorder,
  work: (run: Run) => Promise<T>,
): Promise<T> {
  return withWorkspace(job, options, recorder, (workspace) =>
    work({
      ...workspace,
      journal: fencedJournal(options.journal, () => workspace.context.fence?.()),
      appendAgain: options.appendAgain ?? false,
      recovered: [],
    }),
  );
}

/** Takes one step of a run. A failure is in the report; this never throws. */
export async function takeStep<T>(
  job: Job,
  options: StepOptions,
  work: (run: Run) => Promise<T>,
): Promise<{ report: RunReport; result?: T }> {
  const recorder = new Recorder(job, (event) => options.onEvent?.(event));
  recorder.beginAttempt(options.runId);
  try {
    const result = await withRun(job, options, recorder, work);
    return { report: recorder.finish(), result };
  } catch (error) {
    return { report: recorder.finish(asTidegateError(error, options.signal)) };
  }
}

export const targetsByFlow = ({ job, targets }: Workspace): Target[][] =>
  sinksByFlow(job).map((places) => places.map((at) => itemAt(targets, at)));

/** Refuses a `check_sql` that this source could never answer. */
export function requireQueries(source: Source, sourceAt: number, targets: readonly Target[]): void {
  const checks = targets.filter((target) => target.sourceAt === sourceAt).flatMap(({ options }) => options.check_sql);
  if (!source.query && checks.some((check) => typeof check !== 'string')) {
    throw new TidegateError('bad_job', 'check_sql has a `source` query, but this source runs no SQL', {
      hint: 'Write check_sql as one query that counts the loaded rows.',
    });
  }
}
