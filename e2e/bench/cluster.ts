import { labUrl } from '@tidegate/lab';
import { againstBare, TIMES_BARE } from './against-bare.ts';
import { dayJob, pipedInto } from './contenders.ts';
import { say } from './output.ts';
import type { Course } from './race.ts';
import { clickHouse, CONTENTS, createDataset, emptyTarget, ROWS, TARGET, type Dataset } from './workload.ts';

const ALL = `${TARGET}_all`;
const KEY = 'murmurHash3_64(user_id, id)';

async function benchmark(dataset: Dataset, key: string, folder: string, rounds: number): Promise<string> {
  const url = await labUrl('cluster');
  const pairs = new URL(url).searchParams.get('cluster_hosts')?.split(',') ?? [];
  const nodes = pairs.map((pair) => `http://${pair.split('=')[1]}`);
  const onNodes = (sql: string): Promise<string[]> => Promise.all(nodes.map((node) => clickHouse(sql, node)));
  const empty = async (): Promise<void> => {
    await Promise.all(nodes.map((node) => emptyTarget(node)));
  };
  await empty();
  await clickHouse(
    `CREATE OR REPLACE TABLE ${ALL} AS ${TARGET} ENGINE = Distributed(lab, ${TARGET.replace('.', ', ')}, ${key})`,
    url,
  );
  const course: Course = {
    rows: ROWS,
    empty,
    async contents() {
      // With a key, each shard must hold the same rows whoever loaded it.
      const shards = key === KEY ? await onNodes(`SELECT ${CONTENTS} FROM ${TARGET}`) : [];
      return [await clickHouse(`SELECT ${CONTENTS} FROM ${ALL}`, url), ...shards].join('\t');
    },
  };
  const bare = pipedInto('INSERT through the Distributed table', dataset, url, ALL);
  const table = await againstBare(course, bare, await dayJob(dataset, 'table', url, ALL), folder, rounds);
  await onNodes(`DROP TABLE IF EXISTS ${ALL}, ${TARGET} SYNC`);
  return `By ${key}\n${table}\n`;
}

/** The day of orders, from Parquet into three shards of weights 1, 2 and 3. */
export async function benchmarkCluster(folder: string, rounds: number): Promise<string> {
  say('Writing the workload as parquet');
  const dataset = await createDataset('parquet');
  const results: string[] = [];
  for (const key of [KEY, 'rand()']) results.push(await benchmark(dataset, key, folder, rounds));
  return `Loading a cluster. Median of ${rounds}. Target: at most ${TIMES_BARE} x the bare statements.\n\n${results.join('\n')}`;
}
