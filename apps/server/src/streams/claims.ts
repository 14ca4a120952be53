// How streams pass from worker to worker. A row that is locked is passed over, so that no paused process holds this up.
import { evictHolder } from '../database/coordinator.ts';
import type { Db } from '../database/database.ts';
import { Prisma, type Stream } from '../database/generated/client.ts';
import { DEFAULT_POOL } from '../pools/names.ts';
import { recordFailure, secondsToWait } from './health.ts';
import { lockOfLease, type Lease } from './lease.ts';

/** A worker that dies again and again with one stream may be dying of it. */
const FREE_TAKEOVERS = 2;

// These speak of the rows named `stream` and `task`.
export const IS_MEANT_TO_RUN = Prisma.sql`(stream."isWanted" AND NOT task.paused)`;

/** A stream whose datasources have come apart fails, in whichever of their pools takes it. */
const POOL = Prisma.sql`(
  SELECT coalesce(min(pool), ${DEFAULT_POOL}) FROM "Datasource" WHERE "tenantId" = task."tenantId" AND name = ANY (task.datasources))`;

/** A digest of all that the job and its right to run are made of. */
const BASIS = Prisma.sql`md5(concat_ws('|', task.version,
  (SELECT member::text FROM "Member" AS member WHERE "tenantId" = task."tenantId" AND "userId" = task."ownerId"),
  (SELECT string_agg(concat((source.id, connection, secret, "maxSessions", direction, databases)::text, pool, keytab), '' ORDER BY source.id, direction)
    FROM "Datasource" AS source LEFT JOIN "Grant" ON "datasourceId" = source.id AND "userId" = task."ownerId"
    WHERE source."tenantId" = task."tenantId" AND source.name = ANY (task.datasources))))`;

/** Rows may be in the target whose position was not saved, so only a person may say that they are read again. */
const IS_IN_DOUBT = Prisma.sql`(stream.phase = 'failed' AND stream.error LIKE '%"code":"publish_uncertain"%')`;

/** It is tried at once, also if it has failed or is backing off. */
const IS_FRESH = Prisma.sql`(${IS_MEANT_TO_RUN} AND 
  (stream."mustRestart" OR (stream.basis IS DISTINCT FROM ${BASIS} AND NOT ${IS_IN_DOUBT})))`;
const SHALL_RUN = Prisma.sql`(${IS_MEANT_TO_RUN} AND stream.phase <> 'failed')`;

export interface Claim extends Pick<Stream, 'tenantId' | 'taskId' | 'epoch' | 'accepted'> {
  version: number;
  /** Otherwise it is held only to finish what its last owner left. */
  shallRun: boolean;
  /** A person has started it, though a batch was in doubt. */
  overridesDoubt: boolean;
}

/**
 * Of its pool, the worker that holds the fewest streams takes the next, from the tenant that has the fewest running. Finishing what
 * a stopped or failed stream left needs no free place, or a full platform would keep its tables locked.
 */
export async function claimNext(db: Db, lease: Lease): Promise<Claim | undefined> {
  const [claim] = await db.$queryRaw<Claim[]>`
    WITH open AS (
      SELECT id, held, pools FROM "Lease" AS lease, LATERAL (SELECT count(*) AS held FROM "Stream" WHERE "leaseId" = lease.id) AS own
      WHERE "endsAt" > now() AND held < places
    ), next AS MATERIALIZED (
      SELECT stream."taskId", task.version, ${BASIS} AS basis, ${IS_FRESH} AS "isFresh", ${IS_FRESH} OR ${SHALL_RUN} AS "shallRun",
        stream."mustRestart" AND ${IS_IN_DOUBT} AS "overridesDoubt"
      FROM "Stream" AS stream JOIN "Task" AS task ON task.id = stream."taskId"
      WHERE CASE WHEN ${IS_FRESH} OR ${SHALL_RUN}
          THEN EXISTS (SELECT FROM open WHERE id = ${lease.id}::uuid AND held = (SELECT min(held) FROM open WHERE ${POOL} = ANY (pools)))
          ELSE EXISTS (SELECT FROM "Lease" WHERE id = ${lease.id}::uuid AND "endsAt" > now() AND places > 0) END
        AND stream."leaseId" IS NULL AND (stream."isWanted" OR NOT stream."isTidy") AND ${POOL} = ANY (${lease.pools}::text[])
        AND (${IS_FRESH} OR (coalesce(stream."retryAt" <= now(), true) AND (${SHALL_RUN} OR NOT stream."isTidy")))
      ORDER BY stream."isTidy", (SELECT count("leaseId") FROM "Stream" WHERE "tenantId" = stream."tenantId"), stream.since
      LIMIT 1 FOR NO KEY UPDATE OF stream SKIP LOCKED
    )
    UPDATE "Stream" AS stream SET "leaseId" = ${lease.id}::uuid, epoch = epoch + 1, "isTidy" = false, "mustRestart" = false,
      "retryAt" = NULL, basis = next.basis,
      version = CASE WHEN "shallRun" THEN next.version ELSE stream.version END,
      failures = CASE WHEN "isFresh" THEN 0 ELSE failures END,
      since = CASE WHEN "isFresh" THEN now() ELSE since END,
      phase = CASE WHEN "shallRun" THEN 'starting' ELSE phase END
    FROM next WHERE stream."taskId" = next."taskId"
    RETURNING stream."tenantId", stream."taskId", epoch, accepted, next.version, "shallRun", "overridesDoubt"`;
  return claim;
}

/** Whether something else is wanted by now than what the owner was given. */
export async function isOutdated(db: Db, { taskId, epoch, shallRun }: Claim): Promise<boolean> {
  const current = await db.$executeRaw`
    SELECT FROM "Stream" AS stream JOIN "Task" AS task ON task.id = stream."taskId"
    WHERE stream."taskId" = ${taskId}::uuid AND epoch = ${epoch} AND NOT ${IS_FRESH} AND ${SHALL_RUN} = ${shallRun}`;
  return current === 0;
}

/** Frees the locks and the streams of workers that are dead, paused or cut off. They have fenced themselves by now. */
export async function reapLeases(system: Db, own: Lease): Promise<void> {
  const ended = await system.$queryRaw<
    { id: string; worker: string }[]
  >`SELECT id, worker FROM "Lease" WHERE "endsAt" < now()`;
  for (const { id, worker } of ended) {
    await evictHolder(system, lockOfLease(id));
    const error = {
      code: 'worker_lost',
      message: `its worker, ${worker}, stopped renewing its lease`,
      hint: "If it happens again, see that worker's log, and check its memory and its connection to Postgres.",
    } as const;
    await own.briefly(async (work) => {
      const { db } = work;
      const streams = await db.$queryRaw<Pick<Stream, 'taskId' | 'failures'>[]>`
        SELECT "taskId", failures FROM "Stream" WHERE "leaseId" = ${id}::uuid FOR NO KEY UPDATE SKIP LOCKED`;
      for (const { taskId, failures } of streams) {
        await db.stream.update({ where: { taskId }, data: { leaseId: null } });
        await recordFailure(work, taskId, error, failures < FREE_TAKEOVERS ? 0 : secondsToWait(failures));
      }
      await db.$executeRaw`
        DELETE FROM "Lease" WHERE id IN (
          SELECT id FROM "Lease" WHERE id = ${id}::uuid AND NOT EXISTS (SELECT FROM "Stream" WHERE "leaseId" = ${id}::uuid)
          FOR UPDATE SKIP LOCKED)`;
      work.signal('streams');
    });
  }
}
