import { Injectable } from '@nestjs/common';
import type { Caller } from '../auth/caller.ts';
import { Database, type Db, type Work } from '../database/database.ts';
import type { Task } from '../database/generated/client.ts';
import { stored } from '../database/text.ts';
import { takeTurn } from '../database/transaction-lock.ts';
import { conflict, forbidden } from '../http/errors.ts';
import { refuseIfHeld } from '../restores/held.ts';
import type { Failure } from '../runs/run-view.ts';
import { findTask, lockTask } from '../tasks/find-task.ts';
import { currentDefinition, reachOfNextRun } from '../tasks/save-task.ts';
import { requireOwnersGrants } from '../tasks/task-job.ts';
import { detailsIn } from './batches.ts';
import { lockStream, requireStream } from './find-stream.ts';
import { stateOf, streamOf, streamView, type StreamRow } from './stream-view.ts';
import type { Restart, StreamView } from './streams.schemas.ts';
import { withdrawStream } from './task-changes.ts';

async function requireRoom(db: Db, { tenantId }: Task): Promise<void> {
  await takeTurn(db, `streams ${tenantId}`);
  const { maxStreams } = await db.tenant.findUniqueOrThrow({ where: { id: tenantId } });
  if ((await db.stream.count({ where: { tenantId, isWanted: true } })) < maxStreams) return;
  throw conflict(
    `this tenant may have ${maxStreams} streams started at once`,
    "Stop another, or ask the platform's operator for a higher quota.",
    'too_many_streams',
  );
}

async function startAfresh({ db, signal }: Work, task: Task, { isWanted }: StreamRow): Promise<void> {
  refuseIfHeld(task);
  if (task.paused) throw conflict(`${task.name} is paused`, 'Resume it first.');
  await requireOwnersGrants(db, task, await reachOfNextRun(db, await currentDefinition(db, task)));
  if (!isWanted) await requireRoom(db, task);
  await db.stream.update({
    where: { taskId: task.id },
    data: { isWanted: true, mustRestart: true, since: new Date() },
  });
  signal('streams');
}

/** Only those that its last batch showed. Any other stops it in turn. */
async function acceptChanges({ db, audit }: Work, { access }: Caller, task: Task, stream: StreamRow): Promise<void> {
  if (!access.can('change Task', task))
    throw forbidden('accepting a change alters the task, which this token may not', 'Give it the scope `tasks` too.');
  const last = await db.streamBatch.findFirst({ where: { taskId: task.id, number: stream.lastBatch } });
  const isStopped = stream.error !== null && stored<Failure>(stream.error).code === 'schema_changed';
  const changes = last && isStopped ? detailsIn(last).drift.map((change) => ({ ...change, repeated: undefined })) : [];
  if (changes.length === 0)
    throw conflict(`${task.name} was not stopped by a change of columns`, 'There is nothing to accept.');
  await db.stream.update({ where: { taskId: task.id }, data: { accepted: JSON.stringify(changes) } });
  audit({ action: 'task.schema_accepted', subject: task, details: { batch: stream.lastBatch, changes } });
}

/** Writes down what is wanted of a stream. Workers then bring it about. */
@Injectable()
export class StreamsService {
  constructor(private readonly database: Database) {}

  get(caller: Caller, key: string): Promise<StreamView> {
    return this.database.inTenant(caller, async ({ db }) =>
      streamView(await streamOf(db, requireStream(await findTask(db, caller, key, 'read Task')).id)),
    );
  }

  start(caller: Caller, key: string): Promise<StreamView> {
    return this.change(caller, key, async (work, task, stream) => {
      if (stream.isWanted && !task.paused && stateOf(stream) !== 'failed') return;
      await startAfresh(work, task, stream);
      work.audit({ action: 'stream.started', subject: task, details: { version: task.version } });
    });
  }

  restart(caller: Caller, key: string, { acceptSchema }: Restart): Promise<StreamView> {
    return this.change(caller, key, async (work, task, stream) => {
      if (acceptSchema) await acceptChanges(work, caller, task, stream);
      await startAfresh(work, task, stream);
      work.audit({ action: 'stream.restarted', subject: task, details: { version: task.version } });
    });
  }

  stop(caller: Caller, key: string): Promise<StreamView> {
    return this.change(caller, key, withdrawStream);
  }

  private change(
    caller: Caller,
    key: string,
    act: (work: Work, task: Task, stream: StreamRow) => Promise<void>,
  ): Promise<StreamView> {
    return this.database.inTenant(caller, async (work) => {
      const task = requireStream(await lockTask(work.db, caller, key, 'run Task'));
      await act(work, task, await lockStream(work.db, task.id));
      return streamView(await streamOf(work.db, task.id));
    });
  }
}
