import type { RunReport } from '@tidegate/job';
import type { Sandboxes } from '../chain/sandboxes.ts';
import type { Backlog, Cursor, CursorWindow, Feed } from '../contract/index.ts';
import type { Mark } from '../journal/memory.ts';
import type { RunOptions, StepOptions } from '../run/options.ts';

export type StreamEvent =
  /** A batch has ended, well or badly. An idle stream has none. `backlog` is what a published one left waiting. */
  | { kind: 'batch'; report: RunReport; backlog?: Backlog }
  /** What waits beyond the last published batch. */
  | { kind: 'backlog'; backlog: Backlog }
  /** After so many failures in a row, the stream starts again in `delay` seconds. */
  | { kind: 'backoff'; error: NonNullable<RunReport['error']>; failures: number; delay: number };

/** `signal` stops the stream: a batch that is publishing finishes first. */
export interface StreamRunOptions extends RunOptions, Pick<StepOptions, 'limitsOf' | 'fence'> {
  /** The stream waits for it. If it throws, the stream ends. */
  onStream?(event: StreamEvent): void | Promise<void>;
}

/** What `runStream(job, options)` resolves to. It never throws. */
export interface StreamEnd {
  /** Null where it was stopped. Otherwise starting again cannot help, or this process was fenced off. */
  error: RunReport['error'];
  batches: number;
  rows: RunReport['rows'];
}

/** What makes a run one of a stream's batches. */
export interface StreamBatch {
  /** The endless source's place among the job's. */
  sourceAt: number;
  feed: Feed;
  sandboxes: Sandboxes;
  limit: NonNullable<CursorWindow['limit']>;
  /** Where the last batch ended. It counts only where no sink keeps a position. */
  after: Cursor | undefined;
  /** Where the stream began, until it has published a batch. It counts only where no sink has a position yet. */
  origin: Cursor | undefined;
  /** Set by a batch that only saves the origin, so that the next one follows at once. */
  isOpening?: boolean;
  /** Hears where the published window ends, and what the sinks now remember. */
  onPublished(cursor: Cursor, marks: Mark[]): void;
}
