import type { DuckDBConnection, DuckDBValue } from '@duckdb/node-api';
import { closeDuckDb, duckChunks, duckPath, duckText, withDuckDb, type RunContext } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import type { Batches } from './batches.ts';
import { bitmapMembers } from './bitmap-members.ts';
import { hashItems } from './entries.ts';
import { WORK_FAMILY } from './key-template.ts';
import type { Load } from './plan.ts';

/** Past it, finding repeats and sorting go on on disk. */
const MEMORY_LIMIT = '256MB';
const MAX_KEY_BYTES = 4096;

const keyOf = ({ key }: Load): string =>
  key.map((part) => (typeof part === 'string' ? duckText(part) : `c${part}`)).join(' || ');
const valueOf = (value: DuckDBValue | undefined): string | Buffer =>
  typeof value === 'string' ? value : Buffer.from((value as { bytes: Uint8Array }).bytes);
const itemOf = (value: DuckDBValue | undefined): string => Buffer.from(valueOf(value)).toString('latin1');
const isArray = ({ columns, values: [at = 0] }: Load): boolean => columns[at]?.measure.type.kind === 'array';

async function refuseBadKeys(db: DuckDBConnection, load: Load, rows: string): Promise<void> {
  const first = async (sql: string): Promise<string | undefined> =>
    (await db.runAndReadAll(`${sql} LIMIT 1`)).getRows()[0]?.[0]?.toString().slice(0, 200);
  const key = keyOf(load);
  const odd = await first(
    `SELECT ${key} FROM ${rows} WHERE strlen(${key}) > ${MAX_KEY_BYTES} OR starts_with(${key}, '${WORK_FAMILY}:')`,
  );
  if (odd !== undefined) {
    throw new TidegateError(
      'value_does_not_fit',
      `the key ${odd} is longer than ${MAX_KEY_BYTES} bytes, or among those that runs stage in`,
      {
        hint: 'Nothing was published. Change `key`.',
      },
    );
  }
  // The rows of one set share its key, but (a:b, c) and (a, b:c) are not rows of one set.
  const isMember = load.dataType === 'set' && !load.bitmap && !isArray(load);
  const parts = ['1', ...load.key.flatMap((part) => (typeof part === 'string' ? [] : `c${part}`))].join(', ');
  const twice = await first(
    `SELECT ${key} FROM ${isMember ? `(SELECT DISTINCT ${parts} FROM ${rows})` : rows} GROUP BY 1 HAVING count(*) > 1`,
  );
  if (twice === undefined) return;
  throw new TidegateError('bad_data', `several rows give the key ${twice}`, {
    hint: "Nothing was published. Put the columns that tell them apart into `key`, or merge them in the source's query.",
  });
}

function selectOf(load: Load, rows: string): string {
  const values = load.values.map((at) => `c${at}`).join(', ');
  if (load.dataType !== 'set' || load.bitmap) return `SELECT ${keyOf(load)}, ${values} FROM ${rows}`;
  const member = isArray(load) ? `unnest(CASE WHEN len(${values}) > 0 THEN ${values} ELSE [NULL] END)` : values;
  return `SELECT DISTINCT * FROM (SELECT ${keyOf(load)}, ${member} FROM ${rows}) ORDER BY 1`;
}

async function addRows(batches: Batches, load: Load, rows: readonly DuckDBValue[][]): Promise<void> {
  const { dataType, bitmap } = load;
  const fields = load.values.map((at) => itemOf(load.columns[at]?.measure.name));
  for (const [name, ...values] of rows) {
    const [key, value = null] = [String(name), values[0]];
    if (dataType === 'set') {
      const members = value === null ? [] : bitmap ? bitmapMembers(valueOf(value), bitmap, key) : [valueOf(value)];
      await batches.addMembers(key, members);
    } else if (dataType === 'string') await batches.add({ key, items: [itemOf(value)] });
    else {
      const present = fields.flatMap((field, at): [string, string][] =>
        values[at] === null ? [] : [[field, itemOf(values[at])]],
      );
      await batches.add({ key, items: hashItems(present) });
    }
  }
}

/** Turns the staged rows in these local files into the keys to be published. `context` has a folder of its own. */
export async function sealRows(
  batches: Batches,
  load: Load,
  paths: readonly string[],
  context: RunContext,
): Promise<void> {
  const rows = `read_parquet([${paths.map(duckPath).join(', ')}], hive_partitioning = false)`;
  if (paths.length > 0) {
    await withDuckDb(context, async (db) => {
      await db.run(`SET memory_limit = '${MEMORY_LIMIT}'`);
      await refuseBadKeys(db, load, rows);
      for await (const chunk of duckChunks(context, db, selectOf(load, rows)))
        await addRows(batches, load, chunk.getRows());
    }).finally(() => closeDuckDb(context));
  } else if (load.key.every((part) => typeof part === 'string')) {
    // The job names this key whatever its rows, so no rows is an empty key.
    await batches.add({ key: load.key.join(''), items: [] });
  }
  await batches.end();
}
