import type { Field, TransformDefinition } from '@tidegate/job';

/** Rows that DuckDB can read. Each column has the `duckType` of its type. */
export interface Table {
  /** A quoted name, for FROM. */
  sql: string;
  columns: Field[];
}

export interface TransformContext {
  /** By name in lower case: the steps of `tablesOf`, with `input` for the step's `from`. */
  tables: ReadonlyMap<string, Table>;
  /** The job's zone, which is also DuckDB's `TimeZone`. */
  timezone: string;
  /** One moment for the whole run. Write it into the SQL: splits run at different times. */
  now: Date;
  /** For columns that depend on the data: answers a DuckDB query over all rows, as text. It costs a second reading. */
  survey(sql: string): Promise<(string | null)[][]>;
  note(text: string): void;
}

export interface CompiledStep {
  /** One DuckDB SELECT that gives exactly `columns`. It may fail the run with `error('...')`. */
  sql: string;
  /** Their names differ, whatever the case. */
  columns: Field[];
  /** The `Table.sql` of each table that it reads. */
  reads: string[];
  /** False only if it reads one table, and running it on each part of that table gives the same rows. */
  needsAllRows: boolean;
  /** Of a join: the `reads` of which any one may still come part by part, if the others are whole. */
  rowByRowIn?: string[];
  /** Another run may give other rows for the same input: it reads the clock, or picks at random. */
  isVolatile?: boolean;
  /** How many files a sink that writes files should make of these rows. */
  files?: number;
}

/** An input column, under the name that it leaves with. */
export interface PickedColumn {
  name: string;
  from: string;
}

/** Both kinds refuse with a `TidegateError`, to which the engine adds the step's name. */
export type Transform<Config = unknown> = TransformDefinition<Config> &
  (
    | { compile(config: Config, context: TransformContext): Promise<CompiledStep> }
    /** It only drops, renames, copies or reorders columns, so a chain of such steps keeps the source's route. */
    | { pick(config: Config, columns: readonly Field[]): PickedColumn[] }
  );
