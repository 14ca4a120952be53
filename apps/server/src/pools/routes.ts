import type { Db } from '../database/database.ts';
import type { Run } from '../database/generated/client.ts';
import { definitionOf, versionOf } from '../tasks/task-job.ts';
import { DEFAULT_POOL } from './names.ts';
import { homePool, poolNamed, type Placed } from './placement.ts';
import { servedPools } from './served.ts';

export interface Route {
  /** The pool whose queue takes the run's steps. */
  home: string;
  /** The pools that it needs and that no worker serves now, its own first. */
  unserved: string[];
}

/** Where runs go, as the datasources stand now. It is for one pass of a chore, as it keeps what it has read. */
export class Routes {
  private pooled: Promise<(Placed & { tenantId: string })[]> | undefined;
  private served: Promise<string[]> | undefined;

  constructor(private readonly db: Db) {}

  async of({ id, tenantId }: Pick<Run, 'id' | 'tenantId'>): Promise<Route> {
    const { db } = this;
    const select = { tenantId: true, name: true, pool: true };
    this.pooled ??= db.datasource.findMany({ where: { pool: { not: null } }, select }).then();
    const stored = (await this.pooled).filter((row) => row.tenantId === tenantId);
    if (stored.length === 0) return { home: DEFAULT_POOL, unserved: [] };

    const { taskId, version, kind } = await db.run.findUniqueOrThrow({
      where: { id },
      select: { taskId: true, version: true, kind: true },
    });
    const { settings } = definitionOf((await versionOf(db, taskId, version)).definition);
    const home = homePool(settings, stored);
    const read = kind === 'rollback' ? [] : settings.datasources.map((name) => poolNamed(name, stored));
    const served = await (this.served ??= servedPools(db));
    return { home, unserved: [home, ...read].filter((pool) => !served.includes(pool)) };
  }
}
