import { Injectable } from '@nestjs/common';
import { intervalAt, parseInterval } from '@tidegate/job/task';
import type { NativeJob, StepConnection } from '@tidegate/seatunnel';
import * as z from 'zod';
import type { Caller } from '../auth/caller.ts';
import { Database, type Db, type Work } from '../database/database.ts';
import type { Run, Task } from '../database/generated/client.ts';
import { DatasourcesService } from '../datasources/datasources.service.ts';
import { ApiError, badRequest, forbidden } from '../http/errors.ts';
import { blueprintOf } from '../runs/new-runs.ts';
import { startLoad } from '../runs/triggers.service.ts';
import { Perimeter } from '../secrets/perimeter.ts';
import { lockDefinitions, lockTask } from '../tasks/find-task.ts';
import { saveTask } from '../tasks/save-task.ts';
import { definitionOf, versionOf } from '../tasks/task-job.ts';
import { attempt } from './attempt.ts';
import { Binder, freeName, INCOMPLETE } from './binder.ts';
import type { Launch } from './imports.schemas.ts';
import { launchMarkOf, markedAsLaunched } from './launch-mark.ts';
import { isEndless, taskText } from './task-text.ts';

const DESCRIPTION = 'Started by a launcher, which knows it by ';
const UNBOUND_HINT =
  "Add a datasource with that address and account, or name the server in the launcher's config/connections.yaml. A token with the scope admin adds datasources itself.";

/** Only a task that the caller owns, and whose last version a launcher wrote, is ever given another. */
async function launchedTask(db: Db, caller: Caller, keys: string[]): Promise<Task | undefined> {
  for (const key of keys) {
    const tasks = await db.task.findMany({
      where: {
        ownerId: caller.member.userId,
        liveName: { not: null },
        description: { startsWith: DESCRIPTION, contains: key },
      },
      orderBy: { id: 'desc' },
    });
    for (const { id, version } of tasks)
      if (launchMarkOf((await versionOf(db, id, version)).definition)) return lockTask(db, caller, id, 'change Task');
  }
  return undefined;
}

async function newName(db: Db, { name, target }: Launch): Promise<string> {
  const similar = await db.task.findMany({ where: { liveName: { startsWith: name } }, select: { name: true } });
  return freeName(name === target ? [name] : [name, `${name}-${target}`], (wanted) =>
    similar.some((task) => task.name === wanted),
  );
}

/** Runs what a launcher sends, as a version of a task. */
@Injectable()
export class LaunchesService {
  constructor(
    private readonly database: Database,
    private readonly datasources: DatasourcesService,
    private readonly perimeter: Perimeter,
  ) {}

  /** In one transaction, so that the run has this launch's version whatever other launches save. */
  launch(caller: Caller, launch: Launch): Promise<Run> {
    const { keys, date, variables, appendAgain, idempotencyKey } = launch;
    return this.database.inTenant(caller, async (work) => {
      const { db } = work;
      const current = await this.find(db, caller, keys);
      const earlier =
        current &&
        (await db.run.findUnique({ where: { taskId_idempotencyKey: { taskId: current.id, idempotencyKey } } }));
      if (earlier) return earlier;
      const blueprint = await blueprintOf(db, await this.save(work, caller, launch, current));
      const [{ settings }, now] = [blueprint.definition, new Date()];
      const day = z.iso.date().safeParse(date).data;
      const interval = day === undefined ? intervalAt(settings, now) : parseInterval(settings, day);
      return startLoad(
        work,
        blueprint,
        { interval, scheduledAt: now, given: {} },
        { idempotencyKey, appendAgain, parameters: variables },
      );
    });
  }

  check(caller: Caller, launch: Launch): Promise<unknown> {
    return this.database.inTenant(caller, async (work) => {
      const current = await this.find(work.db, caller, launch.keys);
      return attempt(work, true, (inner) => this.save(inner, caller, launch, current));
    });
  }

  private async find(db: Db, caller: Caller, keys: string[]): Promise<Task | undefined> {
    if (!caller.access.can('change Task'))
      throw forbidden(
        'a launcher saves its file as a task, which this token may not do',
        'Use a token with the scopes run and tasks.',
      );
    await lockDefinitions(db, caller);
    return launchedTask(db, caller, keys);
  }

  private async save(work: Work, caller: Caller, launch: Launch, current: Task | undefined): Promise<Task> {
    const { datasources, perimeter } = this;
    const stored = await work.db.datasource.findMany({ orderBy: { name: 'asc' } });
    const bind = new Binder({ caller, datasources, perimeter, stored }).plan(
      launch.job as NativeJob,
      launch.connections as StepConnection[],
    );
    const job = await bind(work).catch((error: unknown) => {
      throw error instanceof ApiError && error.code === INCOMPLETE
        ? new ApiError(400, INCOMPLETE, error.message, UNBOUND_HINT)
        : error;
    });
    if (isEndless(job))
      throw badRequest(
        'the file is a stream, and a launcher starts only runs that end',
        'Import the file and start its task, or run the launcher with no server.',
      );
    const settings = {
      name: current?.name ?? (await newName(work.db, launch)),
      description: `${DESCRIPTION}${launch.keys.join(' or ')}.`,
      // The longest. Whatever starts the launcher has its own.
      timeout: '7d',
    };
    const text = markedAsLaunched(taskText(settings, job), launch.load);
    return (await saveTask(work, caller, definitionOf(text), { current })).task;
  }
}
