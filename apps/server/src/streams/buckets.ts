import type { Db } from '../database/database.ts';
import type { Stream, StreamBucket } from '../database/generated/client.ts';
import { BUCKET_UNITS, BUCKETS, type BucketUnit } from './limits.ts';

export type StreamKey = Pick<Stream, 'tenantId' | 'taskId'>;
export type Counts = Pick<StreamBucket, 'published' | 'failed' | 'rowsRead' | 'rowsWritten' | 'rowsRejected'>;
export const NO_COUNTS: Counts = { published: 0, failed: 0, rowsRead: 0, rowsWritten: 0, rowsRejected: 0 };

export const bucketStart = (unit: BucketUnit, time: Date): Date =>
  new Date(time.getTime() - (time.getTime() % BUCKETS[unit].ms));

/** Counts add up, and the greatest backlog stays. */
export async function addToBuckets(
  db: Db,
  { tenantId, taskId }: StreamKey,
  time: Date,
  figures: Counts & Partial<Pick<StreamBucket, 'backlogRows' | 'backlogBytes'>>,
): Promise<void> {
  const { published, failed, rowsRead, rowsWritten, rowsRejected, backlogRows = null, backlogBytes = null } = figures;
  const starts = BUCKET_UNITS.map((unit) => bucketStart(unit, time));
  await db.$executeRaw`
    INSERT INTO "StreamBucket" AS own
      ("tenantId", "taskId", unit, at, published, failed, "rowsRead", "rowsWritten", "rowsRejected", "backlogRows", "backlogBytes")
    SELECT ${tenantId}::uuid, ${taskId}::uuid, unit, at, ${published}::int, ${failed}::int, ${rowsRead}::float8,
      ${rowsWritten}::float8, ${rowsRejected}::float8, ${backlogRows}::float8, ${backlogBytes}::float8
    FROM unnest(${[...BUCKET_UNITS]}::text[], ${starts}::timestamptz[]) AS bucket (unit, at)
    ON CONFLICT ("taskId", unit, at) DO UPDATE SET
      published = own.published + excluded.published, failed = own.failed + excluded.failed,
      "rowsRead" = own."rowsRead" + excluded."rowsRead", "rowsWritten" = own."rowsWritten" + excluded."rowsWritten",
      "rowsRejected" = own."rowsRejected" + excluded."rowsRejected",
      "backlogRows" = greatest(own."backlogRows", excluded."backlogRows"),
      "backlogBytes" = greatest(own."backlogBytes", excluded."backlogBytes")`;
}

export async function removeOldBuckets(db: Db): Promise<void> {
  for (const unit of BUCKET_UNITS) {
    const { ms, kept } = BUCKETS[unit];
    await db.streamBucket.deleteMany({ where: { unit, at: { lt: new Date(Date.now() - ms * kept) } } });
  }
}
