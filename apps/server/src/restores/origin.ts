// Tells a database that was restored or copied from one that was only restarted, whichever tool did it.
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SYSTEM } from '../audit/actor.ts';
import type { Database, Db } from '../database/database.ts';
import { takeTurn } from '../database/transaction-lock.ts';
import { log } from '../log.ts';
import type { Settings } from '../settings.ts';
import { holdTasks } from './hold.ts';

/** No migration makes it, since a backup of any schema must be marked as it is restored. It has one row. */
export const ORIGIN_TABLE = '_tidegate_origin';
const CREATE = `CREATE TABLE IF NOT EXISTS ${ORIGIN_TABLE} (relation oid, writer xid, timeline text, folder text)`;

/** The row names no table, so it counts as a copy. */
export const MARK_AS_RESTORED = `${CREATE}; DELETE FROM ${ORIGIN_TABLE}; INSERT INTO ${ORIGIN_TABLE} DEFAULT VALUES`;

/** Has a row for each server that is running on this database. */
export const SERVERS = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'tidegate-locks'`;
/** Longer than a server takes to give up on the old Postgres, and to connect to the new one. */
const RETURN_SECONDS = 40;

/** Either is null where it cannot be known. */
interface Place {
  /** Recovery to a point in time, and the promotion of a replica, begin a new one. */
  timeline: string | null;
  /** When the embedded Postgres's files were made. */
  folder: string | null;
}
const PLACE_FIELDS = ['timeline', 'folder'] as const;
type Stamp = Place & { isCopy: boolean };
type Occasion = 'opening' | 'serving' | 'told';

async function birthOf(data: string): Promise<string | null> {
  const [folder, file] = await Promise.all([stat(data), stat(join(data, 'PG_VERSION'))]);
  // A file system with no such time gives 0, or that of the last change, which a chown or a relabelling moves. The
  // folder tells, since each start changes it.
  return [0, folder.ctimeMs].includes(folder.birthtimeMs) ? null : String(file.birthtimeMs);
}

async function placeOf({ system }: Database, { env, dataFolder }: Settings): Promise<Place> {
  // Some hosted services have no such log.
  const [wal] = await system.$queryRaw<Pick<Place, 'timeline'>[]>`
    SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8) AS timeline`.catch(() => []);
  const folder = env.DATABASE_URL ? null : await birthOf(join(dataFolder, 'postgres', 'data'));
  return { timeline: wal?.timeline ?? null, folder };
}

/** The row names its own table and transaction, which no dump can bring along. */
async function stamp(db: Db, { timeline, folder }: Place): Promise<void> {
  await db.$executeRawUnsafe(`DELETE FROM ${ORIGIN_TABLE}`);
  await db.$executeRawUnsafe(
    `INSERT INTO ${ORIGIN_TABLE} VALUES ('${ORIGIN_TABLE}'::regclass, pg_current_xact_id()::xid, $1, $2)`,
    timeline,
    folder,
  );
}

async function stampIn(db: Db): Promise<Stamp | undefined> {
  const [row] = await db.$queryRawUnsafe<Stamp[]>(
    `SELECT timeline, folder, (relation = tableoid AND writer = xmin) IS NOT TRUE AS "isCopy" FROM ${ORIGIN_TABLE}`,
  );
  return row;
}

const isCurrent = (before: Stamp | undefined, now: Place): boolean =>
  before?.isCopy === false && PLACE_FIELDS.every((field) => now[field] === null || now[field] === before[field]);

const differs = (before: Stamp | undefined, now: Place, field: keyof Place): boolean =>
  Boolean(before?.[field] && now[field] && before[field] !== now[field]);

const isServed = async (db: Db): Promise<boolean> => (await db.$executeRawUnsafe(SERVERS)) > 0;

/** After a failover, a process that starts may reach the new Postgres sooner than those that were running. */
async function awaitServers(db: Db): Promise<void> {
  if ((await db.process.count()) === 0) return;
  log.info('Postgres is on a new timeline, so the servers that were running get time to return');
  for (let left = RETURN_SECONDS; left > 0 && !(await isServed(db)); left--) await sleep(1000);
}

async function isRestored(db: Db, before: Stamp | undefined, now: Place, occasion: Occasion): Promise<boolean> {
  if (occasion === 'told' || before?.isCopy || differs(before, now, 'folder')) return true;
  // A new timeline that servers have lived through is a failover.
  return differs(before, now, 'timeline') && occasion === 'opening' && !(await isServed(db));
}

/** Holds all tasks if the database is not the one that was last seen here, or if the operator says so. */
export async function noticeRestore(database: Database, settings: Settings, occasion: Occasion): Promise<void> {
  const now = await placeOf(database, settings);
  // With no lock, so that a paused process holds up no other. At first the table is missing.
  const last = await stampIn(database.system).catch(() => undefined);
  if (occasion !== 'told' && isCurrent(last, now)) return;
  if (occasion === 'opening' && !last?.isCopy && differs(last, now, 'timeline')) await awaitServers(database.system);
  const held = await database.asSystem(SYSTEM, async (work) => {
    const { db } = work;
    await takeTurn(db, 'origin');
    await db.$executeRawUnsafe(CREATE);
    const before = await stampIn(db);
    await stamp(db, { timeline: now.timeline, folder: now.folder ?? (before?.isCopy ? null : before?.folder) ?? null });
    return (await isRestored(db, before, now, occasion)) ? holdTasks(work) : 0;
  });
  if (held > 0) log.warn({ tasks: held }, 'the database was restored, so its tasks are held until `tidegate release`');
}
