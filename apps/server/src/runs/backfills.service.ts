import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { intervalLabel, intervalsBetween, scheduledTimeOf, type Interval } from '@tidegate/job/task';
import type { Caller } from '../auth/caller.ts';
import { Database, type Db } from '../database/database.ts';
import { takeTurn } from '../database/transaction-lock.ts';
import { conflict, found } from '../http/errors.ts';
import { refuseIfLaunched } from '../imports/launch-mark.ts';
import { refuseIfStream } from '../streams/find-stream.ts';
import { findTask } from '../tasks/find-task.ts';
import { requireOwnersGrants, type Occasion } from '../tasks/task-job.ts';
import { BACKFILL_QUEUE } from '../tenants/tenants.service.ts';
import { coveredStarts } from './coverage.ts';
import { blueprintOf, describeLoad, requireRoom, startRuns, type Blueprint, type RunDraft } from './new-runs.ts';
import type { Backfill, BackfillRequest } from './runs.schemas.ts';
import { refuseRepeatedAppends } from './triggers.service.ts';

const MAX_BACKFILL = 5000;

function occasionFor({ definition }: Blueprint, interval: Interval, { parameters = {} }: BackfillRequest): Occasion {
  return { interval, scheduledAt: scheduledTimeOf(definition.settings, interval), given: parameters };
}

async function wanted(
  db: Db,
  { task }: Blueprint,
  intervals: Interval[],
  { onlyMissing, parameters }: BackfillRequest,
): Promise<Interval[]> {
  const covered = onlyMissing ? await coveredStarts(db, task, intervals, parameters) : new Set<number>();
  return intervals.filter(({ start }) => !covered.has(start.getTime()));
}

@Injectable()
export class BackfillsService {
  constructor(private readonly database: Database) {}

  async backfill(caller: Caller, key: string, request: BackfillRequest): Promise<Backfill> {
    const { from, to, queue = BACKFILL_QUEUE, dryRun } = request;
    const { blueprint, all, planned } = await this.database.inTenant(caller, async ({ db }) => {
      const blueprint = await blueprintOf(db, await findTask(db, caller, key, 'run Task'));
      refuseIfStream(blueprint.task, 'intervals to backfill');
      refuseIfLaunched(blueprint.definition);
      if (blueprint.definition.settings.catchesUp)
        throw conflict(
          `${blueprint.task.name} names no date, and each of its runs loads all that has changed`,
          'Run it once. To load older rows again, start a repair or reset its cursor.',
        );
      found(await db.queue.findFirst({ where: { name: queue } }), `queue "${queue}"`);
      const all = intervalsBetween(blueprint.definition.settings, from, to, MAX_BACKFILL);
      // Every run is held to the grants again when it starts.
      for (const first of all.slice(0, 1))
        await requireOwnersGrants(
          db,
          blueprint.task,
          (await describeLoad(blueprint, occasionFor(blueprint, first, request))).reach,
        );
      return { blueprint, all, planned: await wanted(db, blueprint, all, request) };
    });
    const { id, intervals } = dryRun
      ? { id: null, intervals: planned }
      : await this.start(caller, blueprint, planned, { ...request, queue });
    const labels = intervals.map((interval) => intervalLabel(blueprint.definition.settings, interval));
    return { id, intervals: labels, skipped: all.length - labels.length };
  }

  private async start(
    caller: Caller,
    blueprint: Blueprint,
    planned: Interval[],
    request: BackfillRequest & { queue: string },
  ): Promise<{ id: string | null; intervals: Interval[] }> {
    const { from, to, queue, priority, appendAgain } = request;
    const [{ task }, id] = [blueprint, randomUUID()];
    // Thousands take seconds, in which no connection or lock is held.
    const drafts = new Map<Interval, RunDraft>();
    for (const interval of planned) {
      const { draft } = await describeLoad(blueprint, occasionFor(blueprint, interval, request));
      drafts.set(interval, { ...draft, trigger: 'backfill', backfillId: id, queue, priority, appendAgain });
      await setImmediate();
    }
    return this.database.inTenant(caller, async (work) => {
      const { db } = work;
      await takeTurn(db, `backfill ${task.id}`);
      if ((await findTask(db, caller, task.id, 'run Task')).version !== task.version)
        throw conflict(`${task.name} was edited meanwhile`, 'Start the backfill again.');
      const intervals = await wanted(db, blueprint, planned, request);
      const runs = intervals.flatMap((interval) => drafts.get(interval) ?? []);
      if (runs.length === 0) return { id: null, intervals };
      if (!appendAgain) await refuseRepeatedAppends(db, blueprint, runs);
      await requireRoom(db, task.tenantId, runs.length);
      work.audit({
        action: 'backfill.started',
        subject: { id, name: task.name },
        details: { from, to, runs: runs.length },
      });
      await startRuns(work, runs);
      return { id, intervals };
    });
  }
}
