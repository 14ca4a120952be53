import { TidegateError } from '@tidegate/job';
import { compareKeys, keyEncoder, type KeyEncoder } from './keys.ts';
import type { ColumnId, HashSchema, TableSchema } from './messages.ts';
import { bucketOf } from './murmur.ts';
import { firstRowOf } from './row-operations.ts';
import { columnsOf, indexOf } from './schema.ts';
import type { Row, Tablet } from './types.ts';

/** The id of a row's tablet; undefined where no range holds the row. Throws `BadCell`. */
export type Router = (row: Row) => string | undefined;

interface Range {
  start: Buffer;
  end: Buffer;
  levels: { encode: KeyEncoder; buckets: number; seed: number }[];
  /** By their buckets, read as the digits of one number. */
  tablets: string[];
}

type EncoderOf = (ids: readonly ColumnId[]) => KeyEncoder;

function encodersFor(table: TableSchema, placeOf: (index: number) => number): EncoderOf {
  const columns = columnsOf(table);
  return (ids) =>
    keyEncoder(
      ids.flatMap((id) => {
        const index = indexOf(table, id);
        return columns.slice(index, index + 1).map((column) => ({ column, place: placeOf(index) }));
      }),
    );
}

/** The ranges that are hashed in a way of their own, by their encoded start. */
function ownHashes(table: TableSchema): Map<string, HashSchema[]> {
  const { hashedRanges, range } = table.partitioning;
  const encode = encodersFor(table, (index) => index)(range?.columns ?? []);
  return new Map(
    hashedRanges.map(({ bounds, hash }) => {
      const lower = firstRowOf(columnsOf(table), bounds);
      return [lower.every((cell) => cell === undefined) ? '' : encode(lower).bytes.toString('hex'), hash];
    }),
  );
}

function rangesOf(table: TableSchema, tablets: readonly Tablet[], encoderOf: EncoderOf): Range[] {
  const own = ownHashes(table);
  const ranges = new Map<string, Range>();
  for (const { id, buckets, rangeStart: start, rangeEnd: end } of tablets) {
    const name = start.toString('hex');
    const range = ranges.get(name) ?? {
      start,
      end,
      tablets: [],
      levels: (own.get(name) ?? table.partitioning.hash).map((level) => ({
        encode: encoderOf(level.columns),
        buckets: level.buckets,
        seed: level.seed ?? 0,
      })),
    };
    ranges.set(name, range);
    range.tablets[range.levels.reduce((number, level, at) => number * level.buckets + (buckets[at] ?? 0), 0)] = id;
  }
  const all = [...ranges.values()];
  const expected = all.reduce((sum, { levels }) => sum + levels.reduce((count, { buckets }) => count * buckets, 1), 0);
  if (expected === tablets.length) return all.toSorted((a, b) => a.start.compare(b.start));
  throw new TidegateError('target_changed', `The tablets of ${table.name} do not match its partitioning.`, {
    hint: 'Its ranges are being altered. Run the job again.',
    transient: true,
  });
}

/** `places` says where a row holds each of the table's columns. */
export function routerOf(table: TableSchema, tablets: readonly Tablet[], places: readonly number[]): Router {
  const encoderOf = encodersFor(table, (index) => places[index] ?? -1);
  const ranges = rangesOf(table, tablets, encoderOf);
  const encodeRange = encoderOf(table.partitioning.range?.columns ?? []);
  const whole = ranges.find(({ start, end }) => start.length === 0 && end.length === 0);

  const rangeOf = (row: Row): Range | undefined => {
    const key = encodeRange(row);
    let found: Range | undefined;
    for (let low = 0, high = ranges.length; low < high;) {
      const middle = (low + high) >> 1;
      const range = ranges[middle] as Range;
      if (compareKeys(key, range.start) < 0) high = middle;
      else {
        found = range;
        low = middle + 1;
      }
    }
    return found && (found.end.length === 0 || compareKeys(key, found.end) < 0) ? found : undefined;
  };

  return (row) => {
    const range = whole ?? rangeOf(row);
    if (!range) return undefined;
    let number = 0;
    for (const { encode, buckets, seed } of range.levels) {
      const { view, length } = encode(row);
      number = number * buckets + bucketOf(view, length, seed, buckets);
    }
    return range.tablets[number];
  };
}
