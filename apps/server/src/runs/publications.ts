import { EVERY_ROW } from '@tidegate/engine/contract';
import { publicationSchema, rollBackObstacle, type PublicationRecord } from '@tidegate/engine';
import { TidegateError } from '@tidegate/job';
import type { Db } from '../database/database.ts';
import type { Publication, Run } from '../database/generated/client.ts';
import { sha256 } from '../database/text.ts';
import { isParent } from '../tables/table-runs.ts';
import { loadsRows } from './kinds.ts';
import { hasEnded } from './status.ts';

/** The predicate of `scope: all`. */
export const WHOLE_TABLE = sha256(EVERY_ROW);

export const recordOf = ({ record }: Publication): PublicationRecord => publicationSchema.parse(JSON.parse(record));

/** The later load of the same scope, or of the whole table, that took these rows' place and has not been rolled back. */
export function successorOf(
  db: Db,
  { resource, scopeHash, number }: Omit<Publication, 'record'>,
): Promise<Pick<Publication, 'runId'> | null> {
  return db.publication.findFirst({
    where: {
      resource,
      scopeHash: { in: [scopeHash ?? WHOLE_TABLE, WHOLE_TABLE] },
      number: { gt: number },
      rolledBackBy: null,
    },
    select: { runId: true },
    orderBy: { number: 'asc' },
  });
}

const RESTORED_SINCE = "the platform's database has been restored since, and may not know of later loads";
const STREAMED_OVER = "a stream has added rows to its table since, which cannot be told from the run's own";

/** The live loads of the same table since this one. A stream's batches leave no such records, so they rule a rollback out. */
export async function recordsAfter(db: Db, { resource, number, runId }: Publication): Promise<PublicationRecord[]> {
  if (await db.publication.findFirst({ where: { number, isStreamedOver: true }, select: { number: true } }))
    throw new TidegateError('unsupported', `run ${runId} cannot be rolled back: ${STREAMED_OVER}`, {
      hint: 'Nothing was changed. Load the right rows as an overwrite.',
    });
  return (await db.publication.findMany({ where: { resource, number: { gt: number }, rolledBackBy: null } })).map(
    recordOf,
  );
}

/** What a load has put into its tables. */
export function publicationsOf(db: Db, runId: string): Promise<Publication[]> {
  return db.publication.findMany({ where: { runId }, orderBy: { number: 'asc' } });
}

/** Why a run cannot be checked again, and why it cannot be rolled back. */
export async function obstaclesOf(db: Db, run: Run): Promise<{ check?: string; rollback?: string }> {
  const both = (why: string): { check: string; rollback: string } => ({ check: why, rollback: why });
  if (!loadsRows(run)) return both('it is not a load');
  if (isParent(run)) return both('each of its tables has a run of its own for that');
  if (!hasEnded(run)) return both('it has not ended');
  if (run.rolledBack) return both('it has been rolled back');
  const publications = await publicationsOf(db, run.id);
  if (publications.length === 0) return both('it published nothing');
  let check = run.tracking ? 'it loaded only what had changed; compare its task with the source instead' : undefined;
  const isRestored = await db.task.count({
    where: { id: run.taskId, restoredAt: { gt: run.finishedAt ?? run.createdAt } },
  });
  let rollback = isRestored ? RESTORED_SINCE : undefined;
  for (const publication of publications) {
    const successor = await successorOf(db, publication);
    if (successor) {
      const why = `run ${successor.runId} has replaced its rows since`;
      return { check: check ?? why, rollback: rollback ?? why };
    }
    const record = recordOf(publication);
    if (record.scope === null || record.isUpsert)
      check ??= 'it was a plain append or an upsert, whose rows cannot be told from the others';
    rollback ??= rollBackObstacle(record, new Date()) ?? (publication.isStreamedOver ? STREAMED_OVER : undefined);
  }
  return { check, rollback };
}
