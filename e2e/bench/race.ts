import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import * as z from 'zod';
import { say } from './output.ts';

export interface Contender {
  name: string;
  command: string[];
  environment?: Record<string, string>;
  /** It takes part in the first round only. */
  isSlow?: boolean;
  /** Makes it forget how far it has loaded. */
  rewind?(): Promise<void>;
  close?(): Promise<void>;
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
  /** The highest sum of the peaks of processes that were alive together. */
  together: z.number().nullable(),
  stdout: z.string(),
});
export type Timing = z.output<typeof timingSchema> & { name: string };

/** The first cells of a table's line, where a part runs at several sizes. */
export const figuresOf = ({ name, seconds, megabytes }: Timing, rows: number): string[] => [
  name,
  String(rows),
  `${seconds.toFixed(2)} s`,
  `${megabytes.toFixed(0)} MB`,
];

export const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/**
 * The contenders take turns, so that a slow spell of the machine hits them all, and are then closed. `warmUp` takes an
 * untimed turn, which fills caches: by default, each Tidegate server.
 */
export async function race(
  course: Course,
  contenders: Contender[],
  rounds: number,
  warmUp = contenders.filter((contender) => 'close' in contender),
): Promise<Timing[]> {
  let expected: string | undefined;
  const time = async (contender: Contender): Promise<Timing> => {
    const { name, command, environment } = contender;
    await course.empty();
    await contender.rewind?.();
    // Nobody pays for writing out what the contender before it left in the page cache.
    await promisify(execFile)('sync');
    const env = { ...process.env, ...environment };
    const { stdout } = await promisify(execFile)('python3', [here('timed.py'), ...command], { env });
    const timing = timingSchema.parse(JSON.parse(stdout));
    const contents = await course.contents(contender, timing.stdout);
    expected ??= contents;
    if (contents !== expected || !contents.startsWith(`${course.rows}\t`))
      throw new Error(`${name} loaded ${contents}; the others loaded ${expected}`);
    return { ...timing, name };
  };
  const timings = contenders.map((): Timing[] => []);
  try {
    for (const contender of warmUp) await time(contender);
    for (let round = 1; round <= rounds; round++) {
      for (const [at, contender] of contenders.entries()) {
        if (contender.isSlow && round > 1) continue;
        const timing = await time(contender);
        say(`  round ${round}: ${contender.name} ${timing.seconds.toFixed(2)} s, ${timing.megabytes.toFixed(0)} MB`);
        timings[at]?.push(timing);
      }
    }
  } finally {
    for (const contender of contenders) await contender.close?.();
  }
  return timings.flatMap((own) => {
    const median = own.toSorted((a, b) => a.seconds - b.seconds)[Math.floor(own.length / 2)];
    const megabytes = Math.max(...own.map((timing) => timing.megabytes));
    const together = Math.max(...own.map((timing) => timing.together ?? 0)) || null;
    return median ? [{ ...median, megabytes, together }] : [];
  });
}
