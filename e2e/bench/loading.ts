import { labUrl } from '@tidegate/lab';
import { dayCourse, dayJob, pipedInto, spark } from './contenders.ts';
import { bothWays, profileOf } from './ours.ts';
import { aligned, say, verdict } from './output.ts';
import { race, type Contender } from './race.ts';
import { clickHouse, createDataset, FORMATS, ROWS, TARGET, type Dataset } from './workload.ts';

const TARGETS = { timesLimit: 2, shareOfSpark: 1 / 5, megabytes: 400 };

async function benchmark(dataset: Dataset, folder: string, rounds: number): Promise<string> {
  const server = await labUrl('clickhouse');
  const tidegate = async (as: 'table' | 'query'): Promise<Contender[]> =>
    bothWays(await dayJob(dataset, as, server, TARGET), folder, `Tidegate, ${as}`);
  const ours = [...(await tidegate('table')), ...(await tidegate('query'))];
  const contenders = [pipedInto('the limit', dataset, server, TARGET), await spark(dataset), ...ours];
  const timings = await race(dayCourse(ROWS), contenders, rounds);
  const [limitSeconds = 0, sparkSeconds = 0] = timings.map(({ seconds }) => seconds);
  const lines = timings.map((timing, at) => {
    const { seconds, megabytes } = timing;
    const figures = [
      `${seconds.toFixed(2)} s`,
      `${(ROWS / seconds / 1e6).toFixed(2)} M`,
      `${megabytes.toFixed(0)} MB`,
      (seconds / limitSeconds).toFixed(2),
      (seconds / sparkSeconds).toFixed(3),
    ];
    if (at < 2) return [timing.name, ...figures, '', ''];
    const isMet =
      seconds <= TARGETS.timesLimit * limitSeconds &&
      seconds <= TARGETS.shareOfSpark * sparkSeconds &&
      megabytes <= TARGETS.megabytes;
    return [timing.name, ...figures, verdict(isMet), profileOf(timing)];
  });
  const table = [
    ['', 'time', 'rows/s', 'peak memory', 'x limit', 'x Spark', 'targets', 'route and seconds by step'],
    ...lines,
  ];
  return `${dataset.format}: ${ROWS} rows in ${dataset.fileUrls.length} files, ${(dataset.bytes / 1e6).toFixed(0)} MB\n${aligned(table)}\n`;
}

/** Tidegate against the limit and against Spark. */
export async function benchmarkLoading(folder: string, rounds: number): Promise<string> {
  const results: string[] = [];
  for (const format of FORMATS) {
    say(`Writing the workload as ${format}`);
    results.push(await benchmark(await createDataset(format), folder, rounds));
  }
  await clickHouse(`DROP TABLE ${TARGET} SYNC`);
  const targets = `at most ${TARGETS.timesLimit} x limit, ${TARGETS.shareOfSpark} x Spark and ${TARGETS.megabytes} MB`;
  return `Loading one day. Median of ${rounds}. Targets: ${targets}.\n\n${results.join('\n')}`;
}
