// What differs between the databases that can be loaded.
import type { LogicalType } from '@tidegate/job';
import type { SqlConnection } from '../connection.ts';
import type { CataloguedDialect, Session } from '../dialect.ts';
import type { TableName } from '../names.ts';
import type { Table, TableColumn } from './table.ts';
import type { Spelling } from './values/column-text.ts';

/** The server's SQL for measuring values. None of it depends on the session's zone. */
export interface Terms {
  text(sql: string): string;
  /** The UTF-8 of a value's text. */
  utf8(sql: string): string;
  /** In upper case, and ordered as the bytes are. */
  hex(bytes: string): string;
  /** Of a number, a boolean or text. */
  exact(sql: string, column: TableColumn, scale: number): string;
  /** The digits of what `exact` gave, without the point. */
  unscaled(sql: string, scale: number): string;
  double(sql: string): string;
  /** Of a double: its bits as a signed integer, and NULL for NaN. */
  bits(sql: string): string;
  withoutNan(sql: string): string;
  /** Since 1970, of a date, a wall clock or text. */
  days(sql: string): string;
  micros(sql: string): string;
  instantMicros(sql: string): string;
  joined(texts: readonly string[], separator: string): string;
  /** See `Cell`. */
  hash(text: string): string;
}

/** A column of a table that does not exist yet, or of one that is altered. */
export type NewColumn = Pick<TableColumn, 'type' | 'capacity' | 'isArray'>;

/** A local file with a line for each row. */
export interface BulkFile {
  path: string;
  rows: number;
  table: TableName;
  columns: readonly TableColumn[];
}

/** A way to send rows. */
export interface BulkPath<Own extends Session = Session> {
  /** For the plan. */
  statement(table: TableName, columns: readonly TableColumn[]): string;
  /** DuckDB's SQL for a row's line, from that for the text of each column. */
  line(texts: readonly string[], columns: readonly TableColumn[]): string;
  /** Throws `RefusedValue` if the server has refused or changed a value. */
  send(session: Own, file: BulkFile): Promise<void>;
}

/** `line` counts from 1. The message is the server's. */
export class RefusedValue extends Error {
  readonly column: string;
  readonly line: number;

  constructor(message: string, column: string, line: number) {
    super(message);
    [this.column, this.line] = [column, line];
  }
}

export interface SinkDialect<Connection extends SqlConnection = SqlConnection, Own extends Session = Session> {
  readonly base: CataloguedDialect<Connection>;
  readonly terms: Terms;
  readonly spelling: Spelling;
  /** Where the server would cut a longer name without an error. */
  readonly maxNameBytes?: number;
  readonly bulkPaths: Readonly<Record<string, BulkPath<Own>>>;
  /** The same for all connections that mean one table by its label. */
  server(connection: Connection): string;
  /** The name of one of `bulkPaths`. */
  chooseBulkPath(session: Own, loadData: boolean): Promise<string>;
  /** Makes a new session strict, and gives it the server's own zone, which defaults and triggers expect. */
  prepare(session: Own, connection: Connection): Promise<void>;
  /** Within a check's transaction: makes a name without a schema mean what `access` took it for. */
  confinement?(connection: Connection): string;
  /** Runs a statement, and counts the rows that it has changed. */
  change(session: Own, sql: string): Promise<number>;
  /** The server's words, if a driver's error says that a constraint does not hold. */
  violation(error: unknown): string | undefined;
  statementsOf(script: string): string[];
  /** Undefined if it is missing. */
  readTable(session: Own, name: TableName): Promise<Table | undefined>;
  /** Where the server gives a table no lasting number: notes its `incarnation`, for `readTable`. */
  remember?(session: Own, table: Table, isNew: boolean): Promise<void>;

  /** A literal of bytes. */
  bytes(hex: string): string;
  /** A literal of `2026-01-31 10:00:00.123456` in UTC. */
  instant(utc: string): string;
  /** `keyLength` is the number of columns in the key, for one of them. */
  newColumn(type: LogicalType, keyLength?: number): NewColumn;
  /** What follows the columns of a table that is created. */
  tableOptions(session: Own): Promise<string>;
  /** The statement for a work table with these definitions. `key` is what it will be searched by. */
  workTable(table: string, definitions: readonly string[], kind: 'rows' | 'old' | 'state', key?: string): string;
  /** Takes from other accounts the rights that a new work table was given. */
  conceal?(session: Own, table: string): Promise<void>;
  /** Gives columns another type, and keeps all else about them. */
  retyping(session: Own, table: TableName): Promise<(column: TableColumn, type: string) => string>;
  /** Lets the planner know a table that has just been filled. */
  analyze?(table: string): string;

  /** Statements that start a transaction with one view of the data, in which `target` is not altered, after any that holds `lock`. */
  begin(held?: { lock: string; target: string }): string[];
  /** Ends a SELECT whose rows must stay as they are until the transaction ends. */
  readonly locking: { own: string; others: string };
  /** `INSERT INTO table (columns)`, with the given values for the columns that the server numbers. */
  insertInto(table: string, columns: string): string;
  update(table: string, relation: string, condition: string, values: readonly [string, string][]): string;
  /** Statements that delete rows, and no row of any other table. */
  remove(table: string, condition: string): string[];
  /** Where `Table.references` may lack some: statements that change nothing, and fail if one forbids the deletion. */
  trialRemoval?(table: string, condition: string, join?: string): string[];
  /** Moves counters past the values that were loaded into their columns. Returns notes. */
  advanceCounters?(session: Own, table: TableName, columns: readonly TableColumn[]): Promise<string[]>;
  rename(table: TableName, to: string): string;
}
