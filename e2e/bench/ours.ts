// Tidegate as a contender: the same job by the command, and as a task of a server.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { Platform, type Client } from '../test/platform/platform.ts';
import { here, type Contender, type Timing } from './race.ts';
import { DAY } from './workload.ts';

interface Endpoint {
  type: string;
  connection?: string;
  path?: string;
  [option: string]: unknown;
}
export interface BenchJob {
  sources: Endpoint[];
  transforms?: object[];
  sinks: Endpoint[];
}

const reportSchema = z.object({ route: z.string(), seconds: z.record(z.string(), z.number()) });
const runSchema = z.object({
  route: z.string(),
  createdAt: z.string(),
  finishedAt: z.string(),
  steps: z.array(z.object({ step: z.string(), startedAt: z.string() })),
});

/** The whole `tidegate run`, on a job that is written into `folder`. */
export async function byCommand(name: string, job: BenchJob, folder: string): Promise<Contender> {
  const [file, text] = [join(folder, `${name.replaceAll(/\W+/g, '-')}.json`), JSON.stringify(job)];
  await writeFile(file, text);
  const day = text.includes('${dt}') ? ['-i', `dt=${DAY}`] : [];
  const run = [here('../../dist/tidegate.js'), 'run', file, ...day, '--json', '--state', join(folder, 'state')];
  return { name, command: [process.execPath, ...run] };
}

async function withDatasource(admin: Client, name: string, endpoint: Endpoint): Promise<Endpoint> {
  const { type, connection, path = '' } = endpoint;
  const cut = path.lastIndexOf('/');
  await admin.post('datasources', { name, type, connection: connection ?? path.slice(0, cut) });
  return { ...endpoint, connection: name, ...(connection ? {} : { path: path.slice(cut + 1) }) };
}

/** From a trigger's request to its reply, on a new server with default settings. With no `workers` it is one process. */
export async function byServer(name: string, job: BenchJob, workers = 0): Promise<Contender> {
  const platform = new Platform({ TIDEGATE_STALL_SECONDS: '', TIDEGATE_SPLITS: '' });
  try {
    const front = await platform.start(workers > 0 ? ['api', 'scheduler'] : []);
    const working = await Promise.all(Array.from({ length: workers }, () => platform.start(['worker'])));
    const admin = await platform.signIn(front);
    const bound = (side: 'sources' | 'sinks'): Promise<Endpoint[]> =>
      Promise.all(job[side].map((endpoint, at) => withDatasource(admin, `${side}-${at}`, endpoint)));
    const definition = { ...job, name: 'bench', sources: await bound('sources'), sinks: await bound('sinks') };
    await admin.post('tasks', { definition });
    const { secret } = await admin.token('run');
    const headers = [`authorization: Bearer ${secret}`, 'content-type: application/json'];
    const request = [...headers.flatMap((header) => ['-H', header]), '-d', JSON.stringify({ date: DAY, wait: 3600 })];
    return {
      name,
      command: ['curl', '-sS', '--fail-with-body', ...request, `${front.url}/api/v1/tenants/default/tasks/bench/runs`],
      environment: { TIMED_PROCESSES: (workers > 0 ? working : [front]).map(({ child }) => child.pid).join(' ') },
      async rewind() {
        if (((await admin.list('tasks/bench/cursors')) as unknown[]).length > 0)
          await admin.post('tasks/bench/cursors/reset', { to: null, appendAgain: true });
      },
      close: () => platform.close(),
    };
  } catch (error) {
    await platform.close();
    throw error;
  }
}

export async function bothWays(job: BenchJob, folder: string, label = 'Tidegate'): Promise<Contender[]> {
  return [await byCommand(`${label}, command`, job, folder), await byServer(`${label}, server`, job)];
}

function secondsOfRun(run: z.output<typeof runSchema>): z.output<typeof reportSchema> {
  const between = (from: string, to: string): number => (Date.parse(to) - Date.parse(from)) / 1000;
  const steps = run.steps.map(({ step, startedAt }, at): [string, number] => [
    step,
    between(startedAt, run.steps[at + 1]?.startedAt ?? run.finishedAt),
  ]);
  const total = between(run.steps[0]?.startedAt ?? run.createdAt, run.finishedAt);
  return { route: run.route, seconds: { ...Object.fromEntries(steps), total } };
}

/** A run's route, and its seconds by step. */
export function profileOf({ seconds, stdout }: Timing): string {
  const report = z.union([reportSchema, runSchema.transform(secondsOfRun)]).parse(JSON.parse(stdout));
  const { total = 0, ...steps } = report.seconds;
  const spent = Object.entries({ start: seconds - total, ...steps }).map(([step, own]) => `${step} ${own.toFixed(2)}`);
  return `${report.route}: ${spent.join(', ')}`;
}
