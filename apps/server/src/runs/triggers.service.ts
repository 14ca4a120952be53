import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { intervalAt } from '@tidegate/job/task';
import type { Caller } from '../auth/caller.ts';
import { Database, type Db, type Work } from '../database/database.ts';
import type { Run, Task } from '../database/generated/client.ts';
import { conflict, found } from '../http/errors.ts';
import { launchMarkOf, refuseIfLaunched } from '../imports/launch-mark.ts';
import { refuseIfStream } from '../streams/find-stream.ts';
import { hasTablesToResume, requireFailedTables } from '../tables/reruns.ts';
import { lockTask } from '../tasks/find-task.ts';
import { jobOf, occasionOf, requireOwnersGrants, type Occasion } from '../tasks/task-job.ts';
import { findRun, occasionOfRun } from './find-run.ts';
import { COMPARISON_KINDS, comparisonOf } from './kinds.ts';
import {
  blueprintOf,
  comparing,
  describeLoad,
  followUp,
  requireRoom,
  startRuns,
  type Blueprint,
  type RunDraft,
} from './new-runs.ts';
import { obstaclesOf } from './publications.ts';
import type { Rerun, TriggerRequest } from './runs.schemas.ts';
import { ACTIVE, hasEnded } from './status.ts';

/** The engine refuses it too, but only once the run has started. */
export async function refuseRepeatedAppends(db: Db, blueprint: Blueprint, drafts: readonly RunDraft[]): Promise<void> {
  const { task, definition, datasources } = blueprint;
  // A launcher may start many different loads under one date, and a task that tracks changes reads no row twice.
  if (launchMarkOf(definition.text) || definition.settings.tracking) return;
  const appended = await db.run.findMany({
    where: {
      taskId: task.id,
      intervalStart: { in: drafts.map(({ intervalStart }) => intervalStart as Date) },
      publications: { some: { scope: null } },
    },
  });
  const repeated = appended.find((run) =>
    drafts.some(({ interval, given }) => interval === run.interval && isDeepStrictEqual(given, run.given)),
  );
  if (!repeated) return;
  // The task may have been changed to replace its rows since.
  const { sinks } = jobOf(definition, occasionOfRun(repeated), datasources);
  if (
    !sinks.some(
      ({ config }) =>
        config.mode === 'append' && (config.pre_sql.length === 0 || repeated.version === blueprint.version),
    )
  )
    return;
  throw conflict(
    `run ${repeated.id} already appended the rows of ${repeated.interval}`,
    'To add them a second time, confirm with appendAgain. To replace them, use mode: overwrite with a scope.',
    'repeated_append',
  );
}

async function startOne(work: Work, draft: RunDraft): Promise<Run> {
  await requireRoom(work.db, draft.tenantId, 1);
  return found((await startRuns(work, [draft]))[0], 'new run');
}

export async function startLoad(
  work: Work,
  blueprint: Blueprint,
  occasion: Occasion,
  fields: Partial<RunDraft>,
): Promise<Run> {
  refuseIfStream(blueprint.task, 'runs');
  const { draft, reach } = await describeLoad(blueprint, occasion);
  await requireOwnersGrants(work.db, blueprint.task, reach);
  // Where only some tables run, each is refused by itself.
  if (!fields.appendAgain && !fields.onlyFailed && !fields.tableName)
    await refuseRepeatedAppends(work.db, blueprint, [draft]);
  return startOne(work, { ...draft, ...fields });
}

/** The same kind of run, for the same interval and parameters. The caller has locked the task. */
export async function startAgain(
  work: Work,
  task: Task,
  run: Run,
  own: Partial<RunDraft>,
  sameVersion = false,
): Promise<Run> {
  const original = await blueprintOf(work.db, task, run.version);
  // Each version that a launcher wrote holds the dates of its own run.
  const isKept = sameVersion || launchMarkOf(original.definition.text) !== undefined;
  const blueprint = isKept ? original : await blueprintOf(work.db, task);
  const occasion = occasionOfRun(run);
  if (!isDeepStrictEqual(intervalAt(blueprint.definition.settings, run.intervalStart), occasion.interval))
    throw conflict(
      `the task's interval or time zone has changed since run ${run.id}`,
      'Trigger the date anew, or rerun with sameVersion.',
    );
  const compare = comparisonOf(run);
  const fields = { trigger: 'rerun', subjectId: run.id, queue: task.queue, tableName: run.tableName, ...own } as const;
  return startLoad(work, blueprint, occasion, { ...fields, ...(compare && comparing(blueprint, compare)) });
}

