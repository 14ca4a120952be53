import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { END_OF_ROWS, linesOf, rowsOf } from '../../../apps/server/src/restores/archive.ts';

const character = fc.oneof(
  fc.constantFrom('\\\\', '.', '\\t', '\u2028', '\r', '订', '😀'),
  fc.string({ maxLength: 1 }),
);
const row = fc.string({ unit: character.filter((own) => own !== '\\') }).map((own) => `${own}\n`);
const table = fc.array(row).map((rows) => rows.join(''));

function cut(whole: string, size: number) {
  const bytes = Buffer.from(whole);
  const count = Math.ceil(bytes.length / size);
  return linesOf(Readable.from(Array.from({ length: count }, (_, at) => bytes.subarray(at * size, (at + 1) * size))));
}

test("each table's rows come back as they were written, wherever the bytes are cut", async () => {
  const property = fc.asyncProperty(
    fc.array(table, { maxLength: 3 }),
    fc.integer({ min: 1, max: 40 }),
    async (tables, size) => {
      const lines = cut(tables.map((rows) => `${rows}${END_OF_ROWS}\n`).join(''), size);
      for (const rows of tables) expect(await text(rowsOf(lines))).toBe(rows);
      expect((await lines.next()).done).toBe(true);
    },
  );
  await fc.assert(property, { seed: 10, numRuns: 60 });
});

test('rows with no end are refused', async () => {
  await expect(text(rowsOf(cut('1\n2\n', 3)))).rejects.toThrow('ends too early');
});
