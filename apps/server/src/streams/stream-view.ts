import type { Db } from '../database/database.ts';
import type { Lease, Prisma, Stream, Task } from '../database/generated/client.ts';
import { stored } from '../database/text.ts';
import type { Failure } from '../runs/run-view.ts';
import type { StreamState, StreamView } from './streams.schemas.ts';

export const WITH_STANDING = { lease: true, task: { select: { name: true, paused: true } } } as const;
export type StreamRow = Stream & { lease: Lease | null; task: Pick<Task, 'name' | 'paused'> };

/** A lease that has ended stays in its table until another process comes by. */
const ownerOf = ({ lease }: StreamRow): string | null => (lease && lease.endsAt > new Date() ? lease.worker : null);

export const isMeantToRun = ({ isWanted, task }: StreamRow): boolean => isWanted && !task.paused;

export function stateOf(stream: StreamRow): StreamState {
  const { phase, mustRestart, isTidy, retryAt } = stream;
  if (!isMeantToRun(stream)) return isTidy ? 'stopped' : 'stopping';
  if (mustRestart) return 'starting';
  if (phase === 'backing_off') return retryAt && retryAt > new Date() ? phase : 'starting';
  return phase === 'running' && ownerOf(stream) === null ? 'starting' : phase;
}

export function streamView(stream: StreamRow): StreamView {
  const { isWanted, epoch, version, error, failures, waitingSince, measuredAt, published, failed } = stream;
  const state = stateOf(stream);
  const waited = waitingSince ? Math.max(0, Math.round((Date.now() - waitingSince.getTime()) / 1000)) : 0;
  return {
    state,
    isWanted,
    epoch,
    version,
    failures,
    since: stream.since.toISOString(),
    owner: ownerOf(stream),
    error: error === null ? null : stored<Failure>(error),
    retryAt: (state === 'backing_off' && stream.retryAt?.toISOString()) || null,
    lag: {
      rows: stream.backlogRows,
      bytes: stream.backlogBytes,
      measuredAt: measuredAt?.toISOString() ?? null,
      seconds: measuredAt && isMeantToRun(stream) ? waited : null,
      isOverLimit: stream.laggedAt !== null && isMeantToRun(stream),
    },
    lastBatchAt: stream.lastBatchAt?.toISOString() ?? null,
    totals: {
      published,
      failed,
      rows: { read: stream.rowsRead, written: stream.rowsWritten, rejected: stream.rowsRejected },
    },
  };
}

export const streamOf = (db: Db, taskId: string): Promise<StreamRow> =>
  db.stream.findUniqueOrThrow({ where: { taskId }, include: WITH_STANDING });

/** Of the tasks that are streams now. A task that was one keeps its row. */
export const streamsOf = (db: Db, tasks: Prisma.TaskWhereInput): Promise<StreamRow[]> =>
  db.stream.findMany({ where: { task: { ...tasks, isStream: true } }, include: WITH_STANDING });

/** By the task's id. */
export async function streamViews(db: Db, tasks: readonly Task[]): Promise<Map<string, StreamView>> {
  const ids = tasks.filter(({ isStream }) => isStream).map(({ id }) => id);
  const streams = ids.length === 0 ? [] : await streamsOf(db, { id: { in: ids } });
  return new Map(streams.map((stream) => [stream.taskId, streamView(stream)]));
}
