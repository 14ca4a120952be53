import { raiseStreamAlert } from '../alerts/raise.ts';
import { SYSTEM } from '../audit/actor.ts';
import type { Database } from '../database/database.ts';
import { Prisma } from '../database/generated/client.ts';
import { IS_MEANT_TO_RUN } from './claims.ts';

/** A stream that has no worker reports no backlog, so its silence counts as waiting too. */
const WAITING_SINCE = Prisma.sql`coalesce("waitingSince", greatest("measuredAt", since) + interval '10 s')`;

const IS_OVER_LIMIT = Prisma.sql`coalesce(
  "backlogRows" > "maxLagRows" OR "backlogBytes" > "maxLagBytes"
    OR ${WAITING_SINCE} < now() - make_interval(secs => "maxLagSeconds"), false)`;

/** Outside the transaction, so that a paused scheduler seldom holds a row that an owner needs. */
const NOTE_STILL_LAGGING = Prisma.sql`
  UPDATE "Stream" SET "laggedAt" = now() WHERE "taskId" IN (
    SELECT "taskId" FROM "Stream" WHERE "laggedAt" IS NOT NULL AND ${IS_OVER_LIMIT} FOR NO KEY UPDATE SKIP LOCKED)`;

/** One that has alerted of its failure does not alert of the lag that follows. */
const NEXT_CHANGES = Prisma.sql`
  SELECT "taskId", "laggedAt" IS NULL AS "isLagging", ${IS_MEANT_TO_RUN} AS "isTold"
  FROM "Stream" AS stream JOIN "Task" AS task ON task.id = stream."taskId"
  WHERE CASE WHEN "laggedAt" IS NULL THEN ${IS_MEANT_TO_RUN} AND alerted IS NULL AND ${IS_OVER_LIMIT}
    ELSE NOT ${IS_MEANT_TO_RUN} OR (NOT ${IS_OVER_LIMIT} AND "laggedAt" < now() - make_interval(secs => "calmSeconds")) END
  FOR NO KEY UPDATE OF stream SKIP LOCKED`;

/** Alerts once when a stream passes its `max_lag`, and once when it has stayed within it for a while. */
export async function watchLag(database: Database): Promise<void> {
  await database.system.$executeRaw(NOTE_STILL_LAGGING);
  await database.asSystem(SYSTEM, async (work) => {
    const changes = await work.db.$queryRaw<{ taskId: string; isLagging: boolean; isTold: boolean }[]>(NEXT_CHANGES);
    for (const { taskId, isLagging, isTold } of changes) {
      await work.db.stream.update({ where: { taskId }, data: { laggedAt: isLagging ? new Date() : null } });
      if (isTold) await raiseStreamAlert(work, taskId, isLagging ? 'lag' : 'caught_up', 'deadline');
    }
  });
}
