// One record that a sink cannot take is a reject, and the stream goes on.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { clickHouseUrl, load, newFolder, newTable, sql } from '../harness.ts';
import { describeKudu, newTarget } from '../kudu-sink/tables.ts';
import { newDatabase, SYSTEMS } from '../sql-sinks.ts';
import { rejectsSink, streamOfLog } from './records.ts';

async function reasonsOf(source: object, sink: object, records: object[], job?: object) {
  const rejects = rejectsSink();
  const stream = await streamOfLog(source, [sink, rejects.sink], job);
  await stream.send(records);
  await stream.stop();
  return (await rejects.reasons()).map((reason) => reason.replace(/^The record (.*, which )?/, ''));
}

const FINE = '2026-01-01 00:00:00.123456789';
const TOO_FINE = 'has more than 6 fractional digits; see finer_times.';
const REPLACED = 'is replaced by a later record of its batch that has the same key.';
const VERSIONS = [{ id: 1, v: 'old' }, { id: 2, v: 'old' }, { id: 1, v: 'new' }, { v: 'old' }];

test('Parquet files get no nanoseconds, and no value that a partition cannot have', async () => {
  const [path, schema] = [join(newFolder(), 'out'), { site: 'string', at: 'timestamp' }];
  const sink = { type: 'file', path, format: 'parquet', mode: 'append', partition_by: 'site' };
  const records = [{ site: 'a', at: FINE }, { site: '' }, { site: 'x'.repeat(300) }, { site: 'a', at: '2026-01-01' }];
  expect(await reasonsOf({ schema }, sink, records)).toEqual([
    TOO_FINE,
    'reads back from a partition as NULL.',
    expect.stringContaining('too long'),
  ]);
  const transforms = [{ type: 'sql', query: 'select site, at from input' }];
  expect(await reasonsOf({ schema, finer_times: 'cut' }, sink, [{ site: 'a', at: FINE }, { at: 1 }])).toHaveLength(1);
  expect(await reasonsOf({ schema }, sink, [{ site: 'a', at: FINE }], { transforms })).toEqual([TOO_FINE]);
  expect(await sql(`SELECT at FROM file('${path}/*/*.parquet') ORDER BY at`)).toEqual([
    '2026-01-01 00:00:00.000000',
    '2026-01-01 00:00:00.123456',
  ]);
});

test('a ClickHouse upsert takes the last record of a key, with its nanoseconds', async () => {
  const table = await newTable(
    `(id Int64, v String, at Nullable(DateTime64(9, 'UTC'))) ENGINE = MergeTree ORDER BY id`,
  );
  const sink = { type: 'clickhouse', connection: await clickHouseUrl(), table, mode: 'upsert', key: 'id' };
  const records = [...VERSIONS, { id: 2, v: 'new', at: FINE }];
  expect(await reasonsOf({}, sink, records)).toEqual([REPLACED, REPLACED, 'must have a value.']);
  expect(await sql(`SELECT * FROM ${table} ORDER BY id`)).toEqual(['1\tnew\t\\N', `2\tnew\t${FINE}`]);
});

test.each(SYSTEMS)('a %s upsert takes the last record of a key, and only the members of an enum', async (type) => {
  const create = (member: string) => `CREATE TABLE t (id int PRIMARY KEY, v ${member})`;
  const members = "ENUM ('old', 'new')";
  const statements = type === 'mysql' ? [create(members)] : [`CREATE TYPE age AS ${members}`, create('age')];
  const db = await newDatabase(type, ...statements);
  const sink = { type, connection: db.connection, table: 't', mode: 'upsert' };
  expect(await reasonsOf({}, sink, [...VERSIONS, { id: 2, v: 'odd' }])).toEqual([
    REPLACED,
    'must have a value.',
    expect.stringMatching(/is none of|is not a value/),
  ]);
  expect(await db.rows('id, v')).toEqual(['1 new', '2 old']);
});

describeKudu('records into Kudu', () => {
  test('an upsert takes the last record of a key, and none outside the ranges or with too long a key', async () => {
    const target = await newTarget();
    const range = { columns: 'at', partitions: [{ from: '2026-01-01 00:00:00', to: '2026-02-01 00:00:00' }] };
    const first = "SELECT TIMESTAMP '2026-01-01' AS at, 'a' AS a, 'b' AS b, 0 AS n";
    await load(await target.job(first, { mode: 'upsert', key: ['at', 'a', 'b'], range }));
    const good = { at: '2026-01-31 23:59:59.999999', a: 'a', b: 'b' };
    const long = 'x'.repeat(9000);
    const records = [{ n: 1 }, { n: 2 }, { at: '2026-02-01' }, { at: '2025-12-31 23:59:59.9' }, { a: long, b: long }];
    const sink = { type: 'kudu', connection: target.connection, table: target.table, mode: 'upsert' };
    const outside = 'is outside 2026-01-01 to 2026-01-31.';
    expect(
      await reasonsOf(
        {},
        sink,
        records.map((own) => ({ ...good, ...own })),
      ),
    ).toEqual([REPLACED, outside, outside, expect.stringContaining('is longer than')]);
    expect((await target.rows()).map((row) => row.at(-1))).toEqual(['0', '2']);
  });
});
