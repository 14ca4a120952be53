import * as z from 'zod';
import { countSchema, literalSchema, timezoneSchema } from './options.ts';
import { DRIFT_POLICIES, type DriftPolicy, type SchemaChange } from './schema-change.ts';
import { durationSchema, type SinkOptions } from './sink-options.ts';
import { streamSchema, type StreamOptions } from './stream.ts';
import type { TableNaming, TableSet } from './tables/table-set.ts';

/** What reading a job needs to know of a connector. */
export interface StepDefinition<Config = unknown> {
  /** The `type` in a job. */
  type: string;
  /**
   * A strict object of the step's options, without `type`, `name` and `from`. Describe each option. Any option named
   * `password` is treated as a secret, at any depth.
   */
  schema: z.ZodType<Config>;
  /** The options that hold SQL, so that parameters are quoted for it. */
  sqlOptions: readonly string[];
  /** Lets it take part in a job over whole databases. */
  naming?: TableNaming;
  /** On a server: the type of the datasources that it takes, if that is not its own. */
  datasourceType?: string;
  /** Of a source: with these options it never ends, which makes the job a stream. */
  isEndless?(config: Config): boolean;
  /** Of a source: a sink may read its `rejects`. */
  hasRejects?: boolean;
}

/** In a transform: the name of the step that its `from` names. */
export const INPUT_TABLE = 'input';

/** A name that may be a step's, or an alias for one that must exist. */
export type Mention = string | { alias: string; step: string };

export interface ServerStep {
  type: string;
  own: string[];
  /** Options that it may take from a source of that type. */
  inherited: string[];
}

export interface TransformDefinition<Config = unknown> extends StepDefinition<Config> {
  /** Every name by which it may read an earlier step; other words do no harm. By default only `INPUT_TABLE`. */
  tablesOf?(config: Config): Mention[];
  /** Where a server runs it: the type of source that stands for it, with which of its options. */
  serverOf?(config: Config): ServerStep | undefined;
}

export interface StepDefinitions {
  sources: readonly StepDefinition[];
  transforms: readonly TransformDefinition[];
  sinks: readonly StepDefinition<SinkOptions>[];
}

export const stepSchema = z.looseObject({ type: z.string(), name: z.string().optional(), from: z.string().optional() });
export type RawStep = z.output<typeof stepSchema>;
const MAX_STEPS = 50;
const MAX_TRANSFORMS = 200;

export const jobSchema = z.strictObject({
  name: literalSchema.optional(),
  timezone: timezoneSchema.default('UTC'),
  params: z.record(z.string(), literalSchema).default({}),
  verify: z.enum(['standard', 'full']).default('standard'),
  schema_drift: z.enum(DRIFT_POLICIES).default('evolve'),
  parallelism: countSchema(1, 64).optional(),
  retry: z.strictObject({ times: countSchema(0, 100).default(0), delay: durationSchema.prefault('30s') }).prefault({}),
  stream: streamSchema.optional(),
  sources: z.array(stepSchema).min(1).max(MAX_STEPS),
  transforms: z.array(stepSchema).max(MAX_TRANSFORMS).default([]),
  sinks: z.array(stepSchema).min(1).max(MAX_STEPS),
});

export interface Job {
  name: string;
  timezone: string;
  verify: 'standard' | 'full';
  schemaDrift: DriftPolicy;
  /** Set for one run: changes of the sources' columns that would stop it are accepted and remembered: any, or only these. */
  acceptsSchema?: boolean | readonly SchemaChange[] | undefined;
  /** How many splits are staged at once. By default it follows the machine's cores. */
  parallelism: number | undefined;
  /** For the whole run; `delay` is in seconds. */
  retry: { times: number; delay: number };
  /** Set where a source never ends. The job then runs as a series of batches. */
  stream?: StreamOptions | undefined;
  /** The parameters that the job refers to, with their values. */
  parameters: Record<string, string>;
  /** A launcher's name for this load. It tells a repeated append, in place of the job's name and parameters. */
  load?: string | undefined;
  /** Set for one run: it compares key ranges in place of following the cursor, and with `check` loads nothing. */
  compare?: 'repair' | 'check' | undefined;
  /** On a server: the pool of each datasource that names one. */
  pools?: Record<string, string> | undefined;
  /** `datasource` is set on a server: the name of the step's stored connection. */
  sources: {
    type: string;
    name: string;
    datasource?: string;
    config: unknown;
    /** On a server: the `file` datasource that its `avsc` lies in, and the path below that. */
    schemaFile?: { datasource: string; path: string };
    /** The options that pick its columns, before parameters are filled. It differs once the job is edited there. */
    written?: string;
    /** Set where it stands for a transform that its server runs: the names that its query has for other steps. */
    tables?: string[];
  }[];
  /** `tables` has the earlier steps that one may read, by the lower-case names that it knows them by. */
  transforms: { type: string; name: string; tables: Record<string, string>; sourceAt?: number; config: unknown }[];
  /** `sources` names those that its rows may come from, in the job's order. */
  sinks: {
    type: string;
    from: string;
    sources: string[];
    /** It reads the rejects of its one source. `from` is then the name of no step. */
    readsRejects?: boolean;
    datasource?: string;
    config: SinkOptions;
  }[];
  /** Set where the source has `tables`. The steps above are then only a sample; `jobOfTable` gives the real ones. */
  tableSet?: TableSet | undefined;
  /** Set in the job of one such table: its label. */
  table?: string | undefined;
  /** Texts that must not appear in any output. */
  secrets: string[];
}
