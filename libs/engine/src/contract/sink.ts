import { type Encoding, TidegateError } from '@tidegate/job';
import type { ComparableTable, KeyRanges } from './changes.ts';
import type { Json } from './context.ts';
import type { Evolution } from './evolution.ts';
import type { Profile } from './figures.ts';
import type { Measure } from './measure.ts';
import type { Segment } from './segment.ts';
import type { SourceDescription, Stretch } from './source.ts';
import type { DeclaredColumn, RecordLimits } from './stream.ts';

/** How every sink spells the scope of a whole table. */
export const EVERY_ROW = '1';

export type TextRows = (string | null)[][];

export interface PlannedColumn {
  /** A source column's name, or what fills the column instead. */
  source: string;
  sourceType: string;
  target: string;
  targetType: string;
  /** What happens to the values on the way, if anything. */
  conversion: string;
  /** The ways in which a value may not fit, each to follow "a value that": `is out of range`. */
  risks?: string[];
  /** For a bitmap or another aggregate state: the encodings that suit the source's type. */
  encodings?: Encoding[];
  /** The one in use. Absent where each value's header tells `roaring` from `state`. */
  encoding?: Encoding;
}

export interface SinkPlan {
  columns: PlannedColumn[];
  measures: Measure[];
  /** Whether the run replaces a scope. If not, it appends, or merges by `key`. */
  replaces: boolean;
  /** Of an upsert: the target's columns that rows are merged by. */
  key?: string[];
  /** Of an upsert: the table holds no row, so a cursor no longer says what it has. */
  isEmpty?: boolean;
  /** Differs once the table has been dropped and created again, which starts its history of appends afresh. */
  incarnation: string;
  /** What is replaced, and what readers see meanwhile, as sentences. */
  effect: string[];
  statements: string[];
  /** The statement that creates the table, if it is missing. */
  creates?: string;
  /** The target holds rows that the job asks to leave as they are, so this run does not load it. */
  skipped?: boolean;
  /** The zone in which the table shows the source's wall clocks, if that is not the job's. */
  clockZone?: string;
}

/** One attempt at one split. It writes apart from every other attempt. */
export interface SplitWriter {
  write(segment: Segment): Promise<void>;
  /** Returns the receipt. */
  finish(): Promise<Json>;
}

/** In a table that merges rows by key: what a count may find, after and before the merges. */
export interface MergedRows {
  fewest: number;
  most: number;
}

/** Rows that readers cannot see yet. */
export interface Staging {
  /** `attempt` is never used twice in a run. */
  startSplit(attempt: number, stretch?: Stretch): Promise<SplitWriter>;
  /** Gathers the accepted attempts, and refuses rows outside the scope. Safe to repeat. */
  seal(receipts: Json[]): Promise<void>;
  /** Measures the sealed rows and the rejected ones by reading them back. Both are by `Measure.name`, fills included. */
  profile(receipts: Json[]): Promise<{ staged: Profile; rejected: Profile }>;
  /** The spelled rows (see `Cell`) of some hash buckets. */
  rowsIn(buckets: number[]): Promise<string[]>;
  mergedRows(): Promise<MergedRows | undefined>;
  /** Runs a `check_sql` with `${table}` standing for the staged rows. `merged` counts as `mergedRows` does. */
  query(sql: string, merged: boolean): Promise<TextRows>;
  /** Under the target's lock: saves the rows to be replaced, and lists the swaps. Ignores cancellation. Safe to repeat until `commit`. */
  decide(): Promise<Json>;
}

/** From `commit`: the table will not take the rows, by a constraint for one. The run fails, and is restored. */
export class PublicationRefused extends TidegateError {}

