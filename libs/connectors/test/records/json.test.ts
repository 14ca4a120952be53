import { typeName } from '@tidegate/job';
import { describe, expect, test } from 'vitest';
import { fieldsOf, folderWith, notes } from '../files/support.ts';
import { decode, open, outcomes } from './support.ts';

const typesOf = ({ columns }) => columns.map(({ name, type }) => `${name} ${typeName(type)}`);

async function expectOutcomes(options, cases, own) {
  const values = Object.keys(cases);
  const found = await outcomes(typeof options === 'string' ? { schema: { v: options } } : options, values, own);
  expect(Object.fromEntries(values.map((value, at) => [value, found[at]]))).toEqual(cases);
}

describe('bad records', () => {
  const schema = { id: 'bigint', age: 'int' };

  test('K6 ids are exact, and each bad record is one reject that says why', async () => {
    const { rows, rejects, reasons, stated } = await decode({ schema }, [
      '{"id":9007199254740993}',
      '{"id":1,"age":"x"}',
      '{"id":2,',
      null,
      ' ',
      '{"id":3}{"id":4}',
      '[1]',
      '{"id":5,"ID":6}',
      '{"id":NaN}',
      Buffer.from('{"id":7,"x":"\xff"}', 'latin1'),
      `{"x":${'['.repeat(100_000)}`,
      '\uFEFF{\r\n  "Id": "8",\n  "age": 3\n}\n',
    ]);
    expect(rows).toEqual([
      ['9007199254740993', null],
      ['8', '3'],
    ]);
    expect(reasons).toEqual([
      'has "x" in "age", which is not a number (int32)',
      'is not JSON: it ends too soon',
      'is a tombstone, with no value',
      'is empty',
      'goes on after its JSON value, at byte 9',
      'is [1], and not an object',
      'has the key "ID" twice in one object, perhaps in another spelling',
      'is not JSON: it has "NaN}" at byte 7',
      'is not UTF-8; name its encoding in `encoding`. It is not UTF-8 text, and is kept in Base64',
      'is nested more than 200 levels deep',
    ]);
    expect(rejects[0]).toEqual([1, expect.any(String), '{"id":1,"age":"x"}', 'events', 3]);
    expect(Buffer.from(rejects[8][2], 'base64').toString('latin1')).toBe('{"id":7,"x":"\xff"}');
    expect(stated).toMatchObject({ rows: 2, rejected: { count: 10 } });
  });

  test('with no sink for them, they fail the run or are counted', async () => {
    const values = ['{"id":1}', '{"age":"x"}'];
    await expect(decode({ schema }, values, { keepsRejects: false })).rejects.toMatchObject({
      code: 'bad_data',
      message: expect.stringContaining('offset 1 of events, partition 3, has "x" in "age"'),
      hint: expect.stringContaining('from: rejects'),
    });
    const { stated } = await decode({ schema, bad_records: 'skip' }, values, { keepsRejects: false });
    expect(stated).toMatchObject({ rows: 1, rejected: { count: 1, first: [{ offset: '1' }] } });
  });

  test('one that is too large is not parsed', async () => {
    const { reasons } = await decode({ schema }, [`{"x":"${'a'.repeat(2 ** 24)}"}`]);
    expect(reasons).toEqual(['has 16777224 bytes, and only 16777216 can be read or kept']);
  });
});

