import { TidegateError } from '@tidegate/job';
import { mayAppend, readTaskSteps } from '@tidegate/job/task';
import { cursorsOf } from '../cursors/cursors.service.ts';
import type { Db, Work } from '../database/database.ts';
import type { Task } from '../database/generated/client.ts';
import { stored } from '../database/text.ts';
import { ACTIVE } from '../runs/status.ts';
import { STREAM_HELD } from './hold.ts';

export interface HeldTask {
  /** As TENANT/TASK. */
  name: string;
  /** Otherwise it only overwrites or upserts, which is safe to repeat. */
  appends: boolean;
  /** The targets that it was publishing to at the time of the backup. */
  unfinished: string[];
  /** The intervals that it loads once it is released. */
  pending: string[];
  cursors: string[];
}

const needsCheck = ({ appends, unfinished }: HeldTask): boolean => appends || unfinished.length > 0;

async function describe(db: Db, name: string, task: Task): Promise<HeldTask> {
  const { id: taskId, tenantId } = task;
  const runs = await db.run.findMany({
    where: { taskId, status: { in: ACTIVE }, parentId: null },
    select: { interval: true, version: true },
    orderBy: { intervalStart: 'asc' },
  });
  // A run keeps the version that it was started with.
  const numbers = new Set([task.version, ...runs.map(({ version }) => version)]);
  const versions = await db.taskVersion.findMany({ where: { taskId, number: { in: [...numbers] } } });
  const events = { tenantId, subjectId: taskId };
  const released = await db.auditEvent.findFirst({
    where: { ...events, action: 'task.released' },
    orderBy: { number: 'desc' },
  });
  const givenUp = await db.auditEvent.findMany({
    where: { ...events, action: 'task.publish_given_up', number: { gt: released?.number ?? 0 } },
  });
  return {
    name,
    appends: versions.some(({ definition }) => mayAppend(readTaskSteps(definition).sinks)),
    unfinished: givenUp.map(({ details }) => stored<{ target: string }>(details).target),
    pending: runs.map(({ interval }) => interval),
    cursors: (await cursorsOf(db, task)).items.flatMap(({ target, cursors }) =>
      cursors.map(({ column, value }) => `${target}: ${column} ${value ?? 'at its start'}`),
    ),
  };
}

async function heldRows(db: Db): Promise<Map<string, Task>> {
  const tasks = await db.task.findMany({
    where: { isHeld: true, liveName: { not: null } },
    include: { owner: { select: { tenant: { select: { slug: true } } } } },
    orderBy: [{ tenantId: 'asc' }, { name: 'asc' }],
  });
  return new Map(tasks.map((task) => [`${task.owner.tenant.slug}/${task.name}`, task]));
}

export async function heldTasks(db: Db): Promise<HeldTask[]> {
  const held: HeldTask[] = [];
  for (const [name, task] of await heldRows(db)) held.push(await describe(db, name, task));
  return held;
}

/** With no names, all that may be released. Returns the names of those that were. */
export async function releaseTasks(
  work: Work,
  names: readonly string[],
  areTargetsChecked: boolean,
): Promise<string[]> {
  const { db, audit, signal } = work;
  const rows = await heldRows(db);
  const unknown = names.find((name) => !rows.has(name));
  if (unknown !== undefined)
    throw new TidegateError('bad_usage', `no task ${unknown} is held`, {
      hint: 'Name it as TENANT/TASK. `tidegate held` lists them.',
    });
  const released: string[] = [];
  for (const [name, task] of rows) {
    if (names.length > 0 && !names.includes(name)) continue;
    if (!areTargetsChecked && needsCheck(await describe(db, name, task))) {
      if (names.length === 0) continue;
      throw new TidegateError('bad_usage', `${name} could add rows that its targets already hold, or leave some out`, {
        hint: 'Nothing was released. Bring its targets in line with the backup as docs/operations.md says, and add --targets-checked.',
      });
    }
    await db.task.update({ where: { id: task.id }, data: { isHeld: false } });
    await db.stream.updateMany({
      where: { taskId: task.id, error: JSON.stringify(STREAM_HELD) },
      data: { phase: 'starting', error: null, since: new Date() },
    });
    audit({ tenantId: task.tenantId, action: 'task.released', subject: task, details: { areTargetsChecked } });
    released.push(name);
  }
  signal('dispatch');
  signal('streams');
  return released;
}
