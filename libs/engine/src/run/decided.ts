import { messageOf, TidegateError } from '@tidegate/job';
import { compareResults } from '../checks/check-sql.ts';
import { compared, notChecked, type Finding } from '../checks/compare-profiles.ts';
import { type Publication, PublicationRefused, type Sink } from '../contract/index.ts';
import type { PublicationRecord } from '../journal/journal.ts';
import { FencedOut } from './fence.ts';
import { advanceMarks, takeBackMarks } from './marks.ts';
import { retrying } from './retry.ts';
import type { Run } from './run-state.ts';
import { refuseMismatch } from '../checks/refuse-mismatch.ts';

/** A saved decision, this run's or a dead one's. */
export interface Decided {
  runId: string;
  sink: Sink;
  record: PublicationRecord;
}

/** The journal holds the decision, so the next run on the table finishes it. */
export class PublicationPending extends TidegateError {}

export async function save({ journal }: Run, decided: Decided, state: PublicationRecord['state']): Promise<void> {
  decided.record = { ...decided.record, state };
  await journal.save({ runId: decided.runId, resource: decided.sink.identity, publication: decided.record });
}

function addChecks(decided: Decided, findings: readonly Finding[]): void {
  const others = decided.record.checks.filter(({ name }) => !findings.some((finding) => finding.name === name));
  const checks = [...others, ...findings.map((finding) => ({ ...finding, sink: decided.sink.label }))];
  decided.record = { ...decided.record, checks };
}

function setFailure({ recorder }: Run, decided: Decided, error: TidegateError): void {
  const { code, message, hint } = recorder.masked(error);
  decided.record = { ...decided.record, failure: { code, message, hint } };
}

export function failureOf(decisions: readonly Decided[]): TidegateError | undefined {
  const failure = decisions.find(({ record }) => record.failure)?.record.failure;
  return failure && new TidegateError(failure.code, failure.message, { hint: failure.hint });
}

/** Runs a step past the decision. If it cannot be done now, the journal keeps it for the next run. */
async function forward<T>(
  run: Run,
  { runId, sink, record }: Decided,
  step: (publication: Publication, attempt: number) => Promise<T>,
): Promise<T> {
  try {
    return await retrying(run.recorder, undefined, (attempt) => step(sink.publication(record.decision), attempt));
  } catch (cause) {
    if (cause instanceof FencedOut) throw cause;
    if (cause instanceof TidegateError && cause.code === 'publish_uncertain') {
      // No later run could tell more, so it is said once, and the staged rows stay for the operator.
      const { code, message, hint } = run.recorder.masked(cause);
      const stream = run.job.stream && run.job.name;
      await run.journal.remove(runId, sink.identity, { failure: { code, message, hint }, stream });
      throw cause;
    }
    throw new PublicationPending(
      'publish_uncertain',
      `run ${runId} could not finish publishing to ${sink.label}: ${messageOf(cause)}`,
      {
        hint: `${cause instanceof TidegateError ? `${cause.hint} ` : ''}The checked rows are kept, and the next run on this table finishes the work.`,
        cause,
      },
    );
  }
}

async function commit(run: Run, decided: Decided, repeated: boolean): Promise<void> {
  for (const key of decided.record.appendKeys) await run.journal.recordAppend(key, decided.runId);
  await forward(run, decided, async (publication, attempt) => {
    try {
      await publication.commit(repeated || attempt > 0);
    } catch (error) {
      if (!(error instanceof PublicationRefused)) throw error;
      setFailure(run, decided, error);
    }
  });
}

/** Sets the record's failure if the live table is not accepted. */
function confirm(run: Run, decided: Decided): Promise<void> {
  return forward(run, decided, async (publication) => {
    const findings: Finding[] = [];
    try {
      const read = await publication.readBack?.();
      if (read) findings.push(compared(read.name, String(read.expected), String(read.found)));
      refuseMismatch(
        findings,
        decided.sink.label,
        'The old rows were restored.',
        'Check that nothing else changes them.',
      );
      for (const expectation of decided.record.expectations) {
        const found = await publication.query(expectation.sql, expectation.merged);
        findings.push(compareResults('check_sql', expectation, found));
        refuseMismatch(findings, decided.sink.label, 'The old rows were restored.');
      }
    } catch (error) {
      if (!(error instanceof TidegateError) || error.transient) throw error;
      setFailure(run, decided, error);
    }
    addChecks(decided, findings);
  });
}

