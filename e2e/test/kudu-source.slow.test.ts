import { duckText, withDuckDb } from '@tidegate/engine';
import { labUrl, startPrivateKudu } from '@tidegate/lab';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { KuduTable } from '../../libs/connectors/src/kudu/client/table.ts';
import { connectionSchema } from '../../libs/connectors/src/kudu/connection.ts';
import { kuduDatasource, kuduSource } from '../../libs/connectors/src/kudu/connector.ts';
import { kuduSink } from '../../libs/connectors/src/kudu/sink/connector.ts';
import { describeKudu } from '../../libs/connectors/test/kudu/support.ts';
import { column, newTable, numbered, uniqueName } from '../../libs/connectors/test/kudu/tables.ts';
import { newContext } from './conformance/context.ts';
import { cli, jobFile, load, newFolder, run } from './harness.ts';
import { statusesOf, sync } from './tables-harness.ts';

const HASHED = { hash: [{ columns: ['id'], buckets: 3 }] };
const TO_FILES = { type: 'file', format: 'parquet', mode: 'overwrite', scope: 'all', allow_empty: true };

function exportOf({ url, name }: { url: string; name: string }, source: object = {}, more: object = {}) {
  const path = newFolder();
  const sources = [{ type: 'kudu', connection: url, table: name, ...source }];
  const select = async (list: string) => {
    const query = `SELECT ${list} FROM read_parquet(${duckText(`${path}/*.parquet`)}) ORDER BY ALL`;
    return (await withDuckDb(newContext(), (db) => db.runAndReadAll(query))).getRows().map((row) => row.map(String));
  };
  return { job: { name: uniqueName(), sources, sinks: [{ ...TO_FILES, path }], ...more }, select };
}

const decimal = (precision: number) => ({ kind: 'decimal', precision, scale: 2 }) as const;
/** A column's name, its type, a cell, and that as DuckDB prints it. */
const CELLS = [
  ['id', 'int64', -9_007_199_254_740_993n, '-9007199254740993'],
  ['tiny', 'int8', -128, '-128'],
  ['small', 'int16', -32_768, '-32768'],
  ['medium', 'int32', 2_147_483_647, '2147483647'],
  ['flag', 'bool', true, 'true'],
  ['single', 'float', 0.1, '0.1'],
  ['twice', 'double', -1e300, '-1e+300'],
  ['word', 'string', '潮 😀', '潮 😀'],
  ['code', { kind: 'varchar', length: 2 }, '潮汐', '潮汐'],
  ['bytes', 'binary', Buffer.of(0, 255), '\\x00\\xFF'],
  ['day', 'date', -719_162, '0001-01-01'],
  ['seen', 'unixtime_micros', -1n, '1969-12-31 23:59:59.999999'],
  ['d32', decimal(9), -999_999_999n, '-9999999.99'],
  ['d64', decimal(18), 1n - 10n ** 18n, `-${'9'.repeat(16)}.99`],
  ['d128', decimal(38), 2n - 10n ** 38n, `-${'9'.repeat(36)}.98`],
] as const;
const everyType = () =>
  newTable({ columns: CELLS.map(([name, type]) => column(name, type)), ...HASHED }, [
    CELLS.map(([, , cell]) => cell),
    [1n, ...CELLS.slice(1).map(() => null)],
  ]);

/** Runs `work` before the first tablet is read. */
function beforeScans(work: () => Promise<unknown>) {
  const real = Object.getOwnPropertyDescriptor(KuduTable.prototype, 'scan')?.value as KuduTable['scan'];
  let done: Promise<unknown> | undefined;
  vi.spyOn(KuduTable.prototype, 'scan').mockImplementation(async function* (this: KuduTable, ...args) {
    await (done ??= work());
    yield* real.apply(this, args);
  });
}
afterEach(() => void vi.restoreAllMocks());

describeKudu('the kudu source', () => {
  test('the command reads every type exactly, in any zone', async () => {
    const { job, select } = exportOf(await everyType(), {}, { verify: 'full', timezone: 'Asia/Shanghai' });
    const { stdout } = await cli(['run', jobFile(job), '--json'], { TZ: 'America/New_York' });
    expect(JSON.parse(stdout)).toMatchObject({ status: 'succeeded', rows: { read: 2, written: 2 } });
    expect(await select('COLUMNS(*)::VARCHAR')).toEqual([
      CELLS.map(([, , , text]) => text),
      ['1', ...CELLS.slice(1).map(() => 'null')],
    ]);
  });

  test('describes the key, and times as wall clocks or as instants', async () => {
    const { url, name } = await everyType();
    for (const [timestamps, kind] of [
      [undefined, 'timestamp'],
      ['instant', 'instant'],
    ]) {
      const config = kuduSource.schema.parse({ connection: url, table: name, timestamps });
      const source = await kuduSource.open(config, newContext());
      const { key, columns } = await source.describe().finally(() => source.close());
      expect(key).toEqual(['id']);
      expect(columns).toContainEqual({ name: 'seen', type: { kind, precision: 6 } });
    }
  });

  test('filters on the server by a value of every type, by NULL, by lists and by ranges', async () => {
    const table = await everyType();
    const rowsWith = async (filter: object) => (await load(exportOf(table, { filter }).job)).rows.written;
    const equal = CELLS.filter(([name]) => name !== 'bytes').map(([name, , , text]) => [name, text]);
    expect(await rowsWith(Object.fromEntries(equal))).toBe(1);
    expect(await rowsWith({ WORD: null })).toBe(1);
    expect(await rowsWith({ id: [1, 2, '-9007199254740993'] })).toBe(2);
    expect(await rowsWith({ id: { from: '-1e30', to: 1 } })).toBe(1);
    expect(await rowsWith({ tiny: { from: -999, to: 999 } })).toBe(1);
    expect(await rowsWith({ tiny: 999 })).toBe(0);
    expect(await rowsWith({ word: { from: 'b', to: 'a' } })).toBe(0);
    expect((await run(exportOf(table, { filter: { wrod: 1 } }).job)).error).toMatchObject({ code: 'bad_job' });
  });

  test('says which of the values that it waits for has no row yet', async () => {
    const { url, name } = await newTable(HASHED, numbered(3));
    const missing = async (filter: object) => {
      const source = await kuduSource.open(
        kuduSource.schema.parse({ connection: url, table: name, filter }),
        newContext(),
      );
      return source.missing().finally(() => source.close());
    };
    expect(await missing({ id: [0, 2] })).toBeUndefined();
    expect(await missing({ id: [0, 5] })).toBe(`the rows of ${name} with id=5`);
  });

  test('reads all tablets at the planned snapshot, through a restart and later writes', async () => {
    const cluster = await startPrivateKudu();
    onTestFinished(cluster.stop);
    const made = await newTable(HASHED, numbered(30_000), cluster.url);
    beforeScans(async () => {
      await made.table.write('insert', made.names, numbered(100, 30_000));
      await made.table.write(
        'delete',
        ['id'],
        numbered(500).map((row) => row.slice(0, 1)),
      );
      await cluster.tabletServers[0]?.restart();
    });
    const { job, select } = exportOf(made);
    await load(job);
    expect(await select('count(*), count(DISTINCT id), min(id), max(id)')).toEqual([['30000', '30000', '0', '29999']]);
  });

  test('G2 a scan that stops early fails the check', async () => {
    const made = await newTable(HASHED, numbered(300));
    const real = Object.getOwnPropertyDescriptor(KuduTable.prototype, 'scan')?.value as KuduTable['scan'];
    vi.spyOn(KuduTable.prototype, 'scan').mockImplementation(function (this: KuduTable, tablet, options) {
      return real.call(this, tablet, { ...options, limit: 10 });
    });
    expect((await run(exportOf(made).job)).status).toBe('check_failed');
  });

  test('refuses a string that is not UTF-8, and reads it as bytes when told to', async () => {
    const made = await newTable({}, [[1n, Buffer.of(255)]]);
    const { error } = await run(exportOf(made).job);
    expect(error).toMatchObject({ code: 'bad_data', hint: expect.stringContaining('binary_columns') });
    const { job, select } = exportOf(made, { binary_columns: ['name'] });
    await load(job);
    expect(await select('hex(name)')).toEqual([['FF']]);
  });

  test("copies a whole database of Impala's, and tables of other names", async () => {
    const [database, plain] = [uniqueName(), uniqueName()];
    for (const name of [`impala::${database}.a`, `impala::${database}.b`, plain]) await newTable({ name }, numbered(2));
    const report = await sync({
      name: database,
      sources: [{ type: 'kudu', connection: await labUrl('kudu'), tables: [`${database}.*`, `"(kudu)".${plain}`] }],
      sinks: [{ ...TO_FILES, path: `${newFolder()}/\${table}` }],
    });
    expect(statusesOf(report)).toEqual({ a: 'succeeded', b: 'succeeded', [plain]: 'succeeded' });
  });

  test("no job and no catalog opens the sink's work tables by name", async () => {
    const ref = { database: uniqueName(), table: '_tidegate_0a1b2c3d_rows' };
    const { url, name } = await newTable({ name: `impala::${ref.database}.${ref.table}` }, numbered(1));
    const catalog = await kuduDatasource.open(connectionSchema.parse(url), newContext());
    onTestFinished(() => catalog.close());
    await expect(catalog.sample(ref, 1)).rejects.toMatchObject({ code: 'not_found' });
    expect(() => kuduSource.schema.parse({ connection: url, table: name })).toThrow('reserved');
    expect(() => kuduSink.schema.parse({ connection: url, table: name, mode: 'upsert' })).toThrow('reserved');
  });

  test('the catalog lists ranges, and shows a table only under its own database', async () => {
    const ref = { database: uniqueName(), table: 'hours' };
    const name = `impala::${ref.database}.hours`;
    const { url } = await newTable({ name, ...HASHED, range: { columns: ['id'], splits: [[9n], [10n]] } });
    const connection = connectionSchema.parse(url);
    const catalog = await kuduDatasource.open(connection, newContext());
    onTestFinished(() => catalog.close());
    expect(await catalog.partitions(ref, 5)).toEqual([{ id: '10' }, { id: '9' }, { id: null }]);
    expect(await catalog.describe(ref)).toMatchObject({
      key: ['id'],
      columns: [{ partition: true }, { partition: false }],
    });
    await expect(catalog.sample({ database: '(kudu)', table: name }, 1)).rejects.toMatchObject({ code: 'not_found' });
    expect((await kuduSource.access(kuduSource.schema.parse({ connection, table: name }), [])).reads).toEqual([ref]);
  });
});
