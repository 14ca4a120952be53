import { labUrl } from '@tidegate/lab';
import { dayJob, spark } from './contenders.ts';
import { bothWays, profileOf } from './ours.ts';
import { aligned, say, verdict } from './output.ts';
import { race } from './race.ts';
import { clickHouse, createDataset, TARGET, type Dataset } from './workload.ts';

const TARGETS = { shareOfSpark: 1 / 3, megabytes: 1000 };

interface Work {
  name: string;
  query: string;
  /** How many the query gives. */
  rows: number;
  columns: string;
  key: string;
}

const WORK: Work[] = [
  {
    name: 'filter and cast',
    query: `select id, int(user_id) user_id, upper(city) city, int(substring(sku, 5)) sku, double(amount) amount,
      bigint(qty) qty, float(price) price, string(ts) ts, coalesce(note, '') note, int(flag) flag, to_date(dt) dt
      from input where qty > 3`,
    rows: 3_823_528,
    columns: `id Int64, user_id Int32, city LowCardinality(String), sku Int32, amount Float64, qty Int64, price Float32,
      ts String, note String, flag Int32, dt Date`,
    key: '(user_id, id)',
  },
  {
    name: 'group by',
    query: `select to_date(dt) dt, user_id, count(*) orders, sum(qty) items, sum(amount) amount, max(ts) latest,
      count(distinct city) cities from input group by dt, user_id`,
    rows: 993_361,
    columns: 'dt Date, user_id Int64, orders Int64, items Int64, amount Decimal(28, 2), latest DateTime, cities Int64',
    key: 'user_id',
  },
];

async function benchmark(
  work: Work,
  dataset: Dataset,
  folder: string,
  rounds: number,
): Promise<(string | undefined)[][]> {
  const course = {
    rows: work.rows,
    async empty(): Promise<void> {
      await clickHouse(`DROP TABLE IF EXISTS ${TARGET} SYNC`);
      await clickHouse(
        `CREATE TABLE ${TARGET} (${work.columns}) ENGINE = MergeTree PARTITION BY dt ORDER BY ${work.key}`,
      );
    },
    contents: () => clickHouse(`SELECT count(), sum(cityHash64(*)) FROM ${TARGET}`),
  };
  const job = {
    ...(await dayJob(dataset, 'table', await labUrl('clickhouse'), TARGET)),
    transforms: [{ type: 'sql', query: work.query }],
  };
  const tidegate = await bothWays(job, folder);
  const [theirs, ...ours] = await race(course, [await spark(dataset, work.query), ...tidegate], rounds);
  if (!theirs) throw new Error('Spark was not timed');
  const lines = ours.map((timing) => {
    const share = timing.seconds / theirs.seconds;
    const memory = timing.together === null ? 'needs Linux' : `${timing.together.toFixed(0)} MB`;
    const isMet = share <= TARGETS.shareOfSpark && (timing.together ?? Infinity) <= TARGETS.megabytes;
    return [
      '',
      timing.name,
      `${timing.seconds.toFixed(2)} s`,
      memory,
      share.toFixed(3),
      verdict(isMet),
      profileOf(timing),
    ];
  });
  return [[work.name, 'Spark', `${theirs.seconds.toFixed(2)} s`, `${theirs.megabytes.toFixed(0)} MB`, '1'], ...lines];
}

/** The same Spark SQL and load, by Tidegate and by Spark. Both must arrive at the same rows. */
export async function benchmarkTransforms(folder: string, rounds: number): Promise<string> {
  say('Writing the workload as parquet');
  const dataset = await createDataset('parquet');
  const table = [['', '', 'time', 'peak memory', 'x Spark', 'targets', 'route and seconds by step']] as (
    | string
    | undefined
  )[][];
  for (const work of WORK) table.push(...(await benchmark(work, dataset, folder, rounds)));
  await clickHouse(`DROP TABLE ${TARGET} SYNC`);
  return `Transforms. Median of ${rounds}. Targets: at most a third of Spark, and ${TARGETS.megabytes} MB in all processes.\n${aligned(table)}\n`;
}
