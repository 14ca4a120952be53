import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { RunContext } from '@tidegate/engine/contract';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import type { Cell, KuduType, Value } from '../../src/kudu/client/types.ts';
import { kuduSinkSchema } from '../../src/kudu/sink/config.ts';
import { conditionOf, fieldsOf, sameValues } from '../../src/kudu/sink/rows/cells.ts';
import { Desk } from '../../src/kudu/sink/rows/desk.ts';

const workFolder = mkdtempSync(join(tmpdir(), 'tidegate-test-'));
afterAll(() => rmSync(workFolder, { recursive: true }));
const context = { workFolder, signal: new AbortController().signal } as RunContext;

const within = (limit: bigint) => fc.bigInt({ min: 1n - limit, max: limit - 1n });
const TYPES: [KuduType, fc.Arbitrary<Value>][] = [
  [{ kind: 'bool' }, fc.boolean()],
  [{ kind: 'int8' }, fc.integer({ min: -128, max: 127 })],
  [{ kind: 'int64' }, within(2n ** 63n)],
  [{ kind: 'float' }, fc.float({ noNaN: true })],
  [{ kind: 'double' }, fc.double({ noNaN: true })],
  [{ kind: 'decimal', precision: 4, scale: 4 }, within(10n ** 4n)],
  [{ kind: 'decimal', precision: 38, scale: 9 }, within(10n ** 38n)],
  [{ kind: 'date' }, fc.integer({ min: -719_162, max: 2_932_896 })],
  [{ kind: 'unixtime_micros' }, within(2n ** 62n)],
  [{ kind: 'string' }, fc.uint8Array({ maxLength: 130, size: 'max' })],
];
const comparable = (cell: Cell) => (cell instanceof Uint8Array ? Buffer.from(cell).toString('hex') : cell);

test.each(TYPES)('G3 values of %j pass through a saved file unchanged, and compare as in Kudu', (type, arbitrary) =>
  Desk.use(context, async (desk) => {
    const values = fc.sample(arbitrary, { seed: 9, numRuns: 200 });
    const [columns, rows] = [[{ name: 'v', type }], [...values, null].map((value) => [value])];
    await desk.fill('live', columns, async (add) => add(rows));
    await desk.view('saved', columns, [await desk.save('live')]);
    const found: Cell[][] = [];
    await desk.each(`SELECT ${fieldsOf(columns)} FROM saved`, async (some) => void found.push(...some));
    expect(found.flat().map(comparable)).toEqual(rows.flat().map(comparable));

    const all = values.map((value) => comparable(value)!);
    const pairs = all.reduce<number>((sum, one) => sum + all.filter((other) => other === one).length, 1);
    expect(await desk.count(`saved JOIN live ON ${sameValues(columns, 'saved', 'live')}`)).toBe(pairs);
    for (const [at, value] of values.slice(0, 5).entries()) {
      const count = (predicate: { oneOf: Value[] } | { to: Value }) =>
        desk.count(`saved WHERE ${conditionOf([{ column: 'v', ...predicate }], columns, 'saved')}`);
      expect(await count({ oneOf: [value] })).toBe(all.filter((other) => other === all[at]).length);
      expect(await count({ to: value })).toBe(all.filter((other) => other < all[at]).length);
    }
  }),
);

test('a query that fails after its first rows does not pass for a shorter one', async () => {
  const select = "SELECT if(range = 999999, error('late'), NULL) FROM range(1000000)";
  const reading = Desk.use(context, (desk) => desk.each(select, () => Promise.resolve()), ['512MB']);
  await expect(reading).rejects.toThrow('stopped before its last row');
});

test.each(['pre_sql', 'post_sql', 'check_sql'])('%s is refused with the reason', (option) => {
  const { error } = kuduSinkSchema.safeParse({ connection: 'kudu://m', table: 't', mode: 'append', [option]: 'x' });
  expect(error?.issues[0]).toMatchObject({ path: [option], message: 'Kudu has no SQL' });
});
