import { Injectable } from '@nestjs/common';
import { SYSTEM } from '../audit/actor.ts';
import { raiseAlert } from '../alerts/raise.ts';
import { Database } from '../database/database.ts';
import { log } from '../log.ts';
import { Routes } from '../pools/routes.ts';
import { awaitOwnWorker } from '../pools/waiting.ts';
import { PUBLISHED } from '../runs/coverage.ts';
import { appendLog } from '../runs/log-lines.ts';
import type { Failure } from '../runs/run-view.ts';
import { removeOldBuckets } from '../streams/buckets.ts';
import { thinTableRuns } from '../tables/thinning.ts';
import { DEFAULT_QUEUE } from '../tenants/tenants.service.ts';
import { hasDecided } from '../worker/has-decided.ts';
import { Queues } from '../worker/queues.ts';

/** Long enough for whoever changed an attempt to have queued its next step. */
const GRACE_MS = 3000;
const LONGEST_PAUSE_MS = 600_000;
const MAX_REVIVALS = 5;
const BATCH = 100;
const LOG_BATCH = 20_000;
const DAY_MS = 86_400_000;

const WORKER_LOST: Failure = {
  code: 'worker_lost',
  message: 'the workers died or failed each time that they took up this run',
  hint: "See the workers' logs, and check their memory and disk.",
};

/** Looks after what nothing else would come back to. */
@Injectable()
export class Sweeper {
  constructor(
    private readonly database: Database,
    private readonly queues: Queues,
  ) {}

  /** Postgres is the record: work that is missing from the queue is queued again. */
  async reviveAttempts(): Promise<void> {
    const db = this.database.system;
    const where = {
      phase: { in: ['plan' as const, 'stage' as const, 'ended' as const] },
      updatedAt: { lt: new Date(Date.now() - GRACE_MS) },
    };
    const routes = new Routes(db);
    for (const attempt of await db.attempt.findMany({ where, omit: { outline: true } })) {
      const { id, tenantId, runId, phase, updatedAt, revivals } = attempt;
      const doublings = phase === 'ended' ? revivals : Math.max(0, revivals - MAX_REVIVALS);
      const pause = Math.min(GRACE_MS * 2 ** doublings, LONGEST_PAUSE_MS);
      if (Date.now() - updatedAt.getTime() < pause) continue;
      const { home, unserved } = await routes.of({ id: runId, tenantId });
      if (phase !== 'ended' && unserved.includes(home)) await awaitOwnWorker(this.database, { id: runId, tenantId });
      if (await this.queues.holds(attempt, home)) continue;
      // A decision to publish only goes forward, however often that takes.
      const givesUp = revivals >= MAX_REVIVALS && !(await hasDecided(db, id));
      const data = { revivals: revivals + 1, error: givesUp ? JSON.stringify(WORKER_LOST) : undefined };
      if ((await db.attempt.updateMany({ where: { id, phase, updatedAt }, data })).count === 0) continue;
      log.info({ attemptId: id, phase }, 'an attempt is queued again');
      await this.queues.advance(attempt, home);
    }
  }

  /** Returns whether there may be more. */
  noteMissedDeadlines(): Promise<boolean> {
    return this.database.asSystem(SYSTEM, async (work) => {
      const { db } = work;
      const due = await db.$queryRaw<
        { id: string }[]
      >`SELECT id FROM "Run" WHERE "deadlineAt" <= now() LIMIT ${BATCH} FOR NO KEY UPDATE SKIP LOCKED`;
      for (const { id } of due) {
        const { taskId, intervalStart, createdAt, catchesUp } = await db.run.findUniqueOrThrow({ where: { id } });
        const sameRows = catchesUp
          ? { id: { gte: id }, OR: [{ onlyFailed: false }, { intervalStart }] }
          : { intervalStart };
        const isLate =
          (await db.run.count({ where: { ...PUBLISHED, taskId, ...sameRows, finishedAt: { gte: createdAt } } })) === 0;
        const run = await db.run.update({ where: { id }, data: { deadlineAt: null, isLate } });
        if (!isLate) continue;
        await appendLog(db, run, [
          { kind: 'note', text: 'The deadline has passed, and the interval is not published.' },
        ]);
        work.audit({
          tenantId: run.tenantId,
          action: 'run.late',
          subject: { id, name: run.taskName },
          details: { interval: run.interval },
        });
        await raiseAlert(work, run, 'deadline');
      }
      return due.length === BATCH;
    });
  }

  /** Also rescues runs whose queue was deleted under them. Most statements stay, as they are evidence. Returns whether there may be more. */
  async removeExpired(): Promise<boolean> {
    const db = this.database.system;
    const now = new Date();
    const abandoned = new Date(now.getTime() - LONGEST_PAUSE_MS);
    await db.session.deleteMany({ where: { expiresAt: { lt: now } } });
    await db.link.deleteMany({ where: { expiresAt: { lt: now } } });
    await db.throttle.deleteMany({ where: { resetAt: { lt: now } } });
    await db.process.deleteMany({ where: { seenAt: { lt: new Date(now.getTime() - DAY_MS) } } });
    await db.poolCall.deleteMany({
      where: { OR: [{ callerSeenAt: { lt: abandoned } }, { callerSeenAt: null, askedAt: { lt: abandoned } }] },
    });
    await removeOldBuckets(db);
    await db.$executeRaw`
      UPDATE "Run" SET queue = ${DEFAULT_QUEUE} WHERE status = 'queued'
        AND NOT EXISTS (SELECT FROM "Queue" WHERE "tenantId" = "Run"."tenantId" AND name = "Run".queue)`;
    let hasMore = false;
    for (const { id, logDays } of await db.tenant.findMany()) {
      const before = new Date(now.getTime() - logDays * DAY_MS);
      await db.alert.deleteMany({ where: { tenantId: id, createdAt: { lt: before }, nextTryAt: null } });
      const removed = await db.$executeRaw`
        DELETE FROM "LogLine" WHERE ctid = ANY (ARRAY(
          SELECT ctid FROM "LogLine" WHERE "tenantId" = ${id}::uuid AND kind IN ('info', 'note', 'error', 'output') AND at < ${before} LIMIT ${LOG_BATCH}))`;
      const hasMoreTables = await thinTableRuns(db, id, before);
      hasMore ||= removed === LOG_BATCH || hasMoreTables;
    }
    return hasMore;
  }
}
