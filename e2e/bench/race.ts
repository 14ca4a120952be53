import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import * as z from 'zod';
import { aligned, say, verdict } from './output.ts';

export interface Contender {
  name: string;
  command: string[];
  environment?: Record<string, string>;
}

/** What the contenders fill. */
export interface Course {
  rows: number;
  empty(): Promise<void>;
  /** The row count, a tab, and a checksum that every contender must arrive at. */
  contents(contender: Contender, stdout: string): Promise<string>;
}

const timingSchema = z.object({
  seconds: z.number(),
  /** The peak of its largest process. */
  megabytes: z.number(),
  /** The peaks of all its processes, added up. */
  together: z.number().nullable(),
  stdout: z.string(),
});
const reportSchema = z.object({ route: z.string(), seconds: z.record(z.string(), z.number()) });
export type Timing = z.output<typeof timingSchema>;

export const TIMES_BARE = 2;

export const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** The whole command, on a job that is written into `folder`. */
export async function tidegateRun(name: string, job: object, folder: string, ...args: string[]): Promise<Contender> {
  const file = join(folder, `${name.replaceAll(/\W+/g, '-')}.json`);
  await writeFile(file, JSON.stringify(job));
  const run = [here('../../dist/tidegate.js'), 'run', file, ...args, '--json', '--state', join(folder, 'state')];
  return { name, command: [process.execPath, ...run] };
}

/** The contenders take turns, so that a slow spell of the machine hits them all. `warmUp` fills the servers' caches. */
export async function race(
  course: Course,
  contenders: Contender[],
  rounds: number,
  warmUp = contenders,
): Promise<Timing[]> {
  let expected: string | undefined;
  const time = async (contender: Contender): Promise<Timing> => {
    const { name, command, environment } = contender;
    await course.empty();
    const env = { ...process.env, ...environment };
    const { stdout } = await promisify(execFile)('python3', [here('timed.py'), ...command], { env });
    const timing = timingSchema.parse(JSON.parse(stdout));
    const contents = await course.contents(contender, timing.stdout);
    expected ??= contents;
    if (contents !== expected || !contents.startsWith(`${course.rows}\t`))
      throw new Error(`${name} loaded ${contents}; the others loaded ${expected}`);
    return timing;
  };
  for (const contender of warmUp) await time(contender);
  const timings = contenders.map((): Timing[] => []);
  for (let round = 1; round <= rounds; round++) {
    for (const [at, contender] of contenders.entries()) {
      const timing = await time(contender);
      say(`  round ${round}: ${contender.name} ${timing.seconds.toFixed(2)} s`);
      timings[at]?.push(timing);
    }
  }
  return timings.flatMap((own) => {
    const median = own.toSorted((a, b) => a.seconds - b.seconds)[Math.floor(rounds / 2)];
    const megabytes = Math.max(...own.map((timing) => timing.megabytes));
    const together = Math.max(...own.map((timing) => timing.together ?? 0)) || null;
    return median ? [{ ...median, megabytes, together }] : [];
  });
}

/** The route of a `tidegate run`, and its seconds by step. */
export function profileOf({ seconds, stdout }: Timing): string {
  const report = reportSchema.parse(JSON.parse(stdout));
  const { total = 0, ...steps } = report.seconds;
  const spent = Object.entries({ start: seconds - total, ...steps }).map(([step, own]) => `${step} ${own.toFixed(2)}`);
  return `${report.route}: ${spent.join(', ')}`;
}

/** Races Tidegate against the bare statements that move the same rows unchecked, and returns the table. */
export async function againstBare(course: Course, bare: Contender, ours: Contender, rounds: number): Promise<string> {
  const timings = await race(course, [bare, ours], rounds);
  const lines = timings.map((timing, at) => {
    const ratio = timing.seconds / (timings[0]?.seconds ?? 0);
    const figures = [`${timing.seconds.toFixed(2)} s`, `${timing.megabytes.toFixed(0)} MB`, ratio.toFixed(2)];
    return at === 0
      ? [bare.name, ...figures]
      : [ours.name, ...figures, verdict(ratio <= TIMES_BARE), profileOf(timing)];
  });
  return aligned([['', 'time', 'peak memory', 'x bare', 'target', 'route and seconds by step'], ...lines]);
}
