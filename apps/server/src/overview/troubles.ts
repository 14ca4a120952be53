import type { Caller } from '../auth/caller.ts';
import type { Db } from '../database/database.ts';
import { Prisma } from '../database/generated/client.ts';
import { found } from '../http/errors.ts';
import { idsBetween } from '../http/schemas.ts';
import { runView } from '../runs/run-view.ts';
import { isMeantToRun, streamsOf, streamView } from '../streams/stream-view.ts';
import type { Troubles } from './overview.schemas.ts';
import { isReadable, liveTasks } from './readable.ts';

const DAYS = 30;
const MAX_LISTED = 50;

type Row = Omit<Troubles['items'][number], 'run'> & { id: string; total: number };

/** A run of some tables puts right only those. The failed tables of an earlier run may be others. */
const SAME_TABLES = Prisma.sql`
  (later."tableName" IS NULL OR later."tableName" = run."tableName") AND (NOT later."onlyFailed" OR later."subjectId" >= run.id)`;

const SAME_LOAD = Prisma.sql`
  ${SAME_TABLES} AND later."taskId" = run."taskId" AND later."intervalStart" = run."intervalStart" AND later.given = run.given`;

/** Where a run takes every change, the interval does not matter. */
const SAME_CHANGES = Prisma.sql`
  ${SAME_TABLES} AND run."catchesUp" AND later."taskId" = run."taskId" AND later.id > run.id AND later.given = run.given`;

const IS_COMPARISON = Prisma.sql`run.kind IN ('compare', 'repair')`;

/** Only a comparison sees what another has found. */
const DOES_AS_MUCH = Prisma.sql`CASE WHEN ${IS_COMPARISON} THEN later.comparisons IS NOT NULL ELSE later.kind = 'load' END`;

async function troubledStreams(db: Db, caller: Caller): Promise<Troubles['streams']> {
  const streams = await streamsOf(db, { ...liveTasks(caller), stream: { isWanted: true } });
  return streams
    .filter((stream) => isMeantToRun(stream) && (stream.alerted !== null || stream.laggedAt !== null))
    .toSorted((a, b) => b.since.getTime() - a.since.getTime())
    .map((stream) => ({
      kind: stream.alerted === null ? 'lagging' : 'failed',
      task: { id: stream.taskId, name: stream.task.name },
      stream: streamView(stream),
    }));
}

/**
 * What failed, mismatched or is late. A later load of the same rows puts any of it right. A check or a rollback is
 * also put right by a later one that succeeds, and a check by rolling back the rows that it found fault with.
 */
export async function troublesOf(db: Db, caller: Caller): Promise<Troubles> {
  const { gte: firstId } = idsBetween(new Date(Date.now() - DAYS * 86_400_000), undefined);
  const rows = await db.$queryRaw<Row[]>`
    WITH open AS (
      SELECT DISTINCT ON ("taskId", "intervalStart", ${IS_COMPARISON}) id, "taskId", "intervalStart", given, "tableName",
        CASE status WHEN 'failed' THEN 'failed' WHEN 'check_failed' THEN 'mismatched' ELSE 'late' END AS kind
      FROM "Run" AS run
      WHERE "tenantId" = ${caller.tenantId}::uuid AND id >= ${firstId}::uuid AND "parentId" IS NULL
        AND status IN ('failed', 'check_failed', 'waiting', 'queued', 'running', 'cancelled')
        AND (status IN ('failed', 'check_failed') OR "isLate")
        AND ${isReadable(caller, Prisma.sql`run."taskId"`)}
        AND "taskId" IN (SELECT id FROM "Task" WHERE "liveName" IS NOT NULL)
        AND NOT EXISTS (
          SELECT FROM "Run" AS later
          WHERE ${SAME_LOAD} AND later.status = 'succeeded' AND NOT later."rolledBack"
            AND later."finishedAt" >= CASE WHEN run.status IN ('failed', 'check_failed') THEN run."finishedAt" ELSE run."createdAt" END
            AND (${DOES_AS_MUCH} OR (run.kind <> 'load' AND later."subjectId" = run."subjectId" AND later.kind IN (run.kind, 'rollback')))
          -- Keeps it a look-up for each run, and not a join with every run that succeeded.
          OFFSET 0)
        AND NOT EXISTS (
          SELECT FROM "Run" AS later
          WHERE ${SAME_CHANGES} AND later.status = 'succeeded' AND NOT later."rolledBack" AND ${DOES_AS_MUCH} OFFSET 0)
      ORDER BY "taskId", "intervalStart", ${IS_COMPARISON}, id DESC
    ), newest AS (
      SELECT DISTINCT ON ("taskId", kind) *, count(*) OVER (PARTITION BY "taskId", kind)::int AS intervals
      FROM open ORDER BY "taskId", kind, id DESC
    )
    SELECT id, kind, intervals, total, (
      SELECT later.id FROM "Run" AS later
      WHERE ${SAME_LOAD} AND later.id > run.id AND later.kind = 'load' AND later."finishedAt" IS NULL LIMIT 1) AS "rerunId"
    FROM (SELECT *, count(*) OVER ()::int AS total FROM newest ORDER BY id DESC LIMIT ${MAX_LISTED}) AS run
    ORDER BY id DESC`;
  const runs = await db.run.findMany({ where: { id: { in: rows.map(({ id }) => id) } } });
  return {
    days: DAYS,
    streams: await troubledStreams(db, caller),
    total: rows[0]?.total ?? 0,
    items: rows.map(({ id, kind, intervals, rerunId }) => ({
      kind,
      intervals,
      rerunId,
      run: runView(
        found(
          runs.find((run) => run.id === id),
          `run ${id}`,
        ),
      ),
    })),
  };
}
