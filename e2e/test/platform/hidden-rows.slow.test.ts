import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { newTable, parquetFolder } from '../harness.ts';
import { addDatasources, dailyTask, ordersTable, writeDay } from './fixtures.ts';
import { startPlatform, until } from './platform.ts';
import { addStream, printing } from './stream-fixtures.ts';

const DAY = '2026-01-01';
const VALUE = 'private-value';
let platform, admin, lake, readers;
const alerts: string[] = [];
const receiver = createServer(
  (request, response) => void text(request).then((body) => (alerts.push(body), response.end())),
);

beforeAll(async () => {
  ({ platform, admin } = await startPlatform());
  lake = await addDatasources(admin);
  readers = [await admin.invite('viewer'), await admin.invite('auditor')];
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${receiver.address().port}/`;
  await admin.post('channels', { name: 'all', settings: { type: 'webhook', url } });
});
afterAll(async () => {
  await platform?.close();
  receiver.close().closeAllConnections();
});

const textOf = async (client, path: string) => JSON.stringify(await client.get(path));

/** Each path quotes the value to an admin, and to no reader. */
async function expectHidden(paths: string[]) {
  for (const path of paths) {
    expect(await textOf(admin, path), path).toContain(VALUE);
    for (const reader of readers) expect(await textOf(reader, path), path).not.toContain(VALUE);
  }
}

async function expectAlertWithoutValue(task: string) {
  expect(await until(() => alerts.find((alert) => alert.includes(`"${task}"`)), 'an alert')).not.toContain(VALUE);
}

const pathsOf = ({ id, task }) => [
  ...['', '/log', '/log.txt', '/events'].map((part) => `runs/${id}${part}`),
  `runs?task=${task.name}`,
  'tasks',
];

test('a value that does not fit is quoted only to those who may see rows', async () => {
  await parquetFolder({ [`dt=${DAY}/part`]: `SELECT '${VALUE}' AS s` }, `${lake}/dw/misfit`);
  const table = await newTable('(s Int8, dt Date) ENGINE = MergeTree ORDER BY dt');
  await admin.post('tasks', { definition: dailyTask('misfit', table) });
  const run = await admin.run('misfit', { date: DAY });
  await expectHidden([...pathsOf(run), 'tasks/misfit', 'overview/troubles']);
  await expectAlertWithoutValue('misfit');
  expect((await readers[0].get(`runs/${run.id}`)).error).toMatchObject({
    code: 'value_does_not_fit',
    message: 'a value does not fit its column',
  });
  expect(await textOf(readers[1], `runs/${run.id}/log?kind=error`)).toContain('a value does not fit its column');
  expect(await textOf(await admin.token('run'), `runs/${run.id}`)).toContain(VALUE);
});

test("so is a failed assertion's example", async () => {
  const sources = [{ type: 'fake', schema: { s: 'string' }, rows: [[VALUE]] }];
  const sinks = [{ type: 'assert', rules: [{ column: 's', max_length: 3 }] }];
  await admin.post('tasks', { definition: { name: 'asserted', sources, sinks } });
  const run = await admin.run('asserted', { date: DAY });
  await expectHidden(pathsOf(run));
  await expectAlertWithoutValue('asserted');
  expect((await readers[0].get(`runs/${run.id}`)).error.message).toContain('1 row breaks');
});

test('so are the rows that a row hash finds to differ', async () => {
  await writeDay(lake, 'hashed', DAY);
  await admin.post('tasks', { definition: dailyTask('hashed', await ordersTable()) });
  const { id } = await admin.load('hashed', { date: DAY });
  const check = { name: 'row hash', status: 'mismatched', source: '1', target: '2', sink: 't', reason: `(${VALUE})` };
  await platform.sql(
    `INSERT INTO "Verification" (id, "tenantId", "runId", attempt, target, "isMatched", checks)
     SELECT gen_random_uuid(), "tenantId", id, 1, 't', false, $1 FROM "Run" WHERE id = $2`,
    [JSON.stringify([check]), id],
  );
  await expectHidden([`runs/${id}`, `runs/${id}/events`, `checks?run=${id}`, `checks/export?run=${id}&format=csv`]);
  expect((await readers[0].get(`runs/${id}`)).checks).toContainEqual({ ...check, reason: undefined });
});

test('so is the record that stops a stream', async () => {
  const source = { format: 'json', schema: { n: 'int' }, content: [`{"n":"${VALUE}"}`] };
  const stream = await addStream(admin, printing('stopped', source));
  await stream.start();
  await stream.reaches('failed');
  await expectHidden([stream.path, `${stream.path}/batches`, 'tasks']);
  await expectAlertWithoutValue('stopped');
});
