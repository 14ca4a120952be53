import type { Limits } from './limits.ts';
import type { RecordLimits } from './stream.ts';

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json | undefined };

/** What a connector may know of the run that it works for. */
export interface RunContext {
  /** Names everything that the run creates, so that `discard` can find it after a crash. */
  runId: string;
  /** The job's zone: used wherever an instant meets a wall clock. */
  timezone: string;
  verify: 'standard' | 'full';
  /** Set where a source may emit no ORC, which DuckDB cannot read: what needs Parquet, such as `the sql step`. */
  needsParquet?: string;
  /** Set where only a look at the first rows is wanted. A source may then give as few, and should spare its server. */
  sampleRows?: number;
  /** Set in a stream. `keepsRows`: a sink stores the rows, and does not only show them. */
  stream?: { keepsRows: boolean; isTransformed: boolean };
  /** Of a source: what each sink asks of its records. */
  recordLimits?: () => Promise<RecordLimits[]>;
  /** Of a sink: its place among the job's sinks, from 0. */
  position?: number;
  /** A private local folder, removed with the run, or with the step of it that this process takes. */
  workFolder: string;
  /** Aborted on cancellation and on the first failure. Cleaning up and publishing ignore it. */
  signal: AbortSignal;
  /** Those of the datasource that this source or sink was opened on. */
  limits?: Limits;
  /** Throws once this process may no longer act for the run. Call it before changing a live table or sealed rows. */
  fence?(): void;
  /** Records a statement in the run report. */
  statement(system: string, sql: string): void;
  /** Records something that the user should read. */
  note(text: string): void;
  /** Shows rows: on the command's standard output, or in the run's log. */
  print?(text: string): void;
}
