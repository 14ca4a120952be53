// A stream's recent past. The caller has locked the stream's row.
import { cursorMemorySchema, type PublicationRecord } from '@tidegate/engine';
import type { CursorMove, RunReport } from '@tidegate/job';
import type { Db } from '../database/database.ts';
import type { StreamBatch } from '../database/generated/client.ts';
import { storable, stored } from '../database/text.ts';
import { PROCESS_NAME } from '../worker/process-name.ts';
import { addToBuckets, NO_COUNTS, type Counts, type StreamKey } from './buckets.ts';
import { KEPT } from './limits.ts';

const MAX_NOTES = 50;
const MAX_TEXT_LENGTH = 2000;

type Details = Required<Pick<RunReport, 'checks' | 'notes' | 'drift'>>;

export type BatchOutcome = Pick<RunReport, 'id' | 'status' | 'rows' | 'error' | 'checks' | 'notes'> &
  Pick<RunReport, 'cursors' | 'drift' | 'rejects'> &
  Pick<StreamBatch, 'version' | 'seconds' | 'output'>;

export const detailsIn = ({ details }: StreamBatch): Details => stored(details);

const shortened = (text: string): string => storable(text.slice(0, MAX_TEXT_LENGTH));

/** A batch whose `post_sql` failed has published its rows all the same. */
export const isPublished = ({ status, rows }: Pick<RunReport, 'status' | 'rows'>): boolean =>
  status === 'succeeded' || rows.written > 0;

function countsOf({ status, rowsRead, rowsWritten, rowsRejected }: StreamBatch): Counts {
  return status === 'succeeded' || rowsWritten > 0
    ? { published: 1, failed: 0, rowsRead, rowsWritten, rowsRejected }
    : { ...NO_COUNTS, failed: 1 };
}

function movesOf({ marks }: PublicationRecord): CursorMove[] {
  const { before, after } = marks.find(({ key }) => key.kind === 'cursor') ?? {};
  const [earlier = [], later = []] = [before, after].map(
    (memory) => cursorMemorySchema.safeParse(memory).data?.cursors,
  );
  return later.flatMap(({ subject, source, column, value: to }) => {
    const from = earlier.find((own) => own.subject === subject)?.value ?? null;
    return from === to ? [] : { source, column, from, to };
  });
}

/** What the decisions of a batch tell of it, in case its report never comes. */
export function outcomeOfDecisions(id: string, version: number, records: readonly PublicationRecord[]): BatchOutcome {
  return {
    id,
    version,
    status: 'succeeded',
    rows: records[0]?.total ?? { read: 0, written: 0, rejected: 0 },
    error: null,
    checks: records.flatMap(({ checks }) => checks),
    notes: [],
    cursors: records.slice(0, 1).flatMap(movesOf),
    seconds: null,
    output: null,
  };
}

/** Saving a batch again replaces it, and corrects the sums. */
export async function saveBatch(db: Db, key: StreamKey, outcome: BatchOutcome): Promise<void> {
  const { id: runId, version, status, rows, seconds, output, error, checks, notes, drift = [], cursors = [] } = outcome;
  const { tenantId, taskId } = key;
  const stream = await db.stream.findUniqueOrThrow({ where: { taskId } });
  const before = await db.streamBatch.findUnique({ where: { taskId_runId: { taskId, runId } } });
  const [number, endedAt] = [before?.number ?? stream.lastBatch + 1, before?.endedAt ?? new Date()];
  const batch: StreamBatch = {
    tenantId,
    taskId,
    number,
    runId,
    version,
    status,
    seconds,
    endedAt,
    worker: PROCESS_NAME,
    rowsRead: rows.read,
    rowsWritten: rows.written,
    rowsRejected: rows.rejected,
    cursors: JSON.stringify(cursors),
    error: error && JSON.stringify(error),
    details: JSON.stringify({ checks, notes: notes.slice(0, MAX_NOTES).map(shortened), drift } satisfies Details),
    output: output && storable(output),
  };
  await db.streamBatch.upsert({
    where: { taskId_number: { taskId, number } },
    create: batch,
    update: batch,
    select: { number: true },
  });
  await db.streamBatch.deleteMany({ where: { taskId, number: { lte: number - KEPT.batches } } });

  // A failed batch is read again, and would list the same rejects again.
  const rejects = isPublished(outcome) ? (outcome.rejects ?? []) : [];
  const lastReject = stream.lastReject + rejects.length;
  if (rejects.length > 0) {
    const data = rejects.map(({ origin, partition, offset, reason }, at) => ({
      tenantId,
      taskId,
      partition,
      offset,
      number: stream.lastReject + at + 1,
      batch: number,
      at: endedAt,
      origin: shortened(origin),
      reason: shortened(reason),
    }));
    await db.streamReject.createMany({ data });
    await db.streamReject.deleteMany({ where: { taskId, number: { lte: lastReject - KEPT.rejects } } });
  }

  const [old, now, added, totals] = [
    before ? countsOf(before) : NO_COUNTS,
    countsOf(batch),
    { ...NO_COUNTS },
    { ...NO_COUNTS },
  ];
  for (const name of Object.keys(NO_COUNTS) as (keyof Counts)[]) {
    added[name] = now[name] - old[name];
    totals[name] = stream[name] + added[name];
  }
  await addToBuckets(db, key, endedAt, added);
  const waitingSince = stream.backlogRows || stream.backlogBytes ? new Date() : null;
  const progress = now.published > 0 && { lastBatchAt: new Date(), waitingSince };
  await db.stream.update({
    where: { taskId },
    data: { ...totals, ...progress, lastReject, lastBatch: Math.max(number, stream.lastBatch) },
  });
}
