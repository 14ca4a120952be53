import type { Db } from '../database/database.ts';
import { PRESENT_MS } from '../operations/presence.ts';

/** The pools that have a worker. */
export async function servedPools(db: Db): Promise<string[]> {
  const where = { roles: { has: 'worker' }, seenAt: { gt: new Date(Date.now() - PRESENT_MS) } };
  return (await db.process.findMany({ where, select: { pools: true } })).flatMap(({ pools }) => pools);
}
