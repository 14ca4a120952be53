import { utimes } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { endlessSources, TidegateError, type Job, type RunReport } from '@tidegate/job';
import type { Backlog } from '../contract/index.ts';
import { asTidegateError, Recorder } from '../run/recorder.ts';
import { BackOff } from './back-off.ts';
import { Batches, type StreamJob } from './batches.ts';
import { Cadence, isIdle } from './cadence.ts';
import type { StreamEnd, StreamEvent, StreamRunOptions } from './options.ts';
import { withTenure, type Tenure } from './tenure.ts';

function errorOf(job: Job, thrown: unknown): NonNullable<RunReport['error']> {
  const { code, message, hint } = new Recorder(job).masked(asTidegateError(thrown, undefined));
  return { code, message, hint };
}

/** A listener's failure, which is no reason to start again. */
class Unheard extends Error {}

class Stream {
  private readonly job: StreamJob;
  private readonly options: StreamRunOptions;
  private readonly tenure: Tenure;
  private readonly totals: StreamEnd;
  private readonly batches: Batches;
  private readonly backOff = new BackOff();

  constructor(job: StreamJob, sourceAt: number, options: StreamRunOptions, tenure: Tenure, totals: StreamEnd) {
    this.job = job;
    this.options = options;
    this.tenure = tenure;
    this.totals = totals;
    this.batches = new Batches(job, sourceAt, options, tenure);
  }

  private get isStopped(): boolean {
    return this.options.signal?.aborted ?? false;
  }

  async run(): Promise<void> {
    try {
      while (!this.isStopped) await this.follow().catch((error: unknown) => this.recover(error));
      if (this.batches.needsDraining) await this.drain();
    } finally {
      await this.batches.close();
    }
  }

  /** The first batch waits for nothing: it finishes what a dead run had decided, and pins where the stream begins. */
  private async follow(): Promise<void> {
    const cadence = new Cadence(this.job.stream, performance.now());
    let { backlog, isOpening } = await this.runBatch();
    if (isOpening && backlog && !isIdle(backlog)) ({ backlog } = await this.runBatch());
    while (!this.isStopped) {
      const now = performance.now();
      const isDue = cadence.isDue(now);
      if (isDue) await utimes(this.tenure.folder, new Date(), new Date());
      if ((backlog && cadence.cuts(backlog, now)) || (isDue && (await this.batches.wasMoved()))) {
        const outcome = await this.runBatch();
        cadence.afterBatch(outcome.hasMoved);
        backlog = outcome.backlog;
      } else {
        await this.wait(cadence.pause(now));
        if (!this.isStopped) backlog = await this.look();
      }
    }
  }

  private async look(): Promise<Backlog> {
    this.tenure.fence();
    const backlog = await this.batches.backlog();
    await this.tell({ kind: 'backlog', backlog });
    return backlog;
  }

  /** Throws what the batch failed with. Without a `backlog`, the stream has been stopped. */
  private async runBatch(): Promise<{ hasMoved: boolean; isOpening: boolean; backlog?: Backlog }> {
    const { report, error, hasMoved, isOpening } = await this.batches.run();
    // One that is only cut short by the stop is no news.
    if (error?.code === 'cancelled' && this.isStopped) throw error;
    let backlog: Backlog | undefined;
    try {
      if (!error || error.code === 'post_sql_failed') {
        this.totals.batches++;
        for (const key of ['read', 'written', 'rejected'] as const) this.totals.rows[key] += report.rows[key];
      }
      if (error) throw error;
      if (!this.isStopped || this.batches.needsDraining) backlog = await this.look();
      this.backOff.reset();
    } finally {
      await this.tell({ kind: 'batch', report, backlog });
    }
    return { hasMoved, isOpening, backlog };
  }

  /** Waits for the next try, or throws what ends the stream. */
  private async recover(thrown: unknown): Promise<void> {
    if (thrown instanceof Unheard) throw thrown;
    this.tenure.fence();
    const error = asTidegateError(thrown, this.options.signal);
    const delay = this.backOff.after(error);
    if (delay === undefined) throw error;
    if (this.isStopped) {
      if (error.code === 'cancelled' || this.batches.needsDraining) return;
      throw error;
    }
    // Closing such a feed would lose what it holds.
    if (!this.batches.needsDraining) await this.batches.close();
    await this.tell({ kind: 'backoff', error: errorOf(this.job, error), failures: this.backOff.failures, delay });
    await this.wait(delay * 1000);
  }

  private async drain(): Promise<void> {
    await (await this.batches.open()).drain?.();
    let [backlog, hasMoved]: [Backlog | undefined, boolean] = [await this.look(), true];
    while (backlog && !isIdle(backlog) && hasMoved) ({ backlog, hasMoved } = await this.runBatch());
  }

  private async wait(milliseconds: number): Promise<void> {
    await Promise.allSettled([sleep(milliseconds, undefined, { signal: this.options.signal })]);
  }

  private async tell(event: StreamEvent): Promise<void> {
    try {
      await this.options.onStream?.(event);
    } catch (cause) {
      throw new Unheard('', { cause });
    }
  }
}

/** Runs a job whose source never ends as a series of checked runs, until it is stopped. This never throws. */
export async function runStream(job: Job, options: StreamRunOptions): Promise<StreamEnd> {
  const end: StreamEnd = { error: null, batches: 0, rows: { read: 0, written: 0, rejected: 0 } };
  try {
    const [{ stream }, [sourceAt]] = [job, endlessSources(job, options.connectors)];
    if (!stream || sourceAt === undefined)
      throw new TidegateError('bad_usage', `${job.name} is no stream: its sources end`, { hint: 'Run it as a job.' });
    await withTenure(job, options, (tenure) => new Stream({ ...job, stream }, sourceAt, options, tenure, end).run());
  } catch (thrown) {
    end.error = errorOf(job, thrown instanceof Unheard ? thrown.cause : thrown);
  }
  return end;
}
