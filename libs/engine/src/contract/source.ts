import type { Column, Field, Reject, Route } from '@tidegate/job';
import type { Comparable, Cursor, Narrowing, Tracking } from './changes.ts';
import type { Json } from './context.ts';
import type { Profile } from './figures.ts';
import type { Segment } from './segment.ts';
import type { DeclaredColumn } from './stream.ts';

export interface SourceDescription {
  /** For people: `hive dw.orders`. */
  label: string;
  columns: Column[];
  route: Route;
  /** Why the planner chose this route, as a sentence. */
  routeReason: string;
  /** What `plan` and `read` will run. */
  statements: string[];
  /** The columns that identify a row: those that the job states, or else the declared primary key. */
  key?: string[];
  tracking?: Tracking;
  /** Where the job itself notes here how far it has loaded: the same until a run has done so again. */
  checkpoint?: string;
  /** Where the input is files that exist already. */
  size?: { files: number; bytes: number };
}

/** A part of a whole, from 0 to 1. */
export interface Stretch {
  from: number;
  to: number;
}

export interface Split {
  /** For people: a file's name, say. */
  label: string;
  /** Its share of the work, for progress: bytes where known. */
  weight: number;
  /** Splits of one partition share it, so that a sink can spread each partition over its shards. */
  group?: string;
  /** Its place in its group, by weight. The engine sets it. */
  stretch?: Stretch;
  /** Everything that `read` needs, so that a source opened in another process can read it. No secrets. */
  spec: Json;
  /** Set by the engine on a split that stands for these, which one writer takes in turn. */
  parts?: Split[];
}

export interface SplitPlan {
  splits: Split[];
  /** The same for the same input (paths, sizes and modification times); absent where that cannot be told. */
  fingerprint?: string;
  /** The server's own count of all rows, where it has one. It outranks the splits' counts, rejects included. */
  rows?: number;
  /** With a window: its upper bound, fixed before any row is read. An empty window keeps the old one. */
  cursor?: Cursor;
  /** Set when the described route turned out to be closed, such as for an account that may write nowhere. */
  fallback?: { route: Route; routeReason: string };
}

export interface ReadRequest {
  /** The described columns that are wanted. May hold only partition columns. */
  columns: Column[];
  /** An empty folder for this attempt's files. The engine removes it. */
  folder: string;
  /** Takes one segment. Once it resolves the file is no longer needed; delete it if more follow. */
  emit(segment: Segment): Promise<void>;
  /** The same for a segment of `REJECT_COLUMNS`. Absent where no sink reads the source's rejects. */
  reject?(segment: Segment): Promise<void>;
}

export interface Stated extends Profile {
  /** The records that are not among `rows`, whether or not a sink takes them, and the first few. */
  rejected?: { count: number; first: Reject[] };
}

/** A table that a query may name, and the SELECT that the same server computes it by. */
export interface NamedQuery {
  name: string;
  sql: string;
}

/** A table that a query may name, whose rows are computed here. */
export interface SentTable {
  name: string;
  columns: Field[];
  /** Writes a DuckDB select list over its columns to Parquet, as `columns`. Absent where it is only described. */
  write?: (selectList: string, columns: Field[]) => Promise<Segment>;
}

export interface Source {
  /** The server or store, with no secret in it. Sources with one identity can discard each other's leftovers. */
  readonly identity: string;
  /** Connects and signs in. */
  check(): Promise<void>;
  /** Before `describe`: how to ask for the columns of the one table that takes its rows. Undefined if there is none. */
  typeBy?(target: () => Promise<DeclaredColumn[] | undefined>): void;
  /** Looks at the source afresh and writes nothing. Called before `plan`. */
  describe(): Promise<SourceDescription>;
  /** What has not arrived yet, such as `the partition dt=2026-01-01 of dw.orders`; undefined once it is all there. */
  missing(): Promise<string | undefined>;
  /** Pins the input. On the `cluster` route it may write scratch data, named after the run. */
  plan(columns: Column[], narrowing?: Narrowing): Promise<SplitPlan>;
  /** After `describe`, where the server can hash its rows. */
  comparable?(): Comparable;
  /**
   * Emits a split's rows, and returns what the source itself states of them: footers, a line count or the server's
   * aggregates, never a count of what was emitted. `leaves` is in the columns' logical types and may be partial: the
   * engine measures Parquet segments and constant columns itself, and a stated figure outranks a measured one.
   * Splits are read concurrently, and again after a transient error.
   */
  read(split: Split, request: ReadRequest): Promise<Stated>;
  /** Hears that a window is published in every sink, to tell the server or free what it kept. A failure is a note. */
  acknowledge?(cursor: Cursor): Promise<void>;
  /** Removes the scratch data of this run or a dead one, and of any that `isLongAbandoned`. Safe to repeat. */
  discard(runId: string): Promise<void>;
  /** The rows of a query as text, for `check_sql.source`. Absent where there is no SQL. */
  query?(sql: string): Promise<(string | null)[][]>;
  /** Where SQL steps can run on its server: the same for sources to which a query means the same. */
  readonly session?: string;
  /** The described rows as a SELECT, for a source of the same `session`. */
  asQuery?(): string | undefined;
  /** Before `describe`: gives its query more tables. `plan` sends their rows, and checks that all have arrived. */
  define?(queries: readonly NamedQuery[], sent: readonly SentTable[]): void;
  close(): Promise<void>;
}