/** The swaps of a saved decision, perhaps a dead run's. Every step is safe to repeat, and ignores cancellation. */
export interface Publication {
  readonly summary: {
    /** The predicate of the rows that are replaced. Null for a plain append. */
    scope: string | null;
    /** Its `scope` only names its keys, for people, and a rollback needs the kept copy even if no row was replaced. */
    isUpsert?: boolean;
    replacedRows: number;
    /** When the copy of the replaced rows expires. Null if there is none. */
    keptUntil: string | null;
  };
  /** The table that the decision was made for has been dropped since. */
  isObsolete(): Promise<boolean>;
  /** `repeated`: an earlier call may have done any part of the work, or may still be doing it. */
  commit(repeated: boolean): Promise<void>;
  /** Of a sink with `transactions`: whether an earlier `commit` has taken effect. */
  isCommitted?(): Promise<boolean>;
  /** Runs a `check_sql` on the live table. */
  query(sql: string, merged: boolean): Promise<TextRows>;
  /** After `commit`, where it rewrites what was staged: how much of that the live data holds exactly. */
  readBack?(): Promise<{ name: string; expected: number; found: number }>;
  /** Puts back what `commit` replaced. */
  restore(): Promise<void>;
  /** Sets the replaced rows aside for `keep_replaced`, and runs `post_sql`. */
  finish(): Promise<void>;
  /** Reads only: whether a finished publication can be rolled back, given the decisions that came after it. */
  examine(later: Json[]): Promise<{ obstacle: string } | { keptRows: number } | { uncounted: string }>;
  /** Puts back the kept copy, which passes to the run `runId`, and counts both. `unsure` says why they may differ. */
  rollBack(runId: string): Promise<{ kept: number; live: number; unsure?: string }>;
}

/** The published rows of a scope. Nothing here writes. */
export interface LiveScope extends Pick<Staging, 'mergedRows' | 'query'> {
  measures: Measure[];
  /** Why the table may by right hold fewer rows than were published, if it may. */
  losesRows?: string;
  /** Why values may have changed even where no row is gone, if they may. */
  altersValues?: string;
  /** How many rows a load may reject. */
  maxRejected: number;
  profile(): Promise<Profile>;
}

/**
 * Of a sink that stages a run as one transaction, whose commit cannot be taken back. Its flow is staged as one split,
 * and it is committed only once the other sinks are confirmed. It also commits the flow's cursors with the rows.
 */
export interface Transactions {
  /** The same for sinks that share the run's transaction. */
  readonly session: string;
  /** The position that was last committed under this name, or null. Writes nothing. */
  recall(name: string): Promise<Json>;
  /** The same, after fencing off whoever else writes under the name. */
  claim(name: string, isStream: boolean): Promise<{ position: Json; claim: Json }>;
  /** A handle whose transaction runs under the claim, and commits `position`. */
  carrying(handle: Json, claim: Json, position: Json): Json;
}

export interface Sink {
  /** Server and table, with no secret in it. One run at a time publishes to it. */
  readonly identity: string;
  /** For people: `ads.orders`. */
  readonly label: string;
  /** It only looks at the rows. Its last call is `decide`: it is never locked, published, rolled back or checked again. */
  readonly keepsNothing?: boolean;
  readonly transactions?: Transactions;
  /** Connects and signs in. */
  check(): Promise<void>;
  /** The columns that a source must fill, by the names that `columns` takes them from. Undefined if the table is missing. */
  declaredColumns?(): Promise<DeclaredColumn[] | undefined>;
  recordLimits?(): Promise<RecordLimits>;
  /** Plans without writing. */
  describe(source: SourceDescription): Promise<SinkPlan>;
  /** Before `begin`, where the source's columns have changed: looks at the table. Undefined if it is missing. */
  evolve?(): Promise<Evolution | undefined>;
  /** Prepares the table, plans against it as it now is, and creates staging. The load replaces only `ranges`. */
  begin(source: SourceDescription, ranges?: KeyRanges): Promise<{ plan: SinkPlan; handle: Json }>;
  /** Plans against the table as it is, without writing. `scope`, from a summary, stands in for the job's own. */
  live(source: SourceDescription, scope?: string): Promise<LiveScope>;
  /** Plans without writing, where the server can hash its rows. Undefined if the table is missing. */
  comparable?(source: SourceDescription): Promise<ComparableTable | undefined>;
  staging(handle: Json): Staging;
  publication(decision: Json): Publication;
  /** Removes this target's staging of a run, expired copies, and whatever `isLongAbandoned`. Safe to repeat. */
  discard(runId: string): Promise<void>;
  close(): Promise<void>;
}
