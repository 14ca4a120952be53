// How a run reads only what has changed: from a cursor on, or in the key ranges that differ.
import type { CompareOptions } from '@tidegate/job';
import type { Json } from './context.ts';
import type { Measure } from './measure.ts';

/** Where a window of an incremental source ended. */
export interface Cursor {
  /** As the user would write it: `2026-01-31 10:00:00.123456`, `42`. Null while the source has had no value. */
  value: string | null;
  /** The source's own notes on that window. A reset drops them. */
  detail?: Json;
}

export interface CursorWindow {
  /** The end of the last published window. Absent on a first run. */
  after?: Cursor;
  /** Every sink merges by key, so a row may be read again. If not, each row must be read exactly once. */
  mayRepeat: boolean;
  /** In a stream: the window ends after about this much, shared fairly among the source's parts. */
  limit?: { rows: number; bytes: number };
}

/**
 * Gives each row the number of a range. `span`: the first key column, an integer, divided by `width` and rounded
 * down. `hash`: the `RangeSum` hash of the key columns alone, modulo `count`.
 */
export type KeyCut = { kind: 'span'; width: string } | { kind: 'hash'; count: number };

/** Some ranges of a cut. */
export interface KeyRanges {
  key: Measure[];
  cut: KeyCut;
  numbers: string[];
}

/**
 * A row's hash is the first `HASH_DIGITS` hex digits of the MD5 of its cells joined by `|`. They are spelled as a
 * `Cell` is, with `N` for NULL, except that text and bytes are their own MD5 in lower-case hex. With more than
 * `CELLS_PER_HASH` cells, each run of so many is first replaced by its MD5.
 */
export interface RangeSum {
  rows: number;
  /** The exact sum of the rows' hashes. */
  hash: string;
}
export const HASH_DIGITS = 15;
export const CELLS_PER_HASH = 64;

/** One side of a comparison. A source finds its columns by `Measure.from`, a sink by `Measure.name`. */
export interface Comparable {
  /** Of a source: its options leave some rows of the table out. */
  isFiltered?: boolean;
  /** Comes before `obstacle` is asked about these, for a side that must look them up. */
  consider?(measures: readonly Measure[]): Promise<void>;
  /** Why this side cannot hash that column, if it cannot. */
  obstacle(measure: Measure): string | undefined;
  /** `bounds` include the least and greatest value of the first key column, if it is an integer and never NULL. */
  extent(key: readonly Measure[]): Promise<{ rows: number; bounds?: string[] }>;
  /** By the number of each range that holds rows. */
  sums(key: readonly Measure[], cut: KeyCut, measures: readonly Measure[]): Promise<Map<string, RangeSum>>;
}

/** The live rows that a load answers for: its scope, or for an upsert the whole table. */
export interface ComparableTable extends Comparable {
  measures: Measure[];
  /** As `SinkPlan.key`. */
  key?: string[];
}

/** What a source's options say about reading only its changes. */
export interface Tracking {
  /** `subject` is the same for the same rows: a digest of server, account, table or query, filter and column. */
  cursor?: {
    column: string;
    subject: string;
    /** Set by the engine, where the source's datasource names one. */
    pool?: string;
    start?: string;
    /** It is a place in a log. An overwrite does not follow it, and so reads from `start` every time. */
    isPosition?: boolean;
  };
  compare?: CompareOptions;
}

/** What `plan` narrows the source to. With neither, it reads every row. */
export interface Narrowing {
  window?: CursorWindow;
  ranges?: KeyRanges;
}
