import type { Db } from '../database/database.ts';
import type { Datasource } from '../database/generated/client.ts';
import { conflict } from '../http/errors.ts';

/** In the new pool the address may be another server, where the decision would pass for one on a dropped table. */
export async function refuseMoveWhilePublishing(system: Db, { tenantId, name }: Datasource): Promise<void> {
  const task = { tenantId, datasources: { has: name } };
  const open =
    (await system.journalEntry.count({ where: { isPublishing: true, attempt: { run: { task } } } })) +
    (await system.streamEntry.count({ where: { isOpen: true, stream: { task } } }));
  if (open === 0) return;
  throw conflict(
    `a task that uses ${name} is in the middle of publishing`,
    'Move it once that has finished. If its pool has no worker, start one that reaches the same server.',
  );
}
