import * as z from 'zod';
import { instantSchema } from '../http/schemas.ts';

export const targetCursorsSchema = z
  .object({
    id: z.string().describe('Names the target in a reset.'),
    target: z.string(),
    cursors: z
      .array(
        z.object({
          source: z.string(),
          column: z.string(),
          value: z.string().nullable().describe('Null while the source has had no value.'),
          savedAt: instantSchema,
        }),
      )
      .describe('Newest first. Several where parameters make the task read different rows, and none after a reset.'),
  })
  .meta({ id: 'TargetCursors' });

export const cursorListSchema = z.object({ items: z.array(targetCursorsSchema) });
export type CursorList = z.output<typeof cursorListSchema>;

export const resetSchema = z.strictObject({
  to: z
    .string()
    .trim()
    .max(100_000)
    .nullable()
    .describe('The value that the next run goes on from. With null, it reads as a first run does.'),
  target: z.string().max(100).optional().describe("A target's `id`. By default, all of them."),
  appendAgain: z
    .boolean()
    .default(false)
    .describe('Confirms, for a task that appends, that rows which are read again are added a second time.'),
});
export type Reset = z.output<typeof resetSchema>;
