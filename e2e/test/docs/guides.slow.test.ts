import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { kuduCommand, labUrl } from '@tidegate/lab';
import { createConnection } from 'mysql2/promise';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { describeKudu } from '../../../libs/connectors/test/kudu/support.ts';
import { newFolder, ROOT, sql } from '../harness.ts';
import { hdfs, HIVE_DATABASE, hiveQuery, hiveRows, namesIn } from '../hive-harness.ts';
import { blocksOf } from './markdown.ts';
import { filesOf, read } from './repository.ts';

const LONG = 900_000;
/** The servers are shared, so the examples' databases, topic and folders all get this name. */
const OWN = HIVE_DATABASE;
const folder = newFolder();

const renamed = (text: string) =>
  text
    .replaceAll(/\b(dw|ads|shop)(?=\.|$|")/gm, OWN)
    .replaceAll('topic: clicks', `topic: ${OWN}`)
    .replaceAll('path: data/', `path: tmp/${OWN}/`);

function write(file: string, text: string) {
  mkdirSync(dirname(join(folder, file)), { recursive: true });
  writeFileSync(join(folder, file), text);
}

/** The lines of a page that need no Tidegate server, as the arguments of the command. */
const commandsOf = (page: string) =>
  blocksOf(`docs/${page}`)
    .flatMap(({ language, text }) => (language === 'sh' ? text.split('\n') : []))
    .filter((line) => /^tidegate (run|plan|cursor|convert) examples/.test(line))
    .map((line) => line.replace(/ +#.*/, '').split(' ').slice(1));

/** Runs a page's commands in order, and returns what they print. A stream is stopped after its first rows. */
async function follow(page: string) {
  const { host } = new URL(await labUrl('clickhouse'));
  let output = '';
  for (const command of commandsOf(page)) {
    const args = [join(ROOT, 'dist/tidegate.js'), ...command.map((word) => word.replace('HOST:PORT', host))];
    const child = spawn(process.execPath, args, { cwd: folder, env: { ...process.env, XDG_STATE_HOME: folder } });
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (output += data));
    child.stdout.on('data', (data) => /rows .* lag /.test(data) && child.kill('SIGINT'));
    const [code] = await once(child, 'close');
    expect(code, output).toBe(0);
  }
  return output;
}

beforeAll(async () => {
  for (const file of filesOf('examples')) write(file, renamed(read(file)));
  const names = ['clickhouse', 'hive', 'hdfs', 'mysql', 'kafka'] as const;
  const urls = await Promise.all(names.map(async (name) => [name, await labUrl(name)]));
  write('connections.yaml', JSON.stringify(Object.fromEntries(urls)));
  await Promise.all([sql(`CREATE DATABASE ${OWN}`), hiveQuery('SELECT 1')]);
});
afterAll(() =>
  Promise.all([
    sql(`DROP DATABASE ${OWN}`),
    hdfs('DELETE', `/tmp/${OWN}`, 'op=DELETE&recursive=true', userInfo().username),
  ]),
);

const FIRST_DAY = ['1\tLima\t19.9', '2\tOslo\t250', '3\tLima\t\\N'];
const rowsOf = (table: string) => sql(`SELECT id, city, amount FROM ${OWN}.${table} ORDER BY id`);

test('getting started', { timeout: LONG }, async () => {
  await follow('getting-started.md');
  expect(readdirSync(join(folder, 'out/orders'))).toEqual(['_SUCCESS', 'dt=2026-01-01', 'dt=2026-01-02']);
  expect(await rowsOf('orders')).toEqual(FIRST_DAY);
});

test('Hive to ClickHouse, which loads the same day again', { timeout: LONG }, async () => {
  expect(await follow('guides/hive-to-clickhouse.md')).toMatch(/Route: direct.*The scope is whole partitions/s);
  expect(await rowsOf('orders')).toEqual(FIRST_DAY);
});

describeKudu('with Kudu', () => {
  test('Impala to Kudu', { timeout: LONG }, async () => {
    const [kudu, table] = [await labUrl('kudu'), `impala::ods_${OWN}.orders`];
    write('impala.yaml', JSON.stringify({ kudu, impala: `impala://etl@${new URL(await labUrl('hive')).host}` }));
    await follow('guides/impala-to-kudu.md');
    expect(await kuduCommand(kudu, ['table', 'scan'], table)).toMatch(/Total count 5\b/);
    await kuduCommand(kudu, ['table', 'delete'], table);
  });
});

test('ClickHouse to Hive', { timeout: LONG }, async () => {
  await follow('guides/clickhouse-to-hive.md');
  expect(await hiveRows(`SELECT id, amount, dt FROM ${OWN}.orders_export`)).toEqual([
    '1|19.90|2026-01-01',
    '2|250.00|2026-01-01',
    '3|NULL|2026-01-01',
  ]);
});

test('MySQL to ClickHouse', { timeout: LONG }, async () => {
  const mysql = await createConnection(await labUrl('mysql'));
  onTestFinished(async () => {
    await mysql.query(`DROP DATABASE IF EXISTS ${OWN}`);
    await mysql.end();
  });
  expect(await follow('guides/databases-to-clickhouse.md')).toContain('2026-01-02 09:30:00');
  expect(await rowsOf('shop_orders')).toEqual([...FIRST_DAY, '4\tLagos\t7.25', '5\tShanghai\t1200.5']);
});

test('Kafka JSON to Parquet', { timeout: LONG }, async () => {
  expect(await follow('guides/kafka-to-parquet.md')).toMatch(/3 rows +1 reject/);
  expect(await namesIn(`/tmp/${OWN}/clicks`)).toEqual(expect.arrayContaining(['dt=2026-01-01', 'dt=2026-01-02']));
});

test('switching from SeaTunnel', { timeout: LONG }, async () => {
  await follow('seatunnel.md');
  expect((await rowsOf('orders_waterdrop')).map((row) => row[0])).toEqual(['1', '2', '3']);
});
