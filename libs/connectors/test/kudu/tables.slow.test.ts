import { kuduCommand, labUrl } from '@tidegate/lab';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import type { Cell, HashLevel, RangeSpec, Value } from '../../src/kudu/client/types.ts';
import { ALL_TYPES, compareValues, KEY_TYPES, valuesOf } from './arbitraries.ts';
import { describeKudu } from './support.ts';
import { column, newClient, newTable, numbered, printedRows, rowsOf, uniqueName } from './tables.ts';

const KEY = ['k0', 'k1', 'k2'];
const isSame = (a: Value[], b: Value[]) => compareValues(a, b) === 0;

/** Three key columns of any types, up to two levels of hashing, and ranges with gaps and with hashing of their own. */
const layouts = fc
  .tuple(
    fc.array(fc.constantFrom(...KEY_TYPES), { minLength: 3, maxLength: 3 }),
    fc.nat(2),
    fc.shuffledSubarray([0, 1, 2]),
  )
  .chain(([types, levels, ranged]) => {
    const level = fc.record({ buckets: fc.integer({ min: 2, max: 3 }), seed: fc.nat(2 ** 32 - 1) });
    const hash = fc
      .tuple(fc.shuffledSubarray(KEY, { minLength: 3 }), level, level)
      .map(([names, first, second]): HashLevel[] =>
        [
          { ...first, columns: names.slice(0, 2) },
          { ...second, columns: names.slice(2) },
        ].slice(0, levels),
      );
    const key = fc.tuple(...types.map(valuesOf));
    return fc.record({
      types: fc.constant(types),
      ranged: fc.constant(ranged),
      hash,
      ownHash: fc.option(hash, { nil: undefined, freq: 2 }),
      keys: fc.uniqueArray(key, { minLength: 60, maxLength: 60, comparator: isSame }),
      isOpen: fc.tuple(fc.boolean(), fc.boolean()),
    });
  });