describe('conversions', () => {
  test('numbers', async () => {
    const outside = '! is out of range for int8';
    await expectOutcomes('tinyint', {
      '-128': '-128',
      300: outside,
      '1e400': outside,
      1.5: '! is not a whole number',
      '1.20e1': '12',
      '"12"': '12',
      '""': '! is not a number (int8)',
      true: '! is not a number (int8)',
    });
    await expectOutcomes('decimal(38,2)', {
      '123456789012345678901234567890123456.78': '123456789012345678901234567890123456.78',
      '-0.5': '-0.50',
      0.001: '! has more than 2 fractional digits',
    });
    await expectOutcomes('double', {
      '9007199254740993': '! would be rounded as a float64',
      '1e999': '! is out of range for float64',
      '1e-999': '! is out of range for float64',
      '"NaN"': 'nan',
      0.1: '0.1',
    });
    await expectOutcomes('float', {
      16_777_217: '! would be rounded as a float32',
      '1e39': '! is out of range for float32',
    });
  });

  test('text, truth values and bytes', async () => {
    await expectOutcomes('string', {
      '"a\\u00e9\\ud83d\\ude00\\n"': 'aé😀\n',
      '"\\ud83d"': '! holds half of a surrogate pair',
      '{"a": 1.10}': '{"a": 1.10}',
      null: null,
    });
    await expectOutcomes('boolean', { true: 'true', '"false"': 'false', 1: 'true', 2: '! is neither true nor false' });
    await expectOutcomes('binary', { '"aGk="': 'hi', '"aGk"': 'hi', '"a b"': '! is not Base64' });
  });

  test("times meet the job's zone, and a number needs its unit", async () => {
    const own = { timezone: 'Europe/Berlin' };
    await expectOutcomes(
      'timestamp',
      {
        '"2026-07-01T10:00:00.5Z"': '2026-07-01 12:00:00.5',
        '"2026-01-01 10:00:00+0800"': '2026-01-01 03:00:00',
        '"2026-01-01 10:00"': '2026-01-01 10:00:00',
        '"2026-02-30"': '! is no time like 2026-01-31T10:00:00Z; another pattern goes in time_formats.v',
        '1767225600': '! is a time with no unit; set time_formats.v to epoch_seconds or epoch_millis',
      },
      own,
    );
    const instant = (format, more) => ({ schema: { v: 'timestamp_ltz' }, time_formats: { v: format }, ...more });
    await expectOutcomes(
      instant('epoch_seconds'),
      {
        '1767225600.25': '2026-01-01 00:00:00.25+00',
        '-1.5': '1969-12-31 23:59:58.5+00',
        '1767225600000': '! is outside 0001-01-01 to 9999-12-31',
        '"2026-10-25 02:30:00"': '2026-10-25 00:30:00+00',
        '"2026-03-29 02:30:00"': '! is a time that clocks in Europe/Berlin skip',
      },
      own,
    );
    await expectOutcomes(instant('dd/MMM/yyyy:HH:mm:ss Z'), {
      '"01/Jan/2026:08:00:00 +0800"': '2026-01-01 00:00:00+00',
    });
    await expectOutcomes(instant('epoch_nanos', { finer_times: 'cut' }), {
      '1767225600123456789': '2026-01-01 00:00:00.123456+00',
    });
    await expectOutcomes('date', {
      '"2026-01-31"': '2026-01-31',
      '"2026-01-31 10:00"': '! has a time of day, as no date can',
    });
  });

  test('nanoseconds and far years are both kept, in segments of their own', async () => {
    const times = ['2026-01-01 00:00:00', '2026-01-01 00:00:00.000000001', '9999-12-31 00:00:00'];
    const values = [...times, '9999-12-31 00:00:00.000000001'].map((v) => JSON.stringify({ v }));
    const { rows, reasons } = await decode({ schema: { v: 'timestamp' } }, values);
    expect(rows.flat()).toEqual(times);
    expect(reasons).toEqual([expect.stringContaining('has nanoseconds and a time outside')]);
  });
});

