import { createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import type { DuckDBValue } from '@duckdb/node-api';
import { duckChunks, withDuckDb } from '@tidegate/engine/contract';
import { saveRaw } from '../../../hive/sink/pieces/footers.ts';
import { parquet } from '../../../hive/sink/pieces/workshop.ts';
import { openParquet } from '../../parquet/local-file.ts';
import type { Rows } from './index.ts';

/**
 * Writes what `encode` makes of the rows. It gets them in batches, each row as a struct in which a string is its bytes
 * and a time in nanoseconds a `bigint`.
 */
export async function encodeValues(
  { piece, context }: Rows,
  path: string,
  encode: (batches: AsyncIterable<DuckDBValue[]>) => AsyncIterable<Uint8Array>,
): Promise<void> {
  const raw = `${path}.raw`;
  await saveRaw(await openParquet(piece.path), true, raw);
  await withDuckDb(context, async (db) => {
    const chunks = duckChunks(context, db, `SELECT struct_pack(*COLUMNS(*)) FROM ${parquet([raw])}`);
    async function* batches(): AsyncGenerator<DuckDBValue[]> {
      for await (const chunk of chunks) yield chunk.getColumnValues(0);
    }
    await pipeline(encode(batches()), createWriteStream(path), { signal: context.signal });
  });
  await rm(raw);
}
