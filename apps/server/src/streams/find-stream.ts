import type { Db } from '../database/database.ts';
import type { Task } from '../database/generated/client.ts';
import { conflict } from '../http/errors.ts';
import { stateOf, streamOf, type StreamRow } from './stream-view.ts';

export function requireStream<T extends Task>(task: T): T {
  if (task.isStream) return task;
  throw conflict(`${task.name} is not a stream, as its sources come to an end`, 'Trigger a run of it.', 'not_a_stream');
}

/** `lacks` is what was asked for: `runs`, say. */
export function refuseIfStream({ name, isStream }: Task, lacks: string): void {
  if (isStream)
    throw conflict(
      `${name} is a stream, and has no ${lacks}`,
      `Start or stop it in the console, or with POST tasks/${name}/stream/start or /stop.`,
      'is_a_stream',
    );
}

/** No worker takes it up, or writes for it, until the transaction ends. */
export async function lockStream(db: Db, taskId: string): Promise<StreamRow> {
  await db.$executeRaw`SELECT FROM "Stream" WHERE "taskId" = ${taskId}::uuid FOR NO KEY UPDATE`;
  return streamOf(db, taskId);
}

/** `wish` ends the remedy: `reset its position`. */
export async function requireStopped(db: Db, { id, name }: Task, wish: string): Promise<void> {
  const state = stateOf(await lockStream(db, id));
  if (state !== 'stopped')
    throw conflict(
      `the stream ${name} is ${state.replace('_', ' ')}`,
      `Stop it, wait until it has stopped, and then ${wish}.`,
      'stream_running',
    );
}
