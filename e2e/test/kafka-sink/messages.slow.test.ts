import { connectors } from '@tidegate/connectors';
import { rollBackRun } from '@tidegate/engine';
import { secureKafkaUrl } from '@tidegate/lab';
import { expect, test, vi } from 'vitest';
import { Sender } from '../../../libs/connectors/src/kafka/sink/sender.ts';
import { schemaRules } from '../conformance/context.ts';
import { clickHouseUrl, load, newTable, plan, run } from '../harness.ts';
import { uniqueName } from '../kafka/java-client.ts';
import { publishedBy, steppedRun } from '../stepped-run.ts';
import { range } from '../streams/numbers.ts';
import { useKafka } from './support.ts';

const kafka = useKafka();
const numbered = (count: number) => `SELECT range AS n FROM range(${count})`;

schemaRules(
  connectors.sinks.find(({ type }) => type === 'kafka')!,
  async () => ({ connection: kafka.url, topic: 'orders' }),
);

test.each(['none', 'gzip', 'snappy', 'lz4'])('Java reads what is compressed with %s', async (compression) => {
  const topic = await kafka.java.createTopic();
  await load(
    await kafka.job('SELECT range AS n, md5(range::VARCHAR) AS text FROM range(30000)', topic, { compression }),
  );
  expect(await kafka.numbers(topic)).toEqual(range(0, 30_000));
});

test.each([
  ['sasl', '?mechanism=PLAIN'],
  ['sasl', '?mechanism=SCRAM-SHA-256'],
  ['tls', ''],
  ['saslTls', ''],
] as const)('it writes over %s%s', async (kind, query) => {
  const topic = uniqueName('secure');
  await load(await kafka.job(numbered(3), topic, { connection: (await secureKafkaUrl(kind)) + query, partitions: 1 }));
  expect(await kafka.numbers(topic)).toEqual([0, 1, 2]);
});

test('a topic that is closed to the user is refused', async () => {
  const topic = await kafka.java.createTopic();
  await kafka.java.allowOnly(topic, 'another');
  const refused = async () =>
    (await run(await kafka.job(numbered(1), topic, { connection: await secureKafkaUrl('sasl') }))).error;
  await expect.poll(refused).toMatchObject({ code: 'access_denied', message: expect.stringContaining(topic) });
});

test("keys go where Java's producer puts them, in order", async () => {
  const [ours, javas] = [
    await kafka.java.createTopic({ partitions: 7 }),
    await kafka.java.createTopic({ partitions: 7 }),
  ];
  const rows =
    "SELECT repeat('潮', range % 5) || repeat('x', range % 7) AS who, range::VARCHAR AS text FROM range(300)";
  await load(await kafka.job(rows, ours, { format: 'lines', message_key: 'who' }, { verify: 'full' }));
  await kafka.java.produce(
    javas,
    range(0, 300).map((n) => ({ key: '潮'.repeat(n % 5) + 'x'.repeat(n % 7), value: String(n) })),
  );
  const placed = async (topic: string) =>
    (await kafka.java.consume(topic)).map(({ partition, key, value }) => [partition, key, value]);
  expect(await placed(ours)).toEqual(await placed(javas));
});

test.each([
  [{ message_key: 'id' }, '9007199254740993', '{"id":9007199254740993,"day":"2026-01-31","text":"a"}'],
  [{ message_key: ['day', 'id'], format: 'lines' }, '{"day":"2026-01-31","id":9007199254740993}', 'a'],
  [{ message_key: 'id', format: 'lines', columns: { day: { omit: true } } }, '9007199254740993', 'a'],
  [
    { columns: { id: { omit: true }, on: { from: 'day' }, app: { value: 'web' } } },
    null,
    '{"on":"2026-01-31","text":"a","app":"web"}',
  ],
])('%j', async (options, key, value) => {
  const topic = await kafka.java.createTopic();
  await load(
    await kafka.job("SELECT 9007199254740993 AS id, DATE '2026-01-31' AS day, 'a' AS text", topic, options, {
      verify: 'full',
    }),
  );
  expect(await kafka.java.consume(topic)).toMatchObject([{ key, value }]);
});

