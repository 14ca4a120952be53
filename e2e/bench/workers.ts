import { labUrl } from '@tidegate/lab';
import { dayCourse, dayJob } from './contenders.ts';
import { byServer, profileOf } from './ours.ts';
import { aligned, say } from './output.ts';
import { race } from './race.ts';
import { clickHouse, createDataset, ROWS, TARGET } from './workload.ts';

/** Enough files that one worker cannot take them all at once. */
const MORE_ROWS = 2 * ROWS;

/** One load, by one worker process and by two. */
export async function benchmarkWorkers(_folder: string, rounds: number): Promise<string> {
  say(`Writing ${MORE_ROWS} rows`);
  const job = await dayJob(await createDataset('parquet', MORE_ROWS), 'table', await labUrl('clickhouse'), TARGET);
  const contenders = [await byServer('1 worker', job, 1), await byServer('2 workers', job, 2)];
  const timings = await race(dayCourse(MORE_ROWS), contenders, rounds);
  await clickHouse(`DROP TABLE ${TARGET} SYNC`);
  const lines = timings.map((timing) => [
    timing.name,
    `${timing.seconds.toFixed(2)} s`,
    `${timing.megabytes.toFixed(0)} MB`,
    (timing.seconds / (timings[0]?.seconds ?? 0)).toFixed(2),
    profileOf(timing),
  ]);
  const head = ['', 'time', 'peak memory of each', 'x one worker', 'route and seconds by step'];
  return `One worker against two, on ${MORE_ROWS} rows. Median of ${rounds}.\n\n${aligned([head, ...lines])}\n`;
}
