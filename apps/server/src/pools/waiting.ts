// A run whose pool has no worker says so in `waitingFor`. While queued it is then passed over, and takes no place in the quota.
import { SYSTEM } from '../audit/actor.ts';
import type { Database, Db, Work } from '../database/database.ts';
import type { Run } from '../database/generated/client.ts';
import { takeTurn } from '../database/transaction-lock.ts';
import { appendLog } from '../runs/log-lines.ts';
import { Routes } from './routes.ts';
import { servedPools } from './served.ts';

const workerOf = (pool: string): string => `a worker of the pool ${pool}`;

/** Of a run that is queued or running. The other queued runs of its kind and version wait with it, as does their parent. */
export async function awaitWorker({ db, signal }: Work, runId: string, pool: string): Promise<void> {
  const marked = await db.$queryRaw<{ id: string; tenantId: string }[]>`
    UPDATE "Run" SET "waitingFor" = ${workerOf(pool)} WHERE id IN (
      SELECT run.id FROM "Run" AS own JOIN "Run" AS run USING ("tenantId", "taskId", version, kind)
      WHERE own.id = ${runId}::uuid AND own."waitingFor" IS NULL AND run."waitingFor" IS NULL
        AND (run.status = 'queued' OR (run.status = 'running' AND run.id IN (own.id, own."parentId")))
      FOR NO KEY UPDATE OF run SKIP LOCKED)
    RETURNING id, "tenantId"`;
  const own = marked.find(({ id }) => id === runId);
  if (!own) return;
  await appendLog(db, own, [{ kind: 'note', text: `Waiting for ${workerOf(pool)}: none is running.` }]);
  signal(`run ${runId}`);
}

/** Of a running run. It looks again under the lock that `releaseTenant` takes, or the mark might never go. */
export function awaitOwnWorker(database: Database, run: Pick<Run, 'id' | 'tenantId'>): Promise<void> {
  return database.asSystem(SYSTEM, async (work) => {
    await takeTurn(work.db, 'dispatch');
    const { home, unserved } = await new Routes(work.db).of(run);
    if (unserved.includes(home)) await awaitWorker(work, run.id, home);
  });
}

export async function releaseServed(database: Database): Promise<void> {
  const { system } = database;
  if (!(await system.datasource.findFirst({ where: { pool: { not: null } }, select: { id: true } }))) return;
  const texts = (await servedPools(system)).map(workerOf);
  await database.asSystem(SYSTEM, async ({ db, signal }) => {
    const released = await db.$executeRaw`
      UPDATE "Run" SET "waitingFor" = NULL WHERE id IN (
        SELECT id FROM "Run" WHERE status IN ('queued', 'running') AND "waitingFor" = ANY (${texts}::text[])
        FOR NO KEY UPDATE SKIP LOCKED)`;
    if (released > 0) signal('dispatch');
  });
}

/** After one of the tenant's datasources has left its pool. The runs that still lack a worker are found again. */
export async function releaseTenant(db: Db, tenantId: string): Promise<void> {
  await takeTurn(db, 'dispatch');
  await db.run.updateMany({
    where: { tenantId, status: { in: ['queued', 'running'] }, waitingFor: { not: null } },
    data: { waitingFor: null },
  });
}
