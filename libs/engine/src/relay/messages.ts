// What passes between pools. It is plain JSON, and holds no connection.
import type { ErrorCode, Field } from '@tidegate/job';
import type { DeclaredColumn, Json, NamedQuery, RecordLimits, RunContext } from '../contract/index.ts';
import type { RunEvent } from '../run/options.ts';

/** Raise it when a call or a reply changes its meaning. */
export const PROTOCOL = 1;

/** What a source was told before a call. Each call carries it, since each may reach another worker. */
export interface SourceState {
  /** The source's, which need not be its datasource's: `tail` reads a `file` datasource. */
  type: string;
  /** Without `connection`. */
  options: object;
  context: Pick<RunContext, 'runId' | 'timezone' | 'verify' | 'needsParquet' | 'sampleRows' | 'stream'>;
  /** The `gistOf` its description, once it is described. */
  described?: string;
  defined?: { queries: readonly NamedQuery[]; sent: { name: string; columns: Field[] }[] };
  /** What the sinks ask of records, less their `faultOf`s. A text with such a fault fails in the sink. */
  typing?: { declared?: DeclaredColumn[]; limits?: RecordLimits[] };
}

export interface Call {
  protocol: number;
  method: string;
  args: unknown[];
  /** Absent in a call to a catalog. */
  source?: SourceState;
}

export interface Reply {
  events: RunEvent[];
  result?: unknown;
  error?: { code: ErrorCode; message: string; hint: string; transient: boolean };
}

/** Only such a call moves rows, and lasts as long as its split. */
export const isReadCall = (request: Json): boolean => (request as unknown as Call).method === 'read';

/** Functions of what the far worker has opened, and of a call's arguments. JSON would turn an undefined one into null. */
export type Answers<Opened> = Record<string, (opened: Opened, ...args: never[]) => Promise<unknown>>;

export type ArgumentsOf<Answer> = Answer extends (opened: never, ...args: infer Rest) => unknown ? Rest : never;
export type ResultOf<Answer> = Answer extends (...args: never[]) => Promise<infer Result> ? Result : never;
