// The process in which users' SQL runs. It knows one folder and no secret, and ends with its parent.
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { duckPath, duckText } from '../contract/duckdb.ts';
import type { SandboxAnswer, SandboxQuery, SandboxSettings } from './sandbox.ts';

const REPORT_EVERY_MS = 100;

const { folder, timezone, threads, memoryBytes } = JSON.parse(process.argv[2] ?? '') as SandboxSettings;
const send = (answer: SandboxAnswer): void => void process.send?.(answer);

async function start(): Promise<DuckDBInstance> {
  const instance = await DuckDBInstance.create(':memory:', {
    threads: String(threads),
    memory_limit: `${memoryBytes}B`,
    temp_directory: join(folder, 'spill'),
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    enable_external_file_cache: 'false',
  });
  const db = await instance.connect();
  // A path is judged both before and after its wildcards are expanded.
  await db.run(`
    SET GLOBAL TimeZone = ${duckText(timezone)};
    SET allowed_directories = [${duckText(folder)}, ${duckPath(folder)}];
    SET enable_external_access = false;
    SET lock_configuration = true`);
  db.closeSync();
  return instance;
}

const started = start();

async function answer({ id, sql }: SandboxQuery): Promise<void> {
  try {
    const db = await (await started).connect();
    try {
      // Preparing takes exactly one statement.
      const rows = (await (await db.prepare(sql)).runAndReadAll()).getRows();
      send({ id, rows: rows.map((row) => row.map((cell) => (cell === null ? null : String(cell)))) });
    } finally {
      db.closeSync();
    }
  } catch (error) {
    send({ id, error: error instanceof Error ? error.message : String(error) });
  }
}

process.on('message', (query: SandboxQuery) => void answer(query));
// A plain exit would wait for the query at work.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
// A signal to the whole group is for the parent to act on, which may still have a last batch to run.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
setInterval(() => send({ usedBytes: process.memoryUsage.rss() }), REPORT_EVERY_MS);
