import { expect, test } from 'vitest';
import { describeKudu } from './support.ts';
import { column, newTable, printedRows, rowsOf } from './tables.ts';

describeKudu('the Kudu client', () => {
  test("writes every type so that Kudu's own command reads it, and reads it back", async () => {
    const cells = [
      ['int64', -9_007_199_254_740_993n, '-9007199254740993'],
      ['string', 'tide', '"tide"'],
      ['int8', -128, '-128'],
      ['int16', 32_767, '32767'],
      ['int32', -2_147_483_648, '-2147483648'],
      ['bool', true, 'true'],
      ['float', 1.5, '1.5'],
      ['double', -0.1, '-0.1'],
      ['binary', Buffer.of(0, 255), '"\\x00\\xff"'],
      ['date', 19_782, '2024-02-29'],
      ['unixtime_micros', 1_709_164_800_000_001n, '2024-02-29T00:00:00.000001Z'],
      [{ kind: 'varchar', length: 2 }, 'ab', '"ab"'],
      [{ kind: 'decimal', precision: 9, scale: 2 }, -999_999_999n, '-999999999_D32'],
      [{ kind: 'decimal', precision: 18, scale: 2 }, 10n ** 18n - 1n, `${'9'.repeat(18)}_D64`],
      [{ kind: 'decimal', precision: 38, scale: 2 }, 1n - 10n ** 38n, `-${'9'.repeat(38)}_D128`],
    ] as const;
    const rows = [cells.map(([, cell]) => cell), [1n, '', ...cells.slice(2).map(() => null)]];
    const columns = cells.map(([type], at) => column(`c${at}`, type));
    const partitions = { hash: [{ columns: ['c1'], buckets: 2 }], range: { columns: ['c0'], splits: [[0n]] } };
    const { url, name, table } = await newTable({ columns, key: ['c0', 'c1'], ...partitions }, rows);
    const printed = (await printedRows(url, name)).map((line) =>
      line
        .slice(1, -1)
        .split(', ')
        .map((cell) => cell.split('=')[1]),
    );
    expect(printed).toEqual([cells.map(([, , text]) => text), ['1', '""', ...cells.slice(2).map(() => 'NULL')]]);
    expect(new Set(await rowsOf(table))).toEqual(new Set(rows));
  });

  test('U1 tells each rejected row by its place, and writes the others', async () => {
    const spec = { hash: [{ columns: ['id'], buckets: 2 }], range: { columns: ['id'], ranges: [{ to: [100n] }] } };
    const { url, name, table, names } = await newTable(spec);
    const rows = [
      [1n, 'a'],
      [2n, 'b'],
      [1n, 'c'],
      [null, 'd'],
      [100n, 'e'],
      [3n, 'x'.repeat(70_000)],
    ];
    expect(await table.write('insert', names, rows)).toMatchObject([
      { row: 2, kind: 'already_present' },
      { row: 3, kind: 'invalid', message: 'The column "id" cannot be NULL.' },
      { row: 4, kind: 'no_partition' },
      { row: 5, kind: 'invalid', column: 'name' },
    ]);
    expect(
      await table.write('update', names, [
        [2n, null],
        [9n, 'z'],
      ]),
    ).toMatchObject([{ row: 1, kind: 'not_found' }]);
    expect(
      await table.write('upsert', names, [
        [4n, 'old'],
        [4n, 'new'],
      ]),
    ).toEqual([]);
    expect(await table.write('delete', ['id'], [[1n]])).toEqual([]);
    expect(await printedRows(url, name)).toEqual(['(int64 id=2, string name=NULL)', '(int64 id=4, string name="new")']);
  });
});
