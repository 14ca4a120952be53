// Through a server, the Kafka sink runs in steps, and its position belongs to the task.
import { appendFileSync } from 'node:fs';
import { labUrl } from '@tidegate/lab';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { JavaClient } from '../kafka/java-client.ts';
import { addDatasources, writeDay } from './fixtures.ts';
import { Client, startPlatform, until, type Platform } from './platform.ts';
import { addStream } from './stream-fixtures.ts';

let platform: Platform, admin: Client, lake: string, java: JavaClient;

beforeAll(async () => {
  ({ platform, admin } = await startPlatform());
  lake = await addDatasources(admin);
  java = await JavaClient.start(await labUrl('kafka'));
  await admin.post('datasources', { name: 'bus', type: 'kafka', connection: await labUrl('kafka') });
});
afterAll(() => Promise.all([platform.close(), java.close()]));

const task = (name: string, source: object, topic: string) => ({
  name,
  sources: [{ connection: 'lake', ...source }],
  sinks: [{ type: 'kafka', connection: 'bus', topic }],
});
const values = async (topic: string) => (await java.consume(topic, 'read_committed')).map(({ value }) => value);

test('a task sends all its splits in one transaction, and not a second time', async () => {
  const topic = await java.createTopic();
  for (const day of ['2026-01-01', '2026-01-02']) await writeDay(lake, 'orders', day);
  await admin.post('tasks', {
    definition: task('orders', { type: 'file', path: 'dw/orders', format: 'parquet' }, topic),
  });
  expect((await admin.load('orders')).rows.written).toBe(20);
  expect((await admin.send('POST', 'tasks/orders/runs', {})).body.error.code).toBe('repeated_append');
  expect(new Set(await values(topic)).size).toBe(20);
  expect(await values(topic)).toHaveLength(20);
});

test("two tenants' tasks of one name each have their position", async () => {
  const topic = await java.createTopic();
  await admin.post('/tenants', { slug: 'other', name: 'Other' });
  const abroad = new Client(admin.url, admin.headers, 'other');
  await abroad.post('datasources', { name: 'lake', type: 'file', connection: lake });
  await abroad.post('datasources', { name: 'bus', type: 'kafka', connection: await labUrl('kafka') });
  const definition = task('twin', { type: 'tail', path: 'twin.log', until: 'caught_up' }, topic);
  for (const tenant of [admin, abroad]) await tenant.post('tasks', { definition });
  for (const [tenant, line] of [
    [admin, 'a'],
    [abroad, 'b'],
    [admin, 'c'],
  ] as const) {
    appendFileSync(`${lake}/twin.log`, `${line}\n`);
    await tenant.load('twin');
  }
  expect(await values(topic)).toEqual(['a', 'a', 'b', 'b', 'c']);
});

test("a reset of a stream outranks Kafka's position, once", async () => {
  const topic = await java.createTopic();
  appendFileSync(`${lake}/app.log`, 'a\nb\n');
  const stream = await addStream(admin, task('tailed', { type: 'tail', path: 'app.log' }, topic));
  const sends = async (count: number) => {
    await stream.start();
    await until(async () => (await values(topic)).length >= count, `${count} lines`);
    await stream.stop();
  };
  await sends(2);
  await admin.post('tasks/tailed/cursors/reset', { to: `${lake}/app.log:2`, appendAgain: true });
  await sends(3);
  await admin.post('tasks/tailed/cursors/reset', { to: null, appendAgain: true });
  await sends(5);
  appendFileSync(`${lake}/app.log`, 'c\n');
  await sends(6);
  expect(await values(topic)).toEqual(['a', 'b', 'b', 'a', 'b', 'c']);
});
