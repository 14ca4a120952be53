// Each process has folders of its own, and shares only the database.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { newFolder, sql, workTables } from '../harness.ts';
import { addDatasources, dailyTask, ordersTable, writeDay } from '../platform/fixtures.ts';
import { gatedClickHouse } from '../platform/gate.ts';
import { Platform, until, type Client, type Server } from '../platform/platform.ts';
import { addStream, expectEachOnce, linesTable, streamTask } from '../platform/stream-fixtures.ts';

const DAY = '2026-01-01';
const cluster = new Platform();
let platform: Platform, admin: Client, lake: string;

async function startApart(roles: string[], env = {}) {
  const folders = { TMPDIR: newFolder(), HOME: newFolder(), TIDEGATE_DATA: newFolder() };
  return { ...(await platform.start(roles, { ...folders, ...env })), folders };
}

beforeAll(async () => {
  const patience = { TIDEGATE_STALL_SECONDS: '15', TIDEGATE_LEASE_SECONDS: '600' };
  platform = new Platform({ DATABASE_URL: await cluster.databaseUrl(), ...patience });
  admin = await platform.signIn(await startApart(['api', 'scheduler']));
  lake = await addDatasources(admin);
});
afterAll(() => platform.close().then(() => cluster.close()));

const isOn = ({ child }: Server) => expect.stringMatching(new RegExp(`:${child.pid}$`));

/** A run that is held at the first statement that matches. */
async function runHeldAt(name: string, pattern: RegExp) {
  const [gate, table] = [await gatedClickHouse(pattern), await ordersTable()];
  await admin.post('datasources', { name, type: 'clickhouse', connection: gate.url });
  await writeDay(lake, name, DAY);
  const sink = { connection: name, mode: 'append', scope: undefined };
  await admin.post('tasks', { definition: dailyTask(name, table, { sink }) });
  const run = await admin.post(`tasks/${name}/runs`, { date: DAY });
  await until(() => gate.held.length > 0, name, 200);
  async function expectLoadedOnce() {
    expect(await admin.end(run)).toMatchObject({ status: 'succeeded', rows: { written: 10 } });
    expect(await platform.sql('SELECT number FROM "Attempt" WHERE "runId" = $1', [run.id])).toEqual([{ number: 1 }]);
    expect(await sql(`SELECT count() FROM ${table}`)).toEqual(['10']);
    await expect.poll(() => workTables(table), { timeout: 120_000 }).toEqual([]);
  }
  return { gate, expectLoadedOnce, splits: () => admin.list(`runs/${run.id}/splits`) };
}

test('a process with DATABASE_URL and no keys makes none', async () => {
  const TIDEGATE_DATA = newFolder();
  const ended = await platform.command(['serve', '--port', '0'], { TIDEGATE_DATA, TIDEGATE_SECRET_KEYS: '' }).ended;
  expect(ended).toMatchObject({ code: 2, stderr: expect.stringContaining('TIDEGATE_SECRET_KEYS is not set') });
  expect(existsSync(join(TIDEGATE_DATA, 'secret.keys'))).toBe(false);
});

test('a worker finishes the split in hand, takes nothing new, and meanwhile hands its stream over', async () => {
  const leaving = await startApart(['worker'], { TIDEGATE_DRAIN_SECONDS: '600' });
  const clicks = await linesTable();
  const stream = await addStream(admin, streamTask('clicks', clicks));
  await stream.start();
  await stream.advances();
  const held = await runHeldAt('finished', /^INSERT INTO .*split/);
  leaving.child.kill('SIGTERM');
  await until(async () => (await fetch(`${leaving.url}/readyz`)).status === 503, 'readiness to turn off');
  expect((await fetch(`${leaving.url}/healthz`)).status).toBe(200);
  await writeDay(lake, 'new', DAY);
  await admin.post('tasks', { definition: dailyTask('new', await ordersTable()) });
  const later = await admin.post('tasks/new/runs', { date: DAY });

  const staying = await startApart(['worker']);
  expect((await admin.end(later)).status).toBe('succeeded');
  expect(await admin.list(`runs/${later.id}/splits`)).toMatchObject([{ worker: isOn(staying) }]);
  expect(await stream.advances()).toMatchObject({ owner: isOn(staying), failures: 0 });
  expect(leaving.child.exitCode).toBeNull();

  held.gate.open();
  await held.expectLoadedOnce();
  expect(await held.splits()).toMatchObject([{ worker: isOn(leaving) }]);
  await expect.poll(() => leaving.child.exitCode, { timeout: 120_000 }).toBe(0);
  await expectEachOnce(clicks, (await stream.stop()).totals.rows.written);
  await staying.stop();
  for (const { folders } of [leaving, staying])
    expect(Object.values(folders).flatMap((folder) => readdirSync(folder))).toEqual([]);
  expect(platform.errors()).toEqual([]);
}, 900_000);

test('out of time, it exits with 0, and another goes on with its plan, its split and its publish', async () => {
  const leaving = await startApart(['worker'], { TIDEGATE_DRAIN_SECONDS: '1' });
  const held = await Promise.all([
    runHeldAt('planning', /^CREATE TABLE .*_staging`/),
    runHeldAt('staging', /^INSERT INTO .*split/),
    runHeldAt('publishing', /MOVE PARTITION/),
  ]);
  await leaving.stop();
  expect(leaving.child.exitCode).toBe(0);
  expect(await held[1].splits()).toMatchObject([{ worker: null }]);
  for (const { gate } of held) gate.open();
  await startApart(['worker']);
  for (const { expectLoadedOnce } of held) await expectLoadedOnce();
}, 900_000);
