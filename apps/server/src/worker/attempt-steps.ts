import { Injectable } from '@nestjs/common';
import {
  checkAgain,
  cleanUpRun,
  finishRun,
  planRun,
  recoverTables,
  rollBackRun,
  type Json,
  type RunPlan,
} from '@tidegate/engine';
import { hasTables, type RunReport } from '@tidegate/job';
import { SYSTEM } from '../audit/actor.ts';
import { Coordinator } from '../database/coordinator.ts';
import { Database } from '../database/database.ts';
import { storable, stored } from '../database/text.ts';
import { recordDrift } from '../drift/history.ts';
import { requirePlacement } from '../pools/placement.ts';
import { CANCELLED } from '../runs/end-run.ts';
import { findingColumns } from '../runs/findings.ts';
import { obstaclesOf, publicationsOf, recordOf, recordsAfter } from '../runs/publications.ts';
import type { Failure } from '../runs/run-view.ts';
import { Settings } from '../settings.ts';
import { spreadTables } from '../tables/spread.ts';
import { reachOf, requireOwnersGrants } from '../tasks/task-job.ts';
import { Assignments, failureOf, type Assignment, type AttemptRow } from './assignments.ts';
import { hasDecided } from './has-decided.ts';
import { Queues } from './queues.ts';
import { routeOf, settle, type Outcome } from './settle.ts';

/** Each split in flight costs the sink its size in memory, several times over. */
const DEFAULT_LANES = 8;
/** About a day of tries. After that, leftovers wait for the task's next run; an open decision is never given up. */
const LAST_CLEAN_UP = 150;
const RECOVERY_MS = 600_000;
const MAX_STALLS = 5;
const STALLED: Failure = {
  code: 'worker_lost',
  message: 'its worker stopped answering',
  hint: "See that worker's log, and its machine.",
};

/** What is to be queued once the attempt's lock is free. */
type Next = Pick<AttemptRow, 'id' | 'phase' | 'lanes'> & { pool: string };

/** The parts of an attempt that one worker does at a time: planning, publishing and cleaning up. */
@Injectable()
export class AttemptSteps {
  constructor(
    private readonly settings: Settings,
    private readonly database: Database,
    private readonly coordinator: Coordinator,
    private readonly assignments: Assignments,
    private readonly queues: Queues,
  ) {}

  /** Does what the attempt's phase calls for. False if another process has it, or may have it by now. */
  async advance(attemptId: string): Promise<boolean> {
    const lock = await this.coordinator.tryLock([`attempt ${attemptId}`]);
    if (!lock) return this.giveUpIfStalled(attemptId);
    let next: Next | undefined;
    try {
      const attempt = await this.assignments.load(attemptId);
      if (!attempt || attempt.phase === 'cleaned') return true;
      next = await this.assignments
        .take(attempt, (assignment) => this.proceed(assignment, lock.fence))
        .catch(async (error: unknown) => {
          // With no job there is nothing to clean up with. The task's next run does it.
          await settle(this.database, attempt, { error: failureOf(error) });
          await this.markCleaned(attemptId);
          return undefined;
        });
    } catch (error) {
      // The step did not fail, so it is repeated without counting against the attempt.
      if (lock.isInDoubt()) return false;
      throw error;
    } finally {
      await lock.release();
    }
    if (next) await this.queues.advance(next, next.pool);
    return true;
  }

  /** A stopped process keeps its locks. Unless its attempt has decided to publish, a new one takes its place. */
  private async giveUpIfStalled(attemptId: string): Promise<false> {
    if (!(await this.coordinator.isHolderSilent(`attempt ${attemptId}`, this.settings.env.TIDEGATE_STALL_SECONDS)))
      return false;
    const attempt = await this.database.system.attempt.findUnique({
      where: { id: attemptId, phase: { in: ['plan', 'stage'] }, entries: { none: { isPublishing: true } } },
    });
    if (attempt) await settle(this.database, attempt, { error: STALLED }, { times: MAX_STALLS, delay: 0 });
    return false;
  }

  private async proceed(given: Assignment, fence: () => void): Promise<Next | undefined> {
    const isDecided = (): Promise<boolean> => hasDecided(this.database.system, given.attempt.id);
    // It is too late for a cancellation or a time-out, which would say that nothing was published.
    const isTooLate = given.options.signal.aborted && (await isDecided());
    const signal = isTooLate ? new AbortController().signal : given.options.signal;
    const assignment = { ...given, options: { ...given.options, fence, signal } };
    const { attempt, job, pool, recorder, outage, explain } = assignment;
    if (!this.settings.pools.includes(pool)) return { ...attempt, pool };
    if (attempt.phase !== 'ended') {
      const { plan, report } = await this.work(assignment);
      fence();
      if (report?.error) outage.rethrow();
      // Such as a full disk. The table may be half published, so the step is repeated, perhaps by another worker.
      if (report?.error && ['internal', 'cancelled'].includes(report.error.code) && (await isDecided())) {
        if (report.error.code === 'internal')
          recorder.add('note', `Publishing is held up, and is tried again: ${report.error.message}`);
        throw new Error(report.error.message);
      }
      if (plan && report) return { ...(await this.savePlan(assignment, plan, report)), pool };
      if (!report) return undefined;
      await recorder.flush();
      await settle(this.database, attempt, { ...report, error: explain(report.error) }, job.retry);
    }
    await this.cleanUp(assignment);
    return undefined;
  }

