import { DateTime } from 'luxon';
import type { Caller } from '../auth/caller.ts';
import type { Database, Db } from '../database/database.ts';
import { Prisma } from '../database/generated/client.ts';
import { idsBetween } from '../http/schemas.ts';
import { PRESENT_MS } from '../operations/presence.ts';
import { readableRuns } from '../runs/find-run.ts';
import { runView } from '../runs/run-view.ts';
import { ACTIVE, type RunStatus } from '../runs/status.ts';
import { SERVER_ROLES } from '../settings.ts';
import { stateOf, streamsOf } from '../streams/stream-view.ts';
import type { Activity, Volume } from './overview.schemas.ts';
import { isReadable, liveTasks } from './readable.ts';

const VOLUME_DAYS = 14;
const MAX_LISTED = 5;

/** A run counts on the day for which it was scheduled, so that a backfill fills the past and does not dwarf it. */
export async function volumeOf(db: Db, caller: Caller, zone: string): Promise<Volume> {
  const today = DateTime.now().setZone(zone).startOf('day');
  const days = Array.from({ length: VOLUME_DAYS }, (_, at) => today.minus({ days: VOLUME_DAYS - 1 - at }));
  const starts = days.map((day) => day.toJSDate());
  const sums = await db.$queryRaw<(Omit<Volume['items'][number], 'day' | 'streamed'> & { number: number })[]>`
    SELECT width_bucket("scheduledAt", ${starts}::timestamptz[]) AS number,
      coalesce(sum("rowsWritten") FILTER (WHERE status = 'succeeded' OR "tablesAtOnce" IS NOT NULL), 0) AS rows,
      count(*) FILTER (WHERE status = 'succeeded')::int AS matched,
      count(*) FILTER (WHERE status = 'check_failed')::int AS mismatched,
      count(*) FILTER (WHERE status = 'failed')::int AS failed
    FROM "Run" WHERE "tenantId" = ${caller.tenantId}::uuid AND id >= ${idsBetween(starts[0], undefined).gte}::uuid
      AND kind = 'load' AND "parentId" IS NULL AND ${isReadable(caller, Prisma.sql`"taskId"`)}
    GROUP BY 1`;
  const ofStreams = await db.$queryRaw<{ number: number; rows: number }[]>`
    SELECT width_bucket(at, ${starts}::timestamptz[]) AS number, sum("rowsWritten") AS rows FROM "StreamBucket"
    WHERE unit = 'hour' AND at >= ${starts[0]} AND ${isReadable(caller, Prisma.sql`"taskId"`)} GROUP BY 1`;
  return {
    items: days.map((day, at) => {
      const { rows = 0, matched = 0, mismatched = 0, failed = 0 } = sums.find(({ number }) => number === at + 1) ?? {};
      const streamed = ofStreams.find(({ number }) => number === at + 1)?.rows ?? 0;
      return {
        day: day.toFormat('yyyy-MM-dd', { locale: 'en' }),
        rows: rows + streamed,
        streamed,
        matched,
        mismatched,
        failed,
      };
    }),
  };
}

export async function workOf(db: Db, caller: Caller): Promise<Omit<Activity, 'processes'>> {
  const own = { tenantId: caller.tenantId, ...readableRuns(caller) };
  const counts = await db.run.groupBy({ by: ['status'], where: { ...own, status: { in: ACTIVE } }, _count: true });
  const countOf = (status: RunStatus): number => counts.find((count) => count.status === status)?.['_count'] ?? 0;
  const running = await db.run.findMany({
    where: { ...own, status: 'running' },
    orderBy: { createdAt: 'asc' },
    take: MAX_LISTED,
  });
  const upcoming = await db.task.findMany({
    where: { ...liveTasks(caller), nextTickAt: { not: null } },
    orderBy: [{ nextTickAt: 'asc' }, { name: 'asc' }],
    take: MAX_LISTED,
  });
  const streams = await streamsOf(db, { ...liveTasks(caller), stream: { isWanted: true } });
  const { maxRunning, maxStreams } = await db.tenant.findUniqueOrThrow({ where: { id: caller.tenantId } });
  return {
    tasks: await db.task.count({ where: liveTasks(caller) }),
    quota: maxRunning,
    streams: {
      started: streams.length,
      running: streams.filter((stream) => stateOf(stream) === 'running').length,
      quota: maxStreams,
    },
    running: countOf('running'),
    queued: countOf('queued'),
    waiting: countOf('waiting'),
    runs: running.map((run) => runView(run)),
    upcoming: upcoming.flatMap(({ name, nextTickAt }) => (nextTickAt ? [{ name, at: nextTickAt.toISOString() }] : [])),
  };
}

/** Processes serve every tenant, so this tells nothing of what they are doing. */
export async function livingProcesses({ system }: Database): Promise<Activity['processes']> {
  const processes = await system.process.findMany({
    where: { seenAt: { gt: new Date(Date.now() - PRESENT_MS) } },
    orderBy: { name: 'asc' },
  });
  return processes.map(({ name, roles, startedAt }) => ({
    name,
    roles: SERVER_ROLES.filter((role) => roles.includes(role)),
    startedAt: startedAt.toISOString(),
  }));
}
