import { setTimeout as sleep } from 'node:timers/promises';
import { Database } from './database/database.ts';
import { embeddedPostgres, type Postgres } from './database/embedded-postgres.ts';
import { migrate } from './database/migrate.ts';
import { log } from './log.ts';
import { noticeRestore } from './restores/origin.ts';
import type { Settings } from './settings.ts';

const WATCH_MS = 3000;

/** This file runs from the bundle in dist/. */
export const PACKAGE_ROOT = new URL('..', import.meta.url);
export const MIGRATIONS = new URL('prisma/migrations/', PACKAGE_ROOT);

/** Nobody else would restart the embedded Postgres after a crash. */
async function keepAlive(postgres: Postgres, { system }: Database, signal: AbortSignal): Promise<void> {
  while (await sleep(WATCH_MS, true, { signal }).catch(() => false)) {
    await system.$executeRaw`SELECT 1`
      .catch(() => postgres.revive())
      .catch((err: unknown) => log.error({ err }, 'Postgres is down'));
  }
}

/** Runs `work` on the database as it is, which is started first if it is the embedded one. */
export async function withPostgres<T>({ env, dataFolder }: Settings, work: (url: string) => Promise<T>): Promise<T> {
  if (env.DATABASE_URL !== undefined) return work(env.DATABASE_URL);
  const embedded = await embeddedPostgres(dataFolder);
  return work(embedded.url).finally(() => embedded.release());
}

/** Runs `work` on the migrated database, which is started first if it is the embedded one. */
export async function withDatabase<T>(
  settings: Settings,
  work: (database: Database) => Promise<T>,
  options?: { mustExist: boolean },
): Promise<T> {
  const { DATABASE_URL: url } = settings.env;
  const embedded = url === undefined ? await embeddedPostgres(settings.dataFolder) : undefined;
  const database = new Database(embedded?.url ?? url ?? '');
  const done = new AbortController();
  const watching = embedded && keepAlive(embedded, database, done.signal);
  try {
    await migrate(database.url, MIGRATIONS, options);
    await noticeRestore(database, settings, 'opening');
    return await work(database);
  } finally {
    done.abort();
    await watching;
    await database.system.$disconnect();
    await embedded?.release();
  }
}
