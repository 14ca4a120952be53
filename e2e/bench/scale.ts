import { labUrl } from '@tidegate/lab';
import { dayCourse, dayJob, pipedInto } from './contenders.ts';
import { bothWays, profileOf } from './ours.ts';
import { aligned, say, verdict } from './output.ts';
import { figuresOf, race, type Timing } from './race.ts';
import { clickHouse, createDataset, ROWS, TARGET } from './workload.ts';

const TARGETS = { time: 11, memory: 1.3, timesLimit: 1.4 };

async function loadDay(rows: number, folder: string, rounds: number): Promise<Timing[]> {
  say(`Writing ${rows} rows`);
  const [dataset, server] = [await createDataset('parquet', rows), await labUrl('clickhouse')];
  const ours = await bothWays(await dayJob(dataset, 'table', server, TARGET), folder);
  const contenders = [pipedInto('The limit', dataset, server, TARGET), ...ours];
  return race(dayCourse(rows), contenders, rounds, rows > ROWS ? [] : undefined);
}

/** The Parquet day, and one with ten times its rows. */
export async function benchmarkScale(folder: string, rounds: number): Promise<string> {
  const usual = await loadDay(ROWS, folder, rounds);
  const larger = await loadDay(10 * ROWS, folder, rounds);
  await clickHouse(`DROP TABLE ${TARGET} SYNC`);
  const lines = larger.flatMap((timing, at) => {
    const small = usual[at] ?? timing;
    const [time, memory] = [timing.seconds / small.seconds, timing.megabytes / small.megabytes];
    const timesLimit = timing.seconds / (larger[0]?.seconds ?? 0);
    const isMet = time <= TARGETS.time && memory <= TARGETS.memory && timesLimit <= TARGETS.timesLimit;
    const ratios = [timesLimit, time, memory].map((ratio) => ratio.toFixed(2));
    return [
      [...figuresOf(small, ROWS), (small.seconds / (usual[0]?.seconds ?? 0)).toFixed(2)],
      [...figuresOf(timing, 10 * ROWS), ...ratios, ...(at === 0 ? [] : [verdict(isMet), profileOf(timing)])],
    ];
  });
  const head = ['', 'rows', 'time', 'peak memory', 'x limit', 'x time', 'x memory', 'targets', 'seconds by step'];
  const targets = `${TARGETS.time} x the time, ${TARGETS.memory} x the memory and ${TARGETS.timesLimit} x the limit`;
  return `Ten times the rows. Median of ${rounds}. Targets: at most ${targets}.\n\n${aligned([head, ...lines])}\n`;
}
