// What editing, pausing and deleting a task mean for its stream. The caller has locked the task.
import type { StreamOptions } from '@tidegate/job';
import type { TaskSettings } from '@tidegate/job/task';
import type { Db, Work } from '../database/database.ts';
import type { Task } from '../database/generated/client.ts';
import { conflict } from '../http/errors.ts';
import { ACTIVE } from '../runs/status.ts';
import { requireStopped } from './find-stream.ts';

const SHORTEST_CALM_SECONDS = 30;

/** Runs and batches keep separate journals, so neither may leave work that the other would have to finish. */
export async function requireFreeToChangeKind(db: Db, task: Task): Promise<void> {
  if (task.isStream) {
    await requireStopped(db, task, 'give it a source that ends');
    await db.stream.update({ where: { taskId: task.id }, data: { isWanted: false } });
    return;
  }
  const isBusy = [{ status: { in: ACTIVE } }, { attempts: { some: { phase: { not: 'cleaned' as const } } } }];
  if (await db.run.findFirst({ where: { taskId: task.id, OR: isBusy } }))
    throw conflict(
      `${task.name} cannot become a stream while its runs have work left`,
      'Cancel them, or wait until they have ended and cleaned up.',
    );
  const waiter = await db.task.findFirst({ where: { liveName: { not: null }, upstream: { has: task.name } } });
  if (waiter)
    throw conflict(
      `the task ${waiter.name} waits for ${task.name}, and a stream never ends`,
      'Change its wait_for first.',
    );
}

/** A new stream is stopped. One that runs goes on with the new version. */
export async function saveStream(
  { db, signal }: Work,
  task: Task,
  { max_lag: limit }: TaskSettings,
  { every }: StreamOptions,
): Promise<void> {
  const data = {
    maxLagRows: limit?.rows ?? null,
    maxLagBytes: limit?.megabytes === undefined ? null : limit.megabytes * 2 ** 20,
    maxLagSeconds: limit?.time ?? null,
    // The backlog falls with each batch, and that alone must not end an alert.
    calmSeconds: Math.max(SHORTEST_CALM_SECONDS, 2 * every),
  };
  const key = { taskId: task.id, tenantId: task.tenantId };
  if ((await db.stream.updateMany({ where: key, data })).count === 0)
    await db.stream.create({ data: { ...key, ...data } });
  signal('streams');
}

export async function withdrawStream({ db, audit, signal }: Work, task: Task): Promise<void> {
  const { count } = await db.stream.updateMany({
    where: { taskId: task.id, isWanted: true },
    data: { isWanted: false, mustRestart: false, since: new Date() },
  });
  if (count === 0) return;
  audit({ action: 'stream.stopped', subject: task });
  signal('streams');
}

/** A pause holds a stream without forgetting that it was started. */
export async function pauseStream({ db, signal }: Work, { id: taskId }: Task): Promise<void> {
  await db.stream.updateMany({ where: { taskId, isWanted: true }, data: { since: new Date() } });
  signal('streams');
}
