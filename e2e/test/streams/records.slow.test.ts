import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { writeFileSync } from 'node:fs';
import type { ClientRequest } from 'node:http';
import { join } from 'node:path';
import { hdfsRpcUrl, labUrl } from '@tidegate/lab';
import { expect, onTestFinished, test } from 'vitest';
import { FOLDERS, isHidden, sparkRows } from '../file-sinks.ts';
import { clickHouseUrl, load, newFolder, newTable, sql, workTables } from '../harness.ts';
import { folderOf, hiveRows, namesIn, newHiveTable } from '../hive-harness.ts';
import { newDatabase, SYSTEMS } from '../sql-sinks.ts';
import { range } from './numbers.ts';
import { logOf, rejectsSink, streamOfLog } from './records.ts';

const ITEM = { type: 'record', name: 'Item', fields: [{ name: 'sku', type: 'string' }] };
const AVSC = {
  type: 'record',
  name: 'Event',
  fields: [
    { name: 'id', type: 'long' },
    { name: 'at', type: { type: 'long', logicalType: 'timestamp-millis' }, default: 1000 },
    { name: 'items', type: { type: 'array', items: ITEM }, default: [] },
    { name: 'note', type: ['null', 'string'] },
  ],
};
const numbered = (from: number, to: number, more: object = {}) => range(from, to).map((id) => ({ id, ...more }));

/** The folders that this process lists in HDFS from now on. */
function watchListings() {
  const listed: string[] = [];
  const watch = (message: unknown) => {
    const { pathname, searchParams } = new URL((message as { request: ClientRequest }).request.path, 'http://hdfs');
    if (searchParams.get('op') === 'LISTSTATUS') listed.push(pathname.replace('/webhdfs/v1', ''));
  };
  subscribe('http.client.request.start', watch);
  onTestFinished(() => void unsubscribe('http.client.request.start', watch));
  return listed;
}

test('a folder of HDFS gets one file for each batch, in the order of their names, and is not listed for each', async () => {
  const [folder, schemas, rejects] = [await FOLDERS.hdfs(), await FOLDERS.hdfs(), rejectsSink()];
  const schema = logOf([AVSC]);
  await load({
    sources: [{ type: 'file', path: schema.path, format: 'lines' }],
    sinks: [{ type: 'file', ...schemas.place, format: 'lines', mode: 'append' }],
  });
  const avsc = `${schemas.place.path}/${(await schemas.names()).find((name) => !isHidden(name))}`;
  const sink = { type: 'file', ...folder.place, format: 'parquet', mode: 'append' };
  const stream = await streamOfLog({ avsc }, [sink, rejects.sink], { stream: { every: '1s', max_rows: 100_000 } });
  const files = async () => (await folder.names()).filter((name) => !isHidden(name));
  await stream.send(['only a reject']);
  expect(await files()).toEqual([]);

  const { pathname } = new URL(folder.place.path);
  const listed = watchListings();
  await stream.send(numbered(0, 10, { items: [{ sku: 'a' }] }));
  // More than one segment.
  await stream.send(numbered(10, 1010, { note: 'x'.repeat(50_000) }));
  await stream.send(numbered(1010, 1020));
  await stream.stop();
  expect(listed.filter((path) => path.startsWith(pathname)).length).toBeGreaterThan(0);
  expect(listed).not.toContain(pathname);

  const names = await files();
  expect(names).toHaveLength(stream.reports().filter(({ rows }) => rows.written > 0).length);
  const firsts = await Promise.all(
    names.map(async (name) => Number(await sql(`SELECT min(id) FROM ${folder.table(name)}`))),
  );
  expect(firsts).toEqual(firsts.toSorted((a, b) => a - b));
  expect((await namesIn(pathname)).filter(isHidden).toSorted()).toEqual(['_SUCCESS', '_tidegate.id']);
  const query = `SELECT count(*), count(DISTINCT id), sum(size(items)), unix_millis(max(at)) FROM parquet.\`${await hdfsRpcUrl()}${pathname}\``;
  expect(await sparkRows(query)).toEqual(['1020|1020|10|1000']);
  expect(await rejects.reasons()).toHaveLength(1);
});

test('a batch is cut by size, and a schema that no longer suits the folder stops the stream', async () => {
  const [folder, avsc] = [await FOLDERS.local(), join(newFolder(), 'event.avsc')];
  writeFileSync(avsc, JSON.stringify(AVSC));
  const sink = { type: 'file', ...folder.place, format: 'parquet', mode: 'append' };
  const stream = await streamOfLog({ avsc }, [sink], { stream: { every: '1h', max_megabytes: 1 } });
  void stream.send(numbered(0, 350, { note: 'x'.repeat(10_000) })).catch(() => undefined);
  await stream.until(() => stream.reports().filter(({ rows }) => rows.written > 0).length >= 3);
  expect((await folder.names()).filter((name) => !isHidden(name))).toHaveLength(3);
  writeFileSync(avsc, JSON.stringify({ ...AVSC, fields: [{ name: 'id', type: 'string' }] }));
  await expect(stream.send(numbered(0, 200, { note: 'x'.repeat(10_000) }))).rejects.toThrow(
    'has id as int64, not string',
  );
});