describeKudu('Kudu tables', () => {
  // A tablet refuses a row that is not in its partition, so the server judges every route.
  test('every row goes to the tablet that the server expects, or is in no range', async () => {
    const client = newClient(await labUrl('kudu'));
    const seen = { outside: 0, ownHashes: 0 };
    const property = fc.asyncProperty(layouts, async ({ types, ranged, hash, ownHash, keys, isOpen }) => {
      const rangeKeyOf = (key: Value[]) => ranged.map((at) => key[at] as Value);
      const sorted = keys.map(rangeKeyOf).toSorted(compareValues);
      const [a, b, c, d, e] = [10, 20, 30, 40, 50].map((at) => sorted[at] as Value[]);
      const cuts: RangeSpec[] = [
        { from: isOpen[0] ? undefined : a, to: b, hash: ownHash },
        { from: b, to: c },
        { from: d, to: isOpen[1] ? undefined : e, hash: ownHash },
      ];
      const ranges = ranged.length === 0 ? [] : cuts.filter(({ from, to }) => !from || !to || !isSame(from, to));
      const isHeld = (key: Value[]) =>
        ranges.length === 0 ||
        ranges.some(
          ({ from, to }) =>
            (!from || compareValues(from, rangeKeyOf(key)) <= 0) && (!to || compareValues(rangeKeyOf(key), to) < 0),
        );
      const [name, columns] = [uniqueName(), types.map((type, at) => column(`k${at}`, type))];
      await client.createTable({
        name,
        columns,
        key: KEY,
        hash,
        range: { columns: ranged.map((at) => `k${at}`), ranges },
      });
      try {
        const table = await client.openTable(name);
        const errors = await table.write('insert', KEY, keys);
        expect(errors).toMatchObject(keys.flatMap((key, row) => (isHeld(key) ? [] : [{ row, kind: 'no_partition' }])));
        expect(((await rowsOf(table)) as Value[][]).toSorted(compareValues)).toEqual(
          keys.filter(isHeld).toSorted(compareValues),
        );
        seen.outside += errors.length;
        seen.ownHashes += Number(ranges.some((range) => range.hash?.length));
      } finally {
        await client.deleteTable(name);
      }
    });
    await fc.assert(property, { seed: 11, numRuns: 60, endOnFailure: true });
    expect(Math.min(seen.outside, seen.ownHashes)).toBeGreaterThan(5);
  });

  test('any cells of any types come back as they were written', async () => {
    const cells = fc.tuple(...ALL_TYPES.map((type) => fc.option(valuesOf(type))));
    const rows = fc.sample(cells, { seed: 5, numRuns: 2000 }).map((row, id): Cell[] => [id, ...row]);
    const columns = [column('id', 'int32'), ...ALL_TYPES.map((type, at) => column(`c${at}`, type))];
    const { table } = await newTable({ columns }, rows);
    expect(await rowsOf(table, { pageBytes: 10_000 })).toEqual(rows);
  });

  test('finds more tablets than one answer of the master holds, across gaps', async () => {
    const ranges = Array.from({ length: 40 }, (_, at) => ({ from: [BigInt(at * 20)], to: [BigInt(at * 20 + 10)] }));
    const rows = numbered(800).filter((_, id) => id % 20 < 10);
    const { url, name, table } = await newTable(
      { hash: [{ columns: ['id'], buckets: 3 }], range: { columns: ['id'], ranges } },
      rows,
    );
    expect(await table.tablets()).toHaveLength(120);
    expect(await printedRows(url, name)).toHaveLength(400);
  });

  test("follows the ranges that Kudu's own command makes, adds and drops", async () => {
    const [url, name] = [await labUrl('kudu'), uniqueName()];
    const bound = (value: string, type: string) => ({ bound_type: type, bound_values: [value] });
    const definition = {
      table_name: name,
      schema: {
        columns: [
          { column_name: 'id', column_type: 'INT64' },
          { column_name: 'name', column_type: 'STRING' },
        ],
        key_column_names: ['id'],
      },
      partition: {
        hash_partitions: [{ columns: ['id'], num_buckets: 2, seed: 9 }],
        range_partition: {
          columns: ['id'],
          range_bounds: [{ lower_bound: bound('0', 'INCLUSIVE'), upper_bound: bound('49', 'INCLUSIVE') }],
        },
      },
    };
    await kuduCommand(url, ['table', 'create'], JSON.stringify(definition));
    const client = newClient(url, { failure: 'sink_failed' });
    onTestFinished(async () => {
      await client.deleteTable(name);
    });
    const table = await client.openTable(name);
    const upsert = (count: number) => table.write('upsert', ['id', 'name'], numbered(count));
    expect(await upsert(51)).toMatchObject([{ row: 50, kind: 'no_partition' }]);
    const hashing = JSON.stringify({ hash_schema: [{ columns: ['id'], num_buckets: 5, seed: 3 }] });
    await kuduCommand(url, ['table', 'add_range_partition'], name, '[50]', '[100]', `--hash_schema=${hashing}`);
    await client.addColumns(
      name,
      Array.from({ length: 9 }, (_, at) => column(`more${at}`, 'int8')),
    );
    expect(await upsert(100)).toEqual([]);
    expect(await printedRows(url, name)).toHaveLength(100);
    await kuduCommand(url, ['table', 'drop_range_partition'], name, '[0]', '[50]');
    await expect
      .poll(() => upsert(1).catch((error: unknown) => error), { timeout: 60_000 })
      .toMatchObject({ code: 'target_changed' });
    expect(await upsert(1)).toMatchObject([{ kind: 'no_partition' }]);
  });

  test('keeps defaults, comments, and auto-incrementing and immutable columns', async () => {
    const columns = [
      column('id', 'int32', { isNullable: false }),
      column('auto_incrementing_id', 'int64', { isNullable: false, isAutoIncrementing: true }),
      column('born', 'string', { isImmutable: true, default: 'never', comment: 'When' }),
    ];
    const { url, name, table } = await newTable({
      columns,
      key: ['id', 'auto_incrementing_id'],
      hash: [{ columns: ['id'], buckets: 2 }],
    });
    expect(table.columns).toMatchObject(columns);
    expect(await kuduCommand(url, ['table', 'describe'], name)).toMatch(/IMMUTABLE[^]*HASH \(id\) PARTITIONS 2/);
    expect(await table.write('insert', ['id'], [[7], [7]])).toEqual([]);
    const change = [['id', 'auto_incrementing_id', 'born'], [[7, 1n, 'now']]] as const;
    expect(await table.write('update', ...change)).toMatchObject([{ kind: 'immutable' }]);
    expect(await rowsOf(table)).toEqual([
      [7, 1n, 'never'],
      [7, 2n, 'never'],
    ]);
  });

  test('says whether a table was there, and why one cannot be made', async () => {
    const { client, name, table } = await newTable();
    const spec = { name, columns: [column('id', 'double')], key: ['id'] };
    expect(await client.createTable({ ...spec, columns: [...table.columns] })).toBe(false);
    await expect(client.createTable({ ...spec, name: uniqueName() })).rejects.toThrow(/key column may not have type/);
    expect([await client.deleteTable(name), await client.deleteTable(name)]).toEqual([true, false]);
    await expect(table.write('insert', ['id'], [[1n]]).then(() => table.tablets())).rejects.toMatchObject({
      code: 'not_found',
    });
  });

  test('a snapshot holds what was written before it, and nothing after', async () => {
    const { table, names } = await newTable({ hash: [{ columns: ['id'], buckets: 3 }] }, numbered(100));
    const snapshot = await table.snapshot();
    await table.write(
      'upsert',
      names,
      numbered(100, 50).map(([id]) => [id ?? null, 'later']),
    );
    expect(new Set(await rowsOf(table, { snapshot }))).toEqual(new Set(numbered(100)));
    const predicates = [{ column: 'id', from: 90n }];
    const counts = await Promise.all(
      (await table.tablets()).map(({ id }) => table.count(id, { snapshot, predicates })),
    );
    expect(counts.reduce((sum, count) => sum + count)).toBe(10);
  });
});
