import { isUsageCode, type ErrorCode } from './errors.ts';
import type { SchemaChange } from './schema-change.ts';

export const ROUTES = ['direct', 'columnar', 'cluster', 'rows'] as const;
export type Route = (typeof ROUTES)[number];

export type Step = 'plan' | 'stage' | 'verify' | 'publish' | 'confirm';

export interface Check {
  /** `rows`, `<column>: nulls|values|min|max|sum|bytes`, `row hash`, `check_sql (staging)` or `check_sql`. */
  name: string;
  status: 'matched' | 'mismatched' | 'not checked';
  source: string | null;
  target: string | null;
  /** The table that was checked. */
  sink: string;
  /** Why it was not checked, or what differs. */
  reason?: string;
  /** The figures are checksums, such as a sum of days, with no meaning of their own. */
  opaque?: boolean;
}

export interface Statement {
  system: string;
  sql: string;
}

/** The window that an incremental source was read in. */
export interface CursorMove {
  source: string;
  column: string;
  /** Null where the run had no cursor to go on from. */
  from: string | null;
  to: string | null;
}

/** What comparing key ranges found, before any repair. */
export interface Comparison {
  sink: string;
  ranges: number;
  differing: number;
  sourceRows: number;
  targetRows: number;
}

/** One table of a job over whole databases. */
export interface TableReport {
  table: string;
  targets: string[];
  /** A `skipped` table lacks the cursor or a key. A `vanished` one was found by an earlier run, and is gone. */
  status: RunReport['status'] | 'skipped' | 'vanished';
  /** The id of its own run, if that has started. */
  id: string | null;
  isNew: boolean;
  rows: RunReport['rows'];
  seconds: number;
  /** Why it was skipped, or copied whole. */
  note: string | null;
  error: RunReport['error'];
}

/** A record that a source could not read. */
export interface Reject {
  origin: string;
  partition: number | null;
  offset: string;
  reason: string;
}

export interface RunReport {
  id: string;
  job: string;
  status: 'succeeded' | 'failed' | 'check_failed' | 'cancelled';
  /** `written` counts published rows, summed over the sinks. */
  rows: { read: number; written: number; rejected: number };
  checks: Check[];
  route: Route | null;
  routeReason: string | null;
  error: { code: ErrorCode; message: string; hint: string } | null;
  attempts: number;
  startedAt: string;
  seconds: { total: number } & Partial<Record<Step, number>>;
  notes: string[];
  statements: Statement[];
  cursors?: CursorMove[];
  /** The first few, without their contents. `rows.rejected` counts them all. */
  rejects?: Reject[];
  comparisons?: Comparison[];
  tables?: TableReport[];
  /** Filled when the run is planned, also if that stops it. */
  drift?: SchemaChange[];
}

export function exitCodeOf(report: Pick<RunReport, 'status' | 'error'>): 0 | 1 | 2 | 3 {
  if (report.status === 'succeeded') return 0;
  if (report.status === 'check_failed') return 3;
  return report.error && isUsageCode(report.error.code) ? 2 : 1;
}
