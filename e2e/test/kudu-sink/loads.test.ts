import { expect, test } from 'vitest';
import { load, run } from '../harness.ts';
import { ALL, describeKudu, newTarget } from './tables.ts';

describeKudu('the kudu sink', () => {
  test('U2 U3 creates a table with hash and range partitions, and an overwrite deletes the keys that are gone', async () => {
    const target = await newTarget();
    const sink = { ...ALL, key: ['id', 'day'], hash: { columns: 'id', buckets: 2 } };
    const partitioned = { ...sink, range: { columns: 'day', splits: ['2026-01-02'] } };
    const rows = (ids: string, name: string) =>
      `SELECT ${name} AS name, DATE '2026-01-01' + id % 2 AS day, id FROM unnest([${ids}]) t(id)`;
    await load(await target.job(rows('1, 2, 3', "'old'"), partitioned));
    const report = await load(await target.job(rows('2, 3, 4', "if(id = 2, NULL, 'new')"), partitioned));
    expect(await target.rows()).toEqual(['2 2026-01-01 NULL', '3 2026-01-02 "new"', '4 2026-01-01 "new"']);
    expect(report.checks).toContainEqual(expect.objectContaining({ name: 'rows read back', source: '4', target: '4' }));
    expect(await target.kudu('describe')).toMatch(
      /HASH \(id\) PARTITIONS 2,\s+RANGE \(day\) \(\s+PARTITION VALUES < 2026-01-02/,
    );
    expect(await target.leftovers()).toEqual([]);
  });

  test('U1 a key that two splits hold fails before any write, and leaves no table', async () => {
    const target = await newTarget();
    const files = { a: "SELECT 1 id, 'old' v", b: "SELECT unnest([2, 1]) id, 'new' v" };
    const { error } = await run(await target.job(files, { mode: 'upsert', key: 'id' }));
    expect(error).toMatchObject({
      code: 'bad_data',
      message: expect.stringContaining('2 rows with the same key: id = 1'),
    });
    expect(await target.tables()).toEqual([]);
  });
});
