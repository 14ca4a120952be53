import { retryDelay } from '@tidegate/engine';
import type { Check, RunReport } from '@tidegate/job';
import { SYSTEM } from '../audit/actor.ts';
import type { Database } from '../database/database.ts';
import type { Attempt, Prisma } from '../database/generated/client.ts';
import { storable } from '../database/text.ts';
import { recordDrift } from '../drift/history.ts';
import { attemptSeconds, rowsPublished } from '../operations/metrics.ts';
import { CANCELLED, endRun, statusOf } from '../runs/end-run.ts';
import { lockRun } from '../runs/find-run.ts';
import { findingColumns, type Findings } from '../runs/findings.ts';
import { loadsRows } from '../runs/kinds.ts';
import { appendLog, failureLines } from '../runs/log-lines.ts';
import { hasDecided } from './has-decided.ts';

const LONGEST_BACK_OFF_SECONDS = 3600;

export type Outcome = Pick<RunReport, 'error'> &
  Partial<Pick<RunReport, 'rows' | 'checks' | 'route' | 'routeReason' | 'drift'> & Findings>;

export const routeOf = ({ route, routeReason }: Partial<Outcome>): Prisma.RunUpdateInput =>
  route ? { route, routeReason: storable(routeReason ?? '') } : {};

export function verificationsOf(
  { tenantId, runId, number }: Attempt,
  checks: readonly Check[],
): Prisma.VerificationCreateManyInput[] {
  return [...new Set(checks.map(({ sink }) => sink))].map((target) => {
    const own = checks.filter(({ sink }) => sink === target);
    return {
      tenantId,
      runId,
      attempt: number,
      target: storable(target),
      isMatched: own.every(({ status }) => status !== 'mismatched'),
      checks: JSON.stringify(own),
    };
  });
}

/** Saves an attempt's outcome, once. The run then ends, or goes back to its queue for another attempt. */
export function settle(
  database: Database,
  attempt: Attempt,
  outcome: Outcome,
  retry = { times: 0, delay: 0 },
): Promise<void> {
  return database.asSystem(SYSTEM, async (work) => {
    const { db } = work;
    const { id } = await lockRun(db, attempt.runId);
    const { count } = await db.attempt.updateMany({
      where: { id: attempt.id, phase: { in: ['plan', 'stage'] } },
      data: { phase: 'ended', revivals: 0 },
    });
    if (count === 0) return;
    if (outcome.error?.code === 'worker_lost' && (await hasDecided(db, attempt.id))) {
      // A decision only goes forward, so the attempt lives on.
      await db.attempt.update({ where: { id: attempt.id }, data: { phase: attempt.phase, error: null } });
      return;
    }
    await db.verification.createMany({ data: verificationsOf(attempt, outcome.checks ?? []) });
    const { read = 0, written = 0, rejected = 0 } = outcome.rows ?? {};
    const run = await db.run.update({
      where: { id },
      data: {
        ...routeOf(outcome),
        ...findingColumns(outcome),
        rowsRead: read,
        rowsWritten: written,
        rowsRejected: rejected,
      },
    });
    await recordDrift(work, run, outcome.drift);

    const { error } = outcome;
    attemptSeconds.observe(
      { kind: run.kind, status: statusOf(error) },
      (Date.now() - attempt.startedAt.getTime()) / 1000,
    );
    if (loadsRows(run)) rowsPublished.inc(written);
    const delay = error && loadsRows(run) ? retryDelay(error.code, attempt.number, retry) : undefined;
    if (!error || delay === undefined) {
      await endRun(work, run, error);
      return;
    }
    if (run.isCancelled) {
      await endRun(work, run, CANCELLED);
      return;
    }
    const seconds = Math.min(delay * 2 ** (attempt.number - 1), Math.max(delay, LONGEST_BACK_OFF_SECONDS));
    const news = `Attempt ${attempt.number} failed, and the next starts in ${seconds} s`;
    await appendLog(
      db,
      run,
      failureLines(error, ({ message }) => `${news}: ${message}`),
    );
    await db.run.update({
      where: { id },
      data: { status: 'queued', notBefore: new Date(Date.now() + seconds * 1000), error: JSON.stringify(error) },
    });
    work.signal('dispatch');
    work.signal(`run ${id}`);
  });
}
