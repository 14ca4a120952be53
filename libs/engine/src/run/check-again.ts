import { TidegateError, type Job, type RunReport } from '@tidegate/job';
import { isVolatile } from '../chain/chain.ts';
import { describeFor } from '../chain/describe.ts';
import { comparisonOf } from '../changes/comparing.ts';
import { followedBy } from '../changes/saved-cursor.ts';
import { compareResults, countExpectation, type Expectation } from '../checks/check-sql.ts';
import { compareLive } from '../checks/compare-live.ts';
import { expectedProfile } from '../checks/source-profile.ts';
import type { LiveScope, Profile } from '../contract/index.ts';
import { lookAtDrift, recallWatches } from '../drift/watch.ts';
import { isHalfDone } from '../journal/journal.ts';
import { cleanUp } from './clean-up.ts';
import { withLocks } from './locks.ts';
import type { StepOptions } from './options.ts';
import { FlowPlanner } from './flow-planner.ts';
import { discardEarlierTry } from './plan-step.ts';
import { retrying } from './retry.ts';
import { takeStep, targetsByFlow, type Run } from './run-state.ts';
import { lessRejects } from './source-rejects.ts';
import { forEachSplit, measureSplit } from './stage-step.ts';
import { refuseMismatch } from '../checks/refuse-mismatch.ts';
import { sourceExpectations } from './expectations.ts';
import { verifyIntake } from './verify-intake.ts';
import { statedRows } from './verify-step.ts';
import { itemAt, type Target } from './workspace.ts';

export interface CheckOptions extends StepOptions {
  /** In the order of the publications: the `scope` of each record, in place of the job's own. It is SQL. */
  scopes?: (string | null)[];
  /** In the same order: how many rows each rejected. Without it, missing rows may be rejects. */
  rejected?: number[];
}

interface Subject extends Target {
  live: LiveScope;
  expected: Profile;
  answers: Expectation[];
}

async function readFlow(run: Run, sinks: readonly Target[], scopes: CheckOptions['scopes']): Promise<Subject[]> {
  const { recorder, context } = run;
  recorder.step('plan');
  const planner = new FlowPlanner(run, sinks);
  const compiled = await planner.describe();
  if (isVolatile(compiled)) {
    throw new TidegateError('unsupported', 'the transforms would not give the published rows again', {
      hint: 'They read the clock or pick at random. Run the load again, which checks its rows before they are published.',
    });
  }
  if (sinks.some(({ from }) => followedBy(compiled, from).length > 0) || comparisonOf(run, compiled)) {
    throw new TidegateError('unsupported', 'the run loaded only what had changed, which cannot be read again', {
      hint: 'Run compare as a check, which covers the whole table.',
    });
  }
  await lookAtDrift(await recallWatches(run, run.journal), compiled, sinks);
  const targets: (Target & { live: LiveScope })[] = [];
  for (const [at, target] of sinks.entries()) {
    // They hold the time of their run, so no other reading gives the same.
    if (target.readsRejects) continue;
    const [description, scope] = [describeFor(compiled, target), scopes?.[at] ?? undefined];
    const live = await retrying(recorder, context.signal, () => target.sink.live(description, scope));
    targets.push({ ...target, live });
  }
  const demands = targets.map(({ from, live }) => ({ from, measures: live.measures }));
  const planned = await planner.pin(compiled, demands);

  recorder.step('stage');
  const splits = await forEachSplit(run, [planned], ({ chain }, split, onRows) =>
    // A bound that its writer cut short would otherwise need a second reading, under the lock.
    measureSplit(run, chain, split, demands, onRows, { readsAllText: true }),
  );
  const pinned = lessRejects(planned, splits);
  const readings = splits.flatMap((split) => split.readings);
  const intake = verifyIntake(run, pinned, readings, 'Nothing was changed.');
  const subjects: Subject[] = [];
  for (const [at, target] of targets.entries()) {
    const own = splits.map(({ profiles }) => itemAt(profiles, at));
    const figures = expectedProfile(own, target.live.measures, false);
    const answers = await retrying(recorder, context.signal, () => sourceExpectations(run, target));
    subjects.push({ ...target, expected: statedRows(pinned, target.from, figures), answers });
  }
  recorder.report.rows.read += intake.rows ?? subjects[0]?.expected.rows ?? 0;
  return subjects;
}

async function compare(run: Run, subject: Subject, rejected: number | undefined): Promise<void> {
  const { journal, recorder, context } = run;
  const { sink, live, expected, options } = subject;
  const interrupted = (await journal.abandoned(sink.identity)).find(isHalfDone);
  if (interrupted) {
    throw new TidegateError(
      'publish_uncertain',
      `${sink.label} cannot be checked now: run ${interrupted.runId} was interrupted while publishing to it`,
      { hint: 'The next run on this table finishes that work. Check again after it.' },
    );
  }
  const findings = await retrying(recorder, context.signal, async () => {
    const found = await live.profile();
    const builtIn = compareLive(live, expected, found, rejected, context.verify === 'full');
    const counts = options.check_sql.filter((check) => typeof check === 'string');
    const merged = counts.length > 0 ? await live.mergedRows() : undefined;
    const queried = [];
    for (const expectation of [...counts.map((sql) => countExpectation(sql, found.rows, merged)), ...subject.answers])
      queried.push(compareResults('check_sql', expectation, await live.query(expectation.sql, expectation.merged)));
    // Where the sink may have dropped rows by right, the source's answers no longer apply either.
    return builtIn[0]?.status === 'not checked' ? builtIn : [...builtIn, ...queried];
  });
  recorder.checks(sink.label, findings);
}

async function check(run: Run, options: CheckOptions): Promise<void> {
  const { recorder, context } = run;
  await discardEarlierTry(run);
  const subjects: Subject[] = [];
  const published: number[] = [];
  for (const targets of targetsByFlow(run)) {
    const stored = targets.filter(({ sink }) => !sink.keepsNothing);
    if (stored.some(({ readsRejects }) => !readsRejects))
      subjects.push(...(await readFlow(run, stored, options.scopes?.slice(published.length))));
    published.push(...stored.map(({ at }) => at));
  }

  recorder.step('verify');
  for (const subject of subjects) {
    const rejected = options.rejected?.[published.indexOf(subject.at)];
    await withLocks(run, [subject.sink], context.signal, () => compare(run, subject, rejected));
  }

  const { checks } = recorder.report;
  for (const { sink } of subjects) {
    const own = checks.filter((finding) => finding.sink === sink.label);
    refuseMismatch(own, sink.label, 'Nothing was changed.', 'The source or the table has changed since the load.');
  }
  const open = checks.find(({ name, status }) => name === 'rows' && status === 'not checked');
  if (open) {
    throw new TidegateError('unsupported', `the rows of ${open.sink} cannot be compared: ${open.reason}`, {
      hint: 'Run the load again, which checks its rows before they are published.',
    });
  }
}

/** Compares the source with the live rows of each sink's scope, and loads nothing. It cleans up after itself. */
export async function checkAgain(job: Job, options: CheckOptions): Promise<RunReport> {
  return (await takeStep(job, options, (run) => check(run, options).finally(() => cleanUp(run)))).report;
}
