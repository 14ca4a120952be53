import fc from 'fast-check';
import { expect, test } from 'vitest';
import { countLines } from '../../src/shared/line-count.ts';
import { LineSplitter } from '../../src/shared/line-splitter.ts';

const text = fc.string({ unit: fc.constantFrom('a', '日', '😀', ' ', '"'), maxLength: 8 });
const lines = fc.array(fc.tuple(text, fc.constantFrom('\n', '\r\n')));

test('lines, offsets and counts do not depend on where the chunks are cut', () =>
  fc.assert(
    fc.asyncProperty(lines, fc.integer({ min: 1, max: 40 }), fc.nat(12), async (written, size, rows) => {
      const bytes = Buffer.from(written.flat().join(''));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );
      const offsetOf = (line: number) => Buffer.byteLength(written.slice(0, line).flat().join(''));
      const splitter = new LineSplitter(0, { maxBytes: 12, isFirst: true });
      const read = chunks.flatMap((chunk) => splitter.push(chunk));
      expect(read.map(({ value, offset, problem }) => [problem ? null : String(value), offset])).toEqual(
        written.map(([line], at) => [Buffer.byteLength(line) > 12 ? null : line, offsetOf(at)]),
      );
      expect(await countLines(chunks, { rows, bytes: Infinity })).toEqual({
        rows: Math.min(rows, written.length),
        bytes: offsetOf(rows),
        hasMore: rows < written.length,
      });
    }),
    { seed: 9 },
  ));
