import type { Job } from '@tidegate/job';
import { nextTick, type TaskSettings } from '@tidegate/job/task';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { withoutAddress } from '../audit/actor.ts';
import type { Caller } from '../auth/caller.ts';
import type { Db, Work } from '../database/database.ts';
import type { Task } from '../database/generated/client.ts';
import { badRequest, conflict } from '../http/errors.ts';
import { refuseUnstorable } from '../http/storable.ts';
import { requirePlacement } from '../pools/placement.ts';
import { datasourcesOf } from '../runs/new-runs.ts';
import { resumeAtAfterEdit } from '../schedules/handover.ts';
import { lockStream } from '../streams/find-stream.ts';
import { requireFreeToChangeKind, saveStream } from '../streams/task-changes.ts';
import {
  definitionOf,
  jobOf,
  occasionOf,
  reachOf,
  requireOwnersGrants,
  versionOf,
  type Definition,
  type Reach,
} from './task-job.ts';

const MAX_TASKS = 20_000;

/** Between a version and the one before it. */
export function diffOf(before: string, after: string, number: number): string {
  const options = { headerOptions: FILE_HEADERS_ONLY, maxEditLength: 2000 };
  return (
    createTwoFilesPatch(`version ${number - 1}`, `version ${number}`, before, after, undefined, undefined, options) ??
    'The versions differ in more than 2,000 lines.\n'
  );
}

export function ticksAfter(
  { schedule, check_again, compare, timezone }: TaskSettings,
  now: Date,
  paused: boolean,
): Pick<Task, 'nextTickAt' | 'nextCheckAt' | 'nextCompareAt'> {
  const next = (cron: string | undefined): Date | null =>
    paused || cron === undefined ? null : nextTick(cron, timezone, now);
  return { nextTickAt: next(schedule?.cron), nextCheckAt: next(check_again?.cron), nextCompareAt: next(compare?.cron) };
}

async function nextRunOf(db: Db, definition: Definition): Promise<{ job: Job; reach: Reach }> {
  const job = jobOf(definition, occasionOf(definition.settings, undefined), await db.datasource.findMany());
  const reach = await reachOf(job);
  // Every run stores its parameters, so a default that cannot be stored would fail each tick.
  refuseUnstorable([job.parameters, reach]);
  return { job, reach };
}

/** What the task would touch in its next run. */
export const reachOfNextRun = async (db: Db, definition: Definition): Promise<Reach> =>
  (await nextRunOf(db, definition)).reach;

async function requireNames(db: Db, { queue, alerts }: TaskSettings): Promise<void> {
  const queues = (await db.queue.findMany()).map(({ name }) => name);
  if (!queues.includes(queue))
    throw badRequest(`queue: there is no queue "${queue}"`, `Choose from: ${queues.join(', ')}.`);
  const channels = await db.alertChannel.findMany({ where: { name: { in: alerts } } });
  const unknown = alerts.find((name) => !channels.some((channel) => channel.name === name));
  if (unknown !== undefined)
    throw badRequest(`alerts: there is no channel "${unknown}"`, 'Check the name, or add the channel first.');
}

/** A task that others wait for must keep its name. */
export async function refuseIfAwaited(db: Db, { name }: Task): Promise<void> {
  const waiter = await db.task.findFirst({ where: { liveName: { not: null }, upstream: { has: name } } });
  if (waiter) throw conflict(`the task ${waiter.name} waits for ${name}`, 'Change its wait_for first.');
}

/** Run it once every task of a request is saved, since they may wait for each other. */
export async function requireUpstream(db: Db, task: Task): Promise<void> {
  const seen = new Set<string>();
  for (let names = task.upstream; names.length > 0;) {
    if (names.includes(task.name))
      throw badRequest(`wait_for: ${task.name} would wait for itself, through other tasks`, 'Break the circle.');
    const tasks = await db.task.findMany({ where: { tenantId: task.tenantId, liveName: { in: names } } });
    const unknown = names.find((name) => !tasks.some((other) => other.name === name));
    if (unknown !== undefined)
      throw badRequest(
        `wait_for of ${task.name}: there is no task "${unknown}"`,
        'Check the name, or create that task first.',
      );
    const stream = tasks.find(({ isStream }) => isStream);
    if (stream)
      throw badRequest(
        `wait_for of ${task.name}: ${stream.name} is a stream, and publishes no intervals`,
        'Wait for a partition instead, or schedule the task late enough.',
      );
    for (const name of names) seen.add(name);
    names = tasks.flatMap(({ upstream }) => upstream).filter((name) => !seen.has(name));
  }
}

