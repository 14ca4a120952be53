import * as z from 'zod';
import type { Json } from '../contract/index.ts';

/** Names something that a job remembers of one target from run to run. A server goes by its task in place of `job`. */
export const memoryKeySchema = z.object({
  kind: z.enum(['cursor', 'address', 'schema', 'tables', 'origin', 'doubt']),
  job: z.string(),
  /** The sink's identity. */
  resource: z.string(),
});
export type MemoryKey = z.output<typeof memoryKeySchema>;

const json = z.custom<Json>((value) => value !== undefined);

export const cursorMemorySchema = z.object({
  /** The sink's label. */
  target: z.string(),
  /** Of the table that the cursors hold for. */
  incarnation: z.string(),
  /** Changes with every publication and reset, so that a run can tell that it has been overtaken. */
  version: z.string(),
  /** Newest first. There are several where parameters make one job read different rows. */
  cursors: z.array(
    z.object({
      subject: z.string(),
      /** The cursor holds only while its source is read in this pool. */
      pool: z.string().optional(),
      /** The source's label. */
      source: z.string(),
      column: z.string(),
      /** As the job gave it. */
      start: z.string().optional(),
      value: z.string().nullable(),
      detail: json.optional(),
      /** The target's columns that were loaded up to there. */
      loaded: z.array(z.string()),
      savedAt: z.string(),
      /** As in `Tracking`. */
      isPosition: z.boolean().optional(),
      /** When a reset or a rollback put it here. */
      movedAt: z.string().optional(),
      /** Of a position: a digest of the sinks of rows that reached it together. */
      sinks: z.string().optional(),
      /** The `savedAt` of each position that this one went on from with other sinks, and so cannot lie before. */
      partings: z.array(z.string()).optional(),
    }),
  ),
  /** By subject: when a reset removed its cursor. One that a sink keeps no longer holds if it is older. */
  clearedAt: z.record(z.string(), z.string()).optional(),
});
export type CursorMemory = z.output<typeof cursorMemorySchema>;

/** The time, but later than all that these memories hold, whatever the clock has done meanwhile. */
export function timeAfter(memories: readonly (CursorMemory | undefined)[]): string {
  const times = memories.flatMap((memory) => [
    ...(memory?.cursors.map(({ savedAt }) => savedAt) ?? []),
    ...Object.values(memory?.clearedAt ?? {}),
  ]);
  return new Date(times.reduce((latest, time) => Math.max(latest, Date.parse(time) + 1), Date.now())).toISOString();
}

/** The next run goes on from `to`, or with null reads as a first run does. `version` must be new. By default, all move. */
export function resetCursors(
  memory: CursorMemory,
  to: string | null,
  version: string,
  subjects?: readonly string[],
): CursorMemory {
  const savedAt = timeAfter([memory]);
  const isChosen = ({ subject }: { subject: string }): boolean => subjects?.includes(subject) ?? true;
  const moved = memory.cursors.map((own) =>
    isChosen(own)
      ? { ...own, value: to, detail: undefined, savedAt, ...(own.isPosition && { movedAt: savedAt }) }
      : own,
  );
  if (to !== null || !moved.every(isChosen)) return { ...memory, version, cursors: moved };
  const clearedAt = { ...memory.clearedAt, ...Object.fromEntries(moved.map(({ subject }) => [subject, savedAt])) };
  return { ...memory, version, cursors: [], clearedAt };
}

/** What a publication changes in the job's memory once it is confirmed. A rollback puts `before` back. */
export const markSchema = z.object({ key: memoryKeySchema, before: json, after: json });
export type Mark = z.output<typeof markSchema>;

/** Holds the message of the batch that left this stream in doubt. */
export const doubtKey = (stream: string): MemoryKey => ({ kind: 'doubt', job: stream, resource: '' });
