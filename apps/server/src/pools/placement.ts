// Which pool takes a task's steps, and which tasks no pool could take.
import { TidegateError, type Job } from '@tidegate/job';
import type { TaskSettings } from '@tidegate/job/task';
import type { Db } from '../database/database.ts';
import type { Datasource } from '../database/generated/client.ts';
import { forbidden } from '../http/errors.ts';
import { DEFAULT_POOL } from './names.ts';

export type Placed = Pick<Datasource, 'name' | 'pool'>;
type Names = Pick<TaskSettings, 'datasources' | 'sinkDatasources'>;

export const poolOf = ({ pool }: Pick<Datasource, 'pool'>): string => pool ?? DEFAULT_POOL;

export const poolNamed = (name: string | undefined, stored: readonly Placed[]): string =>
  stored.find((row) => row.name === name)?.pool ?? DEFAULT_POOL;

/** That of its sinks or, where they only show rows, of its first source. */
export const homePool = ({ datasources, sinkDatasources }: Names, stored: readonly Placed[]): string =>
  poolNamed(sinkDatasources[0] ?? datasources[0], stored);

export const usedBy = <T extends Placed>({ datasources }: Names, stored: readonly T[]): T[] =>
  stored.filter(({ name }) => datasources.includes(name));

export function requireOnePool(job: Job, { datasources, sinkDatasources }: Names, stored: readonly Placed[]): void {
  const refuseApart = (names: readonly string[], what: string, hint: string): void => {
    const [first] = names;
    const other = names.find((name) => poolNamed(name, stored) !== poolNamed(first, stored));
    if (other === undefined) return;
    const places = [first, other].map((name) => `${name} is in the pool ${poolNamed(name, stored)}`);
    throw new TidegateError('unsupported', `${what} must be in one pool, but ${places.join(' and ')}`, { hint });
  };
  refuseApart(sinkDatasources, "a task's sinks", 'Make one task for each pool.');
  if (job.stream) refuseApart(datasources, "a stream's datasources", 'Load on a schedule instead, or use one pool.');
  for (const { datasource, schemaFile } of job.sources) {
    if (datasource !== undefined && schemaFile)
      refuseApart([datasource, schemaFile.datasource], 'a source and its schema file', 'Move the file.');
  }
}

/** A pool's workers reach into a network, so the operator says which tenants may send them there. */
export async function requireOpenPools(
  db: Db,
  tenantId: string,
  datasources: readonly Pick<Datasource, 'pool'>[],
): Promise<void> {
  const named = datasources.flatMap(({ pool }) => pool ?? []);
  if (named.length === 0) return;
  const { pools } = await db.tenant.findUniqueOrThrow({ where: { id: tenantId } });
  const closed = named.find((pool) => !pools.includes(pool));
  if (closed !== undefined)
    throw forbidden(`this tenant may not use the pool ${closed}`, "Ask the platform's operator to open it.");
}

/** Asked when a task is saved, and again before it runs: datasources and tenants change meanwhile. */
export async function requirePlacement(
  db: Db,
  tenantId: string,
  job: Job,
  names: Names,
  stored: readonly Placed[],
): Promise<void> {
  requireOnePool(job, names, stored);
  await requireOpenPools(db, tenantId, usedBy(names, stored));
}
