// A job over whole databases stands for one ordinary job for each table that a run finds.
import type { Job } from '../job.ts';
import { tableLabel, type TablePattern } from './patterns.ts';

export const MAX_TABLES = 5000;

/** Stands for `*` in the sample jobs of a pattern. Every system takes it in a name. */
export const ANY_NAME = 'tidegateany';

/** Spelled as its system compares names: Hive's are in lower case. */
export interface TableRef {
  database: string;
  table: string;
}

/** How a connector's options name a table. A source needs it to take `tables`, and a sink to take `database`. */
export interface TableNaming {
  /** The options that mean exactly this table. */
  optionsOf(table: TableRef): Record<string, string>;
  /** Of a sink: a name may hold only ASCII letters, digits and `_`. */
  isAscii?: boolean;
  /** Of a sink: whether a name is short enough. */
  fits?(name: string): boolean;
  /** Of a sink: its overwrite takes `key` too, and none of the options `notInOverwrite`. */
  keyed?: { notInOverwrite: readonly string[] };
  /** Of a sink with these options: the endings of other tables' names that show the target's rows. */
  endingsOf?(config: object): string[];
}

/** One table of a run. It is plain JSON, from which any process makes the same job. */
export interface TableChoice extends TableRef {
  /** It lacks the cursor or a key, and is copied whole. */
  reloads?: boolean | undefined;
  /** Of one that reloads: it lacks a column of an upsert's `key`. */
  lacksKey?: boolean | undefined;
  /** Its share of the job's `parallelism`. */
  parallelism?: number | undefined;
}

export type Steps = Pick<Job, 'sources' | 'transforms' | 'sinks' | 'secrets'>;

export interface TableSteps {
  steps: Steps;
  /** What becomes of the table if it lacks the cursor or a key. */
  fallback: 'fail' | 'skip' | 'reload';
  /** For each sink. `ref` is set where it names a `database`. */
  targets: { ref: TableRef | undefined; takesOver: boolean }[];
}

export interface TableSet {
  patterns: TablePattern[];
  exclude: TablePattern[];
  /** By default, a pattern takes views only if it matches no table. */
  views: boolean | undefined;
  /** For each pattern, the steps of a table with `ANY_NAME` in place of `*`. */
  samples: Steps[];
  read(table: TableChoice): TableSteps;
}

export type TableSetJob = Job & { tableSet: TableSet };

export const hasTables = (job: Job): job is TableSetJob => job.tableSet !== undefined;

/** The job of one table. It has all that was set on the whole job, and so its name, its cursors and its checks. */
export function jobOfTable(job: TableSetJob, table: TableChoice): Job {
  const { steps } = job.tableSet.read(table);
  const parallelism = table.parallelism ?? job.parallelism;
  return { ...job, ...steps, parallelism, tableSet: undefined, table: tableLabel(table) };
}
