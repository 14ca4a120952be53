import { freePort } from '@tidegate/lab';
import { expect, test } from 'vitest';
import { clickHouseUrl, load, newFolder, newTable, plan, run, sql } from '../harness.ts';
import { uniqueName } from './java-client.ts';
import { jsonFolder, numbersFrom, range, sharedKafka, startStream } from './sources.ts';

const kafka = sharedKafka();
const untilCaughtUp = (topic: unknown, more: object = {}) =>
  numbersFrom(kafka.url, { topic, until: 'caught_up', ...more });

test('an append goes on from its saved offsets, and tells the group', async () => {
  const [topic, group, out] = [await kafka.java.createTopic({ partitions: 4 }), uniqueName('group'), jsonFolder()];
  const job = { name: topic, sources: [untilCaughtUp(topic, { group })], sinks: [out.sink] };
  await kafka.java.produceNumbered(topic, 0, 100);
  expect((await load(job)).cursors).toMatchObject([{ from: null, to: `${topic}:0=25,1=25,2=25,3=25` }]);
  expect((await load(job)).rows.written).toBe(0);
  await kafka.java.produceNumbered(topic, 100, 104);
  await load(job);
  expect(out.numbers()).toEqual(range(0, 104));
  expect(out.files()).toHaveLength(2);
  expect(Object.values(await kafka.java.groupOffsets(group))).toEqual([26, 26, 26, 26]);
});

test('K1 a run that fails moves neither its offsets nor the group', async () => {
  const [topic, group] = [await kafka.java.createTopic(), uniqueName('group')];
  const table = await newTable('(n Int64) ENGINE = MergeTree ORDER BY n');
  const sink = { type: 'clickhouse', connection: await clickHouseUrl(), table, mode: 'append' };
  const job = (more = {}) => ({
    name: topic,
    sources: [untilCaughtUp(topic, { group })],
    sinks: [{ ...sink, ...more }],
  });
  await kafka.java.produceNumbered(topic, 0, 10);
  expect((await run(job({ check_sql: `select count() + 1 from ${table}` }))).status).toBe('check_failed');
  expect(await kafka.java.groupOffsets(group)).toEqual({});
  await load(job());
  expect((await sql(`SELECT n FROM ${table} ORDER BY n`)).map(Number)).toEqual(range(0, 10));
});

test('an overwrite reads from start each time, with types from a sample', async () => {
  const [topic, out] = [await kafka.java.createTopic(), jsonFolder({ mode: 'overwrite', scope: 'all' })];
  const job = { name: topic, sources: [untilCaughtUp(topic, { schema: undefined })], sinks: [out.sink] };
  for (const end of [3, 6]) {
    await kafka.java.produceNumbered(topic, end - 3, end);
    await load(job);
    expect(out.numbers()).toEqual(range(0, end));
  }
  expect((await plan(job)).sources[0].columns).toMatchObject([{ name: 'n' }]);
});

test('a topic can be added to a job that has run', async () => {
  const [a, b, out] = [await kafka.java.createTopic(), await kafka.java.createTopic(), jsonFolder()];
  await kafka.java.produceNumbered(a, 0, 3);
  await kafka.java.produceNumbered(b, 3, 10);
  for (const topics of [[a], [a, b]]) await load({ name: a, sources: [untilCaughtUp(topics)], sinks: [out.sink] });
  expect(out.numbers()).toEqual(range(0, 10));
});

test("K6 ids stay exact, and untidy records are published as rejects with the batch's rows", async () => {
  const topic = await kafka.java.createTopic();
  await kafka.java.produce(topic, ['{"id":9007199254740993,"age":3}', '{"id":', { value: null }, '{"id":2,"age":"x"}']);
  const table = await newTable('(id Int64, age Nullable(Int32)) ENGINE = MergeTree ORDER BY id');
  const sink = { type: 'clickhouse', connection: await clickHouseUrl(), table, mode: 'append' };
  const job = { name: topic, sources: [untilCaughtUp(topic, { schema: undefined })], sinks: [sink] };
  expect((await run(job)).error).toMatchObject({ code: 'bad_data', message: expect.stringMatching(/offset 1\b/) });
  const rejects = jsonFolder({ from: 'rejects' });
  await load({ ...job, sinks: [sink, rejects.sink] });
  expect(await sql(`SELECT * FROM ${table}`)).toEqual(['9007199254740993\t3']);
  expect(rejects.rows()).toMatchObject([1, 2, 3].map((offset) => ({ origin: topic, partition: 0, offset })));
});

