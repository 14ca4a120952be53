// Each endless source reaches a task through a datasource, with its roots and grants.
import { once } from 'node:events';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { labUrl } from '@tidegate/lab';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { newTable, sql } from '../harness.ts';
import { JavaClient } from '../kafka/java-client.ts';
import { addDatasources } from './fixtures.ts';
import { startPlatform, until, type Client, type Platform } from './platform.ts';
import { addHook, addStream, expectEachOnce } from './stream-fixtures.ts';

let platform: Platform, admin: Client, lake: string, java: JavaClient;

beforeAll(async () => {
  ({ platform, admin } = await startPlatform());
  lake = await addDatasources(admin);
  java = await JavaClient.start(await labUrl('kafka'));
  await admin.post('datasources', { name: 'bus', type: 'kafka', connection: await labUrl('kafka') });
});
afterAll(() => Promise.all([platform.close(), java.close()]));

const into = (table: string) => ({ type: 'clickhouse', connection: 'reports', table, mode: 'append' });
const task = (name: string, source: object, sink: object, settings = {}) => ({
  name,
  stream: { every: '1s' },
  ...settings,
  sources: [source],
  sinks: [sink],
});
const written = (stream, rows: number) => stream.when(({ totals }) => totals.rows.written >= rows, `${rows} rows`);

test('a log goes by tail into Kafka across a stop, and no path leaves its datasource', async () => {
  const topic = await java.createTopic();
  mkdirSync(`${lake}/logs`);
  writeFileSync(`${lake}/logs/app.log`, 'a\nb\n');
  const [source, sink] = [
    { type: 'tail', connection: 'lake', path: 'logs/app.log' },
    { type: 'kafka', connection: 'bus', topic },
  ];
  const stream = await addStream(admin, task('tailed', source, sink));
  await stream.start();
  await written(stream, 2);
  await stream.stop();
  appendFileSync(`${lake}/logs/app.log`, 'c\n');
  await stream.start();
  await written(stream, 3);
  await stream.stop();
  expect((await java.consume(topic, 'read_committed')).map(({ value }) => value)).toEqual(['a', 'b', 'c']);

  for (const options of [{ connection: undefined, path: `${lake}/logs/app.log` }, { path: '../app.log' }]) {
    const { status } = await admin.send('POST', 'plan', {
      definition: task('outside', { ...source, ...options }, sink),
    });
    expect(status, options.path).toBe(400);
  }
});

