import { expect, test } from 'vitest';
import { load, run } from '../harness.ts';
import { ALL, column, describeKudu, ID_AND_V, newTarget, scanned } from './tables.ts';

/** A DuckDB expression, and how Kudu prints it in the column that is created for it. Decimals are unscaled. */
const VALUES = [
  ['true', 'bool', 'true'],
  ['(-128)::TINYINT', 'int8', '-128'],
  ['(-32768)::SMALLINT', 'int16', '-32768'],
  ['2147483647', 'int32', '2147483647'],
  ['9007199254740993', 'int64', '9007199254740993'],
  ['(-9223372036854775808)::BIGINT', 'int64', '-9223372036854775808'],
  ['255::UTINYINT', 'int16', '255'],
  ['4294967295::UINTEGER', 'int64', '4294967295'],
  ['18446744073709551615::UBIGINT', 'decimal', '18446744073709551615_D128'],
  ['0.1::FLOAT', 'float', '0.1'],
  ["'-inf'::FLOAT", 'float', '-inf'],
  ['1.7976931348623157e308', 'double', '1.7976931348623157e+308'],
  ["'nan'::DOUBLE", 'double', 'nan'],
  ['-1234567.89::DECIMAL(9, 2)', 'decimal', '-123456789_D32'],
  ['1234567890123456.78::DECIMAL(18, 2)', 'decimal', '123456789012345678_D64'],
  [`'-${'9'.repeat(28)}.${'9'.repeat(10)}'::DECIMAL(38, 10)`, 'decimal', `-${'9'.repeat(38)}_D128`],
  ["''", 'string', '""'],
  ["'a' || chr(0) || chr(10) || '\\N'", 'string', String.raw`"a\000\n\\N"`],
  ["'潮'", 'string', '"潮"'],
  [String.raw`'\x00\xFF'::BLOB`, 'binary', String.raw`"\x00\xff"`],
  ["DATE '0001-01-01'", 'date', '1-01-01'],
  ["DATE '9999-12-31'", 'date', '9999-12-31'],
  ["TIMESTAMP '1969-12-31 23:59:59.999999'", 'unixtime_micros', '1969-12-31T23:59:59.999999Z'],
  ["'2026-01-31 10:00:00.123456000'::TIMESTAMP_NS", 'unixtime_micros', '2026-01-31T10:00:00.123456Z'],
];
const TIMES = "SELECT 1 id, TIMESTAMP '2026-01-31 10:00:00' wall, TIMESTAMPTZ '2026-01-31 10:00:00Z' instant";
const RANGES = { columns: ['id'], ranges: [{ from: [0], to: [10] }] };
const withV = (v: ReturnType<typeof column>) => ({ columns: [column('id', 'int32'), v], key: ['id'] });
const UPSERT = { mode: 'upsert', key: 'id' };

