import { tmpdir } from 'node:os';
import { Injectable } from '@nestjs/common';
import { connectors } from '@tidegate/connectors';
import { missingInput } from '@tidegate/engine';
import { isUsageCode, TidegateError } from '@tidegate/job';
import { SYSTEM } from '../audit/actor.ts';
import { Database } from '../database/database.ts';
import type { Run, Task } from '../database/generated/client.ts';
import { storable } from '../database/text.ts';
import { Calls } from '../pools/calls.ts';
import { requireOpenPools } from '../pools/placement.ts';
import { Vantages } from '../pools/vantages.ts';
import { hasPublished } from '../runs/coverage.ts';
import { endRun } from '../runs/end-run.ts';
import { lockRun, occasionOfRun } from '../runs/find-run.ts';
import { appendLog } from '../runs/log-lines.ts';
import type { Failure } from '../runs/run-view.ts';
import { Settings } from '../settings.ts';
import { reachOf, requireOwnersGrants } from '../tasks/task-job.ts';
import { Assignments, failureOf } from './assignments.ts';

const PROBE_MS = 60_000;
/** Half of the scheduler's pace, so that thousands of waiting runs do not keep a worker busy. */
const TURN_MS = 500;

/** Releases runs that wait for a partition or for other tasks. */
@Injectable()
export class Waits {
  constructor(
    private readonly settings: Settings,
    private readonly database: Database,
    private readonly assignments: Assignments,
    private readonly vantages: Vantages,
    private readonly calls: Calls,
  ) {}

  /** Looks after a tenant's waiting runs for a moment: each often at first, then once a minute. */
  async takeTurn(tenantId: string): Promise<void> {
    for (const until = Date.now() + TURN_MS; Date.now() < until;) {
      const [due] = await this.database.system.$queryRaw<{ id: string }[]>`
        UPDATE "Run" SET "notBefore" = now() + least('1 min', greatest('2 s', (now() - "createdAt") / 4))
        WHERE id = (
          SELECT id FROM "Run" WHERE status = 'waiting' AND "tenantId" = ${tenantId}::uuid AND "notBefore" <= now()
          ORDER BY priority DESC, "notBefore" LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
        RETURNING id`;
      if (!due) return;
      await this.probe(due.id);
    }
  }

  /** What has not arrived yet, as a worker of that pool sees it. */
  async missingInput(id: string, pool: string, signal: AbortSignal): Promise<string | undefined> {
    const run = await this.database.system.run.findUniqueOrThrow({ where: { id }, include: { task: true } });
    const { blueprint, job } = await this.assignments.jobOf(run);
    const reach = this.vantages.optionsIn(pool, blueprint.datasources);
    return missingInput(job, { connectors, workRoot: tmpdir(), signal, ...reach });
  }

  private async probe(runId: string): Promise<void> {
    const run = await this.database.system.run.findUnique({
      where: { id: runId, status: 'waiting' },
      include: { task: true },
    });
    if (!run) return;
    const { missing, failure } = await this.look(run).catch((error: unknown) => ({
      missing: undefined,
      failure: failureOf(error),
    }));
    await this.database.asSystem(SYSTEM, async (work) => {
      const now = await lockRun(work.db, runId);
      if (now.status !== 'waiting') return;
      if (failure) {
        await endRun(work, now, failure);
        return;
      }
      const waitingFor = missing === undefined ? null : storable(missing);
      if (waitingFor !== now.waitingFor)
        await appendLog(work.db, now, [
          { kind: 'info', text: waitingFor ? `Waiting for ${waitingFor}.` : 'The wait is over.' },
        ]);
      await work.db.run.update({
        where: { id: runId },
        data: waitingFor ? { waitingFor } : { waitingFor, status: 'queued', notBefore: new Date() },
      });
      if (!waitingFor) work.signal('dispatch');
      work.signal(`run ${runId}`);
    });
  }

  private async look(run: Run & { task: Task }): Promise<{ missing?: string; failure?: Failure }> {
    const db = this.database.system;
    const { blueprint, job, pool } = await this.assignments.jobOf(run);
    const { tasks = [], partition = false, timeout = 0 } = blueprint.definition.settings.wait_for ?? {};
    let missing: string | undefined;
    for (const name of tasks) {
      const task = await db.task.findFirst({ where: { tenantId: run.tenantId, liveName: name } });
      if (!task || !(await hasPublished(db, task.id, occasionOfRun(run))))
        missing ??= `the task ${name} to publish ${run.interval}`;
    }
    if (missing === undefined && partition) {
      await requireOwnersGrants(db, run.task, await reachOf(job));
      await requireOpenPools(db, run.tenantId, blueprint.datasources);
      const signal = AbortSignal.timeout(PROBE_MS);
      const asked = this.settings.pools.includes(pool)
        ? this.missingInput(run.id, pool, signal)
        : this.calls.ask<string | undefined>(
            { tenantId: run.tenantId, pool, signal },
            { about: 'input', runId: run.id },
          );
      missing = await asked.catch((error: unknown) => {
        if (signal.aborted) return 'its source to answer (it took over a minute)';
        if (!(error instanceof TidegateError) || isUsageCode(error.code) || error.code === 'access_denied') throw error;
        return `its source to answer (${error.message})`;
      });
    }
    if (missing === undefined || Date.now() < run.createdAt.getTime() + timeout * 1000) return { missing };
    return {
      failure: {
        code: 'timed_out',
        message: `the run waited ${timeout} s for ${missing}`,
        hint: 'Rerun it once that is there, or raise wait_for.timeout.',
      },
    };
  }
}
