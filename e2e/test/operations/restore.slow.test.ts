import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { onFirst, proxyTo } from '../clickhouse-proxy.ts';
import { clickHouseUrl, sql } from '../harness.ts';
import { addDatasources, dailyTask, ordersTable, writeDay } from '../platform/fixtures.ts';
import { Platform, until } from '../platform/platform.ts';
import { expectEachOnce, linesTable, streamTask } from '../platform/stream-fixtures.ts';
import { newShell } from './documented.ts';

const DAY = '2026-01-01';

function newPlatform() {
  const platform = new Platform({ TIDEGATE_STALL_SECONDS: '15', TIDEGATE_LEASE_SECONDS: '60' });
  onTestFinished(() => platform.close(), 300_000);
  return platform;
}

test('after a restore to an earlier moment nothing runs unasked, and no row is lost or doubled', async () => {
  const [old, restored, shell] = [newPlatform(), newPlatform(), newShell()];
  const server = await old.start();
  let admin = await old.signIn(server);
  const lake = await addDatasources(admin);
  const [orders, clicks, ticks] = [await ordersTable(), await linesTable(), await ordersTable()];
  const streamWhen = (holds, what) => until(async () => holds(await admin.get('tasks/clicks/stream')), what, 200);
  const count = async (table) => Number(await sql(`SELECT count() FROM ${table}`));

  await admin.post('tasks', { definition: streamTask('clicks', clicks) });
  await admin.post('tasks/clicks/stream/start');
  await streamWhen(({ totals }) => totals.published > 0, 'a batch');
  await admin.post('tasks/clicks/stream/stop');
  await streamWhen(({ state }) => state === 'stopped', 'a stop');
  // Started, but with no batch in flight at the backup.
  await admin.ok('PUT', 'tasks/clicks/paused', { paused: true });
  await old.sql('UPDATE "Stream" SET "isWanted" = true');

  // A daily append, half a day from its next tick.
  const schedule = { cron: `0 ${(new Date().getUTCHours() + 12) % 24} * * *` };
  const source = { path: `dw/orders/dt=${DAY}`, partition: undefined };
  const sink = { mode: 'append', scope: undefined, columns: { dt: { value: '${dt}' } } };
  await writeDay(lake, 'orders', DAY);
  await admin.post('tasks', { definition: dailyTask('ticks', ticks, { schedule, source, sink }) });
  await admin.post('tasks', { definition: dailyTask('quiet', await ordersTable(), { source: { path: 'dw/orders' } }) });
  const earlier = await admin.load('quiet', { date: DAY });

  // The backup is taken while an overwrite has decided to publish.
  const hook = onFirst(/REPLACE PARTITION/, { before: () => shell.run(old, 'tidegate backup tidegate.backup') });
  await admin.post('datasources', {
    name: 'slow',
    type: 'clickhouse',
    connection: await proxyTo(await clickHouseUrl(), hook),
  });
  await admin.post('tasks', { definition: dailyTask('orders', orders, { sink: { connection: 'slow' } }) });
  const caught = await admin.post('tasks/orders/runs', { date: DAY });
  expect((await admin.get(`runs/${caught.id}?wait=280`)).status).toBe('succeeded');
  const backup = join(shell.cwd, 'tidegate.backup');
  expect(statSync(backup).mode & 0o077).toBe(0);

  // Life goes on: newer orders, a tick, and more clicks.
  const tickIsDue = `UPDATE "Task" SET "nextTickAt" = "nextTickAt" - interval '1 day' WHERE name = 'ticks'`;
  await writeDay(lake, 'orders', DAY, { amount: 2 });
  await admin.load('orders', { date: DAY });
  await old.sql(tickIsDue);
  const clicksAtBackup = await count(clicks);
  await admin.ok('PUT', 'tasks/clicks/paused', { paused: false });
  await until(async () => (await count(ticks)) === 10 && (await count(clicks)) > clicksAtBackup, 'more rows', 200);
  await server.stop();
  const clicksAtEnd = await count(clicks);

  const refusal = async (file: string) => (await restored.command(['restore', file]).ended).stderr;
  expect(await refusal(backup)).toContain('TIDEGATE_SECRET_KEYS is not set');
  expect(existsSync(join(restored.data, 'secret.keys'))).toBe(false);
  mkdirSync(restored.data, { recursive: true });
  cpSync(join(old.data, 'secret.keys'), join(restored.data, 'secret.keys'));
  writeFileSync(`${backup}.cut`, readFileSync(backup).subarray(0, -6));
  expect(await refusal(`${backup}.cut`)).toContain('this is not a whole backup');
  rmSync(`${backup}.cut`);

  const [held, left] = (await shell.run(restored, 'tidegate restore')).split('Tasks released: 1.');
  expect(held).toMatch(/default\/quiet +none/);
  expect(left).toMatch(new RegExp(`default/clicks +appends +${clicks}: `));
  expect(left).toMatch(new RegExp(`default/orders +was publishing to ${orders} +${DAY}`));
  expect(left).toMatch(/default\/ticks +appends/);
  expect(await refusal(backup)).toContain('a server has used this database');

  await restored.sql(tickIsDue);
  const again = await restored.start();
  admin.url = again.url;
  expect((await admin.send('GET', 'tasks')).status).toBe(401);
  admin = await restored.signIn(again);
  await admin.ok('PUT', 'tasks/clicks/paused', { paused: false });
  const tick = await until(async () => (await admin.list('runs?task=ticks'))[0], 'the tick');
  for (const path of ['tasks/ticks/runs', 'tasks/clicks/stream/start'])
    expect((await admin.send('POST', path)).body.error.code).toBe('held');
  expect((await admin.get('tasks/orders')).held).toBe(true);
  expect((await admin.send('POST', `runs/${earlier.id}/rollback`)).body.error.message).toContain('has been restored');
  // A released task runs, so by its end the others have had their chance.
  await admin.load('quiet', { date: DAY });
  for (const { id } of [tick, caught]) expect((await admin.get(`runs/${id}`)).status).toBe('queued');
  expect((await admin.get('tasks/clicks/stream')).state).toBe('failed');
  expect([await count(ticks), await count(clicks)]).toEqual([10, clicksAtEnd]);
  expect(await sql(`SELECT DISTINCT amount FROM ${orders}`)).toEqual(['2']);
  expect(await (await fetch(`${again.url}/metrics`)).text()).toContain('\ntidegate_tasks_held 3\n');
  expect(await restored.command(['release', 'default/clicks']).ended).toMatchObject({ code: 2 });

  // The remedies of the docs.
  await sql(`ALTER TABLE ${clicks} DELETE WHERE at >= ${clicksAtBackup}`);
  await shell.run(restored, 'tidegate release default/clicks');
  await admin.post(`runs/${tick.id}/cancel`);
  expect((await restored.command(['release', '--targets-checked']).ended).stdout).toContain('No task is held');
  expect(await admin.end(caught)).toMatchObject({ status: 'succeeded', rows: { written: 10 } });
  await until(async () => (await count(clicks)) > clicksAtEnd, 'the stream to catch up', 200);
  await admin.post('tasks/clicks/stream/stop');
  await streamWhen(({ state }) => state === 'stopped', 'a stop');
  await expectEachOnce(clicks, await count(clicks));
  expect(await sql(`SELECT count(), min(amount) FROM ${orders}`)).toEqual(['10\t2']);
  expect(await count(ticks)).toBe(10);
  expect((await admin.get('audit/verify')).problem).toBeNull();
  expect(restored.errors()).toEqual([]);
}, 1_200_000);
