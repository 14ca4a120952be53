// What differs between SQL databases. Everything else of a source or a catalog is shared.
import type { RunContext, TableRef, TextRows } from '@tidegate/engine/contract';
import type { Column, TidegateError } from '@tidegate/job';
import type { Hashing } from './compare/hashing.ts';
import type { SqlConnection } from './connection.ts';
import type { TableName } from './names.ts';
import type { RowWriter } from './rows/row-writer.ts';

/** How a column's values are ordered, where they can be a cursor, a range or the bounds of splits. */
export type Order = 'number' | 'date' | 'timestamp' | 'instant';

export interface SqlColumn extends Column {
  /** The type as the server spells it. */
  native: string;
  /** The quoted name. Conditions use it, so that indexes apply. */
  sql: string;
  /** The value that is loaded: `sql`, or an expression of it, such as a cast to text. */
  value: string;
  /** Also set for a number of no fixed scale. Its `type` is `string`, which a sink parses into the target's type. */
  order?: Order;
  /** Wraps an expression of this column's type so that it arrives as a `RowCell`: in TO_CHAR, say. */
  fetch?: (expression: string) => string;
  /** Stands for `sql` in a comparison with this point of its `Axis`, where the server would get that wrong. */
  comparedWith?: (point: bigint) => string;
  /** The lowest point of its `Axis` that the server can hold, where it would read a lower one as NULL. */
  lowest?: bigint;
  /** The aggregate that counts its values, where the server should state that. */
  count?: string;
  /** The aggregate that adds up an exact number, or the lengths in bytes of UTF-8 text or of bytes. */
  sum?: string;
}

/**
 * One signed-in connection, which takes one call at a time. Calls reject with the driver's own errors, which
 * `Dialect.explain` translates, and promptly once the connection is lost or closed.
 */
export interface Session<Driver = unknown> {
  readonly driver: Driver;
  /** In place of `Dialect.clock`, on a server that needs another. */
  readonly clock?: string | undefined;
  /**
   * Runs one statement. Every cell is exact text, and a statement without a result has no rows. Once there are more
   * than `limit` rows it may return those that it has; the caller then closes the session.
   */
  rows(sql: string, limit?: number): Promise<TextRows>;
  /** The columns of `SELECT * FROM from`, found without reading a row. */
  describe(from: string, options: ReadOptions): Promise<SqlColumn[]>;
  /** Starts a read-only transaction with one snapshot: a new one, or one from `shareSnapshot`. */
  begin(shared?: string): Promise<void>;
  /** Names the snapshot of this transaction, for other sessions to join while it lasts. */
  shareSnapshot?(): Promise<string>;
  end(): Promise<void>;
  /** Gives `writer` every row of a SELECT of `writer.columns`, and resolves only after the server's end of the result. */
  stream(sql: string, writer: RowWriter): Promise<void>;
  /** Stops the statement that is running, if any, and signs out. Safe to repeat, and never rejects. */
  close(): Promise<void>;
}

export interface ReadOptions {
  /** Dates that name no day, such as `0000-00-00` or `infinity`, are read as NULL. */
  oddDatesAsNull?: boolean;
}

/** What the account may see of a table. A query has none of it. */
export interface Inspection {
  key?: string[];
  /**
   * Set where two statements of a transaction may see different rows. The statement that reads then counts them, by
   * a subquery or by `COUNT(*) OVER ()`, and the server states no other figures.
   */
  countBy?: 'subquery' | 'window';
}

/**
 * A session for `write` may change data, and starts in UTC. One for `read` has the zone in which the user's SQL is meant,
 * so whatever reads or compares an instant must work in any. Text is always UTF-8.
 */
export type Purpose = 'read' | 'write';

export interface Dialect<Connection extends SqlConnection = SqlConnection, Driver = unknown> {
  /** The connector's type. */
  readonly name: string;
  /** For people: `MySQL`. */
  readonly product: string;
  /** The server and database, with no secret: `mysql://db1:3306/shop`. */
  address(connection: Connection): string;
  /** Checks the address with `context.limits`. `Sessions` calls it, and keeps to the caps. */
  connect(connection: Connection, context: RunContext, purpose: Purpose): Promise<Session<Driver>>;
  /** Whether `connect` failed only because the server or the account has no session to spare. */
  isFull(error: unknown): boolean;
  /** Whether a statement failed, before its first row, only because a linked database has no session to spare. */
  isLinkFull?(error: unknown): boolean;
  /** Translates an error of the driver. `failed` is the code for what has no better one. */
  explain(error: unknown, failed: 'source_failed' | 'sink_failed'): TidegateError;

  quote(name: string): string;
  /** A `table` option, with its case folded and its database filled in. */
  tableName(written: string, connection: Connection): TableName;
  /** A string literal. */
  text(value: string): string;
  /** `value` is `2026-01-31` for a date, and else `2026-01-31 10:00:00[.123456789]`, which for an instant is in UTC. */
  time(value: string, order: Exclude<Order, 'number'>): string;
  /** The first rows of a SELECT, which may end in ORDER BY. */
  limit(select: string, rows: number): string;
  /** Selects the time in UTC and the time in the server's own zone, each as `2026-01-31 10:00:00[.123456]`. */
  readonly clock: string;

  /** `table` is absent for a query. Lacking rights is no error. */
  inspect(session: Session<Driver>, table: TableName | undefined, columns: readonly SqlColumn[]): Promise<Inspection>;
  /**
   * Where the past can be read: the relation as it is now, such as `"A"."T" AS OF SCN 42`, for splits in any process
   * to put after FROM. Undefined where that is not allowed. `from` is as `relationOf` made it, with the alias `t`.
   */
  pin?(session: Session<Driver>, from: string, table: TableName | undefined): Promise<string | undefined>;
  /** Absent where the source has no `compare`. */
  readonly hashing?: Hashing;
}

/** That of a server whose catalog can be read with SELECT. */
export interface CataloguedDialect<Connection extends SqlConnection = SqlConnection, Driver = unknown> extends Dialect<
  Connection,
  Driver
> {
  readonly catalog: CatalogQueries;
}

/** SELECTs of what the account may see. In Postgres and Oracle, a `database` is a schema. */
export interface CatalogQueries {
  /** One cell: `MariaDB 10.11`. */
  product: string;
  databases: string;
  /** Tables and views, in order: the name, and the `TableKind`. */
  tables(database: string): string;
  /** No row if it is missing, or else the `kind`, `comment`, `rows` and `bytes` of `TableDetails`. */
  table(table: TableRef): string;
  /** For each of `TableDetails['columns']`, in order: name, type and comment. */
  columns(table: TableRef): string;
  /** The names of `TableDetails.indexed`, and of `stamped`. */
  indexed(table: TableRef): string;
  stamped?(table: TableRef): string;
  /** A value as text of at most `length` characters, with bytes in hex. By default it is fetched whole. */
  shown?(column: SqlColumn, length: number): string;
}
