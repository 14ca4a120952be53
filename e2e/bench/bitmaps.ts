import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { labUrl } from '@tidegate/lab';
import { againstBare, TIMES_BARE } from './against-bare.ts';
import { say } from './output.ts';
import type { Contender, Course } from './race.ts';
import { clickHouse } from './workload.ts';

const [BITMAPS, MEMBERS_EACH, FILES] = [200_000, 100, 4];
const TARGET = 'ads.bench_audiences';

/** Each audience has ids of its own out of ten billion, so most need more than 32 bits. */
async function writeAudiences(folder: string): Promise<string[]> {
  await mkdir(folder);
  const db = await (await DuckDBInstance.create()).connect();
  const files = Array.from({ length: FILES }, (_, at) => join(folder, `part-${at}`));
  for (const [at, file] of files.entries()) {
    const users = `list_transform(range(${MEMBERS_EACH}), lambda n: (hash(id * ${MEMBERS_EACH} + n) % 100000000)::BIGINT * ${MEMBERS_EACH} + n)`;
    await db.run(
      `COPY (SELECT id, ${users} users FROM range(${at}, ${BITMAPS}, ${FILES}) t(id)) TO '${file}' (FORMAT parquet)`,
    );
  }
  db.closeSync();
  return files;
}

/** The files sent into a bare INSERT, two at a time, with no check. */
async function bare(files: string[]): Promise<Contender> {
  const query = new URLSearchParams({
    query: `INSERT INTO ${TARGET} SELECT id, bitmapBuild(users) FROM input('id Int64, users Array(UInt64)') FORMAT Parquet`,
    async_insert: '0',
  });
  const insert = `${new URL(await labUrl('clickhouse')).origin}/?${query.toString()}`;
  const send = `url=$1; shift; printf '%s\\n' "$@" | xargs -I FILE -P 2 curl -fsS -H Expect: --data-binary @FILE "$url"`;
  return { name: 'INSERT with bitmapBuild', command: ['sh', '-c', send, 'sh', insert, ...files] };
}

const COURSE: Course = {
  rows: BITMAPS,
  async empty() {
    await clickHouse(`DROP TABLE IF EXISTS ${TARGET} SYNC`);
    await clickHouse(
      `CREATE TABLE ${TARGET} (id Int64, users AggregateFunction(groupBitmap, UInt64)) ENGINE = MergeTree ORDER BY id`,
    );
  },
  contents: () => clickHouse(`SELECT count(), sum(cityHash64(id, arraySort(bitmapToArray(users)))) FROM ${TARGET}`),
};

/** Tidegate, with its default checks and a `check_sql`, against the statement that builds the same bitmaps. */
export async function benchmarkBitmaps(folder: string, rounds: number): Promise<string> {
  say('Writing the audiences');
  const path = join(folder, 'audiences');
  const files = await writeAudiences(path);
  const sink = { type: 'clickhouse', connection: await labUrl('clickhouse'), table: TARGET, mode: 'overwrite' };
  const job = {
    sources: [{ type: 'file', path, format: 'parquet' }],
    sinks: [{ ...sink, scope: 'all', check_sql: 'select count() from ${table}' }],
  };
  const table = await againstBare(COURSE, await bare(files), job, folder, rounds);
  await clickHouse(`DROP TABLE ${TARGET} SYNC`);
  const work = `${BITMAPS} UInt64 bitmaps with ${BITMAPS * MEMBERS_EACH} members, from arrays`;
  return `Building ${work}. Median of ${rounds}. Target: at most ${TIMES_BARE} x the bare statements.\n\n${table}\n`;
}