async function rollBack(run: Run, decided: Decided): Promise<void> {
  const name = 'rows';
  await takeBackMarks(run, decided.record.marks);
  const { kept, live, unsure } = await forward(run, decided, (publication) => publication.rollBack(decided.runId));
  addChecks(decided, [unsure === undefined ? compared(name, String(kept), String(live)) : notChecked(name, unsure)]);
  if (unsure !== undefined || kept === live) return;
  const message = `${kept} rows were put back into ${decided.sink.label}, but their scope now holds ${live}`;
  const hint = 'Something else writes or deletes rows there. Check the table, or load the scope again.';
  setFailure(run, decided, new TidegateError('check_failed', message, { hint }));
}

async function restore(run: Run, decided: Decided): Promise<void> {
  if (decided.record.undoes === undefined) await forward(run, decided, (publication) => publication.restore());
  else await rollBack(run, decided);
  for (const key of decided.record.appendKeys) await run.journal.forgetAppend(key, decided.runId);
  await save(run, decided, 'restored');
}

/** A failed `post_sql` is recorded, not thrown: the rows are published all the same. */
async function finish(run: Run, decided: Decided): Promise<void> {
  await forward(run, decided, async (publication) => {
    try {
      await publication.finish();
    } catch (error) {
      if (!(error instanceof TidegateError) || error.code !== 'post_sql_failed') throw error;
      setFailure(run, decided, error);
    }
  });
  await save(run, decided, 'finished');
}

/** What cannot be taken back goes last, once all else is confirmed. So where it is committed, all else stands. */
async function commitAll(run: Run, decisions: readonly Decided[], repeated: boolean): Promise<void> {
  const final = decisions.filter(({ sink }) => sink.transactions);
  let others = decisions.filter(({ sink }) => !sink.transactions);
  for (const decided of repeated && others.length > 0 ? final : [])
    if (await forward(run, decided, async (publication) => publication.isCommitted?.())) others = [];
  for (const decided of others) await commit(run, decided, repeated);
  if (decisions.some(({ runId }) => runId === run.context.runId)) run.recorder.step('confirm');
  for (const decided of others) if (!failureOf(decisions)) await confirm(run, decided);
  for (const decided of final) if (!failureOf(decisions)) await commit(run, decided, repeated);
}

/** One table that is stuck must not hold up the others. Throws the first failure at the end. */
async function onEach(run: Run, decisions: readonly Decided[], step: typeof restore): Promise<void> {
  const failures: unknown[] = [];
  for (const decided of decisions) {
    await step(run, decided).catch((error: unknown) => {
      if (error instanceof FencedOut) throw error;
      if (failures.push(error) > 1) run.recorder.note(messageOf(error));
    });
  }
  if (failures.length > 0) throw failures[0];
}

/**
 * Takes saved decisions, from whatever states a crash left them in, all to `finished` or all to `restored`. No table
 * enters a phase before the journal has the last one for every table. `repeated`: some of it may be done already.
 */
export async function carryOut(run: Run, decisions: readonly Decided[], repeated: boolean): Promise<void> {
  const inState = (...states: PublicationRecord['state'][]): Decided[] =>
    decisions.filter(({ record }) => states.includes(record.state));
  let isTakenBack = inState('restoring', 'restored').length > 0;
  if (!isTakenBack && inState('decided').length > 0) {
    await commitAll(run, inState('decided'), repeated);
    isTakenBack = failureOf(decisions) !== undefined;
  }
  if (isTakenBack) {
    // The one that failed is saved first, so that a crash cannot lose the reason.
    const failedFirst = inState('decided', 'confirmed').toSorted(
      (a, b) => Number(!a.record.failure) - Number(!b.record.failure),
    );
    for (const decided of failedFirst) await save(run, decided, 'restoring');
    await onEach(run, inState('restoring'), restore);
  } else {
    for (const decided of inState('decided')) await save(run, decided, 'confirmed');
    for (const { record } of inState('confirmed')) await advanceMarks(run, record.marks);
    await onEach(run, inState('confirmed'), finish);
  }
}
