import { Injectable } from '@nestjs/common';
import type { Caller } from '../auth/caller.ts';
import { Database, type Db } from '../database/database.ts';
import type { Task, TaskVersion } from '../database/generated/client.ts';
import { conflict, found } from '../http/errors.ts';
import { page, type ByNumber, type Page } from '../http/paging.ts';
import { literally } from '../http/schemas.ts';
import { runView } from '../runs/run-view.ts';
import { ACTIVE } from '../runs/status.ts';
import { streamViews } from '../streams/stream-view.ts';
import { pauseStream, withdrawStream } from '../streams/task-changes.ts';
import { WITH_USER } from '../tenants/membership.ts';
import { findTask, lockDefinitions, lockTask } from './find-task.ts';
import {
  currentDefinition,
  diffOf,
  reachOfNextRun,
  refuseIfAwaited,
  requireUpstream,
  saveTask,
  ticksAfter,
} from './save-task.ts';
import { onlyTaskIn } from './task-files.ts';
import { definitionOf, requireOwnersGrants, versionOf } from './task-job.ts';
import type { Edit, NewTask, TaskDetails, TaskQuery, TaskView, VersionDetails, VersionView } from './tasks.schemas.ts';

async function taskViews(db: Db, tasks: readonly Task[]): Promise<TaskView[]> {
  const newest = await db.$queryRaw<{ id: string }[]>`
    SELECT run.id FROM unnest(${tasks.map(({ id }) => id)}::uuid[]) AS task,
    LATERAL (SELECT id FROM "Run" WHERE "taskId" = task AND kind = 'load' AND "tableName" IS NULL ORDER BY "taskId" DESC, id DESC LIMIT 1) AS run`;
  const runs = await db.run.findMany({ where: { id: { in: newest.map(({ id }) => id) } } });
  const owners = await db.user.findMany({
    where: { id: { in: tasks.map(({ ownerId }) => ownerId) } },
    ...WITH_USER.user,
  });
  const streams = await streamViews(db, tasks);
  return tasks.map(
    ({ id, name, description, ownerId, version, paused, cron, timezone, interval, reads, writes, ...task }) => {
      const lastRun = runs.find(({ taskId }) => taskId === id);
      return {
        id,
        name,
        description,
        version,
        paused,
        held: task.isHeld,
        cron,
        timezone,
        interval,
        reads,
        writes,
        owner: found(
          owners.find((owner) => owner.id === ownerId),
          'owner',
        ),
        nextTickAt: task.nextTickAt?.toISOString() ?? null,
        updatedAt: task.updatedAt.toISOString(),
        lastRun: lastRun ? runView(lastRun) : null,
        stream: streams.get(id) ?? null,
      };
    },
  );
}

async function detailsOf(db: Db, task: Task): Promise<TaskDetails> {
  const [view] = await taskViews(db, [task]);
  return { ...found(view, 'task'), definition: (await versionOf(db, task.id, task.version)).definition };
}

function versionView({ number, author, createdAt }: Omit<TaskVersion, 'definition'>): VersionView {
  return { number, author: author as VersionView['author'], createdAt: createdAt.toISOString() };
}

@Injectable()
export class TasksService {
  constructor(private readonly database: Database) {}

  list(caller: Caller, { limit, after, search, datasource, paused, mine }: TaskQuery): Promise<Page<TaskView>> {
    return this.database.inTenant(caller, async ({ db }) => {
      const tasks = await db.task.findMany({
        where: {
          ownerId: mine ? caller.member.userId : undefined,
          ...caller.access.filter('read Task'),
          liveName: { gt: after ?? '' },
          name: search ? { contains: literally(search), mode: 'insensitive' } : undefined,
          datasources: datasource === undefined ? undefined : { has: datasource },
          paused,
        },
        orderBy: { liveName: 'asc' },
        take: limit + 1,
      });
      return page(
        await taskViews(db, tasks),
        limit,
        ({ name }) => name,
        (view) => view,
      );
    });
  }

  get(caller: Caller, key: string): Promise<TaskDetails> {
    return this.database.inTenant(caller, async ({ db }) =>
      detailsOf(db, await findTask(db, caller, key, 'read Task')),
    );
  }

