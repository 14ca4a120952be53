import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cellText } from '../../src/kudu/cell-text.ts';
import { viewOf } from '../../src/kudu/client/cells.ts';
import { decodeKey, keyEncoder } from '../../src/kudu/client/keys.ts';
import { bucketOf } from '../../src/kudu/client/murmur.ts';
import { firstRowOf, OperationBuffer, RowEncoder } from '../../src/kudu/client/row-operations.ts';
import type { Cell, KuduColumn, KuduType, Value } from '../../src/kudu/client/types.ts';
import { connectionSchema, identityOf } from '../../src/kudu/connection.ts';
import { predicatesOf } from '../../src/kudu/filter.ts';
import { tableNameOf, tableRefOf } from '../../src/kudu/names.ts';
import { ALL_TYPES, compareValues, KEY_TYPES, valuesOf } from './arbitraries.ts';

fc.configureGlobal({ seed: 7, numRuns: 300 });

const columnsOf = (types: KuduType[], isKey = false): KuduColumn[] =>
  types.map((type, at) => ({ name: `c${at}`, type, isKey, isNullable: !isKey }));

test('encoded keys sort as their values do, and decode to them', () => {
  const keys = fc.array(fc.constantFrom(...KEY_TYPES), { minLength: 1, maxLength: 4 }).chain((types) => {
    const key = fc.tuple(...types.map(valuesOf));
    return fc.tuple(fc.constant(types), key, key, fc.nat(types.length));
  });
  fc.assert(
    fc.property(keys, ([types, a, rest, shared]) => {
      const b = [...a.slice(0, shared), ...rest.slice(shared)];
      const encode = keyEncoder(columnsOf(types, true).map((column, place) => ({ column, place })));
      const encoded = (key: Value[]) => Buffer.from(encode(key).bytes);
      expect(encoded(a).compare(encoded(b))).toBe(compareValues(a, b));
      expect(decodeKey(types, encoded(a))).toEqual(a);
    }),
  );
});

function murmur64(bytes: Buffer, seed: number): bigint {
  const mixed = (value: bigint) => BigInt.asUintN(64, value * 0xc6_a4_a7_93_5b_d1_e9_95n);
  const folded = (value: bigint) => value ^ (value >> 47n);
  let hash = BigInt(seed) ^ mixed(BigInt(bytes.length));
  for (let at = 0; at < bytes.length; at += 8) {
    const word = Buffer.concat([bytes.subarray(at, at + 8)], 8).readBigUInt64LE();
    hash = mixed(hash ^ (at + 8 <= bytes.length ? mixed(folded(mixed(word))) : word));
  }
  return folded(mixed(folded(hash)));
}

test('the hash in 32-bit halves is that of 64-bit arithmetic', () => {
  const cases = [
    fc.uint8Array({ maxLength: 40, size: 'max' }),
    fc.nat(2 ** 32 - 1),
    fc.integer({ min: 2, max: 1e5 }),
  ] as const;
  fc.assert(
    fc.property(...cases, (bytes, seed, buckets) => {
      const expected = murmur64(Buffer.from(bytes), seed) % BigInt(buckets);
      expect(bucketOf(viewOf(bytes), bytes.length, seed, buckets)).toBe(Number(expected));
    }),
  );
});

test('an encoded row holds its cells, its NULLs and its unset columns', () => {
  const cell = fc
    .constantFrom(...ALL_TYPES)
    .chain((type) => fc.tuple(fc.constant(type), fc.oneof(valuesOf(type), fc.constantFrom(null, undefined))));
  fc.assert(
    fc.property(fc.array(cell, { minLength: 1, maxLength: 20, size: 'max' }), (cells) => {
      const columns = columnsOf(cells.map(([type]) => type));
      const set = cells
        .flatMap(([, value], at) => (value === undefined ? [] : [{ name: `c${at}`, value }]))
        .toReversed();
      const buffer = new OperationBuffer();
      new RowEncoder(
        columns,
        'upsert',
        set.map(({ name }) => name),
      ).add(
        set.map(({ value }) => value),
        buffer,
      );
      expect(firstRowOf(columns, buffer.message)).toEqual(
        cells.map(([, value]) => (typeof value === 'string' ? Buffer.from(value) : value)),
      );
    }),
  );
});

