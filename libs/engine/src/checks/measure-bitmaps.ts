import { TidegateError } from '@tidegate/job';
import {
  BadBytes,
  decodeBase64,
  duckChunks,
  NO_VALUES,
  readBitmap,
  withDuckDb,
  type Figures,
  type Measure,
  type OnRun,
  type RunContext,
} from '../contract/index.ts';

type Format = NonNullable<Measure['bitmap']>;

function bytesOf(value: unknown, { isBase64 }: Format): Buffer {
  const stored = Buffer.from(typeof value === 'string' ? Buffer.from(value) : (value as { bytes: Uint8Array }).bytes);
  return isBase64 ? decodeBase64(stored.toString('latin1')) : stored;
}

/** The figures of the members of all the bitmaps that a DuckDB query returns. */
export async function measureBitmaps(
  context: RunContext,
  query: string,
  column: string,
  format: Format,
): Promise<Figures> {
  let [values, sum] = [0, 0n];
  let [min, max] = [2n ** 64n, 0n];
  const onRun: OnRun = (high, low, lastLow) => {
    const count = lastLow - low + 1;
    const first = (BigInt(high) << 32n) + BigInt(low);
    const last = first + BigInt(count - 1);
    values += count;
    sum += ((first + last) * BigInt(count)) / 2n;
    if (first < min) min = first;
    if (last > max) max = last;
  };
  try {
    await withDuckDb(context, async (db) => {
      for await (const chunk of duckChunks(context, db, query))
        for (const [value] of chunk.getRows()) if (value !== null) readBitmap(bytesOf(value, format), format, onRun);
    });
  } catch (error) {
    if (!(error instanceof BadBytes)) throw error;
    throw new TidegateError('bad_data', `a value of the source's column ${column} ${error.message}`, {
      hint: 'The source has changed since the load. Mend the value there.',
    });
  }
  return values === 0 ? NO_VALUES : { values, min: String(min), max: String(max), sum: String(sum) };
}
