import { IANAZone } from 'luxon';
import * as z from 'zod';
import { flagSchema, instantSchema } from '../http/schemas.ts';
import { dateSchema, runSchema } from '../runs/runs.schemas.ts';
import { SERVER_ROLES } from '../settings.ts';
import { streamSchema } from '../streams/streams.schemas.ts';
import { taskQuerySchema, taskSchema } from '../tasks/tasks.schemas.ts';

const briefRunSchema = runSchema
  .pick({ id: true, kind: true, status: true, rolledBack: true, isLate: true, createdAt: true })
  .extend({ interval: z.string() })
  .meta({ id: 'BriefRun' });
export type BriefRun = z.output<typeof briefRunSchema>;

export const summarySchema = taskSchema
  .omit({ owner: true, version: true, held: true, updatedAt: true, lastRun: true })
  .extend({
    ownerId: z.string(),
    upstream: z.array(z.string()).describe('The tasks that it waits for.'),
    recent: z.array(briefRunSchema).describe('Its last loads and checks, newest first.'),
  })
  .meta({ id: 'TaskSummary' });
export type Summary = z.output<typeof summarySchema>;

export const summaryQuerySchema = taskQuerySchema.extend({
  search: z.string().max(100).optional().describe('Part of its name or description, or of a table.'),
  status: runSchema.shape.status
    .optional()
    .describe('Of its newest load or check. A started stream is running or failed.'),
  stream: flagSchema.optional().describe('Only streams, or only the others.'),
});
export type SummaryQuery = z.output<typeof summaryQuerySchema>;

export const troublesSchema = z
  .object({
    days: z.int().describe('How far back it looks.'),
    total: z.int().describe('There may be more than are listed.'),
    items: z.array(
      z.object({
        kind: z.enum(['failed', 'mismatched', 'late']),
        run: runSchema.describe("The newest of the task's runs with this kind of trouble."),
        intervals: z.int().describe('How many intervals of the task have it.'),
        rerunId: z.string().nullable().describe('A later load of the interval that has not ended.'),
      }),
    ),
    streams: z
      .array(
        z.object({
          kind: z.enum(['failed', 'lagging']),
          task: z.object({ id: z.string(), name: z.string() }),
          stream: streamSchema,
        }),
      )
      .describe(
        'Started streams that have failed, keep failing, or are past their `max_lag`. They are not in `total`.',
      ),
  })
  .meta({ id: 'Troubles' });
export type Troubles = z.output<typeof troublesSchema>;

export const volumeQuerySchema = z.strictObject({
  timezone: z
    .string()
    .max(100)
    .refine((zone) => IANAZone.isValidZone(zone), 'expected a zone such as Asia/Shanghai')
    .default('UTC'),
});
export const volumeSchema = z
  .object({
    items: z
      .array(
        z.object({
          day: z.string(),
          rows: z.number(),
          streamed: z.number().describe('The part of `rows` that streams published.'),
          matched: z.int(),
          mismatched: z.int(),
          failed: z.int(),
        }),
      )
      .describe('Loads by the day of their scheduled time, up to today.'),
  })
  .meta({ id: 'Volume' });
export type Volume = z.output<typeof volumeSchema>;

export const activitySchema = z
  .object({
    tasks: z.int(),
    quota: z.int().describe('How many runs the whole tenant may have running.'),
    running: z.int(),
    queued: z.int(),
    waiting: z.int(),
    streams: z.object({
      started: z.int(),
      running: z.int(),
      quota: z.int().describe('How many the whole tenant may have started.'),
    }),
    runs: z.array(runSchema).describe('The oldest of those that are running.'),
    upcoming: z.array(z.object({ name: z.string(), at: instantSchema })),
    processes: z.array(z.object({ name: z.string(), roles: z.array(z.enum(SERVER_ROLES)), startedAt: instantSchema })),
  })
  .meta({ id: 'Activity' });
export type Activity = z.output<typeof activitySchema>;

export const rangeSchema = z.strictObject({ from: dateSchema, to: dateSchema.describe('Included.') });
export type Range = z.output<typeof rangeSchema>;

export const intervalStateSchema = z
  .object({
    label: z.string(),
    state: z.enum([
      'matched',
      'mismatched',
      'overwritten',
      'failed',
      'running',
      'queued',
      'missing',
      'not_due',
      'before_first',
    ]),
    note: z
      .enum([
        'rerun_failed',
        'rerun_mismatched',
        'restored',
        'rolled_back',
        'replaced',
        'wiped',
        'drifted',
        'check_failed',
        'rollback_failed',
        'left_rows',
        'caught_up',
        'reloading',
        'cancelled',
        'other_unit',
      ])
      .nullable()
      .describe('What the state alone would hide.'),
    runId: z.string().nullable().describe('The run that best explains it.'),
    rows: z.number().nullable().describe('Of the published load.'),
    seconds: z.number().nullable().describe('Of the published load.'),
  })
  .meta({ id: 'IntervalState' });
export type IntervalState = z.output<typeof intervalStateSchema>;
export const intervalsSchema = z.object({ items: z.array(intervalStateSchema) });

export const standingSchema = z
  .object({
    isDeleted: z.boolean(),
    latest: z.string().describe('The interval that a run with no date loads.'),
    firstNotDue: z.string().describe('The first interval whose time has not come.'),
    backfills: z
      .array(z.object({ id: z.string(), from: z.string(), to: z.string(), runs: z.int(), left: z.int() }))
      .describe('Those in progress.'),
  })
  .meta({ id: 'TaskStanding' });
export type Standing = z.output<typeof standingSchema>;

export const lineageQuerySchema = z.strictObject({
  table: z
    .string()
    .max(1000)
    .optional()
    .describe('As datasource/database.table: only what feeds it and what it feeds.'),
  search: z.string().max(100).optional().describe('Part of the name of a task or table.'),
});
export type LineageQuery = z.output<typeof lineageQuerySchema>;
export const lineageSchema = z
  .object({ total: z.int().describe('There may be more tasks than are listed.'), items: z.array(summarySchema) })
  .meta({ id: 'Lineage' });
export type Lineage = z.output<typeof lineageSchema>;

export const writersQuerySchema = z.strictObject({ database: z.string().min(1).max(300) });
const tableWritersSchema = z
  .object({
    table: z.string(),
    tasks: z.array(z.string()),
    hidden: z.int().describe('How many more write it that you may not see.'),
  })
  .meta({ id: 'TableWriters' });
export type TableWriters = z.output<typeof tableWritersSchema>;
export const writersSchema = z.object({ items: z.array(tableWritersSchema) });