test('without a key the partitions get equal shares, unless one is named', async () => {
  const counts = async (options: object) => {
    const topic = uniqueName('spread');
    await load(await kafka.job(numbered(30), topic, { partitions: 3, ...options }));
    const records = await kafka.java.consume(topic);
    return [0, 1, 2].map((index) => records.filter(({ partition }) => partition === index).length);
  };
  expect(await counts({})).toEqual([10, 10, 10]);
  expect(await counts({ partition: 2 })).toEqual([0, 0, 30]);
});

test.each([
  ['unhex(hex)', ['ff00fe0a', '', '0d0a']],
  ['decode(unhex(hex))', ['e6bdae0a000d', '', 'efbbbf61', '2020', '5c4e', 'e280a8']],
])('lines keeps the bytes of %s', async (sql, values) => {
  const topic = await kafka.java.createTopic();
  const rows = `SELECT ${sql} AS raw_message FROM unnest(${JSON.stringify(values).replaceAll('"', "'")}) t(hex)`;
  await load(await kafka.job(rows, topic, {}, { verify: 'full' }));
  expect((await kafka.java.consume(topic, 'read_committed', true)).map(({ value }) => value)).toEqual(values);
});

test('every type of ClickHouse arrives exactly', async () => {
  const columns: [type: string, sql: string, json: string][] = [
    ['Int8', '-128', '-128'],
    ['Int64', '-9223372036854775808', '-9223372036854775808'],
    ['UInt64', '18446744073709551615', '18446744073709551615'],
    ['Int128', "'-170141183460469231731687303715884105728'", '"-170141183460469231731687303715884105728"'],
    ['Float32', '0.1', '0.1'],
    ['Float64', 'nan', '"NaN"'],
    ['Decimal(38, 10)', "'1234567890123456789012345678.0123456789'", '1234567890123456789012345678.0123456789'],
    ['Bool', 'true', 'true'],
    ['String', "'a\"\\n潮😀'", '"a\\"\\n潮😀"'],
    ['LowCardinality(Nullable(String))', 'NULL', 'null'],
    ["Enum8('on' = 1)", "'on'", '"on"'],
    ['UUID', "'123e4567-e89b-12d3-a456-426614174000'", '"123e4567-e89b-12d3-a456-426614174000"'],
    ['IPv4', "'10.0.0.1'", '"10.0.0.1"'],
    ['Date32', "'1900-01-01'", '"1900-01-01"'],
    ["DateTime('Asia/Shanghai')", "'2026-01-31 08:00:00'", '"2026-01-31T00:00:00Z"'],
    ["DateTime64(9, 'UTC')", "'2026-01-31 10:00:00.123456789'", '"2026-01-31T10:00:00.123456789Z"'],
    ['Array(Array(Nullable(Int64)))', '[[9007199254740993, NULL], []]', '[[9007199254740993,null],[]]'],
    ['Map(Int32, String)', "{1: 'a'}", '{"1":"a"}'],
    ['Array(Tuple(sku String, qty UInt8))', "[('a', 2)]", '[{"sku":"a","qty":2}]'],
  ];
  const table = await newTable(
    `(${columns.map(([type], at) => `c${at} ${type}`).join(', ')}) ENGINE = MergeTree ORDER BY c0`,
    `(${columns.map(([, sql]) => sql).join(', ')})`,
  );
  const topic = await kafka.java.createTopic();
  const sources = [{ type: 'clickhouse', connection: await clickHouseUrl(), table }];
  await load({ verify: 'full', sources, sinks: [kafka.sink(topic)] });
  expect(await kafka.values(topic)).toEqual([`{${columns.map(([, , json], at) => `"c${at}":${json}`).join(',')}}`]);
});