test('a socket is read through its datasource', async () => {
  const listener = createServer((client) => client.on('error', () => {}).write('one\ntwo\n'));
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void listener.close());
  const connection = `tcp://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  await admin.post('datasources', { name: 'wire', type: 'socket', connection });
  const table = await newTable();
  const stream = await addStream(admin, task('wired', { type: 'socket', connection: 'wire' }, into(table)));
  await stream.start();
  await written(stream, 2);
  await stream.stop();
  expect(await sql(`SELECT raw_message FROM ${table} ORDER BY 1`)).toEqual(['one', 'two']);
});

test('an Avro schema is read from a file datasource, with a grant on its folder', async () => {
  mkdirSync(`${lake}/schemas`);
  writeFileSync(
    `${lake}/schemas/n.avsc`,
    JSON.stringify({ type: 'record', name: 'N', fields: [{ name: 'n', type: 'int' }] }),
  );
  const typed = (avsc) =>
    task('typed', { type: 'fakestream', format: 'json', content: ['{"n":7}'], avsc }, { type: 'stdout' });
  const definition = typed({ connection: 'lake', path: 'schemas/n.avsc' });
  const analyst = await admin.invite('analyst');
  expect((await analyst.send('POST', 'tasks', { definition })).status).toBe(403);
  expect((await admin.send('POST', 'plan', { definition: typed(`${lake}/schemas/n.avsc`) })).status).toBe(400);
  await admin.ok('PATCH', `members/${analyst.id}`, {
    grants: [{ datasource: 'lake', direction: 'read', databases: ['schemas'] }],
  });
  const stream = await addStream(analyst, definition);
  await stream.start();
  await written(stream, 1);
  expect((await analyst.list(`${stream.path}/output`))[0].text).toContain('7');
});

test('a change of columns in a table that it joins stops the stream until it is accepted', async () => {
  const names = await newTable('(id Int32, size Int16) ENGINE = MergeTree ORDER BY id', '(1, 7)');
  const [table, heard] = [
    await newTable('(at Int64, size Int64) ENGINE = MergeTree ORDER BY at'),
    await addHook(admin, 'drift'),
  ];
  const definition = {
    name: 'drifting',
    stream: { every: '1s' },
    schema_drift: 'stop',
    alerts: ['drift'],
    sources: [
      { type: 'fakestream', name: 'ticks', metadata: { at: 'offset' } },
      { type: 'clickhouse', name: 'names', connection: 'reports', table: names },
    ],
    transforms: [{ type: 'sql', query: 'select at, size from ticks cross join names' }],
    sinks: [into(table)],
  };
  const stream = await addStream(admin, definition);
  const accept = (client: Client) => client.send('POST', `${stream.path}/restart`, { acceptSchema: true });
  await stream.start();
  await stream.advances();
  await stream.stop();
  expect((await accept(admin)).status).toBe(409);
  await sql(`ALTER TABLE ${names} MODIFY COLUMN size Int32`);
  await stream.start();
  expect((await stream.reaches('failed')).error.code).toBe('schema_changed');
  expect((await accept(await admin.token('run'))).status).toBe(403);
  expect((await accept(admin)).status).toBe(200);
  await stream.advances();
  await expectEachOnce(table, (await stream.stop()).totals.rows.written);
  await until(() => heard.length >= 4, 'four alerts');
  expect(heard.map(({ type }) => type)).toEqual([
    'stream.schema',
    'stream.failure',
    'stream.recovery',
    'stream.schema',
  ]);
});

test('runs that read Kafka until caught up go on from each other, and a stream goes on from them', async () => {
  const [topic, table] = [
    await java.createTopic({ partitions: 1 }),
    await newTable('(n Int64) ENGINE = MergeTree ORDER BY n'),
  ];
  const source = { type: 'kafka', connection: 'bus', topic, format: 'json' };
  const ending = { name: 'caught', sources: [{ ...source, until: 'caught_up' }], sinks: [into(table)] };
  await admin.post('tasks', { definition: ending });
  for (const from of [0, 10]) {
    await java.produceNumbered(topic, from, from + 10, '{"n":#}');
    expect((await admin.load('caught')).rows.written).toBe(10);
  }
  const [{ cursors }] = await admin.list('tasks/caught/cursors');
  await admin.post('tasks/caught/cursors/reset', { to: cursors[0].value.replace(/20$/, '25'), appendAgain: true });
  await java.produceNumbered(topic, 20, 30, '{"n":#}');
  const edit = { definition: task('caught', source, into(table)), version: 1 };
  await until(async () => (await admin.send('PUT', 'tasks/caught', edit)).status === 200, 'the runs to clean up');
  await admin.post('tasks/caught/stream/start');
  await until(async () => (await admin.get('tasks/caught/stream')).totals.rows.written >= 5, 'the rest');
  await admin.post('tasks/caught/stream/stop');
  expect(await sql(`SELECT count(), uniqExact(n), countIf(n BETWEEN 20 AND 24) FROM ${table}`)).toEqual(['25\t25\t0']);
});

test('a streaming SeaTunnel file is imported as a stopped stream, on the datasource of its brokers', async () => {
  const [topic, { host }] = [await java.createTopic(), new URL(await labUrl('kafka'))];
  await java.produce(topic, ['hello']);
  const text = `spark { spark.streaming.batchDuration = 1 }
    input { kafkaStream { topics = "${topic}", consumer.bootstrap.servers = "${host}", consumer.group.id = "${topic}",
      consumer.auto.offset.reset = earliest } }
    filter {}
    output { stdout {} }`;
  const { files, connections } = await admin.post('imports', {
    files: [{ name: 'imported.conf', text }],
    interval: '1h',
  });
  expect(files).toMatchObject([{ outcome: 'created', problem: null }]);
  expect(connections).toMatchObject([{ type: 'kafka', datasource: 'bus', isNew: false }]);
  expect((await admin.get('tasks/imported')).stream.state).toBe('stopped');
  await admin.post('tasks/imported/stream/start');
  const { text: printed } = await until(async () => (await admin.list('tasks/imported/stream/output'))[0], 'output');
  expect(printed).toContain('hello');
});