test.each<[KuduType, Cell]>([
  [{ kind: 'int8' }, 128],
  [{ kind: 'int32' }, 1.5],
  [{ kind: 'int64' }, 2n ** 63n],
  [{ kind: 'int64' }, 1],
  [{ kind: 'float' }, 1e39],
  [{ kind: 'date' }, 2_932_897],
  [{ kind: 'decimal', precision: 4, scale: 2 }, -10_000n],
  [{ kind: 'varchar', length: 2 }, '潮潮潮'],
  [{ kind: 'string' }, '潮'.repeat(21_846)],
])('U5 a cell that does not fit %j is refused, and leaves no bytes behind', (type, cell) => {
  const buffer = new OperationBuffer();
  const encoder = new RowEncoder(columnsOf([{ kind: 'string' }, type]), 'insert', ['c0', 'c1']);
  expect(() => encoder.add(['fits', cell], buffer)).toThrow(expect.objectContaining({ column: 'c1' }));
  expect([buffer.rows.length, buffer.indirect.length]).toEqual([0, 0]);
});

const predicateOf = (
  type: KuduType,
  condition: Parameters<typeof predicatesOf>[1][string],
  timestamps = 'wall_clock',
) =>
  predicatesOf(
    columnsOf([type]),
    { c0: condition },
    { timestamps: timestamps as 'instant', zone: 'Asia/Shanghai', option: 'filter' },
  )[0];

test('a range of numbers takes exactly the values in it, wherever its bounds lie', () => {
  const tenths = fc.integer({ min: -1400, max: 1400 });
  const all = Array.from({ length: 256 }, (_, at) => at - 128);
  fc.assert(
    fc.property(tenths, tenths, (low, high) => {
      const found = predicateOf({ kind: 'int8' }, { from: String(low / 10), to: String(high / 10) });
      const { from = -128, to = 128, oneOf } = found as { from?: number; to?: number; oneOf?: number[] };
      expect(oneOf ?? all.filter((value) => value >= from && value < to)).toEqual(
        all.filter((value) => value * 10 >= low && value * 10 < high),
      );
    }),
  );
});

test("a filter's values are read by the column's type", () => {
  const time = { kind: 'unixtime_micros' } as const;
  expect(predicateOf({ kind: 'int8' }, ['1', '1.5', '300'])).toMatchObject({ oneOf: [1] });
  expect(predicateOf({ kind: 'date' }, ['19700102', '1970-01-03 10:00'])).toMatchObject({ oneOf: [1] });
  expect(predicateOf(time, '1970-01-01 08:00:00')).toMatchObject({ oneOf: [28_800_000_000n] });
  expect(predicateOf(time, '1970-01-01 08:00:00', 'instant')).toMatchObject({ oneOf: [0n] });
  for (const kind of ['int32', 'double', 'bool', 'date'] as const)
    for (const text of ['', 'x', '0x10']) expect(() => predicateOf({ kind }, text)).toThrow(/is no value of "c0"/);
});

test('a cell is shown exactly', () => {
  expect(cellText({ kind: 'decimal', precision: 9, scale: 3 }, -5n)).toBe('-0.005');
  expect(cellText({ kind: 'unixtime_micros' }, -1n)).toBe('1969-12-31 23:59:59.999999');
  expect(cellText({ kind: 'date' }, -719_162)).toBe('0001-01-01');
  expect(cellText({ kind: 'float' }, Math.fround(0.1))).toBe('0.1');
});

test('every name is one database and table, and comes back from them', () => {
  expect(tableRefOf('impala::shop.orders')).toEqual({ database: 'shop', table: 'orders' });
  const name = fc.string({ unit: fc.constantFrom('impala::', '(kudu)', '.', 'a', '\n') });
  fc.assert(fc.property(name, (text) => tableNameOf(tableRefOf(text)) === text));
});

test('a connection lists its masters in a URL or an object', () => {
  const connection = connectionSchema.parse('kudu://etl@m2,[::1]:7052,M1:7051?timeout=5');
  expect(connection).toEqual({ masters: 'm2,[::1]:7052,M1:7051', user: 'etl', timeout: 5 });
  expect(identityOf(connection)).toBe('kudu://[::1]:7052,m1:7051,m2:7051');
  expect(connectionSchema.parse({ masters: ['m1', 'm2:1'] }).masters).toBe('m1,m2:1');
  for (const bad of [
    'm1:7051',
    'kudu://m1,',
    'kudu://m1:70000',
    'kudu://m1/t',
    'kudu://m1?x=1',
    'kudu://u:secret@m1',
  ]) {
    const { error } = connectionSchema.safeParse(bad);
    expect(error?.message).not.toContain('secret');
    expect(error).toBeDefined();
  }
});