  /** While a server that is down keeps something from being finished or removed, the sweeper comes back to it. */
  private async cleanUp({ attempt, job, options }: Assignment): Promise<void> {
    const db = this.database.system;
    await cleanUpRun(job, options);
    if (attempt.phase === 'ended' && (await hasDecided(db, attempt.id)))
      await recoverTables(job, { ...options, signal: AbortSignal.timeout(RECOVERY_MS) });
    const isOver =
      attempt.revivals >= LAST_CLEAN_UP
        ? !(await hasDecided(db, attempt.id))
        : (await db.journalEntry.count({ where: { attemptId: attempt.id } })) === 0;
    if (isOver) await this.markCleaned(attempt.id);
  }

  /** With no report, the attempt is not ready for this step, or has handed its work to the runs of its tables. */
  private async work(assignment: Assignment): Promise<{ report?: Outcome; plan?: RunPlan }> {
    const { attempt, blueprint, job, options } = assignment;
    if (attempt.phase === 'stage') return { report: await this.finish(assignment) };
    if (attempt.error !== null) return { report: { error: stored<Failure>(attempt.error) } };
    const db = this.database.system;
    const isDecided = attempt.run.kind === 'rollback' && (await hasDecided(db, attempt.id));
    if (!isDecided) {
      await requireOwnersGrants(db, attempt.run.task, await reachOf(job));
      await requirePlacement(db, attempt.tenantId, job, blueprint.definition.settings, blueprint.datasources);
    }
    if (hasTables(job)) return { report: await spreadTables(this.database, assignment, job) };
    if (attempt.run.kind === 'rollback') return { report: await this.rollBack(assignment) };
    return attempt.run.kind === 'check' ? { report: await this.check(assignment) } : planRun(job, options);
  }

  private async savePlan(
    { attempt, job, recorder }: Assignment,
    { outline, splits }: RunPlan,
    report: Outcome,
  ): Promise<Pick<AttemptRow, 'id' | 'phase' | 'lanes'>> {
    const { id, tenantId, runId } = attempt;
    const lanes = Math.min(splits.length, job.parallelism ?? DEFAULT_LANES);
    const data = splits.map(({ label, weight, work }, index) => ({
      tenantId,
      attemptId: id,
      index,
      label: storable(label),
      weight: Math.max(1, weight),
      work: JSON.stringify(work),
    }));
    recorder.add('info', `Route: ${report.route}. ${report.routeReason} Splits: ${splits.length}.`);
    recorder.hear({ kind: 'step', step: 'stage' });
    return this.database.asSystem(SYSTEM, async (work) => {
      const { db } = work;
      const run = await db.run.update({
        where: { id: runId },
        data: { ...routeOf(report), ...findingColumns(report) },
      });
      await recordDrift(work, run, report.drift);
      await db.split.createMany({ data });
      return db.attempt.update({
        where: { id, phase: 'plan' },
        data: { phase: 'stage', outline: JSON.stringify(outline), lanes },
        select: { id: true, phase: true, lanes: true },
      });
    });
  }

  private async finish({ attempt, job, options }: Assignment): Promise<Outcome | undefined> {
    if (attempt.error !== null) return { error: stored<Failure>(attempt.error) };
    const rows = await this.database.system.split.findMany({
      where: { attemptId: attempt.id },
      orderBy: { index: 'asc' },
    });
    const splits = rows.flatMap(({ work, staged }) =>
      work && staged ? [{ work: stored<Json>(work), staged: stored<Json>(staged) }] : [],
    );
    // Otherwise the queue lost a lane, and the sweeper will add it again.
    if (splits.length < rows.length) return options.signal.aborted ? { error: CANCELLED } : undefined;
    return finishRun(job, stored<Json>(attempt.outline ?? 'null'), splits, options);
  }

  private async rollBack({ attempt, job, options }: Assignment): Promise<RunReport> {
    const db = this.database.system;
    const loads = (await publicationsOf(db, attempt.run.subjectId ?? '')).map((publication) => ({
      runId: publication.attemptId,
      resource: publication.resource,
      record: recordOf(publication),
      later: () => recordsAfter(db, publication),
    }));
    return rollBackRun(job, loads, options);
  }

  private async check({ attempt, job, options }: Assignment): Promise<Outcome> {
    const db = this.database.system;
    const load = await db.run.findUniqueOrThrow({ where: { id: attempt.run.subjectId ?? '' } });
    const { check: obstacle } = await obstaclesOf(db, load);
    if (obstacle !== undefined)
      return {
        error: {
          code: 'cancelled',
          message: `run ${load.id} needs no check: ${obstacle}`,
          hint: 'Check the run that is live now.',
        },
      };
    const records = (await publicationsOf(db, load.id)).map(recordOf);
    return checkAgain(job, {
      ...options,
      scopes: records.map((record) => record.scope),
      rejected: records.map((record) => record.rows.rejected),
    });
  }

  private async markCleaned(attemptId: string): Promise<void> {
    const db = this.database.system;
    await db.split.updateMany({ where: { attemptId }, data: { work: null, staged: null } });
    await db.attempt.update({ where: { id: attemptId }, data: { phase: 'cleaned', outline: null } });
  }
}
