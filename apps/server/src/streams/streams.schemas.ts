import * as z from 'zod';
import { changeSchema } from '../drift/drift.schemas.ts';
import { problemSchema } from '../http/errors.ts';
import { instantSchema } from '../http/schemas.ts';
import { checkSchema, cursorMoveSchema } from '../runs/runs.schemas.ts';
import { BUCKET_UNITS, BUCKETS, KEPT } from './limits.ts';

export const STREAM_STATES = ['stopped', 'starting', 'running', 'backing_off', 'stopping', 'failed'] as const;
export type StreamState = (typeof STREAM_STATES)[number];
export const stateSchema = z.enum(STREAM_STATES).meta({ id: 'StreamState' });

const rowsSchema = z.object({ read: z.number(), written: z.number(), rejected: z.number() });
const FOR_BROWSERS = "Null unless you may browse the task's datasources, as it may quote their rows.";

export const streamSchema = z
  .object({
    state: stateSchema,
    isWanted: z.boolean().describe('It was started and not stopped. It runs unless its task is paused.'),
    since: instantSchema.describe('When it entered this state.'),
    owner: z.string().nullable().describe('The worker that holds it. Null while it waits for one.'),
    epoch: z.int().describe('Rises each time that a worker takes it up.'),
    version: z.int().nullable().describe('The version of the task that it last ran with.'),
    error: problemSchema.nullable().describe('Its last failure, until it has recovered.'),
    failures: z.int().describe('In a row.'),
    retryAt: instantSchema.nullable().describe('When it starts again, while it is backing off.'),
    lag: z.object({
      rows: z.number().nullable().describe('The records that wait. Null where the source cannot tell.'),
      bytes: z.number().nullable(),
      measuredAt: instantSchema.nullable(),
      seconds: z.number().nullable().describe('For how long records have waited with no batch published.'),
      isOverLimit: z.boolean().describe("It is past the task's `max_lag`."),
    }),
    lastBatchAt: instantSchema.nullable().describe('When its last batch was published. An idle stream has none.'),
    totals: z.object({ published: z.int(), failed: z.int(), rows: rowsSchema }).describe('Of all its batches ever.'),
  })
  .meta({ id: 'Stream' });
export type StreamView = z.output<typeof streamSchema>;

export const restartSchema = z.strictObject({
  acceptSchema: z
    .boolean()
    .default(false)
    .describe('Accepts the changes of columns that stopped it. This needs the right to change the task too.'),
});
export type Restart = z.output<typeof restartSchema>;

export const batchSchema = z
  .object({
    number: z.int(),
    runId: z.string().describe('Names its staging tables and files.'),
    version: z.int().describe('Of the task.'),
    worker: z.string(),
    status: z.enum(['succeeded', 'failed', 'check_failed']),
    rows: rowsSchema,
    cursors: z.array(cursorMoveSchema).describe('The positions that it read from and to.'),
    seconds: z.number().nullable().describe('Null until it has reported, and so for good if its worker was lost.'),
    endedAt: instantSchema,
    error: problemSchema.nullable(),
  })
  .meta({ id: 'Batch', description: `The last ${KEPT.batches} are kept.` });
export type BatchView = z.output<typeof batchSchema>;

export const batchDetailsSchema = batchSchema
  .extend({
    checks: z.array(checkSchema),
    notes: z.array(z.string()),
    drift: z.array(changeSchema).describe("The changes of its source's columns that it found."),
    output: z.string().nullable().describe(`What a stdout sink printed. ${FOR_BROWSERS}`),
  })
  .meta({ id: 'BatchDetails' });
export type BatchDetails = z.output<typeof batchDetailsSchema>;

export const rejectSchema = z
  .object({
    number: z.int(),
    batch: z.int(),
    at: instantSchema,
    origin: z.string().describe('A topic, a file or an address.'),
    partition: z.int().nullable(),
    offset: z.string(),
    reason: z.string().nullable().describe(FOR_BROWSERS),
  })
  .meta({ id: 'StreamReject', description: `The first few of each batch. The last ${KEPT.rejects} are kept.` });
export type RejectView = z.output<typeof rejectSchema>;

export const outputSchema = z
  .object({ batch: z.int(), at: instantSchema, text: z.string().nullable().describe(FOR_BROWSERS) })
  .meta({ id: 'StreamOutput' });
export type OutputView = z.output<typeof outputSchema>;

export const throughputQuerySchema = z.strictObject({
  unit: z.enum(BUCKET_UNITS).default('minute'),
  count: z.coerce
    .number()
    .int()
    .min(1)
    .max(BUCKETS.hour.kept)
    .default(60)
    .describe(`How many, up to now. ${BUCKETS.minute.kept} minutes and ${BUCKETS.hour.kept} hours are kept.`),
});
export type ThroughputQuery = z.output<typeof throughputQuerySchema>;

export const throughputSchema = z
  .object({
    items: z
      .array(
        z.object({
          at: instantSchema.describe('The start of the minute or hour.'),
          published: z.int(),
          failed: z.int(),
          rows: rowsSchema,
          lag: z
            .object({ rows: z.number().nullable(), bytes: z.number().nullable() })
            .describe('The most that waited.'),
        }),
      )
      .describe('Oldest first, with no gaps. The last is still filling.'),
  })
  .meta({ id: 'Throughput' });
export type Throughput = z.output<typeof throughputSchema>;
