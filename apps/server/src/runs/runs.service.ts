import { Injectable } from '@nestjs/common';
import type { Check } from '@tidegate/job';
import { parseInterval } from '@tidegate/job/task';
import type { Caller } from '../auth/caller.ts';
import { seesRows } from '../auth/hidden-rows.ts';
import { Coordinator } from '../database/coordinator.ts';
import { Database, type Db, type Work } from '../database/database.ts';
import type { Run } from '../database/generated/client.ts';
import { stored } from '../database/text.ts';
import { driftOf } from '../drift/history.ts';
import { badRequest, found } from '../http/errors.ts';
import { page, type ByNumber, type Page } from '../http/paging.ts';
import { between, idsBetween, literally } from '../http/schemas.ts';
import { standingOfTables } from '../tables/table-runs.ts';
import { findTask, requireOn } from '../tasks/find-task.ts';
import { currentDefinition } from '../tasks/save-task.ts';
import { CANCELLED, endRun } from './end-run.ts';
import { findRun, lockRun, occasionOfRun, readableRuns } from './find-run.ts';
import { findingsOf } from './findings.ts';
import { obstaclesOf } from './publications.ts';
import { runView } from './run-view.ts';
import type { LogLineView, LogQuery, RunDetails, RunQuery, RunView, SplitView } from './runs.schemas.ts';
import { ACTIVE, hasEnded } from './status.ts';

async function detailsOf(db: Db, run: Run): Promise<RunDetails> {
  const [progress] = await db.$queryRaw<[RunDetails['progress']]>`
    SELECT count(*)::int AS splits, count("finishedAt")::int AS "splitsDone", coalesce(sum(rows), 0) AS rows,
      coalesce(sum(weight) FILTER (WHERE "finishedAt" IS NOT NULL) / nullif(sum(weight), 0), 0) AS done
    FROM "Split" WHERE "attemptId" = (SELECT id FROM "Attempt" WHERE "runId" = ${run.id}::uuid AND number = ${run.attemptCount})`;
  const verifications = await db.verification.findMany({
    where: { runId: run.id, attempt: run.attemptCount },
    orderBy: { id: 'asc' },
  });
  const obstacles = await obstaclesOf(db, run);
  return {
    ...runView(run),
    progress,
    checks: verifications.flatMap(({ checks }) => stored<Check[]>(checks)),
    ...findingsOf(run),
    drift: await driftOf(db, run.id),
    given: occasionOfRun(run).given,
    checkObstacle: obstacles.check ?? null,
    rollBackObstacle: obstacles.rollback ?? null,
    ...(await standingOfTables(db, run)),
  };
}

/** A running run is told to stop, and ends once its worker has. Any other ends now. */
async function cancel(work: Work, id: string): Promise<Run> {
  const before = await lockRun(work.db, id);
  if (hasEnded(before) || before.isCancelled) return before;
  work.audit({ action: 'run.cancelled', subject: { id, name: before.taskName } });
  work.signal(`run ${id}`);
  work.signal(`stop ${id}`);
  const run = await work.db.run.update({ where: { id }, data: { isCancelled: true } });
  return run.status === 'running' ? run : endRun(work, run, CANCELLED);
}

@Injectable()
export class RunsService {
  constructor(
    private readonly database: Database,
    private readonly coordinator: Coordinator,
  ) {}

  list(
    caller: Caller,
    { limit, after, task: key, status, kind, date, backfill, from, to }: RunQuery,
  ): Promise<Page<RunView>> {
    return this.database.inTenant(caller, async ({ db }) => {
      const task = key === undefined ? undefined : await findTask(db, caller, key, 'read Task');
      if (date !== undefined && !task) throw badRequest("`date` is read in a task's time zone", 'Give `task` as well.');
      const interval =
        date !== undefined && task ? parseInterval((await currentDefinition(db, task)).settings, date) : undefined;
      const runs = await db.run.findMany({
        where: {
          ...(task ? { taskId: task.id, parentId: null } : readableRuns(caller)),
          status,
          kind,
          backfillId: backfill,
          intervalStart: interval?.start,
          createdAt: between(from, to),
          AND: [{ id: { lt: after } }, { id: idsBetween(from, to) }],
        },
        orderBy: { id: 'desc' },
        take: limit + 1,
      });
      return page(runs, limit, ({ id }) => id, runView);
    });
  }