export interface Saved {
  task: Task;
  outcome: 'created' | 'updated' | 'unchanged';
  diff: string;
}

/** Creates a task, or adds a version to `current`, which the caller has locked. */
export async function saveTask(
  work: Work,
  caller: Caller,
  definition: Definition,
  {
    current,
    paused = current?.paused ?? false,
    isApplied = false,
  }: { current?: Task; paused?: boolean; isApplied?: boolean },
): Promise<Saved> {
  const { db, audit } = work;
  const { tenantId } = caller;
  const { text, settings } = definition;
  const { name, description, timezone, interval, queue, datasources } = settings;
  const before = current ? (await versionOf(db, current.id, current.version)).definition : '';
  if (current && before === text) return { task: current, outcome: 'unchanged', diff: '' };

  if (name !== current?.name) {
    if (await db.task.findFirst({ where: { tenantId, liveName: name } }))
      throw conflict(`a task "${name}" exists`, 'Choose another name, or edit that task.');
    if (current) await refuseIfAwaited(db, current);
    else if ((await db.task.count({ where: { tenantId, liveName: { not: null } } })) >= MAX_TASKS)
      throw conflict(`a tenant holds at most ${MAX_TASKS} tasks`, 'Delete some, or use another tenant.');
  }
  const ownerId = current?.ownerId ?? caller.member.userId;
  const { job, reach } = await nextRunOf(db, definition);
  const isStream = job.stream !== undefined;
  // Before the task's name is changed, as the stream's owner takes the two rows in this order.
  if (current?.isStream) await lockStream(db, current.id);
  if (current && current.isStream !== isStream) await requireFreeToChangeKind(db, current);
  await requireOwnersGrants(db, { tenantId, ownerId }, reach);
  await requirePlacement(db, tenantId, job, settings, await datasourcesOf(db, tenantId, definition));
  await requireNames(db, settings);

  const now = new Date();
  // A tick that is due but has not fired yet must survive an edit.
  const due = current?.nextTickAt && current.nextTickAt <= now ? new Date(current.nextTickAt.getTime() - 1) : now;
  const tables = (direction: 'read' | 'write'): string[] => {
    const steps = reach.filter((step) => step.direction === direction);
    return [
      ...new Set(
        steps.flatMap((step) =>
          step[`${direction}s`].map(({ database, table }) => `${step.datasource}/${database}.${table}`),
        ),
      ),
    ];
  };
  const version = (current?.version ?? 0) + 1;
  const fields = {
    name,
    liveName: name,
    version,
    paused,
    description,
    timezone,
    interval,
    queue,
    datasources,
    isStream,
    updatedAt: now,
    ...ticksAfter(settings, due, paused),
    resumeAt: current ? resumeAtAfterEdit(current, definitionOf(before).settings, settings) : null,
    cron: settings.schedule?.cron ?? null,
    reads: tables('read'),
    writes: tables('write'),
    upstream: settings.wait_for?.tasks ?? [],
    channels: settings.alerts,
    versions: {
      create: { tenantId, number: version, definition: text, author: withoutAddress(caller.actor), isApplied },
    },
  };
  const task = current
    ? await db.task.update({ where: { id: current.id }, data: fields })
    : await db.task.create({ data: { ...fields, tenantId, ownerId } });
  if (job.stream) await saveStream(work, task, settings, job.stream);
  const [outcome, diff] = [current ? 'updated' : 'created', diffOf(before, text, version)] as const;
  audit({ action: `task.${outcome}`, subject: task, details: { version, diff } });
  return { task, outcome, diff };
}

export async function currentDefinition(db: Db, task: Task): Promise<Definition> {
  return definitionOf((await versionOf(db, task.id, task.version)).definition);
}
