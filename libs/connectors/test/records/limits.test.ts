import { expect, test } from 'vitest';
import { decode, open } from './support.ts';

const stream = { keepsRows: true, isTransformed: false };
const text = { kind: 'string' };

test('the last good record of a key is its row, and the earlier ones are rejects', async () => {
  const long = 'k'.repeat(100);
  const { rows, rejects, stated } = await decode(
    { schema: { id: 'int', site: 'string', n: 'int' } },
    [
      { id: 1, site: 'a', n: 1 },
      { id: 1, site: long, n: 2 },
      { id: '1.0', site: 'a', n: 3 },
      { id: 1, site: 'a', n: 'bad' },
      { id: 1, site: long, n: 5 },
      { id: 1, site: `${long}x`, n: 6 },
    ].map((record) => JSON.stringify(record)),
    { stream, sinks: [{ key: ['ID', 'site'] }] },
  );
  expect(rows.map(([, , n]) => n)).toEqual(['3', '5', '6']);
  expect(rejects.map(([offset, reason]) => [offset, reason.includes('replaced')])).toEqual([
    [0, true],
    [1, true],
    [3, false],
  ]);
  expect(stated.rows).toBe(3);
});

test('a line and a key are held to the limits of their columns', async () => {
  const target = [
    { name: 'raw_message', type: text, maxBytes: 3 },
    { name: 'k', type: text, isRequired: true },
  ];
  const key = Buffer.from('k');
  const records = [
    ['abc', key],
    ['abcd', key],
    ['abc', null],
  ].map(([value, own], offset) => ({ value: Buffer.from(value), key: own, offset }));
  const { rows, reasons } = await decode({ format: 'lines', metadata: { k: 'key' } }, records, { target });
  expect(rows).toEqual([['abc', 'k']]);
  expect(reasons).toEqual([expect.stringContaining('longer than 3 bytes'), expect.stringContaining('lacks "k"')]);
});

test("a range of instants bounds a wall clock in the job's zone", async () => {
  const target = [{ name: 'v', type: { kind: 'instant', precision: 6 }, range: ['2026-01-01', '2026-01-31'] }];
  const values = ['2026-01-01 07:59:59', '2026-01-01 08:00:00'].map((v) => JSON.stringify({ v }));
  const { rows } = await decode({ schema: { v: 'timestamp' } }, values, { target, timezone: 'Asia/Shanghai' });
  expect(rows).toEqual([['2026-01-01 08:00:00']]);
});

test('a long lot of bad records, which writes nothing, lets the rest of the process work', async () => {
  const format = await open({ schema: { n: 'int' }, bad_records: 'skip' });
  const reader = format.reader({ columns: format.columns, folder: '', emit: () => Promise.resolve() });
  const value = Buffer.from('no json');
  const records = Array.from({ length: 20_000 }, (_, offset) => ({ value, offset }));
  let hadTurn = false;
  setImmediate(() => (hadTurn = true));
  await reader.add({ name: 'events' }, records);
  expect(hadTurn).toBe(true);
  await reader.close();
});
