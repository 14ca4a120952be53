// A parent keeps its place in the quota and the queue, and lends it to one of its tables. So it can always go on, and
// only its further tables need room.
import type { Db } from '../database/database.ts';
import type { Run } from '../database/generated/client.ts';
import { isParent } from './table-runs.ts';

type Running = Pick<Run, 'id' | 'queue' | 'parentId' | 'tablesAtOnce' | 'isCancelled'>;

/** The running runs that count against the limits. */
export const placeHolders = <T extends Running>(running: readonly T[]): T[] =>
  running.filter((run) => !isParent(run) || !running.some(({ parentId }) => parentId === run.id));

/** The id of the next table that may start. The parent with the fewest at work goes first. */
export async function nextTable(
  db: Db,
  running: readonly Running[],
  hasRoom: (queue: string) => boolean,
): Promise<string | undefined> {
  const parents = running
    .filter((run) => isParent(run) && !run.isCancelled)
    .map((run) => ({ ...run, atWork: running.filter(({ parentId }) => parentId === run.id).length }))
    .filter(({ atWork, tablesAtOnce, queue }) => atWork === 0 || (atWork < (tablesAtOnce ?? 0) && hasRoom(queue)))
    .toSorted((a, b) => a.atWork - b.atWork);
  for (const { id } of parents) {
    const [next] = await db.$queryRaw<Pick<Run, 'id'>[]>`
      SELECT id FROM "Run" WHERE "parentId" = ${id}::uuid AND status = 'queued' AND "waitingFor" IS NULL AND "notBefore" <= ${new Date()}
        AND NOT (SELECT "isHeld" FROM "Task" WHERE id = "taskId")
      ORDER BY "tableName" LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED`;
    if (next) return next.id;
  }
  return undefined;
}
