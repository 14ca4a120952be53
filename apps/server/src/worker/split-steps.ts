import { availableParallelism } from 'node:os';
import { Injectable } from '@nestjs/common';
import { cleanUpLateSplit, stageSplit, type Json } from '@tidegate/engine';
import { Database } from '../database/database.ts';
import type { Split } from '../database/generated/client.ts';
import { notify } from '../database/signals.ts';
import { stored } from '../database/text.ts';
import { Drain } from '../operations/drain.ts';
import type { Failure } from '../runs/run-view.ts';
import { Settings } from '../settings.ts';
import { Assignments, failureOf, type Assignment, type AttemptRow } from './assignments.ts';
import { Places } from './places.ts';
import { PROCESS_NAME } from './process-name.ts';

/** After this long, a lane goes to the back of the queue between two splits, so that runs share the workers. */
const TURN_MS = 2000;
/** A lane that gets no session of its source in this time frees its place for other runs. */
const PATIENCE_MS = 2000;
/** A lane that gets no place in this time goes back to the queue, where another worker may take it. */
const PLACE_MS = 300;
/** It waits longer each time, as going round costs several queries. */
const LONGEST_PLACE_MS = 1500;

/** More splits than cores only take memory, and turns at the caches. */
export const splitsAtOnce = ({ env }: Settings): number => env.TIDEGATE_SPLITS ?? Math.max(2, availableParallelism());

@Injectable()
export class SplitSteps {
  private readonly places: Places;

  constructor(
    private readonly settings: Settings,
    private readonly database: Database,
    private readonly assignments: Assignments,
    private readonly drain: Drain,
  ) {
    this.places = new Places(splitsAtOnce(settings));
  }

  /** Stages a lane's splits for one turn, counted from 1. Returns whether any are left. */
  async takeTurn(attemptId: string, lane: number, turn: number): Promise<boolean> {
    const attempt = await this.assignments.load(attemptId);
    if (attempt?.phase !== 'stage' || attempt.error !== null || attempt.run.isCancelled) return false;
    const leave = await this.places.take(attempt.tenantId, Math.min(turn * PLACE_MS, LONGEST_PLACE_MS));
    if (!leave) return true;
    const until = Date.now() + TURN_MS;
    return this.assignments
      .take(attempt, async (assignment) => {
        // The sweeper queues it in the pool that it belongs in now.
        if (!this.settings.pools.includes(assignment.pool)) return false;
        for (;;) {
          const [split] = await this.database.system.$queryRaw<Split[]>`
            SELECT * FROM "Split" WHERE "attemptId" = ${attemptId} AND index % ${attempt.lanes}::int = ${lane} AND "finishedAt" IS NULL ORDER BY index LIMIT 1`;
          if (!split || assignment.options.signal.aborted) return false;
          if (Date.now() > until || this.drain.begun.aborted) return true;
          const outcome = await this.stage(assignment, split).finally(() => this.cleanUpIfLate(assignment));
          if (outcome !== 'staged') return outcome === 'handed back';
        }
      })
      .catch(async (error: unknown) => {
        await this.fail(attempt, failureOf(error));
        return false;
      })
      .finally(leave);
  }

  private async stage(
    { attempt, job, options, recorder, outage, impatient }: Assignment,
    { index, label, work }: Split,
  ): Promise<'staged' | 'handed back' | 'stopped'> {
    const db = this.database.system;
    const where = { attemptId: attempt.id, index, finishedAt: null };
    const busy = new AbortController();
    const handBack = (): void => busy.abort();
    this.drain.overdue.addEventListener('abort', handBack);
    const isSourceOnly = (name: string): boolean => !job.sinks.some(({ datasource }) => datasource === name);
    const nextWriter = async (): Promise<number> =>
      (
        await db.attempt.update({
          where: { id: attempt.id },
          data: { writers: { increment: 1 } },
          select: { writers: true },
        })
      ).writers;

    await db.split.updateMany({ where, data: { worker: PROCESS_NAME, startedAt: new Date(), rows: 0 } });
    const { report, staged } = await stageSplit(
      job,
      stored<Json>(attempt.outline ?? 'null'),
      stored<Json>(work ?? 'null'),
      outage.watch({ nextWriter }).nextWriter,
      {
        ...options,
        signal: AbortSignal.any([options.signal, busy.signal]),
        ...impatient((name) => ({
          ms: isSourceOnly(name) ? PATIENCE_MS : undefined,
          giveUp: () => busy.abort(),
        })),
        onEvent: (event) => recorder.hear(event, index),
      },
    );
    this.drain.overdue.removeEventListener('abort', handBack);
    if (staged !== undefined) {
      // Of two workers on one split, the first to finish counts.
      await db.split.updateMany({
        where,
        data: { staged: JSON.stringify(staged), rows: report.rows.read, worker: PROCESS_NAME, finishedAt: new Date() },
      });
      recorder.add(
        'info',
        `Staged ${report.rows.read} rows of ${label} in ${report.seconds.total} s, on ${PROCESS_NAME}.`,
      );
      return 'staged';
    }
    if (busy.signal.aborted) {
      await db.split.updateMany({ where, data: { worker: null, startedAt: null } });
      return 'handed back';
    }
    outage.rethrow();
    // A stalled worker may wake up and fail on a split that another has long since staged.
    if (report.error && !options.signal.aborted && (await db.split.count({ where })) > 0)
      await this.fail(attempt, report.error);
    return 'stopped';
  }

  /** A stalled worker may wake up after the attempt has ended, and write once more. */
  private async cleanUpIfLate({ attempt, job, options }: Assignment): Promise<void> {
    const ended = await this.database.system.attempt.findUnique({
      where: { id: attempt.id, phase: { in: ['ended', 'cleaned'] } },
      select: { run: { select: { error: true } } },
    });
    // The rows of a publication in doubt stay for the operator.
    if (ended && stored<Failure | null>(ended.run.error ?? 'null')?.code !== 'publish_uncertain')
      await cleanUpLateSplit(job, options);
  }

  private async fail({ id, runId }: AttemptRow, failure: Failure): Promise<void> {
    const db = this.database.system;
    await db.attempt.updateMany({
      where: { id, phase: 'stage', error: null, splits: { some: { finishedAt: null } } },
      data: { error: JSON.stringify(failure) },
    });
    await notify(db, [`stop ${runId}`]);
  }
}