test('Hive gets partitions by event time, and late events join the older ones', async () => {
  const table = await newHiveTable(`(id bigint, ts timestamp, code varchar(3), items array<struct<sku:string>>)
    PARTITIONED BY (dt string, hr int) STORED AS PARQUET`);
  const rejects = rejectsSink();
  const event_time = { field: 'ts', columns: { dt: 'yyyy-MM-dd', hr: 'HH' }, max_age: '9000d' };
  const sink = { type: 'hive', connection: await labUrl('hive'), table, mode: 'append' };
  const stream = await streamOfLog({ event_time }, [sink, rejects.sink], { timezone: 'Asia/Shanghai' });
  await stream.send([
    { id: 1, ts: '2026-01-01T15:59:59Z', Items: [{ SKU: 'a' }] },
    { id: 2, ts: '2026-01-01T16:00:00Z' },
    { id: 3, ts: '1970-01-01T00:00:00Z' },
    { id: 4, ts: '2026-01-01T16:00:00Z', code: 'long' },
  ]);
  await stream.send([
    { id: 5, ts: '2026-01-01 23:00:00.123456' },
    { id: 7, ts: '2026-01-01 23:00:00.123456789' },
    { id: 6, ts: '2026-01-02 07:00:00' },
  ]);
  await stream.stop();
  expect(await hiveRows(`SELECT id, ts, items[0].sku, dt, hr FROM ${table}`)).toEqual([
    '1|2026-01-01 23:59:59|a|2026-01-01|23',
    '2|2026-01-02 00:00:00|NULL|2026-01-02|0',
    '5|2026-01-01 23:00:00.123456|NULL|2026-01-01|23',
    '6|2026-01-02 07:00:00|NULL|2026-01-02|7',
  ]);
  expect(await hiveRows(`SHOW PARTITIONS ${table}`)).toHaveLength(3);
  expect(await namesIn(`${folderOf(table)}/dt=2026-01-01/hr=23`)).toHaveLength(2);
  expect((await namesIn(folderOf(table))).filter(isHidden)).toEqual([]);
  expect(await rejects.reasons()).toEqual([
    expect.stringContaining('max_age'),
    expect.stringContaining('3 characters'),
    expect.stringContaining('more than 6 fractional digits'),
  ]);
});

test('ClickHouse gets one part for each batch', async () => {
  const table = await newTable(
    '(id Int64) ENGINE = MergeTree ORDER BY id SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0',
  );
  const stream = await streamOfLog({}, [
    { type: 'clickhouse', connection: await clickHouseUrl(), table, mode: 'append' },
  ]);
  for (const from of [0, 5000, 10_000]) await stream.send(numbered(from, from + 5000));
  await stream.stop();
  const batches = stream.reports().filter(({ rows }) => rows.written > 0).length;
  expect(await sql(`SELECT count(), uniqExact(id), uniqExact(_part) FROM ${table}`)).toEqual([
    `15000\t15000\t${batches}`,
  ]);
  expect(await workTables(table, true)).toEqual([]);
});

test('a sql step makes a row of each item', async () => {
  const table = await newTable('(id Int64, sku String) ENGINE = MergeTree ORDER BY id');
  const log = logOf([{ id: 1, items: [{ sku: 'a' }, { sku: 'b' }] }, { id: 2 }]);
  await load({
    sources: [{ ...log, until: 'caught_up', avsc: AVSC }],
    transforms: [{ type: 'sql', query: 'select id, item.sku from input lateral view explode(items) t as item' }],
    sinks: [{ type: 'clickhouse', connection: await clickHouseUrl(), table, mode: 'append' }],
  });
  expect(await sql(`SELECT * FROM ${table} ORDER BY sku`)).toEqual(['1\ta', '1\tb']);
});

test.each(SYSTEMS)('a %s table types the records, with its defaults and limits', async (type) => {
  const [counter, time] = type === 'mysql' ? ['bigint AUTO_INCREMENT', 'datetime'] : ['bigserial', 'timestamp(0)'];
  const db = await newDatabase(
    type,
    `CREATE TABLE t (id ${counter} PRIMARY KEY, n smallint NOT NULL, code varchar(4) NOT NULL DEFAULT 'it''s', doc json,
      price decimal(5,2) DEFAULT -1.5, seen ${time} NOT NULL DEFAULT CURRENT_TIMESTAMP, ratio float,
      twice int GENERATED ALWAYS AS (n * 2) STORED)`,
  );
  const rejects = rejectsSink();
  const log = logOf([
    { n: 1 },
    { n: 2, code: '😀😀😀😀', doc: [1], price: null, seen: '2026-01-01 10:00:00', ratio: 0.5, twice: 9 },
    { n: 3, doc: 'text' },
    {},
    { n: 40_000 },
    { n: 4, code: 'fives' },
    { n: 5, price: 1000 },
    { n: 6, seen: '2026-01-01 10:00:00.5' },
  ]);
  const sinks = [{ type, connection: db.connection, table: 't', mode: 'append' }, rejects.sink];
  await load({ sources: [{ ...log, until: 'caught_up' }], sinks });
  expect(
    await db.rows("n, code, doc, price, ratio, twice, sign(id), CASE WHEN seen > '2026-01-02' THEN 'now' END"),
  ).toEqual(["1 it's NULL -1.50 NULL 2 1 now", '2 😀😀😀😀 [1] NULL 0.5 4 1 NULL', `3 it's "text" -1.50 NULL 6 1 now`]);
  expect((await rejects.reasons()).map((reason) => /"(\w+)", which/.exec(reason)?.[1]).join()).toBe(
    'n,n,code,price,seen',
  );

  await load({ name: 'with ids', sources: [{ ...logOf([{ id: 100, n: 7 }]), until: 'caught_up' }], sinks });
  expect(await db.ask('SELECT id FROM t WHERE n = 7')).toEqual(['100']);
});