test('a low size limit makes smaller batches, and a message over it fails the run by name', async () => {
  const topic = await kafka.java.createTopic({ settings: { 'max.message.bytes': 2000 } });
  await load(await kafka.job(numbered(1000), topic));
  const { error } = await run(
    await kafka.job("SELECT unnest(['small', 'huge' || repeat('x', 3000)]) AS raw_message", topic),
  );
  expect(error).toMatchObject({ code: 'value_does_not_fit', message: expect.stringMatching(/3004 bytes.*"hugexxx/) });
  expect(await kafka.valuesThroughMarker(topic)).toEqual(range(0, 1000).map((n) => `{"n":${n}}`));
});

test.each([
  ['drops', () => undefined],
  ['alters', (key: Uint8Array | null) => ({ key, value: Buffer.from('{"n":999}') })],
  ['gives another key to', (_: unknown, value: Uint8Array | null) => ({ key: Buffer.from('other'), value })],
])('a writer that %s a message fails the check, and nothing is committed', async (_, change) => {
  const topic = await kafka.java.createTopic();
  const spy = vi.spyOn(Sender.prototype, 'add').mockImplementationOnce(function (this: Sender, index, { key, value }) {
    spy.mockRestore();
    const changed = change(key, value);
    return changed !== undefined && this.add(index, changed);
  });
  expect((await run(await kafka.job(numbered(5), topic, { message_key: 'n' }))).error?.code).toBe('check_failed');
  expect(await kafka.valuesThroughMarker(topic)).toEqual([]);
  expect((await kafka.values(topic, 'read_uncommitted')).length).toBeGreaterThan(4);
});

test.each([
  [{ mode: 'overwrite' }, /mode.*only appends/],
  [{ check_sql: 'select 1' }, /check_sql.*cannot be taken back/],
  [{ compression: 'zstd' }, /zstd cannot be written/],
  [{ topic: '_tidegate_positions' }, /reserved/],
  [{ format: 'lines' }, /lines takes one column.*n \(/],
  [{ message_key: 'm' }, /no column "m"/],
  [{ partition: 1 }, /only partitions 0 to 0/],
  [{ transaction_timeout: '1d' }, /no transaction of 86400 s/],
])('%j is refused', async (options, message) => {
  const { error } = await run(await kafka.job(numbered(1), await kafka.java.createTopic(), options));
  expect(error).toMatchObject({ code: 'bad_job', message: expect.stringMatching(message) });
});

test('a NULL line is no tombstone', async () => {
  const job = await kafka.job('SELECT NULL::VARCHAR AS raw_message', await kafka.java.createTopic());
  expect((await run(job)).error).toMatchObject({
    code: 'value_does_not_fit',
    hint: expect.stringContaining('if_null'),
  });
});

test('an empty source succeeds', async () => {
  const topic = await kafka.java.createTopic();
  await load(await kafka.job(numbered(0), topic));
  expect(await kafka.valuesThroughMarker(topic)).toEqual([]);
});

test('a plan creates nothing, and says what consumers see', async () => {
  const job = await kafka.job(numbered(1), uniqueName('planned'));
  for (let times = 0; times < 2; times++) {
    const [sink] = (await plan(job)).sources[0].sinks;
    expect(sink.creates).toMatch(/^CREATE TOPIC planned/);
    expect(sink.effect.join(' ')).toMatch(/cannot be rolled back.*read_uncommitted/);
  }
});

test('a rollback is refused', async () => {
  const document = await kafka.job(numbered(1), await kafka.java.createTopic());
  const published = await publishedBy(document);
  const { job, options } = await steppedRun(document);
  expect((await rollBackRun(job, [published], options)).error?.code).toBe('unsupported');
});

test('sinks that cannot share a transaction are refused', async () => {
  const job = await kafka.job(numbered(1), 'one');
  job.sinks.push(kafka.sink('other', { connection: await secureKafkaUrl('sasl') }));
  expect((await run(job)).error).toMatchObject({
    code: 'unsupported',
    message: expect.stringContaining('share one transaction'),
  });
});