describe('columns', () => {
  test('paths reach into objects and arrays', async () => {
    const options = {
      schema: { user: 'int', first: 'string', skus: 'array<string>', odd: 'map<int,int>', all: 'string' },
      fields: { user: '$.user.id', first: '$.items[0].sku', skus: '$.items[*].sku', odd: "$['a.b']", all: '$' },
    };
    const values = [
      '{"user":{"id":1},"items":[{"sku":"a"},{}],"a.b":{"1":2}}',
      '{"user":null,"items":[]}',
      '{"user":5}',
      '{"a.b":{"1":2,"01":3}}',
    ];
    const { rows, reasons } = await decode(options, values);
    expect(rows).toEqual([
      ['1', 'a', '[a, NULL]', '{1=2}', values[0]],
      [null, null, '[]', null, values[1]],
    ]);
    expect(reasons).toEqual([
      'has 5 on the way to "user", which is not an object',
      'has {"1":2,"01":3} in "odd", which has the key "01" twice',
    ]);
  });

  test.each([
    [{ fields: { a: '$..a' } }, 'cannot read the path'],
    [{ fields: { a: '$.a[*]' } }, '[*] gives an array'],
    [{ fields: { b: '$.a' } }, 'fields.b: there is no such column'],
    [{ time_formats: { a: 'epoch_millis' } }, 'no such date or time'],
    [{ metadata: { a: 'offset' } }, 'two columns are named a'],
    [{ event_time: { field: 'a', columns: { dt: 'yyyy-MM-dd ss' } } }, 'cannot write ss'],
    [{ format: 'lines' }, 'schema applies only to JSON'],
  ])('%j is refused before any record', (options, message) =>
    expect(open({ schema: { a: 'int' }, ...options })).rejects.toThrow(message),
  );

  test('keys that fill nothing are noted, or rejected', async () => {
    const values = ['{"a":{"b":1,"c":2},"d":3}'];
    const schema = { a: 'struct<b:int>' };
    await decode({ schema }, values);
    expect(notes.at(-1)).toContain('These keys fill no column: a.c, d.');
    const { reasons } = await decode({ schema, unknown_keys: 'reject' }, values);
    expect(reasons).toEqual(['has the key "d", which fills no column; see unknown_keys']);
  });

  test('inferred ones drop no key, and a stream that keeps rows has none', async () => {
    const sample = ['{"id":1,"at":{"x":1.5}}', 'broken'];
    const { format, rows, reasons } = await decode({}, [sample[0], '{"id":2,"new":1}'], { sample });
    expect(typesOf(format)).toEqual(['at struct<x:float64>', 'id int64']);
    expect([rows.length, reasons]).toEqual([1, [expect.stringContaining('has the key "new"')]]);
    await expect(open({}, { sample, stream: { keepsRows: true } })).rejects.toThrow('need declared columns');
    const shown = await decode({}, [sample[0]], { sample: [], stream: { keepsRows: false, isTransformed: false } });
    expect(shown.rows).toEqual([[sample[0]]]);
  });

  test("a schema is held to its target's limits", async () => {
    const target = [{ name: 'V', type: { kind: 'integer', bits: 8, signed: false }, isRequired: true }];
    await expectOutcomes(
      'decimal(9,2)',
      {
        255: '255.00',
        256: '! is out of range for its column',
        1.5: '! is not a whole number',
        null: '! must have a value',
      },
      { target },
    );
  });

  test("event times make partitions in the job's zone, and absurd ones are rejects", async () => {
    const event_time = { field: '$.at', format: 'epoch_millis', columns: { dt: 'yyyy-MM-dd', hour: 'HH' } };
    const options = { schema: { id: 'int' }, event_time: { ...event_time, max_age: '9000d', max_partitions: 1 } };
    const times = [Date.UTC(2026, 0, 1, 17), 0, 1e15, null, Date.UTC(2026, 0, 3), Date.now()];
    const values = times.map((at, id) => JSON.stringify({ id, at }));
    const { rows, reasons } = await decode(options, values, { timezone: 'Asia/Shanghai' });
    expect([rows[0], rows[1][0]]).toEqual([['0', '2026-01-02', '01'], '5']);
    expect(reasons.map((reason) => /max_\w+|no event time/.exec(reason)[0])).toEqual([
      'max_age',
      'max_ahead',
      'no event time',
      'max_partitions',
    ]);
  });
});

