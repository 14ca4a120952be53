import { refusedReport, runStream, type RunOptions, type StreamEvent } from '@tidegate/engine';
import { exitCodeOf, TidegateError, type Job, type RunReport, type StreamOptions } from '@tidegate/job';
import { batchLine, cutLine, stopLine } from './output/batches.ts';
import { renderError } from './output/report.ts';
import { paint, printableLines } from './output/text.ts';
import { abortOnSignal } from './signals.ts';

const warn = (text: string): void =>
  void process.stderr.write(`${paint(process.stderr, 'yellow', printableLines(text))}\n`);

/** A reader that is slower than the stream holds it up, so that lines do not pile up here. */
const flushed = (stream: NodeJS.WriteStream): Promise<unknown> => new Promise((resolve) => stream.write('', resolve));

/** Runs a stream until a signal stops it. Rows that sinks show go to stdout, unless `json` needs that for reports. */
export async function streamCommand(
  job: Job & { stream: StreamOptions },
  options: RunOptions,
  json = false,
): Promise<number> {
  const { stdout, stderr } = process;
  const shown = json ? stderr : stdout;
  // Rows that are piped on must not be mixed with lines about them.
  const log = json || job.sinks.some(({ type }) => type === 'stdout') ? stderr : stdout;
  let last: RunReport | undefined;

  async function onStream(event: StreamEvent): Promise<void> {
    if (event.kind === 'backoff') {
      stderr.write(renderError(event.error, stderr));
      warn(`The stream starts again in ${event.delay} s.`);
    } else if (event.kind === 'batch') {
      last = event.report;
      if (json) stdout.write(`${JSON.stringify({ ...last, backlog: event.backlog })}\n`);
      else if (!last.error) log.write(batchLine(last, event.backlog));
      await flushed(stdout);
    }
  }

  const signal = abortOnSignal(() => warn('Stopping. A batch that is already publishing finishes first.'));
  stderr.write(`${printableLines(job.name)} is a stream, and runs until it is stopped. ${cutLine(job.stream)}\n`);
  const end = await runStream(job, {
    ...options,
    signal,
    onStream,
    onEvent(event) {
      if (event.kind === 'note') warn(event.text);
      else if (event.kind === 'output') shown.write(`${event.text}\n`);
    },
  });
  if (!end.error) {
    log.write(stopLine(end));
    return 0;
  }
  const { code, message, hint } = end.error;
  const report = refusedReport(job.name, new TidegateError(code, message, { hint }));
  if (json && last?.error?.message !== message) stdout.write(`${JSON.stringify(report)}\n`);
  stderr.write(renderError(end.error, stderr));
  return exitCodeOf(report);
}
