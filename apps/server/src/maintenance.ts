// What an operator does from a shell, with the server's own settings. The server may be running or not.
import 'reflect-metadata';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { TidegateError } from '@tidegate/job';
import { SYSTEM } from './audit/actor.ts';
import { PLATFORM, verifyChain, type Verdict } from './audit/chain.ts';
import { createResetLink } from './auth/links.service.ts';
import type { Database } from './database/database.ts';
import { migrate } from './database/migrate.ts';
import { ApiError } from './http/errors.ts';
import { log } from './log.ts';
import { MIGRATIONS, withDatabase, withPostgres } from './platform.ts';
import type { Header } from './restores/archive.ts';
import { readBackup, writeBackup } from './restores/backup.ts';
import { noticeRestore } from './restores/origin.ts';
import { heldTasks, releaseTasks, type HeldTask } from './restores/release.ts';
import { Keyring } from './secrets/keyring.ts';
import { requireKeys, rotateKeys } from './secrets/rotation.ts';
import { Settings } from './settings.ts';

type Variables = Record<string, string | undefined>;

/** A mistyped folder or URL must not become an empty platform, in which all is well. */
function existing(environment: Variables): Settings {
  const settings = new Settings(environment);
  if (settings.env.DATABASE_URL === undefined && !existsSync(join(settings.dataFolder, 'postgres')))
    throw new TidegateError('bad_usage', `${settings.dataFolder} holds no database`, {
      hint: "Give the server's --data folder or its DATABASE_URL.",
    });
  return settings;
}

async function maintain<T>(
  environment: Variables,
  work: (database: Database, settings: Settings) => Promise<T>,
): Promise<T> {
  const settings = existing(environment);
  return withDatabase(settings, (database) => work(database, settings), { mustExist: true }).catch((error: unknown) => {
    throw error instanceof ApiError ? new TidegateError('bad_usage', error.message, { hint: error.hint }) : error;
  });
}

/** A verdict for the platform's own chain and each tenant's. `anchors` are earlier heads, by the same names. */
export function verifyAudit(environment: Variables, anchors: Record<string, string>): Promise<Record<string, Verdict>> {
  return maintain(environment, async ({ system }) => {
    const chains = [
      { id: PLATFORM, slug: '(platform)' },
      ...(await system.tenant.findMany({ orderBy: { slug: 'asc' } })),
    ];
    const verdicts = new Map(
      Object.keys(anchors).map((slug): [string, Verdict] => [
        slug,
        { events: 0, head: '', problem: 'there is no such tenant' },
      ]),
    );
    for (const { id, slug } of chains)
      verdicts.set(
        slug,
        await verifyChain(
          (query) => system.auditEvent.findMany({ ...query, where: { ...query.where, tenantId: id } }),
          Object.hasOwn(anchors, slug) ? anchors[slug] : undefined,
        ),
      );
    return Object.fromEntries(verdicts);
  });
}

/** Returns how many secrets there are. */
export function rotate(environment: Variables): Promise<number> {
  return maintain(environment, async (database, settings) => {
    const keyring = new Keyring(settings);
    await requireKeys(database, keyring);
    return rotateKeys(database, keyring);
  });
}

/** Returns the migrations that were applied. */
export function migrateDatabase(environment: Variables): Promise<string[]> {
  return withPostgres(new Settings(environment), (url) => migrate(url, MIGRATIONS));
}

/** It migrates nothing, so a new release can save the database of an old one. */
export function backUp(environment: Variables, output: Writable): Promise<Header> {
  // The backup itself may be going to stdout.
  log.level = 'silent';
  return withPostgres(existing(environment), (url) => writeBackup(url, output));
}

export function restore(environment: Variables, input: Readable): Promise<Header> {
  const settings = new Settings(environment);
  return withPostgres(settings, (url) =>
    readBackup(url, MIGRATIONS, input, ({ keys }) => {
      if (keys.length > 0) new Keyring(settings, false).require(keys);
    }),
  );
}

/** Lists the held tasks. With `all`, it first holds every task, as after a restore that could not be noticed. */
export function held(environment: Variables, { all = false } = {}): Promise<HeldTask[]> {
  return maintain(environment, async (database, settings) => {
    if (all) await noticeRestore(database, settings, 'told');
    return heldTasks(database.system);
  });
}

export function release(
  environment: Variables,
  names: readonly string[],
  areTargetsChecked: boolean,
): Promise<{ released: string[]; left: HeldTask[] }> {
  return maintain(environment, async (database) => ({
    released: await database.asSystem(SYSTEM, (work) => releaseTasks(work, names, areTargetsChecked)),
    left: await heldTasks(database.system),
  }));
}

export function resetLink(environment: Variables, email: string): Promise<string> {
  return maintain(environment, (database, settings) =>
    createResetLink(database, settings, SYSTEM, email.toLowerCase()),
  );
}