/** Starts runs for people and their tokens. */
@Injectable()
export class TriggersService {
  constructor(private readonly database: Database) {}

  trigger(caller: Caller, key: string, request: TriggerRequest): Promise<Run> {
    const { date, parameters, idempotencyKey, retryFailed, appendAgain, compare } = request;
    return this.database.inTenant(caller, async (work) => {
      const { db } = work;
      const task = await lockTask(db, caller, key, 'run Task');
      refuseIfStream(task, 'runs to trigger');
      const blueprint = await blueprintOf(db, task);
      refuseIfLaunched(blueprint.definition);
      const { settings } = blueprint.definition;
      const occasion = occasionOf(settings, date, parameters);
      const earlier =
        idempotencyKey === undefined
          ? null
          : await db.run.findUnique({ where: { taskId_idempotencyKey: { taskId: task.id, idempotencyKey } } });
      if (earlier) {
        const isSameInterval =
          date === undefined || earlier.intervalStart.getTime() === occasion.interval.start.getTime();
        const isSameKind = earlier.kind === (compare ? COMPARISON_KINDS[compare] : 'load');
        if (!isSameInterval || !isSameKind || !isDeepStrictEqual(earlier.given, occasion.given))
          throw conflict(
            `this idempotency key started run ${earlier.id}, for ${earlier.interval}, with another date or other ${isSameKind ? 'parameters' : 'options'}`,
            'Use a key of its own for each load.',
          );
        if (!retryFailed || !hasEnded(earlier) || earlier.status === 'succeeded') return earlier;
        await db.run.update({ where: { id: earlier.id }, data: { idempotencyKey: null } });
      }
      const priority = request.priority ?? settings.priority;
      const fields = { idempotencyKey, appendAgain, priority, ...(compare && comparing(blueprint, compare)) };
      const resumed = earlier && hasTablesToResume(earlier) && { onlyFailed: true, subjectId: earlier.id };
      return startLoad(work, blueprint, earlier ? occasionOfRun(earlier) : occasion, { ...fields, ...resumed });
    });
  }

  rerun(caller: Caller, id: string, { sameVersion, appendAgain, onlyFailed }: Rerun): Promise<Run> {
    return this.database.inTenant(caller, async (work) => {
      const run = await findRun(work.db, caller, id, 'run Task');
      const task = await lockTask(work.db, caller, run.taskId, 'run Task');
      if (onlyFailed) await requireFailedTables(work.db, run);
      return startAgain(work, task, run, { appendAgain, onlyFailed }, sameVersion);
    });
  }

  /** For those who may check a task but not run it. One that has yet to start is joined. */
  compare(caller: Caller, key: string): Promise<Run> {
    return this.database.inTenant(caller, async (work) => {
      const task = await lockTask(work.db, caller, key, 'check Task');
      refuseIfStream(task, 'key ranges to compare');
      const blueprint = await blueprintOf(work.db, task);
      const fields = comparing(blueprint, 'check');
      const pending = await work.db.run.findFirst({
        where: {
          taskId: task.id,
          version: task.version,
          kind: 'compare',
          status: 'queued',
          tableName: null,
          given: { equals: {} },
        },
      });
      return pending ?? startLoad(work, blueprint, occasionOf(blueprint.definition.settings, undefined), fields);
    });
  }

  followUp(caller: Caller, id: string, kind: 'check' | 'rollback'): Promise<Run> {
    const permission = kind === 'check' ? 'check Task' : 'run Task';
    return this.database.inTenant(caller, async (work) => {
      const run = await findRun(work.db, caller, id, permission);
      const task = await lockTask(work.db, caller, run.taskId, permission);
      refuseIfStream(task, 'runs');
      const obstacle = (await obstaclesOf(work.db, run))[kind];
      if (obstacle !== undefined)
        throw conflict(
          `run ${id} cannot be ${kind === 'check' ? 'checked again' : 'rolled back'}: ${obstacle}`,
          'Nothing was changed.',
        );
      const { reach } = await describeLoad(await blueprintOf(work.db, task, run.version), occasionOfRun(run));
      await requireOwnersGrants(work.db, task, reach);
      const pending = await work.db.run.findFirst({
        where: { taskId: task.id, intervalStart: run.intervalStart, subjectId: id, kind, status: { in: ACTIVE } },
      });
      return pending ?? startOne(work, followUp(kind, run, task));
    });
  }
}