  get(caller: Caller, id: string): Promise<RunDetails> {
    return this.database.inTenant(caller, async ({ db }) => detailsOf(db, await findRun(db, caller, id, 'read Task')));
  }

  /** The run once it has ended, or as it is when the time is up or `stop` is aborted. */
  async awaitEnd(caller: Caller, id: string, seconds: number, stop: AbortSignal): Promise<RunDetails> {
    const run = await this.get(caller, id);
    if (hasEnded(run) || seconds === 0) return run;
    const timeUp = new AbortController();
    const timer = setTimeout(() => timeUp.abort(), seconds * 1000);
    await this.coordinator
      .watch(`run ${id}`, AbortSignal.any([stop, timeUp.signal]), async () => {
        const now = await this.database.system.run.findUniqueOrThrow({ where: { id }, select: { status: true } });
        return hasEnded(now) || undefined;
      })
      .finally(() => clearTimeout(timer));
    return this.get(caller, id);
  }

  cancel(caller: Caller, id: string): Promise<RunView> {
    return this.database.inTenant(caller, async (work) => {
      await findRun(work.db, caller, id, 'run Task');
      return runView(await cancel(work, id));
    });
  }

  cancelBackfill(caller: Caller, backfillId: string): Promise<number> {
    return this.database.inTenant(caller, async (work) => {
      const { task } = found(
        await work.db.run.findFirst({ where: { backfillId }, include: { task: true } }),
        `backfill ${backfillId}`,
      );
      requireOn(caller, 'run Task', task);
      const runs = await work.db.run.findMany({
        where: { backfillId, status: { in: ACTIVE } },
        select: { id: true },
        orderBy: { id: 'asc' },
      });
      for (const { id } of runs) await cancel(work, id);
      return runs.length;
    });
  }

  splits(caller: Caller, id: string, { limit, after }: ByNumber): Promise<Page<SplitView>> {
    return this.database.inTenant(caller, async ({ db }) => {
      const { attemptCount } = await findRun(db, caller, id, 'read Task');
      const where = { attempt: { runId: id, number: attemptCount }, index: { gt: after } };
      const splits = await db.split.findMany({
        where,
        omit: { work: true, staged: true },
        orderBy: { index: 'asc' },
        take: limit + 1,
      });
      return page(
        splits,
        limit,
        ({ index }) => index,
        ({ index, label, weight, rows, worker, startedAt, finishedAt }) => ({
          index,
          label,
          weight,
          rows,
          worker,
          startedAt: startedAt?.toISOString() ?? null,
          finishedAt: finishedAt?.toISOString() ?? null,
        }),
      );
    });
  }

  log(caller: Caller, id: string, { limit, after, kind, search }: LogQuery): Promise<Page<LogLineView>> {
    return this.database.inTenant(caller, async ({ db }) => {
      await findRun(db, caller, id, 'read Task');
      const lines = await db.logLine.findMany({
        where: {
          runId: id,
          number: { gt: after },
          // Printed and quoted rows are data, which a role that may only read runs does not see.
          kind: { equals: kind, not: seesRows(caller) ? undefined : 'output' },
          text: search ? { contains: literally(search), mode: 'insensitive' } : undefined,
        },
        orderBy: { number: 'asc' },
        take: limit + 1,
      });
      return page(
        lines,
        limit,
        ({ number }) => number,
        (line) => ({ number: line.number, at: line.at.toISOString(), kind: line.kind, text: line.text }),
      );
    });
  }
}