test('a stream from latest loses nothing while it is stopped, though its first batch was empty', async () => {
  const [topic, out, state] = [await kafka.java.createTopic({ partitions: 2 }), jsonFolder(), newFolder()];
  const sources = [numbersFrom(kafka.url, { topic, start: 'latest' })];
  const job = { name: topic, stream: { every: '1s', max_rows: 40 }, sources, sinks: [out.sink] };
  await kafka.java.produce(topic, ['{"n":-1}']);
  const first = startStream(job, state);
  await first.hasWritten(0);
  await first.stop();
  await kafka.java.produceNumbered(topic, 0, 100);
  const second = startStream(job, state);
  await second.hasWritten(100);
  await kafka.java.addPartitions(topic, 3);
  await kafka.java.produceNumbered(topic, 100, 106);
  await second.hasWritten(106);
  expect((await second.stop()).error).toBeNull();
  expect(out.numbers()).toEqual(range(0, 106));
  expect(
    second
      .reports()
      .slice(0, 3)
      .map(({ rows }) => rows.written),
  ).toEqual([40, 40, 20]);
  expect(second.events.find(({ kind }) => kind === 'backlog')).toMatchObject({ backlog: { rows: 60 } });
});

test('a stream waits for the first topic of its pattern', async () => {
  const [prefix, out] = [uniqueName('logs'), jsonFolder()];
  const sources = [numbersFrom(kafka.url, { topic: `${prefix}.*`, start: 'latest' })];
  const stream = startStream({ name: prefix, stream: { every: '1s' }, sources, sinks: [out.sink] });
  await stream.hasWritten(0);
  await kafka.java.produceNumbered(await kafka.java.createTopic({ name: `${prefix}.a` }), 0, 5);
  await stream.hasWritten(5);
  expect(out.numbers()).toEqual(range(0, 5));
});

test('K4 ends a stream', async () => {
  const [topic, out, state] = [await kafka.java.createTopic(), jsonFolder(), newFolder()];
  const job = { name: topic, stream: { every: '1s' }, sources: [numbersFrom(kafka.url, { topic })], sinks: [out.sink] };
  await kafka.java.produceNumbered(topic, 0, 100);
  const first = startStream(job, state);
  await first.hasWritten(100);
  await first.stop();
  await kafka.java.produceNumbered(topic, 100, 600);
  await kafka.java.deleteRecords(topic, 0, 500);
  expect((await startStream(job, state).ended).error?.message).toContain(`offsets 100 to 499 of ${topic}-0`);
  expect(out.numbers()).toEqual(range(0, 100));
});

test.each([{ start: 'latest' }, { start: 'group', group: uniqueName('group'), fallback: 'latest' }])(
  'a stream with %j loses nothing while its first batch fails',
  async (options) => {
    const [topic, out, state] = [await kafka.java.createTopic(), jsonFolder(), newFolder()];
    const job = { name: topic, stream: { every: '1s' }, sources: [numbersFrom(kafka.url, { topic, ...options })] };
    const down = { type: 'clickhouse', connection: `http://127.0.0.1:${await freePort()}`, table: 'a.b' };
    await kafka.java.produce(topic, ['{"n":-1}']);
    const first = startStream({ ...job, sinks: [{ ...down, mode: 'append' }] }, state);
    await expect.poll(() => first.reports()[0]?.error, { timeout: 60_000 }).toBeTruthy();
    await first.stop();
    await kafka.java.produceNumbered(topic, 0, 5);
    await startStream({ ...job, sinks: [out.sink] }, state).hasWritten(0);
    expect(out.numbers()).toEqual(range(0, 5));
  },
);

test('a job says what an open transaction has held back', async () => {
  const [topic, out] = [await kafka.java.createTopic(), jsonFolder()];
  await kafka.java.produceNumbered(topic, 0, 3);
  const open = await kafka.java.begin();
  await open.produce(topic, ['{"n":-1}']);
  await kafka.java.produceNumbered(topic, 3, 6);
  const { notes } = await load({ name: topic, sources: [untilCaughtUp(topic)], sinks: [out.sink] });
  await open.abort();
  expect(out.numbers()).toEqual(range(0, 3));
  expect(notes.join()).toContain(`An open transaction holds back ${topic}-0 from offset 3.`);
});

test('a stream of 300 partitions that end in markers comes to rest', async () => {
  const [topic, group, out] = [await kafka.java.createTopic({ partitions: 300 }), uniqueName('group'), jsonFolder()];
  const transaction = await kafka.java.begin(topic);
  await kafka.java.produceNumbered(topic, 0, 600, undefined, { 'transactional.id': topic });
  await transaction.commit();
  const sources = [numbersFrom(kafka.url, { topic, group })];
  const stream = startStream({ name: topic, stream: { every: '1s', max_rows: 100 }, sources, sinks: [out.sink] });
  await stream.hasWritten(600);
  const offsets = async () => Object.values(await kafka.java.groupOffsets(group));
  await expect.poll(offsets, { timeout: 60_000 }).toEqual(Array(300).fill(3));
  const looks = stream.events.length;
  await expect.poll(() => stream.events.length, { timeout: 60_000 }).toBeGreaterThan(looks + 4);
  expect(stream.events.slice(-3)).toMatchObject(Array(3).fill({ kind: 'backlog', backlog: { rows: 0 } }));
  expect(out.numbers()).toEqual(range(0, 600));
});
