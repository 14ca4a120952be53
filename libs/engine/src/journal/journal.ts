import type { Check, ErrorCode } from '@tidegate/job';
import * as z from 'zod';
import { expectationSchema } from '../checks/check-sql.ts';
import type { Json, Release } from '../contract/index.ts';
import { markSchema, type MemoryKey } from './memory.ts';

/** Fields have defaults where entries of an earlier release lack them. */
export const publicationSchema = z.object({
  /** `decided` goes on to `confirmed` and `finished`, or to `restoring` and `restored` when a live check fails. */
  state: z.enum(['decided', 'confirmed', 'finished', 'restoring', 'restored']),
  /** The sink's own list of swaps. */
  decision: z.custom<Json>((value) => value !== undefined),
  expectations: z.array(expectationSchema),
  /** What tells this append from another. Empty for an overwrite. */
  appendKeys: z.array(z.string()),
  rows: z.object({ read: z.number(), written: z.number(), rejected: z.number() }),
  /** Of a batch: the figures that its report will have, for whoever finishes it. */
  total: z.object({ read: z.number(), written: z.number(), rejected: z.number() }).optional(),
  /** The sink's label. */
  target: z.string().default(''),
  /** The predicate of the rows that are replaced. Null for a plain append. */
  scope: z.string().nullable().default(null),
  isUpsert: z.boolean().optional(),
  replacedRows: z.number().default(0),
  /** When the copy of the replaced rows expires. Null if there is none. */
  keptUntil: z.string().nullable().default(null),
  /** This sink's checks so far. */
  checks: z.array(z.custom<Check>()).default([]),
  /** How many sinks the run decided on at once. */
  together: z.number().default(1),
  /** Why the rows are taken back, or how `post_sql` failed. */
  failure: z.object({ code: z.custom<ErrorCode>(), message: z.string(), hint: z.string() }).optional(),
  marks: z.array(markSchema).default([]),
  /** In a rollback, which starts at `restoring`: the run whose decision this is. */
  undoes: z.string().optional(),
});
export type PublicationRecord = z.output<typeof publicationSchema>;

/** Says that a run has unfinished work in one source or sink. It holds no secret. */
export const entrySchema = z.object({
  runId: z.string(),
  /** The source's or sink's identity. */
  resource: z.string(),
  /** While a run with several sinks saves its decisions: the identities of them all. */
  peers: z.array(z.string()).optional(),
  /** Absent until the run has decided to publish; until then its work can simply be discarded. */
  publication: publicationSchema.optional(),
});
export type Entry = z.output<typeof entrySchema>;

/** The table may hold some of the old rows and some of the new, or rows that are not confirmed. */
export const isHalfDone = (entry: Entry | undefined): boolean =>
  entry?.publication?.state === 'decided' || entry?.publication?.state === 'restoring';

/** The run's tables in the sink are still needed. */
export const isUnfinished = (entry: Entry): boolean => isHalfDone(entry) || entry.publication?.state === 'confirmed';

/** Nobody can tell how much of a decision was done. */
export interface Doubt {
  failure: NonNullable<PublicationRecord['failure']>;
  /** The job's name, if it is a stream. */
  stream?: string;
}

/** What outlives a run's process. */
export interface Journal {
  /** Whose memory it holds, where a job's name does not tell: on a server, the task's id. */
  readonly owner?: string;
  /** Durable once it resolves. Replaces the entry of the same run and resource. */
  save(entry: Entry): Promise<void>;
  entryOf(runId: string, resource: string): Promise<Entry | undefined>;
  /** With a `doubt`, its decision is given up. A stream's journal keeps that, and no crash may lose both. */
  remove(runId: string, resource: string, doubt?: Doubt): Promise<void>;
  /** The entries of runs that are no longer alive, oldest first. */
  abandoned(resource: string): Promise<Entry[]>;
  /** Waits until no other living run holds the resource. The run then holds it until the release or its own end. */
  lock(resource: string, runId: string, signal: AbortSignal): Promise<Release>;
  /** The run that appended under this key, if any. */
  appendedBy(key: string): Promise<string | undefined>;
  /** Safe to repeat. */
  recordAppend(key: string, runId: string): Promise<void>;
  /** Forgets only this run's record. */
  forgetAppend(key: string, runId: string): Promise<void>;
  /** Null where nothing is remembered. */
  recall(key: MemoryKey): Promise<Json>;
  /** Durable once it resolves. Null forgets. */
  remember(key: MemoryKey, value: Json): Promise<void>;
}

/** For runs that live and die with one process. */
export interface ProcessJournal extends Journal {
  /** Marks a run as alive until the release, or until this process dies. */
  enter(runId: string): Promise<Release>;
  /** Throws once another process has taken the run for dead. */
  requireAlive?(runId: string): void;
  /**
   * Takes a resource for as long as an entered stream is alive, or refuses. Returns the dead streams that had it.
   * Absent where the caller of `runStream` sees to it that there is one owner.
   */
  own?(resource: string, streamId: string, jobName: string): Promise<{ release: Release; former: string[] }>;
}
