import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { DuckDBConnection } from '@duckdb/node-api';
import {
  closeDuckDb,
  duckChunks,
  duckPath,
  duckText,
  QueryCutShort,
  withDuckDb,
  type RunContext,
} from '@tidegate/engine/contract';
import { messageOf, TidegateError } from '@tidegate/job';
import type { Cell, Row } from '../../client/types.ts';
import type { Stored } from '../plan/columns.ts';
import { appenderOf, cellOf, fieldOf, heldAs } from './cells.ts';

/** Past the limit, joins and sorts go on on disk. But DuckDB holds 2,048 rows at a time, so wide rows need the next. */
const MEMORY_LIMITS = ['512MB', '2GB', '8GB'];
const [BATCH_CELLS, BATCH_BYTES] = [200_000, 8 * 2 ** 20];

export const PARQUET = 'FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 16384';

const definitionsOf = (columns: readonly Stored[]): string =>
  columns.map((column) => `${fieldOf(column)} ${heldAs(column.type)}`).join(', ');

class OutOfMemory extends TidegateError {}

/** A DuckDB of one step's own, in which staged, old and live rows are compared. */
export class Desk {
  readonly #context: RunContext;

  private constructor(context: RunContext) {
    this.#context = context;
  }

  /** `work` must be safe to repeat. */
  static async use<T>(context: RunContext, work: (desk: Desk) => Promise<T>, limits = MEMORY_LIMITS): Promise<T> {
    const [limit, ...higher] = limits;
    const own = { ...context, workFolder: await mkdtemp(join(context.workFolder, 'kudu-desk-')) };
    try {
      const desk = new Desk(own);
      await desk.run(`SET memory_limit = '${limit}'; SET preserve_insertion_order = false`);
      return await work(desk);
    } catch (error) {
      if (higher.length === 0 || !(error instanceof OutOfMemory || error instanceof QueryCutShort)) throw error;
    } finally {
      await closeDuckDb(own);
      await rm(own.workFolder, { recursive: true, force: true });
    }
    return Desk.use(context, work, higher);
  }

  async run(sql: string): Promise<void> {
    await this.#connected((db) => db.run(sql));
  }

  async first(select: string): Promise<Cell[] | undefined> {
    return (await this.#connected((db) => db.runAndReadAll(`${select} LIMIT 1`))).getRows()[0]?.map(cellOf);
  }

  async count(from: string): Promise<number> {
    return Number((await this.first(`SELECT count(*) FROM ${from}`))?.[0]);
  }

  /** Gives the rows of local files a name. */
  view(name: string, columns: readonly Stored[], paths: readonly string[]): Promise<void> {
    if (paths.length === 0) return this.run(`CREATE TABLE ${name} (${definitionsOf(columns)})`);
    const files = `read_parquet([${paths.map(duckPath).join(', ')}], hive_partitioning = false)`;
    return this.run(`CREATE VIEW ${name} AS SELECT * FROM ${files}`);
  }

  /** Makes a table of the rows that `read` adds. Their text is bytes. */
  fill(
    name: string,
    columns: readonly Stored[],
    read: (add: (rows: readonly Row[]) => void) => Promise<void>,
  ): Promise<void> {
    return this.#connected(async (db) => {
      await db.run(`CREATE TABLE ${name} (${definitionsOf(columns)})`);
      const appender = await db.createAppender(name);
      const appends = columns.map(({ type }) => appenderOf(appender, type));
      try {
        await read((rows) => {
          for (const row of rows) {
            row.forEach((cell, at) => (cell === null ? appender.appendNull() : appends[at]?.(cell)));
            appender.endRow();
          }
          appender.flushSync();
        });
      } finally {
        appender.closeSync();
      }
    });
  }

  /** Hands over the rows of a query in bounded batches. The next is read while `take` works on one. */
  each(select: string, take: (rows: Cell[][]) => Promise<void>): Promise<void> {
    return this.#connected(async (db) => {
      let [rows, cells, bytes]: [Cell[][], number, number] = [[], 0, 0];
      let taking = Promise.resolve();
      try {
        for await (const chunk of duckChunks(this.#context, db, select)) {
          for (const values of chunk.getRows()) {
            const row = values.map(cellOf);
            rows.push(row);
            cells += row.length;
            for (const cell of row) if (cell instanceof Uint8Array) bytes += cell.length;
            if (cells < BATCH_CELLS && bytes < BATCH_BYTES) continue;
            await taking;
            taking = take(rows);
            // It is awaited later, and must not count as unhandled until then.
            taking.catch(() => undefined);
            [rows, cells, bytes] = [[], 0, 0];
          }
        }
      } finally {
        await taking;
      }
      if (rows.length > 0) await take(rows);
    });
  }

  /** Returns the path of a Parquet file, which goes with the desk. */
  async save(name: string): Promise<string> {
    const path = join(this.#context.workFolder, `${name}.parquet`);
    await this.run(`COPY ${name} TO ${duckText(path)} (${PARQUET}, ROW_GROUP_SIZE_BYTES '32MB')`);
    return path;
  }

  #connected<T>(work: (db: DuckDBConnection) => Promise<T>): Promise<T> {
    return withDuckDb(this.#context, work).catch((cause: unknown) => {
      this.#context.signal.throwIfAborted();
      const [message = ''] = messageOf(cause).split('\n');
      const isMemory = /Out of Memory Error|failed to (allocate|pin)/.test(message);
      if (cause instanceof TidegateError || !(isMemory || message.startsWith('IO Error'))) throw cause;
      throw new (isMemory ? OutOfMemory : TidegateError)('sink_failed', `the rows could not be compared: ${message}`, {
        hint: "Check that the worker's disk has room for the rows of the load, or load fewer wide columns.",
        cause,
      });
    });
  }
}
