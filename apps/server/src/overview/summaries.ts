import type { Caller } from '../auth/caller.ts';
import type { Db } from '../database/database.ts';
import { Prisma, type Task } from '../database/generated/client.ts';
import { page, type Page } from '../http/paging.ts';
import { literally } from '../http/schemas.ts';
import { streamViews } from '../streams/stream-view.ts';
import type { BriefRun, Summary, SummaryQuery } from './overview.schemas.ts';
import { isReadable } from './readable.ts';

const RECENT_RUNS = 12;

/**
 * Of the row named `task`. The range and the cast keep Postgres to the index on task and id: under row-level security
 * it misjudges a comparison of enums, and would sort all the runs of each task.
 */
const newestRuns = (count: number): Prisma.Sql => Prisma.sql`
  SELECT id, kind, status, "rolledBack", "isLate", "createdAt", "interval" FROM "Run"
  WHERE "taskId" BETWEEN task.id AND task.id AND kind::text <> 'rollback' AND "tableName" IS NULL
  ORDER BY "taskId" DESC, id DESC LIMIT ${count}`;

const STATUS_OF_STREAM = Prisma.sql`
  SELECT CASE WHEN phase::text = 'failed' OR alerted IS NOT NULL THEN 'failed' ELSE 'running' END FROM "Stream"
  WHERE "taskId" = task.id AND "isWanted" AND NOT task.paused`;

/** In the order of `ids`. */
export async function summariesOf(db: Db, ids: string[], recentRuns: number): Promise<Summary[]> {
  const tasks = await db.task.findMany({ where: { id: { in: ids } } });
  const runs = await db.$queryRaw<(Omit<BriefRun, 'createdAt'> & { taskId: string; createdAt: Date })[]>`
    SELECT task.id AS "taskId", run.* FROM unnest(${ids}::uuid[]) AS task (id), LATERAL (${newestRuns(recentRuns)}) AS run
    ORDER BY run.id DESC`;
  const recent = new Map(ids.map((id): [string, BriefRun[]] => [id, []]));
  for (const { taskId, createdAt, ...run } of runs)
    recent.get(taskId)?.push({ ...run, createdAt: createdAt.toISOString() });
  const streams = await streamViews(db, tasks);
  return tasks
    .toSorted((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id))
    .map(
      ({ id, name, description, ownerId, paused, cron, timezone, interval, reads, writes, upstream, nextTickAt }) => ({
        id,
        name,
        description,
        ownerId,
        paused,
        cron,
        timezone,
        interval,
        reads,
        writes,
        upstream,
        nextTickAt: nextTickAt?.toISOString() ?? null,
        stream: streams.get(id) ?? null,
        recent: recent.get(id) ?? [],
      }),
    );
}

export async function listSummaries(db: Db, caller: Caller, query: SummaryQuery): Promise<Page<Summary>> {
  const { limit, after = '', search, datasource, paused, mine, status, stream } = query;
  const conditions = [
    isReadable(caller, Prisma.sql`task.id`),
    mine && Prisma.sql`"ownerId" = ${caller.member.userId}::uuid`,
    paused !== undefined && Prisma.sql`paused = ${paused}`,
    stream !== undefined && Prisma.sql`"isStream" = ${stream}`,
    datasource && Prisma.sql`${datasource} = ANY (datasources)`,
    search &&
      Prisma.sql`array_to_string(ARRAY[name, description] || reads || writes, chr(10)) ILIKE ${`%${literally(search)}%`}`,
    status &&
      Prisma.sql`CASE WHEN "isStream" THEN (${STATUS_OF_STREAM}) ELSE (SELECT status FROM (${newestRuns(1)}) AS run) END = ${status}`,
  ].filter((condition) => typeof condition === 'object');
  const tasks = await db.$queryRaw<Pick<Task, 'id'>[]>`
    SELECT id FROM "Task" AS task WHERE "liveName" > ${after} AND ${Prisma.join(conditions, ' AND ')}
    ORDER BY "liveName" LIMIT ${limit + 1}`;
  const summaries = await summariesOf(
    db,
    tasks.map(({ id }) => id),
    RECENT_RUNS,
  );
  return page(
    summaries,
    limit,
    ({ name }) => name,
    (summary) => summary,
  );
}
