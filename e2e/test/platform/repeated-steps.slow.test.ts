// A step that is repeated through no fault of its run must not end that run.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { sql } from '../harness.ts';
import { addDatasources, dailyTask, ordersTable, writeDay } from './fixtures.ts';
import { gatedClickHouse } from './gate.ts';
import { Platform, until, type Client } from './platform.ts';

const DAY = '2026-01-01';
const platform = new Platform();
let admin: Client, lake: string;

beforeAll(async () => {
  admin = await platform.signIn(await platform.start(['api', 'scheduler']));
  lake = await addDatasources(admin);
});
afterAll(() => platform.close());

async function runHeldAt(name: string, statement: RegExp) {
  const [gate, table] = [await gatedClickHouse(statement), await ordersTable()];
  await writeDay(lake, name, DAY);
  await admin.post('datasources', { name, type: 'clickhouse', connection: gate.url });
  await admin.post('tasks', { definition: dailyTask(name, table, { sink: { connection: name } }) });
  const run = await admin.post(`tasks/${name}/runs`, { date: DAY });
  await until(() => gate.held.length > 0);
  return { gate, table, run };
}

test("a worker's pause does not count as one of the deaths that fail an attempt", async () => {
  const worker = await platform.start(['worker'], { TIDEGATE_STALL_SECONDS: '60' });
  const { gate, run } = await runHeldAt('paused', /^CREATE TABLE .*_staging`/);
  await platform.sql('UPDATE "Attempt" SET revivals = 5 WHERE "runId" = $1', [run.id]);
  worker.child.kill('SIGSTOP');
  gate.open();
  await sleep(8000);
  worker.child.kill('SIGCONT');
  expect(await admin.end(run)).toMatchObject({ status: 'succeeded', attempts: 1 });
  await worker.stop();
});

test('a run whose sink moves to another pool during its checks publishes from there', async () => {
  const first = await platform.start(['worker']);
  const { gate, table, run } = await runHeldAt('moved', /_staging` ATTACH/);
  await admin.ok('PUT', 'quota', { pools: ['office'] });
  for (const [name, connection] of [
    ['moved', gate.url],
    ['lake', lake],
  ])
    await admin.ok('PATCH', `datasources/${name}`, { pool: 'office', connection });
  gate.open();
  await until(() => first.output().includes('has moved to another pool'));
  expect(await sql(`SELECT count() FROM ${table}`)).toEqual(['0']);
  const second = await platform.start(['worker'], { TIDEGATE_POOLS: 'office' });
  expect(await admin.end(run)).toMatchObject({ status: 'succeeded', attempts: 1 });
  await admin.ok('PATCH', 'datasources/lake', { pool: null });
  await Promise.all([first.stop(), second.stop()]);
});

test('a cancelled run that has decided to publish is not said to have published nothing', async () => {
  const first = await platform.start(['worker']);
  const { gate, table, run } = await runHeldAt('decided', /REPLACE PARTITION/);
  await first.stop('SIGKILL');
  gate.open();
  await admin.post(`runs/${run.id}/cancel`, {});

  const disk = join(platform.home, 'broken');
  writeFileSync(disk, '');
  await platform.start(['worker'], { TMPDIR: disk });
  const isHeldUp = async () => (await admin.list(`runs/${run.id}/log?search=held up`)).length > 0;
  await until(async () => (await isHeldUp()) || (await admin.get(`runs/${run.id}`)).finishedAt);
  expect((await admin.get(`runs/${run.id}`)).status).toBe('running');

  rmSync(disk);
  mkdirSync(disk);
  expect(await admin.end(run)).toMatchObject({ status: 'succeeded', rows: { written: 10 } });
  expect(await sql(`SELECT count() FROM ${table}`)).toEqual(['10']);
});
