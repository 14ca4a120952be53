import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectors } from '@tidegate/connectors';
import { browse, checkAgain, missingInput, planRun, previewJob, previewRows } from '@tidegate/engine';
import { labUrl } from '@tidegate/lab';
import { describe, expect, test } from 'vitest';
import { mirrorsOn, series } from '../changes/mirror.ts';
import { ACCOUNTS, MYSQL, POSTGRES } from '../databases/servers.ts';
import { clickHouseUrl, fileJob, newFolder, newTable, parquetFolder, sql } from '../harness.ts';
import { folderOf, HIVE_DATABASE, hiveLeftovers, hiveRows, newHiveTable, putParquet } from '../hive-harness.ts';
import { jsonFolder, sharedKafka } from '../kafka/sources.ts';
import { farPool } from './far-pool.ts';

const rowsOf = (table: string) => sql(`SELECT * FROM ${table} ORDER BY ALL`);
const into = async (table: string, sources: object[], more = {}, sink = {}) => ({
  ...(await fileJob('', table, sink, more)),
  sources,
});

describe('Hive', () => {
  const ROWS = ['1\ta', '2\t\\N', '9007199254740993\t潮'];
  async function newSource(options = {}) {
    const table = await newHiveTable('(id bigint, name string) STORED AS PARQUET');
    await putParquet(`${folderOf(table)}/0`, "FROM (VALUES (1::BIGINT, 'a'), (2, NULL)) t(id, name)");
    await putParquet(`${folderOf(table)}/1`, "SELECT 9007199254740993 AS id, '潮' AS name");
    const connection = Object.assign(new URL(await labUrl('hive')), { pathname: HIVE_DATABASE }).href;
    return { type: 'hive', connection, table, ...options };
  }

  test.each([
    ['direct', 'auto', 'hdfs'],
    ['cluster', 'cluster', 's3'],
    ['rows', 'rows', 's3'],
  ] as const)('is read by the %s route', async (route, asked, kind) => {
    const [pool, source, target] = [await farPool(kind), await newSource({ route: asked }), await newTable()];
    const check_sql = { source: `select count(name) from ${source.table}`, target: 'select count(name) from ${table}' };
    const report = await pool.load(await into(target, [source], { verify: 'full' }, { check_sql }));
    expect(report).toMatchObject({ route, rows: { read: 3, written: 3 } });
    expect(await rowsOf(target)).toEqual(ROWS);
    expect(pool.traffic.join()).toContain('"method":"query"');
    expect(await hiveLeftovers(source.table)).toEqual([]);
  });

  test('loses the scratch table of a dead run to the next one', async () => {
    const [pool, source, target] = [await farPool(), await newSource({ route: 'cluster' }), await newTable()];
    const dead = await pool.prepare(await into(target, [source]));
    const { report } = await planRun(dead.job, dead.options);
    expect(report.statements).toContainEqual({ system: 'hive', sql: expect.stringMatching(/^INSERT INTO TABLE/) });
    await dead.die();
    expect(await hiveLeftovers(source.table)).toHaveLength(1);
    await pool.load(await into(target, [{ ...source, route: 'auto' }]));
    expect(await hiveLeftovers(source.table)).toEqual([]);
  });

  test('runs a step over its own table and two that are sent from here', async () => {
    const [pool, source, target] = [await farPool(), await newSource({ name: 'o' }), await newTable()];
    const near = async (name: string, query: string) => ({
      type: 'file',
      name,
      format: 'parquet',
      path: await parquetFolder(query),
    });
    const sources = [source, await near('a', "SELECT 1 AS id, 'Ås' AS city"), await near('b', 'SELECT 1 id, 7 AS n')];
    const query = 'select o.name, a.city, b.n from o join a on o.id = a.id join b on o.id = b.id';
    await pool.load(await into(target, sources, { transforms: [{ type: 'sql', engine: 'spark', query }] }));
    expect(await rowsOf(target)).toEqual(['a\tÅs\t7']);
    expect(await hiveLeftovers(source.table)).toEqual([]);
  });

  test('is loaded from ClickHouse', async () => {
    const [pool, target] = [await farPool('hdfs'), await newHiveTable()];
    const table = await newTable('(id Int64, x Float64) ENGINE = MergeTree ORDER BY id', '(1, 0.5)', '(2, inf)');
    await pool.load({
      sources: [{ type: 'clickhouse', connection: await clickHouseUrl(), table }],
      sinks: [{ type: 'hive', connection: await labUrl('hive'), table: target, mode: 'overwrite', scope: 'all' }],
    });
    expect(await hiveRows(`SELECT id, cast(x AS string) FROM ${target}`)).toEqual(['1|0.5', '2|Infinity']);
    expect(pool.traffic.join()).not.toMatch(/p(@|%40)ss/);
  });
});

