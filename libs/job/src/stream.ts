import * as z from 'zod';
import { countSchema } from './options.ts';
import { durationSchema } from './sink-options.ts';

const MEGABYTE = 2 ** 20;

/** A batch is cut by whichever of these comes first. */
export const streamSchema = z.strictObject({
  every: durationSchema
    .refine((seconds) => seconds >= 1 && seconds <= 86_400, 'expected 1s to 24h')
    .prefault('30s')
    .describe('The longest that a record waits for its batch.'),
  max_rows: countSchema(1, 1_000_000_000).default(1_000_000).describe('Cuts a batch once so many records wait.'),
  max_megabytes: countSchema(1, 100_000).default(256).describe('Cuts a batch once so many megabytes wait.'),
});

export interface StreamOptions {
  /** In seconds. */
  every: number;
  maxRows: number;
  maxBytes: number;
}

export function streamOptionsOf(written: z.output<typeof streamSchema> = streamSchema.parse({})): StreamOptions {
  return { every: written.every, maxRows: written.max_rows, maxBytes: written.max_megabytes * MEGABYTE };
}

/** A sink whose `from` is this, or `SOURCE.rejects`, gets the records that a source could not read. */
export const REJECTS = 'rejects';
