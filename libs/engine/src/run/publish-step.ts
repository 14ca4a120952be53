import { messageOf, TidegateError } from '@tidegate/job';
import { refuseRepeatedAppend, wasJustRecovered } from './append-guard.ts';
import { carryOut, failureOf, PublicationPending, type Decided } from './decided.ts';
import { NEVER, withLocks } from './locks.ts';
import { refuseOvertaken } from './marks.ts';
import { recoverSinks } from './recovery.ts';
import type { Flow, Run } from './run-state.ts';
import { countRows, type VerifiedLoad } from './verify-step.ts';

/** Carries out this run's own decisions, and reports what their records say. */
export async function conclude(run: Run, decisions: readonly Decided[], repeated: boolean): Promise<void> {
  const { report } = run.recorder;
  try {
    await carryOut(run, decisions, repeated);
  } catch (cause) {
    // The journal's disk failed, and the tables may have changed already.
    if (!(cause instanceof Error && 'syscall' in cause)) throw cause;
    const message = `run ${run.context.runId} could not record how far it had published: ${messageOf(cause)}`;
    const hint = 'Make the state folder writable, or free its disk. The next run on this table finishes the work.';
    throw new PublicationPending('publish_uncertain', message, { hint, cause });
  } finally {
    const saved = decisions.flatMap(({ record }) => record.checks);
    const subjects = new Set(saved.map(({ sink }) => sink));
    report.checks = [...report.checks.filter(({ sink }) => !subjects.has(sink)), ...saved];
    for (const { sink, record } of decisions) {
      if (run.targets.some((own) => own.sink === sink && own.readsRejects)) continue;
      if (record.state === 'confirmed' || record.state === 'finished') report.rows.written += record.rows.written;
    }
  }
  const failure = failureOf(decisions);
  if (failure) throw failure;
}

/** No rejects are nothing to publish. Their cursors move with another load, and cleaning up drops their staging. */
function withoutEmptyRejects(loads: readonly VerifiedLoad[]): readonly VerifiedLoad[] {
  const empty = loads.filter(
    ({ readsRejects, sink, plan, rows }) =>
      readsRejects && !sink.transactions && !plan.replaces && rows.written + rows.rejected === 0,
  );
  const [first, ...others] = loads.filter((load) => !empty.includes(load));
  return first ? [{ ...first, marks: [first, ...empty].flatMap(({ marks }) => marks) }, ...others] : loads;
}

async function decideAll(run: Run, verified: readonly VerifiedLoad[]): Promise<Decided[]> {
  await recoverSinks(
    run,
    verified.map(({ sink }) => sink),
  );
  const loads = verified.filter((load) => !wasJustRecovered(run, load));
  for (const load of loads) await refuseRepeatedAppend(run, load);
  for (const load of loads) await refuseOvertaken(run, load);
  run.context.signal.throwIfAborted();
  const decisions: Decided[] = [];
  const published = withoutEmptyRejects(loads);
  const counted = run.recorder.report.rows;
  const written = loads.reduce((sum, load) => sum + (load.readsRejects ? 0 : load.rows.written), counted.written);
  const total = run.batch && { total: { ...counted, written } };
  for (const { sink, staging, expectations, appendKeys, rows, checks, marks } of published) {
    // Not retried: it may run unguarded statements.
    const decision = await staging.decide();
    const known = { ...sink.publication(decision).summary, target: sink.label, together: published.length };
    const record = { ...known, state: 'decided' as const, decision, expectations, appendKeys, rows, checks, marks };
    decisions.push({ runId: run.context.runId, sink, record: { ...record, ...total } });
  }
  return decisions;
}

/** See `isWithdrawn` for a crash in between. */
async function saveDecisions({ journal }: Run, decisions: readonly Decided[]): Promise<void> {
  const peers = decisions.length > 1 ? decisions.map(({ sink }) => sink.identity) : undefined;
  if (peers) for (const { runId, sink } of decisions) await journal.save({ runId, resource: sink.identity, peers });
  for (const { runId, sink, record } of decisions)
    await journal.save({ runId, resource: sink.identity, peers, publication: record });
}

/** Publishes all the loads, or restores all of them. */
export async function publish(run: Run, loads: readonly VerifiedLoad[]): Promise<void> {
  run.recorder.step('publish');
  const verified = loads.filter(({ sink }) => !sink.keepsNothing);
  for (const { sink, staging, rows, readsRejects } of loads) {
    const isIdle = rows.written === 0 && (readsRejects || run.batch !== undefined);
    if (sink.keepsNothing && !isIdle) await staging.decide();
  }
  if (verified.every(({ readsRejects }) => readsRejects))
    run.recorder.report.rows.written += loads.find(({ readsRejects }) => !readsRejects)?.rows.written ?? 0;
  const sinks = verified.map(({ sink }) => sink);
  return withLocks(run, sinks, run.context.signal, async () => {
    const decisions = await decideAll(run, verified);
    await saveDecisions(run, decisions);
    await conclude(run, decisions, false);
  });
}

/** Goes on from this run's saved decisions. False if it has none, and so has changed no table. */
export async function resumePublishing(run: Run, flows: readonly Flow[]): Promise<boolean> {
  const { journal, context, recorder } = run;
  const { runId } = context;
  const saved: (Decided & { isFirst: boolean })[] = [];
  for (const { loads } of flows) {
    for (const [at, { sink }] of loads.filter((load) => !load.sink.keepsNothing).entries()) {
      const entry = await journal.entryOf(runId, sink.identity);
      if (!entry) {
        throw new TidegateError('publish_uncertain', `run ${runId} has already given up its work in ${sink.label}`, {
          hint: 'Check the table, or load the rows again as an overwrite.',
        });
      }
      if (entry.publication) saved.push({ runId, sink, record: entry.publication, isFirst: at === 0 });
    }
  }
  if (saved.length === 0) return false;
  if (saved.some(({ record }) => record.together !== saved.length)) {
    // Swaps begin only once every decision is saved, so these can still be withdrawn.
    for (const { sink } of saved) await journal.save({ runId, resource: sink.identity, peers: [] });
    return false;
  }
  for (const { record, isFirst } of saved) countRows(run, record.rows, isFirst);
  recorder.step('publish');
  const sinks = saved.map(({ sink }) => sink);
  await withLocks(run, sinks, NEVER, () => conclude(run, saved, true));
  return true;
}