describe.each([MYSQL, POSTGRES])('$type', (server) => {
  const mirror = mirrorsOn(server, ACCOUNTS[0]);
  async function filled(rows: number, source: object, sink?: object) {
    const made = await mirror('id int PRIMARY KEY, amount int, version int', [], source, sink);
    await made.change(`INSERT INTO $ SELECT seq, seq * 10, seq FROM ${series(server, rows)}`);
    return made;
  }

  test('is read in splits, and then from its cursor', async () => {
    const source = { split: { column: 'id', count: 3 }, incremental: { cursor: 'version', lookback: 1 } };
    const [pool, { job, change, expectEqual }] = [await farPool(), await filled(900, source)];
    // Postgres reads its ranges in one split, from one snapshot.
    const splits = server === MYSQL ? 3 : 1;
    expect(await pool.load(job)).toMatchObject({ splits, cursors: [{ from: null, to: '900' }] });
    await change('UPDATE $ SET amount = -1, version = 1000 WHERE id = 5');
    const { rows, cursors } = await pool.load(job);
    expect(cursors).toMatchObject([{ from: '900', to: '1000' }]);
    expect(rows.read).toBeLessThan(5);
    await expectEqual();
  });

  test('is compared, and only the ranges that differ are read', async () => {
    const [pool, { job, change, expectEqual }] = [await farPool(), await filled(9000, { compare: { key: 'id' } })];
    await pool.load(job);
    await change('UPDATE $ SET amount = -1 WHERE id = 5', 'DELETE FROM $ WHERE id = 8000');
    const { rows, comparisons } = await pool.load(job);
    expect(comparisons).toMatchObject([{ differing: 2, sourceRows: 8999, targetRows: 9000 }]);
    expect(rows.read).toBeLessThan(4000);
    await expectEqual();
  });

  test('is not compared through a filter, which would delete rows', async () => {
    const { job } = await filled(3, { compare: { key: 'id' }, filter: { version: 1 } });
    expect((await (await farPool()).refusal(job))?.message).toMatch(/^compare would delete every row/);
  });

  test('is joined here with a near source, and checked again later', async () => {
    const [pool, { job }, target] = [await farPool(), await filled(3, { name: 'far' }), await newTable()];
    const path = await parquetFolder("SELECT 2 AS id, 'two' AS word");
    const sources = [...job.sources, { type: 'file', name: 'near', format: 'parquet', path }];
    const transforms = [{ type: 'sql', query: 'select amount, word from far join near on far.id = near.id' }];
    const document = await into(target, sources, { transforms });
    await pool.load(document);
    expect(await rowsOf(target)).toEqual(['20\ttwo']);

    await sql(`INSERT INTO ${target} VALUES (1, 'more')`);
    const again = await pool.prepare(document);
    expect((await checkAgain(again.job, again.options)).status).toBe('check_failed');
    await again.end();
  });

  test('is planned, previewed and browsed', async () => {
    const [pool, { job, table, place }] = [await farPool('hdfs'), await filled(5000, { name: 'far' })];
    const run = await pool.prepare(job);
    expect((await previewJob(run.job, run.options)).sources[0]?.key).toEqual(['id']);
    expect(await missingInput(run.job, run.options)).toBeUndefined();
    const preview = await previewRows(run.job, { ...run.options, step: 'far', limit: 2 });
    expect(preview).toMatchObject({ isSample: true, rows: { length: 2 } });
    expect(pool.traffic.join()).not.toContain('"method":"discard"');
    await run.end();

    const type = connectors.datasources.find((own) => own.type === server.type)!;
    const relay = pool.relayTo(server.type, type.schema.parse(place.url));
    const options = { workRoot: newFolder(), signal: new AbortController().signal, limits: undefined, relay };
    const ref = { database: place.name, table };
    await browse(type, {}, options, async (catalog) => {
      expect(await catalog.databases()).toContain(place.name);
      expect((await catalog.kinds?.(place.name))?.get(table)).toBe('table');
      expect((await catalog.describe(ref)).key).toEqual(['id']);
      expect((await catalog.sample(ref, 3)).rows).toHaveLength(3);
    });
  });
});