describeKudu('values in the kudu sink', () => {
  test('G3 every type arrives exactly, and so does its NULL', async () => {
    const target = await newTarget();
    const list = VALUES.map(([sql], at) => `if(id = 1, ${sql}, NULL) c${at}`).join(', ');
    const job = await target.job(
      `SELECT ${list}, id FROM unnest([1, 2]) t(id)`,
      { ...ALL, key: 'id' },
      { verify: 'full' },
    );
    for (let times = 0; times < 2; times++)
      expect((await load(job)).checks.filter(({ status }) => status !== 'matched')).toEqual([]);
    expect(await scanned(target.connection, target.table)).toEqual(
      [1, 2].map((id) =>
        [`int32 id=${id}`, ...VALUES.map(([, type, shown], at) => `${type} c${at}=${id === 1 ? shown : 'NULL'}`)].join(
          ', ',
        ),
      ),
    );
  });

  test('every type of key is found again, and scopes a load', async () => {
    const target = await newTarget();
    const keys = {
      a: ['(n - 1)::TINYINT', -1],
      b: ['9007199254740992 + n', '9007199254740992'],
      c: ['(n - 0.5)::DECIMAL(30, 1)', '-0.5'],
      d: ["DATE '1969-12-31' + n::INT", '1969-12-31'],
      e: ["TIMESTAMP '1969-12-31 23:59:59' + to_microseconds(n)", '1969-12-31 23:59:59'],
      f: ["repeat('é', n)", ''],
    };
    const rows = (count: number, v: number) =>
      `SELECT ${Object.entries(keys)
        .map(([name, [sql]]) => `${sql} ${name}`)
        .join()}, encode(chr(n::INT)) g, ${v} v FROM range(${count}) t(n)`;
    const key = [...Object.keys(keys), 'g'];
    await load(await target.job(rows(3, 0), { mode: 'append', key }));
    await load(await target.job(rows(2, 1), { mode: 'upsert' }));
    const scope = Object.fromEntries(Object.entries(keys).map(([name, [, first]]) => [name, first]));
    await load(await target.job(rows(1, 2), { mode: 'overwrite', scope }));
    expect((await target.rows()).map((row) => row.at(-1))).toEqual(['2', '1', '0']);
  });

  test.each([
    ['wall_clock', '1 2026-01-31T10:00:00.000000Z 2026-01-31T18:00:00.000000Z'],
    ['instant', '1 2026-01-31T02:00:00.000000Z 2026-01-31T10:00:00.000000Z'],
  ])("times as %s follow the job's zone", async (timestamps, row) => {
    const target = await newTarget();
    await load(await target.job(TIMES, { ...UPSERT, timestamps }, { timezone: 'Asia/Shanghai', verify: 'full' }));
    expect(await target.rows()).toEqual([row]);
  });

  test("values become the table's types, and are checked as such", async () => {
    const columns = [
      column('id', 'int32'),
      column('a', { kind: 'varchar', length: 2 }),
      column('b', 'string'),
      column('c', { kind: 'date' }),
      column('d', { kind: 'unixtime_micros' }),
      column('e', { kind: 'decimal', precision: 5, scale: 2 }),
      column('f', { kind: 'bool' }),
      column('g', 'string'),
      column('h', 'int32'),
    ];
    const target = await newTarget({ columns, key: ['id'] });
    const rows = `SELECT '007' id, '潮汐' a, 1.50 b, TIMESTAMP '2026-01-31' c, DATE '2026-01-31' d, 3 e, 1 f, 0.1::DOUBLE g, DATE '2026-01-31' h`;
    const { checks } = await load(await target.job(rows, UPSERT, { verify: 'full' }));
    expect(checks.filter(({ status }) => status !== 'matched')).toEqual([]);
    expect(await target.rows()).toEqual([
      '7 "潮汐" "1.50" 2026-01-31 2026-01-31T00:00:00.000000Z 300_D32 true "0.1" 20260131',
    ]);
  });

  test('U5 a cell of 64 KB and a key of 16 KB fit, in files of many cells', async () => {
    const target = await newTarget();
    const noise = "(SELECT string_agg(md5(n || '-' || m), '') FROM range(2048) u(m))";
    const rows = `SELECT rpad(n::VARCHAR, 16384, 'k') id, ${noise} v FROM range(200) t(n)`;
    const job = await target.job(rows, { ...ALL, key: 'id' });
    for (let times = 0; times < 2; times++) await load(job);
    expect((await target.rows()).map(({ length }) => length)).toEqual(
      Array.from({ length: 200 }, () => 16_384 + 65_536 + 5),
    );
  });

  test.each([
    [
      'a cell',
      undefined,
      "SELECT 1 id, repeat('潮', 21846) v",
      /^v \(string\) cannot hold "潮.*longer than 65536 bytes/,
      '64 KB',
    ],
    [
      'bytes',
      undefined,
      "SELECT 1 id, encode(repeat('x', 65537)) v",
      /^v \(binary\).*longer than 65536 bytes/,
      '64 KB',
    ],
    ['a key', undefined, "SELECT repeat('k', 16385) id", /id = "kkk.*key is longer than 16384 bytes/, 'shorter key'],
    ['a NULL key', undefined, 'SELECT unnest([1, NULL]) id', /^id \(int32\) cannot hold NULL/, 'never NULL'],
    [
      'a time',
      undefined,
      "SELECT 1 id, '2026-01-01 00:00:00.123456789'::TIMESTAMP_NS v",
      /^v .*123456789/,
      'to the microsecond',
    ],
    ['a nested type', undefined, 'SELECT 1 id, [1] v', /no type for v \(array<int32>\)/, 'Turn it into text'],
    [
      'a nested type for text',
      withV(column('v', 'string')),
      'SELECT 1 id, [1] v',
      /no type for v/,
      'Turn it into text',
    ],
    ['a float key', undefined, 'SELECT 1.5::DOUBLE id', /id is a double/, 'another key'],
    [
      'columns',
      undefined,
      `SELECT 1 id, ${Array.from({ length: 300 }, (_, at) => `1 c${at}`).join()}`,
      /301 columns/,
      'Leave some out',
    ],
    [
      'a varchar',
      withV(column('v', { kind: 'varchar', length: 2 })),
      "SELECT 1 id, 'abc' v",
      /"abc".*longer than 2 characters/,
      'mend',
    ],
    [
      'a decimal',
      withV(column('v', { kind: 'decimal', precision: 5, scale: 1 })),
      'SELECT 1 id, 1.25 v',
      /"1.25".*fractional digits/,
      'mend',
    ],
    [
      'a range',
      { ...ID_AND_V, range: RANGES },
      'SELECT unnest([1, 10]) id, 1 v',
      /id = 10: it lies in no range partition/,
      'Add the range',
    ],
    [
      'keys that become equal',
      ID_AND_V,
      "SELECT unnest(['1', '01']) id, 1 v",
      /2 rows with the same key: id = 1/,
      'Choose a key',
    ],
    [
      'another key',
      { columns: [column('v', 'int32', { isNullable: false }), column('id', 'int32')], key: ['v'] },
      'SELECT 1 id, 1 v',
      /primary key \[v\], and the job's is \[id\]/,
      'cannot change a key',
    ],
  ])('U5 G6 fails before any write: %s', async (_, shape, rows, message, hint) => {
    const target = await newTarget(shape);
    const { error } = await run(await target.job(rows, UPSERT));
    expect(error).toMatchObject({ message: expect.stringMatching(message), hint: expect.stringContaining(hint) });
    expect(await target.tables()).toEqual(shape ? [target.table] : []);
    expect(shape ? await target.rows() : []).toEqual([]);
  });

  test.each([
    [{ mode: 'append' }, /needs a primary key to create it/],
    [{ ...UPSERT, hash: { columns: 'v', buckets: 2 } }, /hash: v is not in the key/],
    [{ ...UPSERT, range: { columns: 'id', splits: ['x'] } }, /range.*"x"/],
    [{ ...UPSERT, range: { columns: 'id', partitions: [{ to: 1 }, { from: 2 }] } }, /id = 1: it lies in no range/],
    [{ ...UPSERT, range: { columns: 'id', splits: [1.5] } }, /id cannot hold "1.5"/],
    [{ ...UPSERT, replicas: 3 }, /tablet servers/],
    [{ ...UPSERT, pre_sql: 'delete from t' }, /pre_sql/],
    [{ ...UPSERT, check_sql: 'select 1' }, /check_sql/],
  ])('%j creates no table', async (sink, message) => {
    const target = await newTarget();
    expect((await run(await target.job('SELECT 1 id, 1 v', sink))).error?.message).toMatch(message);
    expect(await target.tables()).toEqual([]);
  });

  test('U5 a table of 300 columns is loaded', async () => {
    const target = await newTarget();
    const list = Array.from({ length: 299 }, (_, at) => `(id + ${at})${at % 2 ? '::VARCHAR' : ''} c${at}`);
    const job = await target.job(`SELECT id, ${list.join()} FROM range(100) t(id)`, UPSERT);
    for (let times = 0; times < 2; times++) await load(job);
    expect((await target.rows()).map((row) => row.split(' ').at(-1)).toSorted()).toEqual(
      Array.from({ length: 100 }, (_, id) => String(id + 298)),
    );
  });

  test('an immutable cell may be loaded again, but not changed', async () => {
    const columns = [...ID_AND_V.columns, column('born', 'int32', { isImmutable: true })];
    const target = await newTarget({ columns, key: ['id'] }, [[1, 0, 5]]);
    await load(await target.job('SELECT unnest([1, 2]) id, 1 v, 5 born', UPSERT));
    const { error } = await run(await target.job('SELECT 2 id, 2 v, 6 born', UPSERT));
    expect(error?.message).toMatch(/born .* is immutable.* id = 2/);
    expect(await target.rows()).toEqual(['1 1 5', '2 1 5']);
  });
});
