// In another pool the same address may be another server, where an open decision would pass for one on a dropped table.
// So a move and a decision exclude each other, by the lock of the datasource's row.
import type { Db } from '../database/database.ts';
import type { Datasource } from '../database/generated/client.ts';
import { conflict } from '../http/errors.ts';
import { isUnfinishedRow } from '../worker/journal-rows.ts';

/** The caller has locked the datasource's row. */
export async function refuseMoveWhilePublishing(system: Db, { tenantId, name }: Datasource): Promise<void> {
  const task = { tenantId, datasources: { has: name } };
  const entries = await system.journalEntry.findMany({ where: { isPublishing: true, attempt: { run: { task } } } });
  const batches = await system.streamEntry.count({ where: { isOpen: true, stream: { task } } });
  if (batches === 0 && !entries.some(isUnfinishedRow)) return;
  throw conflict(
    `a task that uses ${name} is in the middle of publishing`,
    'Move it once that has finished. If its pool has no worker, start one that reaches the same server.',
  );
}

/** Throws if a datasource has moved since it was read. Otherwise it stays until the transaction ends. */
export async function holdInPools(db: Db, datasources: readonly Datasource[]): Promise<void> {
  const now = await db.$queryRaw<Pick<Datasource, 'id' | 'pool'>[]>`
    SELECT id, pool FROM "Datasource" WHERE id = ANY (${datasources.map(({ id }) => id)}::uuid[]) FOR SHARE`;
  const moved = datasources.find(({ id, pool }) => now.some((row) => row.id === id && row.pool !== pool));
  if (moved) throw new Error(`${moved.name} has moved to another pool, so the step starts again`);
}