test("files on the far pool's own disk are read, and stay there", async () => {
  const [pool, root, target] = [await farPool(), newFolder(), await newTable()];
  await parquetFolder({ 'dw/dt=a/0': 'SELECT 1 AS id', 'dw/dt=b/0': 'SELECT 2 AS id' }, root);
  mkdirSync(join(root, 'text'));
  writeFileSync(join(root, 'text/0.csv'), 'id,dt\n3,c\n');
  const from = (path: string, format: object) => into(target, [{ type: 'file', connection: root, path, ...format }]);
  await pool.load(await from('text', { format: 'csv', header: true, schema: { id: 'int', dt: 'string' } }));
  expect(await rowsOf(target)).toEqual(['3\tc']);
  for (const _ of [1, 2]) await pool.load(await from('dw', { format: 'parquet' }));
  expect(await rowsOf(target)).toEqual(['1\ta', '2\tb']);
});

test("a log on the far pool's own disk is tailed, each line once", async () => {
  const [pool, root] = [await farPool(), newFolder()];
  const target = await newTable('(id Int32) ENGINE = MergeTree ORDER BY id');
  const source = { type: 'tail', connection: root, path: 'app.log', format: 'json', until: 'caught_up' };
  for (const id of [1, 2]) {
    appendFileSync(join(root, 'app.log'), `{"id":${id}}\n`);
    await pool.load(await into(target, [source], {}, { mode: 'append' }));
  }
  expect(await rowsOf(target)).toEqual(['1', '2']);
});

describe('Kafka', () => {
  const kafka = sharedKafka();
  const source = (topic: string, more = {}) => ({
    type: 'kafka',
    connection: kafka.url,
    topic,
    format: 'json',
    ...more,
  });

  test('is typed by its target, hands over its rejects, and hears of the published position', async () => {
    const [pool, topic, rejects] = [await farPool(), await kafka.java.createTopic(), jsonFolder({ from: 'rejects' })];
    await kafka.java.produce(topic, ['{"id":9007199254740993,"age":3}', '{"id":', '{"id":2,"age":300}']);
    const table = await newTable('(id Int64, age Nullable(UInt8)) ENGINE = MergeTree ORDER BY id');
    const job = await into(table, [source(topic, { until: 'caught_up', group: topic })], {}, { mode: 'append' });
    for (const _ of [1, 2]) await pool.load({ ...job, sinks: [...job.sinks, rejects.sink] });
    expect(await rowsOf(table)).toEqual(['9007199254740993\t3']);
    expect(rejects.rows()).toMatchObject([{ offset: 1 }, { offset: 2 }]);
    expect(pool.traffic.join()).toContain('"method":"acknowledge"');
  });

  test('never publishes a text that only the sink can find fault with', async () => {
    const [pool, topic, rejects] = [await farPool(), await kafka.java.createTopic(), jsonFolder({ from: 'rejects' })];
    await kafka.java.produce(topic, ['{"id":"no uuid"}']);
    const table = await newTable('(id UUID) ENGINE = MergeTree ORDER BY id');
    const job = await into(table, [source(topic, { until: 'caught_up' })], {}, { mode: 'append' });
    const run = await pool.prepare({ ...job, sinks: [...job.sinks, rejects.sink] });
    await expect(run.stageAll()).rejects.toMatchObject({ actual: { code: 'value_does_not_fit' } });
    await run.end();
    expect(await rowsOf(table)).toEqual([]);
  });
});
