import type { TableRef } from '@tidegate/job';
import type * as z from 'zod';
import type { RunContext } from './context.ts';

export type { TableRef };

/** A `part` serves another table, which shows its rows: a Postgres partition, say. No wildcard takes one. */
export type TableKind = 'table' | 'view' | 'part';

export interface TableDetails {
  /** `table`, `view`, or the engine's name. */
  kind: string;
  comment: string | null;
  /** `type` is as the system spells it. `partition` marks the partition key; `forms` are those that `states` may name. */
  columns: { name: string; type: string; comment: string | null; partition: boolean; forms?: string[] }[];
  /** The declared primary key. */
  key?: string[];
  /** The columns that an index begins with. */
  indexed?: string[];
  /** The columns that the server itself sets whenever a row is written, as with MySQL's ON UPDATE. */
  stamped?: string[];
  /** From statistics, which may be stale. */
  rows: number | null;
  bytes: number | null;
  /** Of a table that is spread over servers. `rows` is null where no replica answers. */
  shards?: { number: number; weight: number; replicas: string[]; rows: number | null }[];
}

export interface RowSample {
  columns: string[];
  rows: (string | null)[][];
}

/** Lets people look around in a datasource. It writes nothing, and every name stays a name. */
export interface Catalog {
  /** Connects, signs in, and tries every address of the connection. Returns the product, such as `ClickHouse 26.11`. */
  check(): Promise<string>;
  databases(): Promise<string[]>;
  tables(database: string): Promise<string[]>;
  /** What each of `tables` is, in one request. Without an answer, each is described. */
  kinds?(database: string): Promise<Map<string, TableKind> | undefined>;
  describe(table: TableRef): Promise<TableDetails>;
  /** The last `limit` partitions, last first, each as its values by column or key expression. */
  partitions(table: TableRef, limit: number): Promise<Record<string, string | null>[]>;
  /** Some rows as text, with long values cut. A partitioned Hive table shows its last partition. */
  sample(table: TableRef, limit: number): Promise<RowSample>;
  close(): Promise<void>;
}

/** A kind of stored connection. Its `type` is that of the sources and sinks that take it as `connection`. */
export interface DatasourceType<Connection = unknown> {
  type: string;
  /** Reads a URL or an object into a flat object, which it reads again unchanged. `password` is the secret. */
  schema: z.ZodType<Connection>;
  open(connection: Connection, context: RunContext): Promise<Catalog>;
}

/** What a step would touch, told from its options alone. */
export interface StepAccess {
  reads: TableRef[];
  writes: TableRef[];
  /** Each says why some SQL of the step may do more than that: `post_sql runs as written`. */
  freeSql: string[];
}
