import { readdir } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { Rig } from './rig.ts';
import { STUCK_MS } from './runs.ts';
import { patiently, type Servers } from './servers.ts';
import { folderOf } from './tables.ts';
import { scratchFolder, type Task } from './tasks.ts';

/** How long the rest may take once the platform has no attempt left to clean up after. */
const GRACE_MS = 45_000;
/** Replaced rows are kept for a day, so that a load can be rolled back. */
const KEPT_COPY = /_kept_\d+$/;

const OPEN_ATTEMPTS = `SELECT id || ' in phase ' || phase AS name FROM "Attempt" WHERE phase <> 'cleaned'`;
const IN_POSTGRES = {
  attempt: OPEN_ATTEMPTS,
  'journal entry': `SELECT "attemptId" || ' on ' || resource AS name FROM "JournalEntry"`,
  lock: `SELECT objid::text AS name FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND application_name = 'tidegate-locks'`,
};

async function namesFrom({ platform }: Rig, sql: string, values?: unknown[]): Promise<string[]> {
  const rows = z.array(z.object({ name: z.string() })).parse(await platform.sql(sql, values));
  return rows.map(({ name }) => name);
}

async function look(rig: Rig, servers: Servers, database: string, tasks: readonly Task[]): Promise<string[]> {
  const found: string[] = [];
  const own = new Set(tasks.flatMap(({ source, target }) => [source.name, target.name]));
  const add = (what: string, names: readonly string[]): void =>
    void found.push(...names.filter((name) => !KEPT_COPY.test(name)).map((name) => `${what} ${name}`));
  const others = (tables: readonly string[]): string[] => tables.filter((name) => !own.has(`${database}.${name}`));

  for (const [what, sql] of Object.entries(IN_POSTGRES)) add(what, await namesFrom(rig, sql));
  add('ClickHouse table', others(await servers.clickhouse(`SHOW TABLES FROM ${database}`)));
  add('Hive table', others(await servers.hive(`SHOW TABLES IN ${database}`)));
  add('scratch folder', await servers.namesIn(scratchFolder(database)));
  for (const { name } of tasks.map(({ target }) => target).filter(({ system }) => system === 'hive')) {
    const names = await servers.namesIn(folderOf(name));
    add(
      `in the folder of ${name}:`,
      names.filter((entry) => !entry.startsWith('dt=')),
    );
  }
  for (const { name, disk } of rig.workers) add(`on the disk of ${name}:`, await readdir(disk.folder));
  return found;
}

/** What runs have left anywhere, once the platform has had its time to clean up. `excused` runs may leave tables. */
export async function leftoversOf(
  rig: Rig,
  servers: Servers,
  { database, tasks, excused }: { database: string; tasks: readonly Task[]; excused: readonly string[] },
): Promise<string[]> {
  const attempts = await patiently(() =>
    namesFrom(rig, 'SELECT id AS name FROM "Attempt" WHERE "runId" = ANY ($1)', [excused]),
  );
  const isExcused = (line: string): boolean =>
    attempts.some((id) => line.startsWith(`ClickHouse table _tidegate_${id}`));
  for (const end = Date.now() + STUCK_MS; Date.now() < end; await sleep(300))
    if ((await patiently(() => namesFrom(rig, OPEN_ATTEMPTS))).length === 0) break;
  for (const end = Date.now() + GRACE_MS; ; await sleep(1000)) {
    const left = (await patiently(() => look(rig, servers, database, tasks))).filter((line) => !isExcused(line));
    if (left.length === 0 || Date.now() > end) return left;
  }
}
