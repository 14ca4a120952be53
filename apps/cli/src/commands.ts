import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { connectors } from '@tidegate/connectors';
import {
  FolderJournal,
  previewJob,
  refusedReport,
  runJob,
  runTables,
  type RunOptions,
  type TablesOptions,
} from '@tidegate/engine';
import { exitCodeOf, hasTables, type Job, type RunReport } from '@tidegate/job';
import { badUsage } from './input.ts';
import { loadJob } from './load-job.ts';
import { renderPreview } from './output/preview.ts';
import { Progress } from './output/progress.ts';
import { renderError, renderReport } from './output/report.ts';
import { tableProgress } from './output/tables.ts';
import type { FileFlags } from './seatunnel/options.ts';
import { abortOnSignal } from './signals.ts';
import { streamCommand } from './stream-command.ts';
import { planTables } from './tables.ts';

export const EXIT_CODES =
  '\nExit codes: 0 published and checked, 1 failed, 2 bad job or usage, 3 a check did not match.';

export interface JobFlags extends FileFlags {
  state?: string;
  json?: boolean;
}

export interface RunFlags extends JobFlags {
  appendAgain?: boolean;
  acceptSchema?: boolean;
  onlyFailed?: boolean;
  compare?: boolean;
  compareOnly?: boolean;
}

/** One folder for all of a user's runs, wherever they start: that is how they find each other's locks and leftovers. */
export function stateFolder(flags: JobFlags): string {
  return flags.state ?? join(process.env['XDG_STATE_HOME'] || join(homedir(), '.local', 'state'), 'tidegate');
}

function print(report: RunReport, flags: JobFlags): number {
  process.stdout.write(flags.json ? `${JSON.stringify(report)}\n` : renderReport(report, process.stdout));
  if (report.error) process.stderr.write(renderError(report.error, process.stderr));
  return exitCodeOf(report);
}

export const runCommand = (file: string, flags: RunFlags): Promise<number> =>
  runLoaded(file, flags, async () => ({
    ...(await loadJob(file, flags)),
    acceptsSchema: flags.acceptSchema,
    compare: flags.compareOnly ? 'check' : flags.compare ? 'repair' : undefined,
  }));

async function runToEnd(job: Job, flags: RunFlags, common: RunOptions): Promise<RunReport> {
  const progress = new Progress(process.stderr, flags.json ? process.stderr : process.stdout);
  const options: TablesOptions = {
    ...common,
    signal: abortOnSignal(() =>
      progress.show({ kind: 'note', text: 'Cancelling. A run that is already publishing finishes first.' }),
    ),
    onEvent: (event) => progress.show(event),
    onlyFailed: flags.onlyFailed,
    onTable: (...ended) => process.stderr.write(`${tableProgress(...ended)}\n`),
  };
  try {
    return await (hasTables(job) ? runTables(job, options) : runJob(job, options));
  } finally {
    progress.end();
  }
}

export async function runLoaded(file: string, flags: RunFlags, load: () => Promise<Job>): Promise<number> {
  try {
    const job = await load();
    const journal = new FolderJournal(stateFolder(flags));
    const options = { connectors, journal, workRoot: tmpdir(), appendAgain: flags.appendAgain };
    if (flags.onlyFailed && !hasTables(job))
      throw badUsage('--only-failed is for a job whose source has `tables`', 'Leave it out.');
    // Kafka's buffers count against a small heap's limit, and V8 would mark all of it every few megabytes.
    if (job.sources.some(({ type }) => type === 'kafka')) setFlagsFromString('--heap-growing-percent=300');
    const { stream } = job;
    if (!stream) return print(await runToEnd(job, flags, options), flags);
    if (job.compare) throw badUsage('a stream has no key ranges to compare', 'Leave out --compare and --compare-only.');
    return await streamCommand({ ...job, stream }, options, flags.json);
  } catch (error) {
    return print(refusedReport(file, error), flags);
  }
}

export async function planCommand(file: string, flags: JobFlags): Promise<number> {
  try {
    const [job, options] = [
      await loadJob(file, flags),
      { connectors, workRoot: tmpdir(), journal: new FolderJournal(stateFolder(flags)) },
    ];
    if (hasTables(job)) return await planTables(job, options, flags.json);
    const preview = await previewJob(job, options);
    process.stdout.write(flags.json ? `${JSON.stringify(preview)}\n` : renderPreview(preview, process.stdout));
    if (preview.stop) process.stderr.write(renderError(preview.stop, process.stderr));
    return preview.stop ? 1 : 0;
  } catch (error) {
    return print(refusedReport(file, error), flags);
  }
}
