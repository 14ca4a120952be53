import type { Step } from '@tidegate/job';
import type { Connectors, Limits, Relay } from '../contract/index.ts';
import type { Journal, ProcessJournal } from '../journal/journal.ts';

export type RunEvent =
  | { kind: 'step'; step: Step }
  /** `done` is the share of the work that is staged, from 0 to 1. `stageSplit` speaks of its own split only. */
  | { kind: 'progress'; done: number; rows: number }
  | { kind: 'note'; text: string }
  /** Rows that a sink shows. */
  | { kind: 'output'; text: string }
  | { kind: 'statement'; system: string; sql: string };

export interface RunOptions {
  connectors: Connectors;
  journal: ProcessJournal;
  /** Each run, or step of one, makes its own folder in here, and removes it. */
  workRoot: string;
  /** Cancels the run, unless it is already publishing. */
  signal?: AbortSignal;
  /** Allows an append that was published before. */
  appendAgain?: boolean;
  onEvent?(event: RunEvent): void;
}

/** For a run whose steps are taken by different processes. */
export interface StepOptions extends Omit<RunOptions, 'journal'> {
  /** It counts the run as alive, and its locks as held, until the run's outcome is saved. */
  journal: Journal;
  /** From `newRunId`, one for each attempt. */
  runId: string;
  /** The limits of the sources and sinks that name this datasource. */
  limitsOf?(datasource: string): Limits;
  /** The way to a source's datasource, where this process cannot reach it. */
  relayOf?(datasource: string): Relay | undefined;
  /** Throws once this process may no longer act for the run. The step then stops dead. */
  fence?(): void;
}
