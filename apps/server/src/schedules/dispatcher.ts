import { Injectable } from '@nestjs/common';
import { newRunId } from '@tidegate/job';
import { SYSTEM } from '../audit/actor.ts';
import { Database, type Db } from '../database/database.ts';
import type { Attempt, Run } from '../database/generated/client.ts';
import { takeTurn } from '../database/transaction-lock.ts';
import { Routes } from '../pools/routes.ts';
import { awaitWorker } from '../pools/waiting.ts';
import { NO_FINDINGS } from '../runs/findings.ts';
import { nextTable, placeHolders } from '../tables/admission.ts';
import { Queues } from '../worker/queues.ts';

type Candidate = Pick<
  Run,
  'id' | 'tenantId' | 'queue' | 'priority' | 'scopeKeys' | 'attemptCount' | 'parentId' | 'tablesAtOnce' | 'isCancelled'
>;
interface Line {
  tenantId: string;
  queue: string;
  quota: number;
  maxRunning: number | null;
}

/** So that a pool's outage does not keep the dispatcher's lock for long. The rest follow a second later. */
const SET_ASIDE_AT_ONCE = 100;

const CANDIDATE = {
  id: true,
  tenantId: true,
  queue: true,
  priority: true,
  scopeKeys: true,
  attemptCount: true,
  parentId: true,
  tablesAtOnce: true,
  isCancelled: true,
} as const;

/** The tenants' queues that hold runs. */
function linesIn(db: Db): Promise<Line[]> {
  return db.$queryRaw<Line[]>`
    SELECT queue."tenantId", queue.name AS queue, tenant."maxRunning" AS quota, queue."maxRunning"
    FROM "Queue" AS queue JOIN "Tenant" AS tenant ON tenant.id = queue."tenantId",
    LATERAL (SELECT FROM "Run" WHERE status = 'queued' AND "tenantId" = queue."tenantId" AND queue = queue.name LIMIT 1) AS first`;
}

function hasRoom({ queue, quota, maxRunning }: Line, running: readonly Candidate[]): boolean {
  const holders = placeHolders(running);
  return holders.length < quota && holders.filter((run) => run.queue === queue).length < (maxRunning ?? quota);
}

/** The run that this tenant may start next, given those that are running. Further tables of a run take what is left. */
async function nextRun(db: Db, lines: readonly Line[], running: readonly Candidate[]): Promise<Candidate | undefined> {
  const taken = running.flatMap(({ scopeKeys }) => scopeKeys);
  const heads: Candidate[] = [];
  for (const { tenantId, queue } of lines.filter((line) => hasRoom(line, running))) {
    heads.push(
      ...(await db.$queryRaw<Candidate[]>`
        SELECT id, "tenantId", queue, priority, "scopeKeys", "attemptCount", "parentId", "tablesAtOnce", "isCancelled" FROM "Run"
        WHERE status = 'queued' AND "tenantId" = ${tenantId}::uuid AND queue = ${queue} AND "notBefore" <= ${new Date()} AND NOT "scopeKeys" && ${taken}::text[]
          AND "waitingFor" IS NULL AND "parentId" IS NULL AND NOT (SELECT "isHeld" FROM "Task" WHERE id = "taskId")
        ORDER BY priority DESC, id LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED`),
    );
  }
  if (heads.length > 0) return heads.toSorted((a, b) => b.priority - a.priority || (a.id < b.id ? -1 : 1))[0];
  const id = await nextTable(db, running, (name) =>
    lines.some((line) => line.queue === name && hasRoom(line, running)),
  );
  return id === undefined ? undefined : db.run.findUniqueOrThrow({ where: { id }, select: CANDIDATE });
}

async function begin(db: Db, { id, tenantId, attemptCount }: Candidate): Promise<Attempt> {
  const number = attemptCount + 1;
  const data = {
    status: 'running',
    attemptCount: number,
    steps: {},
    error: null,
    ...NO_FINDINGS,
    startedAt: number === 1 ? new Date() : undefined,
  } as const;
  await db.run.updateMany({ where: { id }, data });
  return db.attempt.create({ data: { id: newRunId(), tenantId, runId: id, number } });
}

/** Starts queued runs: by priority and then by age, within each queue's limit and each tenant's quota, one for a scope. */
@Injectable()
export class Dispatcher {
  constructor(
    private readonly database: Database,
    private readonly queues: Queues,
  ) {}

  async dispatch(): Promise<void> {
    const attempts = await this.database.asSystem(SYSTEM, async (work) => {
      const { db, signal } = work;
      const lines = await linesIn(db);
      if (lines.length > 0) await takeTurn(db, 'dispatch');
      const routes = new Routes(db);
      const begun: [Attempt, pool: string][] = [];
      for (const tenantId of new Set(lines.map((line) => line.tenantId))) {
        const own = lines.filter((line) => line.tenantId === tenantId);
        const running = await db.run.findMany({ where: { tenantId, status: 'running' }, select: CANDIDATE });
        for (let run, setAside = 0; setAside < SET_ASIDE_AT_ONCE && (run = await nextRun(db, own, running));) {
          const {
            home,
            unserved: [lacking],
          } = await routes.of(run);
          if (lacking !== undefined) {
            await awaitWorker(work, run.id, lacking);
            setAside++;
            continue;
          }
          begun.push([await begin(db, run), home]);
          running.push(run);
          signal(`run ${run.id}`);
        }
      }
      return begun;
    });
    for (const [attempt, pool] of attempts) await this.queues.advance(attempt, pool);
  }

  async probeWaits(): Promise<void> {
    const tenants = await this.database.system.$queryRaw<{ id: string }[]>`
      SELECT id FROM "Tenant", LATERAL (SELECT FROM "Run" WHERE status = 'waiting' AND "tenantId" = "Tenant".id AND "notBefore" <= now() LIMIT 1) AS due`;
    for (const { id } of tenants) await this.queues.probe(id);
  }
}
