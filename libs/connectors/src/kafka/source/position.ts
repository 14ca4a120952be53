import type { Cursor } from '@tidegate/engine/contract';
import * as z from 'zod';
import { spellOffsets } from './place.ts';

/** Topics that come and go, such as one for each day, must not gather for ever. */
export const MAX_IDLE_TOPICS = 1000;

export const topicPositionSchema = z.object({
  name: z.string(),
  id: z.string().optional(),
  /** The next offset to read, by partition. */
  offsets: z.array(z.int()),
  /** The leader's epoch at the time that each offset was reached, by which a log that has since diverged is told. */
  epochs: z.array(z.int()),
});
export type TopicPosition = z.output<typeof topicPositionSchema>;

const positionSchema = z.object({
  /** As `Selection.pattern`. */
  pattern: z.string(),
  topics: z.array(topicPositionSchema),
  /** Those that were once read, and are now gone or left out. If one returns, it goes on from here. */
  idle: z.array(topicPositionSchema),
});
export type Position = z.output<typeof positionSchema>;

export const cursorAt = (position: Position): Cursor => ({
  value: spellOffsets(position.topics) || null,
  detail: position,
});

/** Undefined for a cursor that the user has set. */
export const positionOf = (cursor: Cursor | undefined): Position | undefined =>
  cursor?.detail === undefined ? undefined : positionSchema.parse(cursor.detail);
