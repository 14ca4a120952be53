import { setMaxListeners } from 'node:events';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Job, RunReport, StreamOptions, TidegateError } from '@tidegate/job';
import { Sandboxes } from '../chain/sandboxes.ts';
import { readCursors } from '../changes/cursor-memory.ts';
import { closeDuckDb, type Backlog, type Cursor, type Feed, type RunContext } from '../contract/index.ts';
import type { Mark } from '../journal/memory.ts';
import { fencedLimits } from '../run/fence.ts';
import type { RunEvent } from '../run/options.ts';
import { asTidegateError, maskSecrets, Recorder } from '../run/recorder.ts';
import { runOnce } from '../run/run-job.ts';
import { connectorOf, itemAt } from '../run/workspace.ts';
import { FreshNotes } from './notes.ts';
import type { StreamBatch, StreamRunOptions } from './options.ts';
import { pinOrigin, type Origin } from './origin.ts';
import type { Tenure } from './tenure.ts';

/** Starting a process for SQL costs more than a small batch. One that lasted for ever might gather memory. */
const BATCHES_PER_SANDBOX = 100;

export type StreamJob = Job & { stream: StreamOptions };

export interface BatchOutcome {
  report: RunReport;
  error?: TidegateError;
  hasMoved: boolean;
  /** It has only saved where the stream begins. */
  isOpening: boolean;
}

/** Runs the batches of one endless source, from one opening of its feed to the next. */
export class Batches {
  private readonly job: StreamJob;
  private readonly sourceAt: number;
  private readonly options: StreamRunOptions;
  private readonly tenure: Tenure;
  private readonly notes = new FreshNotes();
  private opened: { feed: Feed; context: RunContext; end: AbortController } | undefined;
  private lent: { sandboxes: Sandboxes; batches: number } | undefined;
  private position: Cursor | undefined;
  private marks: Mark[] = [];
  private origin: Origin | undefined;

  constructor(job: StreamJob, sourceAt: number, options: StreamRunOptions, tenure: Tenure) {
    this.job = job;
    this.sourceAt = sourceAt;
    this.options = options;
    this.tenure = tenure;
  }

  /** The open feed holds records that it cannot read again. */
  get needsDraining(): boolean {
    return this.opened?.feed.drain !== undefined;
  }

  async open(): Promise<Feed> {
    if (this.opened) return this.opened.feed;
    const { job, options, tenure } = this;
    const { type, config, datasource } = itemAt(job.sources, this.sourceAt);
    const connector = connectorOf(options.connectors.sources, type);
    const follow = connector.follow?.bind(connector);
    if (!follow) throw new Error(`the ${type} source is endless, but has no feed`);
    const limits = datasource === undefined ? undefined : options.limitsOf?.(datasource);
    // Whatever clears temporary files may have taken it.
    await mkdir(tenure.folder, { recursive: true, mode: 0o700 });
    const end = new AbortController();
    setMaxListeners(0, end.signal);
    const context: RunContext = {
      runId: tenure.id,
      timezone: job.timezone,
      verify: job.verify,
      workFolder: await mkdtemp(join(tenure.folder, 'feed-')),
      signal: end.signal,
      limits: limits && fencedLimits(limits, tenure.fence),
      fence: tenure.fence,
      statement: (system, sql) => this.tell({ kind: 'statement', system, sql: maskSecrets(sql, job.secrets) }),
      note: (text) => this.tell({ kind: 'note', text: maskSecrets(text, job.secrets) }),
    };
    let feed: Feed | undefined;
    try {
      feed = await this.untilStopped(end, () => follow(config, context));
      this.origin = await pinOrigin(options.journal, job.name, feed);
      this.opened = { feed, context, end };
      return feed;
    } catch (error) {
      await Promise.allSettled([feed?.close()]);
      await release(context, end);
      throw error;
    }
  }

  async backlog(): Promise<Backlog> {
    const feed = await this.open();
    try {
      return await this.untilStopped(this.needsDraining ? undefined : this.opened?.end, () =>
        feed.backlog(this.position),
      );
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  /** Whether a reset, say, has moved the position since the last batch. */
  async wasMoved(): Promise<boolean> {
    for (const { key, after } of this.marks)
      if (readCursors(await this.options.journal.recall(key))?.version !== readCursors(after)?.version) return true;
    return false;
  }

  async run(): Promise<BatchOutcome> {
    const { job, options, tenure, position } = this;
    const lent = (this.lent ??= {
      sandboxes: new Sandboxes({ workFolder: tenure.folder, timezone: job.timezone }),
      batches: 0,
    });
    const batch: StreamBatch = {
      sandboxes: lent.sandboxes,
      sourceAt: this.sourceAt,
      feed: await this.open(),
      limit: { rows: job.stream.maxRows, bytes: job.stream.maxBytes },
      after: position,
      origin: this.origin?.cursor,
      onPublished: (cursor, marks) => void ([this.position, this.marks] = [cursor, marks]),
    };
    this.notes.nextBatch();
    const notes: string[] = [];
    const recorder = new Recorder(job, (event) => {
      if (this.tell(event) && event.kind === 'note') notes.push(event.text);
    });
    // A signal of its own, since one that lasts keeps a trace of every signal that is derived from it.
    const stop = new AbortController();
    const own = { ...options, signal: stop.signal, workRoot: tenure.folder, fence: tenure.fence, batch };
    const error = await this.untilStopped(this.needsDraining ? undefined : stop, () =>
      runOnce(job, own, recorder),
    ).then(
      () => undefined,
      (thrown: unknown) => asTidegateError(thrown, stop.signal),
    );
    if (error || ++lent.batches >= BATCHES_PER_SANDBOX) await this.closeSandboxes();
    if (this.origin && this.position !== position) {
      await this.origin.forget();
      this.origin = undefined;
    }
    return {
      isOpening: batch.isOpening ?? false,
      report: { ...recorder.finish(error), notes },
      error,
      hasMoved: !isDeepStrictEqual(position, this.position),
    };
  }

  async close(): Promise<void> {
    await this.closeSandboxes();
    const { opened } = this;
    this.opened = undefined;
    if (!opened) return;
    await Promise.allSettled([opened.feed.close()]);
    await release(opened.context, opened.end);
  }

  private async closeSandboxes(): Promise<void> {
    await this.lent?.sandboxes.close();
    this.lent = undefined;
  }

  /** A stop of the stream aborts `own` during `work`, and only then. */
  private async untilStopped<T>(own: AbortController | undefined, work: () => Promise<T>): Promise<T> {
    const { signal } = this.options;
    const abort = (): void => own?.abort();
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    try {
      return await work();
    } finally {
      signal?.removeEventListener('abort', abort);
    }
  }

  private tell(event: RunEvent): boolean {
    if (event.kind === 'note' && !this.notes.isFresh(event.text)) return false;
    this.options.onEvent?.(event);
    return true;
  }
}

async function release(context: RunContext, end: AbortController): Promise<void> {
  end.abort();
  await Promise.allSettled([closeDuckDb(context)]);
  await Promise.allSettled([rm(context.workFolder, { recursive: true, force: true })]);
}
