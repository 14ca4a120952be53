import { bothWays, profileOf, type BenchJob } from './ours.ts';
import { aligned, verdict } from './output.ts';
import { race, type Contender, type Course } from './race.ts';

export const TIMES_BARE = 2;

/** Races Tidegate against the bare statements that move the same rows unchecked, and returns the table. */
export async function againstBare(
  course: Course,
  bare: Contender,
  job: BenchJob,
  folder: string,
  rounds: number,
): Promise<string> {
  const timings = await race(course, [bare, ...(await bothWays(job, folder))], rounds);
  const lines = timings.map((timing, at) => {
    const ratio = timing.seconds / (timings[0]?.seconds ?? 0);
    const figures = [
      timing.name,
      `${timing.seconds.toFixed(2)} s`,
      `${timing.megabytes.toFixed(0)} MB`,
      ratio.toFixed(2),
    ];
    return at === 0 ? figures : [...figures, verdict(ratio <= TIMES_BARE), profileOf(timing)];
  });
  return aligned([['', 'time', 'peak memory', 'x bare', 'target', 'route and seconds by step'], ...lines]);
}
