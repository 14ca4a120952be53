export type KuduType =
  | { kind: 'bool' | 'int8' | 'int16' | 'int32' | 'int64' | 'float' | 'double' }
  | { kind: 'string' | 'binary' | 'date' | 'unixtime_micros' }
  | { kind: 'varchar'; length: number }
  | { kind: 'decimal'; precision: number; scale: number };

/**
 * `int64`, `unixtime_micros` and the unscaled value of a `decimal` are bigints. Other numbers, and a `date` as its days
 * since 1970, are numbers. Text may also be given as its bytes.
 */
export type Cell = boolean | number | bigint | string | Uint8Array | null;
export type Value = NonNullable<Cell>;
export type Row = readonly Cell[];

export interface ColumnSpec {
  name: string;
  type: KuduType;
  isNullable: boolean;
  /** It cannot change once its row exists. */
  isImmutable?: boolean;
  /** Kudu fills it, and an insert must leave it out. It is the last column of the key. */
  isAutoIncrementing?: boolean;
  default?: Value;
  comment?: string;
}

export interface KuduColumn extends ColumnSpec {
  isKey: boolean;
}

export interface HashLevel {
  columns: string[];
  buckets: number;
  seed?: number;
}

/** The bounds hold values of the first range columns, or of all. One that is absent is open. */
export interface RangeSpec {
  from?: Value[];
  /** Not itself in the range. */
  to?: Value[];
  /** In place of the table's, and with as many levels. */
  hash?: HashLevel[];
}

export interface TableSpec {
  name: string;
  /** In any order: the key's columns are moved to the front. */
  columns: ColumnSpec[];
  key: string[];
  hash?: HashLevel[];
  /** Without `ranges`, one range holds all values. `splits` cut the ranges further. */
  range?: { columns: string[]; ranges?: RangeSpec[]; splits?: Value[][] };
  /** By default as the cluster is set. */
  replicas?: number;
  comment?: string;
}

export interface Partitioning {
  hash: HashLevel[];
  range: string[];
}

export interface Tablet {
  id: string;
  /** One for each level of hashing. */
  buckets: number[];
  /** Encoded keys of the range columns. An empty one is open. */
  rangeStart: Buffer;
  rangeEnd: Buffer;
}

/** An `_ignore` form passes over a key that is present or missing, or over a change to an immutable cell. */
export type Operation = `${'insert' | 'upsert' | 'update' | 'delete'}${'' | '_ignore'}`;

export interface RowError {
  /** Its place among the rows that were given. */
  row: number;
  kind: 'already_present' | 'not_found' | 'immutable' | 'no_partition' | 'invalid';
  /** Where the client can tell. */
  column?: string;
  message: string;
}

/** A range includes `from` and excludes `to`. An empty `oneOf` matches no row. */
export type Predicate = { column: string } & ({ isNull: boolean } | { oneOf: Value[] } | { from?: Value; to?: Value });

export interface CountOptions {
  /** From `KuduTable.snapshot`. */
  snapshot: bigint;
  /** A row must meet all of them. */
  predicates?: readonly Predicate[];
}

export interface ScanOptions extends CountOptions {
  columns: readonly string[];
  limit?: number;
  pageBytes?: number;
}
