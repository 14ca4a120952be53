import { join } from 'node:path';
import type { DuckDBConnection, DuckDBDataChunk, DuckDBInstance } from '@duckdb/node-api';
import { TidegateError } from '@tidegate/job';
import type { RunContext } from './context.ts';

/** By work folder, which the contexts of one step share. */
const instances = new Map<string, Promise<DuckDBInstance>>();

async function start(context: RunContext): Promise<DuckDBInstance> {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  return DuckDBInstance.create(':memory:', {
    // Splits run side by side, each on the thread that waits for it.
    threads: '1',
    temp_directory: join(context.workFolder, 'duckdb'),
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    enable_external_file_cache: 'false',
  });
}

/** Runs `work` on the run's embedded DuckDB, in UTC whatever the machine's zone. Cancelling the run interrupts it. */
export async function withDuckDb<T>(context: RunContext, work: (db: DuckDBConnection) => Promise<T>): Promise<T> {
  context.signal.throwIfAborted();
  const instance = instances.get(context.workFolder) ?? start(context);
  instances.set(context.workFolder, instance);
  const db = await (await instance).connect();
  const interrupt = (): void => db.interrupt();
  context.signal.addEventListener('abort', interrupt);
  try {
    context.signal.throwIfAborted();
    await db.run("SET TimeZone = 'UTC'");
    return await work(db);
  } finally {
    context.signal.removeEventListener('abort', interrupt);
    db.closeSync();
  }
}

/** DuckDB's driver does not tell why. */
export class QueryCutShort extends TidegateError {
  constructor() {
    super('internal', 'a query of the embedded DuckDB stopped before its last row', {
      hint: "Check the worker's memory and disk, and run the job again.",
    });
  }
}

/** A query's rows as they come. Use it for `db.stream`, whose rows just end where the query fails or is interrupted. */
export async function* duckChunks(
  { signal }: RunContext,
  db: DuckDBConnection,
  select: string,
): AsyncGenerator<DuckDBDataChunk> {
  const result = await db.stream(select);
  yield* result;
  signal.throwIfAborted();
  const { ResultReturnType } = await import('@duckdb/node-api');
  if (result.returnType === ResultReturnType.INVALID) throw new QueryCutShort();
}

export async function closeDuckDb(context: RunContext): Promise<void> {
  const instance = instances.get(context.workFolder);
  instances.delete(context.workFolder);
  (await instance)?.closeSync();
}

export const duckText = (text: string): string => `'${text.replaceAll("'", "''")}'`;
export const duckName = (name: string): string => `"${name.replaceAll('"', '""')}"`;
/** DuckDB's cast to text gives these doubles the digits of others, inside lists too. Its JSON has them right. */
const MISPRINTED = [2 ** 81, 2 ** 91, 2 ** 807];
const MISPRINTS = '4[.]835703278458517e|4[.]951760157141521e|A[.]070116948172427e';

/** A float as the shortest text that reads back as it. `sql` is used several times. */
export const duckFloatText = (sql: string): string =>
  `CASE WHEN typeof(${sql}) = 'DOUBLE' AND abs(${sql}) IN (${MISPRINTED.join(', ')}) THEN replace(to_json(${sql})::VARCHAR, 'e', 'e+') ELSE ${sql}::VARCHAR END`;
/** The start of a value of any type, as text for people. */
export const duckShownText = (sql: string, characters: number): string =>
  `left(list_transform([${sql}], lambda __shown: CASE WHEN regexp_matches(__shown::VARCHAR, '${MISPRINTS}') THEN to_json(__shown) ->> '$' ELSE __shown::VARCHAR END)[1], ${characters})`;
/** DuckDB expands wildcards in every path that it reads. */
export const duckPath = (path: string): string => duckText(path.replaceAll(/[*?[]/g, '[$&]'));
