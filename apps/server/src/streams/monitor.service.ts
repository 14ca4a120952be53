import { Injectable } from '@nestjs/common';
import type { CursorMove } from '@tidegate/job';
import type { Caller } from '../auth/caller.ts';
import { Database, type Db } from '../database/database.ts';
import type { StreamBatch, Task } from '../database/generated/client.ts';
import { stored } from '../database/text.ts';
import { found } from '../http/errors.ts';
import { page, type ByNumber, type Page } from '../http/paging.ts';
import type { Failure } from '../runs/run-view.ts';
import { findTask } from '../tasks/find-task.ts';
import { detailsIn } from './batches.ts';
import { bucketStart } from './buckets.ts';
import { BUCKETS } from './limits.ts';
import type {
  BatchDetails,
  BatchView,
  OutputView,
  RejectView,
  Throughput,
  ThroughputQuery,
} from './streams.schemas.ts';

function batchView(batch: Omit<StreamBatch, 'details' | 'output'>): BatchView {
  const { number, runId, version, worker, seconds, error } = batch;
  return {
    number,
    runId,
    version,
    worker,
    seconds,
    status: batch.status as BatchView['status'],
    rows: { read: batch.rowsRead, written: batch.rowsWritten, rejected: batch.rowsRejected },
    cursors: stored<CursorMove[]>(batch.cursors),
    endedAt: batch.endedAt.toISOString(),
    error: error === null ? null : stored<Failure>(error),
  };
}

const maySeeRows = ({ access }: Caller, { datasources }: Task): boolean =>
  access.can('browse Datasource') && datasources.every((name) => access.can('browse Datasource', { name }));

const newestFirst = ({ id }: Task, { limit, after }: ByNumber) =>
  ({ where: { taskId: id, number: { lt: after } }, orderBy: { number: 'desc' }, take: limit + 1 }) as const;
const numberOf = ({ number }: { number: number }): number => number;

/** Reads a stream's past, also of a task that is deleted or is no longer a stream. */
@Injectable()
export class MonitorService {
  constructor(private readonly database: Database) {}

  batches(caller: Caller, key: string, query: ByNumber): Promise<Page<BatchView>> {
    return this.read(caller, key, async (db, task) => {
      const omit = { details: true, output: true } as const;
      return page(
        await db.streamBatch.findMany({ ...newestFirst(task, query), omit }),
        query.limit,
        numberOf,
        batchView,
      );
    });
  }

  batch(caller: Caller, key: string, number: number): Promise<BatchDetails> {
    return this.read(caller, key, async (db, task) => {
      const batch = found(await db.streamBatch.findFirst({ where: { taskId: task.id, number } }), `batch ${number}`);
      return { ...batchView(batch), ...detailsIn(batch), output: maySeeRows(caller, task) ? batch.output : null };
    });
  }

  rejects(caller: Caller, key: string, query: ByNumber): Promise<Page<RejectView>> {
    return this.read(caller, key, async (db, task) => {
      const [rejects, isOpen] = [await db.streamReject.findMany(newestFirst(task, query)), maySeeRows(caller, task)];
      return page(rejects, query.limit, numberOf, ({ number, batch, at, origin, partition, offset, reason }) => ({
        number,
        batch,
        origin,
        partition,
        offset,
        at: at.toISOString(),
        reason: isOpen ? reason : null,
      }));
    });
  }

  output(caller: Caller, key: string, query: ByNumber): Promise<Page<OutputView>> {
    return this.read(caller, key, async (db, task) => {
      const [{ where, ...order }, isOpen] = [newestFirst(task, query), maySeeRows(caller, task)];
      const batches = await db.streamBatch.findMany({
        ...order,
        where: { ...where, output: { not: null } },
        select: { number: true, endedAt: true, output: true },
      });
      return page(batches, query.limit, numberOf, ({ number, endedAt, output }) => ({
        batch: number,
        at: endedAt.toISOString(),
        text: isOpen ? output : null,
      }));
    });
  }

  throughput(caller: Caller, key: string, { unit, count }: ThroughputQuery): Promise<Throughput> {
    const { ms, kept } = BUCKETS[unit];
    const [length, last] = [Math.min(count, kept), bucketStart(unit, new Date()).getTime()];
    const starts = Array.from({ length }, (_, at) => new Date(last - (length - 1 - at) * ms));
    return this.read(caller, key, async (db, { id: taskId }) => {
      const buckets = await db.streamBucket.findMany({ where: { taskId, unit, at: { gte: starts[0] } } });
      const byStart = new Map(buckets.map((bucket) => [bucket.at.getTime(), bucket]));
      const items = starts.map((start) => {
        const own = byStart.get(start.getTime());
        const { published = 0, failed = 0, rowsRead = 0, rowsWritten = 0, rowsRejected = 0 } = own ?? {};
        return {
          at: start.toISOString(),
          published,
          failed,
          rows: { read: rowsRead, written: rowsWritten, rejected: rowsRejected },
          lag: { rows: own?.backlogRows ?? null, bytes: own?.backlogBytes ?? null },
        };
      });
      return { items };
    });
  }

  private read<T>(caller: Caller, key: string, look: (db: Db, task: Task) => Promise<T>): Promise<T> {
    return this.database.inTenant(caller, async ({ db }) => look(db, await findTask(db, caller, key, 'read Task')));
  }
}
