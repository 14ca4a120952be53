import type { Column } from '@tidegate/job';
import type { DeclaredColumn, ReadRequest, Stated } from '@tidegate/engine/contract';

/** Its bytes may be views of a larger buffer, which the caller leaves alone until `add` has resolved. */
export interface RawRecord {
  /** Null for a tombstone. */
  value: Uint8Array | null;
  offset: number;
  key?: Uint8Array | null;
  /** Milliseconds since 1970. */
  time?: number;
  /** Why the source itself takes it for a bad record: `has 9 bytes, which is too many`. */
  problem?: string;
}

export interface RecordOrigin {
  /** A topic, a file or a socket's address. */
  name: string;
  partition?: number;
}

/** Turns one split's records into segments of rows and of rejects, in bounded memory. */
export interface RecordReader {
  /** One call at a time. The records of a split may have several origins. */
  add(origin: RecordOrigin, records: readonly RawRecord[]): Promise<void>;
  /** Emits the rest. `count` is what the source itself states of the records, and the result is that of `read`. */
  finish(count: number): Promise<Stated>;
  /** Waits for work in flight, and frees what it holds. Call it in any case. */
  close(): Promise<void>;
}

export interface RecordFormat {
  columns: Column[];
  /** Whether any column needs `key` or `time`. */
  needsKeyOrTime: boolean;
  /** Records replace earlier ones of the same key, so one reader must see them all. */
  needsOneSplit: boolean;
  reader(request: ReadRequest): RecordReader;
}

/** Where the columns come from if the options do not give them. Neither is asked more than once. */
export interface ColumnHints {
  /** What `Source.typeBy` was given. */
  target?: (() => Promise<DeclaredColumn[] | undefined>) | undefined;
  /** Up to about a thousand records like those that will be read. */
  sample?: (() => Promise<RawRecord[]>) | undefined;
}
