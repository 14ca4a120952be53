import { connectors } from '@tidegate/connectors';
import { describe, expect, test } from 'vitest';
import { catalogSuite } from './conformance/catalog-suite.ts';
import { sourceSuite } from './conformance/source-suite.ts';
import { clickHouseUrl, load, newTable, run, sql } from './harness.ts';
import { IMPALA_DATABASE, impalaQuery, impalaUrl, newImpalaTable } from './impala.ts';

const isImpala = ({ type }: { type: string }) => type === 'impala';
const NO_TEXT = 'CAST(NULL AS string)';

let three: Promise<string> | undefined;
const threeRows = () =>
  (three ??= newImpalaTable('(id bigint, name string)', "1, 'a'", `2, ${NO_TEXT}`, "9007199254740993, '潮'"));

async function jobOf(source: object, table: string, sink: object = { mode: 'overwrite', scope: 'all' }) {
  return {
    name: table,
    sources: [{ type: 'impala', connection: await impalaUrl(), ...source }],
    sinks: [{ type: 'clickhouse', connection: await clickHouseUrl(), table, ...sink }],
  };
}

describe('conformance', () => {
  sourceSuite(connectors.sources.find(isImpala)!, {
    threeRows: async () => ({ connection: await impalaUrl(), table: await threeRows() }),
    missing: async () => ({ connection: await impalaUrl(), table: 'default.no_such_table' }),
  });
  describe('the catalog', () =>
    catalogSuite(connectors.datasources.find(isImpala)!, {
      product: /^(Impala|Apache Hive) \d/,
      kind: 'table',
      hasNoPartitions: true,
      async create() {
        const name = await newImpalaTable(
          '(id bigint, name string, hour int)',
          "9007199254740993, repeat('x', 2000), 10",
          `2, ${NO_TEXT}, 10`,
        );
        return { connection: await impalaUrl(), ref: { database: IMPALA_DATABASE, table: name.split('.')[1] } };
      },
    }));
});

test('G3 every type arrives exactly, checked against the sums of the server', async () => {
  const values = {
    boolean: ['true', 'true'],
    tinyint: ['-128', '-128'],
    smallint: ['32767', '32767'],
    int: ['-2147483648', '-2147483648'],
    bigint: ['9223372036854775807', '9223372036854775807'],
    float: ['0.1', '0.1'],
    double: ["'1e-300'", '1e-300'],
    'decimal(38,10)': ["'1234567890123456789012345678.0123456789'", '1234567890123456789012345678.0123456789'],
    'decimal(9,2)': ["'-0.50'", '-0.5'],
    string: ["'潮 😀'", '潮 😀'],
    'varchar(5)': ["'ab '", 'ab '],
    'char(5)': ["'ab'", 'ab'],
    date: ["'1999-12-31'", '1999-12-31'],
    timestamp: ["'2026-03-08 02:30:00.123456789'", '2026-03-08 02:30:00.123456789'],
  };
  const types = Object.entries(values);
  const row = types.map(([type, [written]]) => `CAST(${written} AS ${type})`).join(', ');
  const source = await newImpalaTable(
    `(${types.map(([type], at) => `c${at} ${type}`).join(', ')})`,
    row,
    row,
    types.map(([type]) => `CAST(NULL AS ${type})`).join(', '),
  );
  const created =
    'Bool Int8 Int16 Int32 Int64 Float32 Float64 Decimal(38,10) Decimal(9,2) String String String Date32 DateTime64(9)';
  const columns = created.split(' ').map((type, at) => `c${at} Nullable(${type})`);
  const table = await newTable(`(${columns.join(', ')}) ENGINE = MergeTree ORDER BY ()`);
  const { checks } = await load(await jobOf({ table: source }, table));
  const expected = types.map(([, [, read]]) => read).join('\t');
  expect(await sql(`SELECT * FROM ${table} ORDER BY c1`)).toEqual([
    expected,
    expected,
    types.map(() => '\\N').join('\t'),
  ]);
  expect(checks).toContainEqual(
    expect.objectContaining({ name: 'c4: sum', status: 'matched', source: '18446744073709551614' }),
  );
});

test('reads a query, a filter, splits and a live table, each row once', async () => {
  const source = await threeRows();
  const all = ['1', '2', '9007199254740993'];
  const cases: [object, string[]][] = [
    [{ query: `with a as (select * from ${source}) select id, upper(name) u from a where id > 1;` }, all.slice(1)],
    [{ table: source, filter: { name: ['潮', "x' or ''='\\"] } }, all.slice(2)],
    [{ table: source, split: { column: 'id', count: 2 } }, all],
    [{ table: source, live: true }, all],
  ];
  for (const [options, ids] of cases) {
    const table = await newTable();
    await load(await jobOf(options, table));
    expect(await sql(`SELECT id FROM ${table} ORDER BY id`)).toEqual(ids);
  }
});

test('goes on from a cursor', async () => {
  const at = (day: number) => `CAST('2020-01-0${day} 00:00:00' AS timestamp)`;
  const source = await newImpalaTable('(id int, changed timestamp)', `1, ${at(1)}`, `2, ${at(2)}`);
  const table = await newTable();
  const job = await jobOf({ table: source, incremental: { cursor: 'changed' } }, table, { mode: 'append' });
  await load(job);
  await impalaQuery(`INSERT INTO ${source} SELECT 3, ${at(3)}`);
  expect((await load(job)).rows.read).toBe(1);
  expect(await sql(`SELECT id FROM ${table} ORDER BY id`)).toEqual(['1', '2', '3']);
});

test('refuses a nested column by name, until it is omitted', async () => {
  const source = await newImpalaTable('(id int, tags array<string>)');
  const [table, sink] = [await newTable(), { mode: 'overwrite', scope: 'all', allow_empty: true }];
  expect((await run(await jobOf({ table: source }, table, sink))).error?.message).toMatch(/tags.*array<string>/);
  await load(await jobOf({ table: source }, table, { ...sink, columns: { tags: { omit: true } } }));
});

test('names Impala, its port and its shell in errors', async () => {
  const table = await newTable();
  expect((await run(await jobOf({ query: 'select no_such' }, table))).error).toMatchObject({
    code: 'bad_job',
    message: expect.stringMatching(/^Impala: /),
    hint: expect.stringContaining('impala-shell'),
  });
});