describe('an Avro schema', () => {
  const point = { type: 'record', name: 'Point', fields: [{ name: 'x', type: 'int', default: 7 }] };
  const fields = [
    { name: 'id', type: 'long', aliases: ['key'] },
    { name: 'note', type: ['null', 'string'], default: null },
    { name: 'kind', type: { type: 'enum', name: 'Kind', symbols: ['A', 'B'] }, default: 'B' },
    { name: 'price', type: { type: 'bytes', logicalType: 'decimal', precision: 5, scale: 2 }, default: '\u00ff' },
    { name: 'at', type: ['null', { type: 'long', logicalType: 'timestamp-millis' }] },
    { name: 'day', type: { type: 'int', logicalType: 'date' }, default: 1 },
    { name: 'hash', type: ['null', { type: 'fixed', name: 'Two', size: 2 }] },
    { name: 'from', type: point, default: {} },
    { name: 'way', type: { type: 'array', items: 'shop.Point' }, default: [] },
    { name: 'tags', type: { type: 'map', values: ['int', 'string'] }, default: {} },
  ];
  const avsc = { type: 'record', name: 'Event', namespace: 'shop', fields };
  const saved = (text) => `${folderWith({ 'e.avsc': text })}/e.avsc`;

  test('gives types, defaults and aliases, also from a file with a BOM and CRLF', async () => {
    const path = saved(`\uFEFF${JSON.stringify(avsc, null, 2).replaceAll('\n', '\r\n')}`);
    const { rows, reasons } = await decode({ avsc: path }, [
      '{"key":1}',
      '{"id":2,"note":{"string":"x"},"price":1.5,"at":1767225600001,"hash":"aGk=","way":[{"x":1},{}],"tags":{"a":1}}',
      '{}',
      '{"id":null}',
      '{"id":3,"kind":"C"}',
      '{"id":4,"hash":"aA=="}',
      '{"id":5,"way":[null]}',
    ]);
    expect(rows.map((row) => row.join('|'))).toEqual([
      "1||B|-0.01||1970-01-02||{'x': 7}|[]|{}",
      "2|x|B|1.50|2026-01-01 00:00:00.001+00|1970-01-02|hi|{'x': 7}|[{'x': 1}, {'x': 7}]|{a=1}",
    ]);
    expect(reasons).toEqual([
      'lacks "id", which must have a value',
      'has null in "id", which must have a value',
      'has "C" in "kind", which is none of A, B',
      'has "aA==" in "hash", which is not 2 bytes long',
      'has null in "way[]", which must have a value',
    ]);
  });

  test('that has changed since the plan still fills the planned columns', async () => {
    const columns = [
      ...fieldsOf({ id: 'string', gone: 'int' }),
      { name: 'then', type: { kind: 'instant', precision: 3 } },
    ];
    const { rows } = await decode({ avsc }, ['{"id":"x","gone":1,"then":1000}'], { columns });
    expect(rows).toEqual([['x', '1', '1970-01-01 00:00:01+00']]);
  });

  test('is refused if it is none, holds itself, or lies outside a datasource', async () => {
    await expect(open({ avsc: saved('secret: 1') })).rejects.toThrow(/e\.avsc: it is not JSON$/);
    await expect(open({ avsc: `${folderWith()}/none.avsc` })).rejects.toMatchObject({ code: 'not_found' });
    const loop = { type: 'record', name: 'A', fields: [{ name: 'a', type: ['null', 'A'] }] };
    await expect(open({ avsc: loop })).rejects.toThrow('holds itself');
    const limits = {
      checkPath() {
        throw new Error('outside the roots');
      },
    };
    await expect(open({ avsc: saved('{}') }, { limits })).rejects.toMatchObject({ code: 'access_denied' });
    const place = { connection: folderWith({ 'e.avsc': '{}' }), path: 'e.avsc' };
    await expect(open({ avsc: place }, { limits })).rejects.toThrow('outside the roots');
  });
});

describe('lines', () => {
  const values = ['a', '', null, Buffer.from([0xd6, 0xd0])];
  const lines = (options, own) => decode({ format: 'lines', ...options }, values, own);

  test('are never altered: other bytes are rejected, decoded, or kept as bytes', async () => {
    expect(await lines({})).toMatchObject({ rows: [['a'], [''], [null]], reasons: [expect.stringContaining('UTF-8')] });
    expect((await lines({ encoding: 'GBK' })).rows.at(-1)).toEqual(['中']);
    const target = [{ name: 'raw_message', type: { kind: 'binary' } }];
    for (const { rows } of [await lines({ encoding: 'binary' }), await lines({}, { target })])
      expect(rows.at(-1)).toEqual(['\\xD6\\xD0']);
  });

  test('carry their metadata', async () => {
    const metadata = { topic: 'origin', part: 'partition', at: 'offset', sent: 'time', key: 'key' };
    const records = [{ value: Buffer.from('a'), offset: 0, time: 1500, key: Buffer.from('k') }];
    const { rows } = await decode({ format: 'lines', metadata }, records);
    expect(rows).toEqual([['a', 'events', '3', '0', '1970-01-01 00:00:01.5+00', 'k']]);
  });
});