  create(caller: Caller, { definition, paused }: NewTask): Promise<TaskDetails> {
    return this.database.inTenant(caller, async (work) => {
      await lockDefinitions(work.db, caller);
      const { task } = await saveTask(work, caller, definitionOf(onlyTaskIn(definition)), { paused });
      await requireUpstream(work.db, task);
      return detailsOf(work.db, task);
    });
  }

  edit(caller: Caller, key: string, { definition, version }: Edit): Promise<TaskDetails> {
    return this.database.inTenant(caller, async (work) => {
      await lockDefinitions(work.db, caller);
      const current = await lockTask(work.db, caller, key, 'change Task');
      if (current.version !== version) {
        const { author } = versionView(await versionOf(work.db, current.id, current.version));
        throw conflict(
          `${author.email} has saved version ${current.version} since version ${version} was opened`,
          'Read the current version, and make your change to that.',
          'edited_meanwhile',
        );
      }
      const { task } = await saveTask(work, caller, definitionOf(onlyTaskIn(definition)), { current });
      await requireUpstream(work.db, task);
      return detailsOf(work.db, task);
    });
  }

  /** The ticks of a pause are not made up for. */
  pause(caller: Caller, key: string, paused: boolean): Promise<TaskDetails> {
    return this.database.inTenant(caller, async (work) => {
      const { db, audit } = work;
      const task = await lockTask(db, caller, key, 'change Task');
      if (task.paused === paused) return detailsOf(db, task);
      if (task.isStream) await pauseStream(work, task);
      const ticks = ticksAfter((await currentDefinition(db, task)).settings, new Date(), paused);
      audit({ action: paused ? 'task.paused' : 'task.resumed', subject: task });
      return detailsOf(
        db,
        await db.task.update({ where: { id: task.id }, data: { paused, resumeAt: null, ...ticks } }),
      );
    });
  }

  transfer(caller: Caller, key: string, ownerId: string): Promise<TaskDetails> {
    return this.database.inTenant(caller, async ({ db, audit }) => {
      const task = await lockTask(db, caller, key, 'transfer Task');
      const { user } = found(
        await db.member.findFirst({ where: { userId: ownerId }, include: WITH_USER }),
        `member ${ownerId}`,
      );
      await requireOwnersGrants(db, { ...task, ownerId }, await reachOfNextRun(db, await currentDefinition(db, task)));
      audit({ action: 'task.transferred', subject: task, details: { owner: user.email } });
      return detailsOf(db, await db.task.update({ where: { id: task.id }, data: { ownerId } }));
    });
  }

  remove(caller: Caller, key: string): Promise<void> {
    return this.database.inTenant(caller, async (work) => {
      const { db, audit } = work;
      await lockDefinitions(db, caller);
      const task = await lockTask(db, caller, key, 'change Task');
      await refuseIfAwaited(db, task);
      if (await db.run.findFirst({ where: { taskId: task.id, status: { in: ACTIVE } } }))
        throw conflict(`${task.name} has runs that have not ended`, 'Cancel them, or wait.');
      await withdrawStream(work, task);
      await db.task.update({
        where: { id: task.id },
        data: { liveName: null, nextTickAt: null, nextCheckAt: null, nextCompareAt: null },
      });
      audit({ action: 'task.deleted', subject: task });
    });
  }

  versions(caller: Caller, key: string, { limit, after }: ByNumber): Promise<Page<VersionView>> {
    return this.database.inTenant(caller, async ({ db }) => {
      const where = { taskId: (await findTask(db, caller, key, 'read Task')).id, number: { lt: after } };
      const versions = await db.taskVersion.findMany({
        where,
        omit: { definition: true },
        orderBy: { number: 'desc' },
        take: limit + 1,
      });
      return page(versions, limit, ({ number }) => number, versionView);
    });
  }

  version(caller: Caller, key: string, number: number): Promise<VersionDetails> {
    return this.database.inTenant(caller, async ({ db }) => {
      const { id } = await findTask(db, caller, key, 'read Task');
      const version = found(await db.taskVersion.findFirst({ where: { taskId: id, number } }), `version ${number}`);
      const before = number > 1 ? (await versionOf(db, id, number - 1)).definition : '';
      return {
        ...versionView(version),
        definition: version.definition,
        diff: diffOf(before, version.definition, number),
      };
    });
  }
}
