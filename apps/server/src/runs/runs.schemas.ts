import { TRACKINGS } from '@tidegate/job/task';
import * as z from 'zod';
import { actorSchema } from '../audit/actor.ts';
import { LogKind, RunKind, Trigger } from '../database/generated/enums.ts';
import { changeSchema } from '../drift/drift.schemas.ts';
import { problemSchema } from '../http/errors.ts';
import { byId, byNumber } from '../http/paging.ts';
import { flagSchema, idSchema, instantSchema, momentSchema, nameSchema } from '../http/schemas.ts';
import { tableCountsSchema } from '../tables/tables.schemas.ts';
import { RUN_STATUSES } from './status.ts';

const MAX_WAIT_SECONDS = 3600;
const FLAT_PARAMETER = 'param.';

export const dateSchema = z
  .string()
  .max(50)
  .describe("A date or time in the interval, in the task's zone: 2026-01-31, 20260131 or 2026-01-31 10:05.");
export const parametersSchema = z
  .record(z.string().max(100), z.string().max(4000))
  .refine((parameters) => Object.keys(parameters).length <= 100, 'expected at most 100 parameters');
const prioritySchema = z.coerce.number().int().min(-100).max(100);
const waitSchema = z.coerce.number().min(0).max(MAX_WAIT_SECONDS);
const appendAgainSchema = flagSchema.describe(
  'Confirms that a plain append which is published should add its rows a second time.',
);
export const idempotencyKeySchema = z.string().min(1).max(200);

const triggerFields = z.strictObject({
  date: dateSchema.optional(),
  parameters: parametersSchema.optional().describe('Each may also be given as a field of its own, named param.NAME.'),
  priority: prioritySchema.optional(),
  idempotencyKey: idempotencyKeySchema
    .optional()
    .describe('A repeated request gives the same run. Also the header Idempotency-Key.'),
  retryFailed: flagSchema.optional().describe('With a key whose run failed or was cancelled: starts a new one.'),
  appendAgain: appendAgainSchema.optional(),
  compare: z
    .enum(['repair', 'check'])
    .optional()
    .describe('Compares key ranges in place of following the cursor. `repair` reloads those that differ.'),
  wait: waitSchema
    .optional()
    .describe('Seconds to wait for the end. The status is then 200 only if the run succeeded.'),
});

/** DolphinScheduler can send nothing but a flat map of strings. */
export const triggerSchema = z.preprocess((body) => {
  if (typeof body !== 'object' || body === null || Array.isArray(body)) return body;
  const entries = Object.entries(body as Record<string, unknown>);
  const flat = entries.filter(([name]) => name.startsWith(FLAT_PARAMETER));
  if (flat.length === 0 || 'parameters' in body) return body;
  const parameters = Object.fromEntries(flat.map(([name, value]) => [name.slice(FLAT_PARAMETER.length), value]));
  return { ...Object.fromEntries(entries.filter((entry) => !flat.includes(entry))), parameters };
}, triggerFields);
export type TriggerRequest = z.output<typeof triggerSchema>;

export const rerunSchema = z.strictObject({
  onlyFailed: z.boolean().default(false).describe('Of a run over whole databases: takes only the tables not loaded.'),
  sameVersion: z.boolean().default(false).describe('Uses the version that the run had, in place of the current one.'),
  appendAgain: appendAgainSchema.optional(),
});
export type Rerun = z.output<typeof rerunSchema>;

export const backfillSchema = z.strictObject({
  from: dateSchema,
  to: dateSchema.describe('Included.'),
  onlyMissing: z.boolean().default(false).describe('Leaves out intervals that are published, or on their way.'),
  parameters: parametersSchema.optional(),
  queue: nameSchema.optional().describe('By default `backfill`.'),
  priority: prioritySchema.default(-10),
  appendAgain: appendAgainSchema.optional(),
  dryRun: z.boolean().default(false),
});
export type BackfillRequest = z.output<typeof backfillSchema>;
export const backfillResultSchema = z
  .object({
    id: z.string().nullable().describe('Null if nothing was started.'),
    intervals: z.array(z.string()),
    skipped: z.int(),
  })
  .meta({ id: 'Backfill' });
export type Backfill = z.output<typeof backfillResultSchema>;
export const cancelledSchema = z.object({ cancelled: z.int() });

const statusSchema = z.enum(RUN_STATUSES).meta({ id: 'RunStatus' });
export const runQuerySchema = byId.extend({
  task: z.string().max(100).optional().describe('Its name or id.'),
  status: statusSchema.optional(),
  kind: z.enum(RunKind).optional(),
  date: dateSchema.optional().describe('With `task`: only the runs of this interval.'),
  backfill: idSchema.optional(),
  from: momentSchema.optional().describe('Created at or after.'),
  to: momentSchema.optional().describe('Created before.'),
});
export type RunQuery = z.output<typeof runQuerySchema>;
export const pollSchema = z.strictObject({
  wait: waitSchema.default(0).describe('Seconds to wait for the run to end.'),
});

export const runSchema = z
  .object({
    id: z.string(),
    task: z.object({ id: z.string(), name: z.string(), version: z.int() }),
    kind: z.enum(RunKind),
    tracking: z.enum(TRACKINGS).nullable().describe('How its task finds changed rows, if it reads only those.'),
    status: statusSchema,
    exitCode: z.int().nullable().describe('As of `tidegate run`, once it has ended.'),
    trigger: z.enum(Trigger),
    startedBy: actorSchema,
    subjectId: z.string().nullable().describe('The run that this one repeats, checks or rolls back.'),
    backfillId: z.string().nullable(),
    parentId: z.string().nullable().describe('The run over whole databases that started it, for one of its tables.'),
    table: z.string().nullable().describe('Set where it is for one table of a task over whole databases.'),
    onlyFailed: z.boolean().describe('It takes only the tables that its subject did not load.'),
    interval: z.object({ label: z.string(), start: instantSchema, end: instantSchema }),
    parameters: z.record(z.string(), z.string()),
    queue: z.string(),
    priority: z.int(),
    waitingFor: z.string().nullable(),
    isLate: z.boolean(),
    isCancelling: z.boolean(),
    rolledBack: z.boolean(),
    attempts: z.int(),
    steps: z.array(z.object({ step: z.string(), startedAt: instantSchema })).describe('Of the last attempt.'),
    route: z.string().nullable(),
    routeReason: z.string().nullable(),
    rows: z.object({ read: z.number(), written: z.number(), rejected: z.number() }),
    error: problemSchema.nullable(),
    createdAt: instantSchema,
    startedAt: instantSchema.nullable(),
    finishedAt: instantSchema.nullable(),
  })
  .meta({ id: 'Run' });
export type RunView = z.output<typeof runSchema>;

export const checkSchema = z
  .object({
    name: z.string(),
    status: z.enum(['matched', 'mismatched', 'not checked']),
    source: z.string().nullable(),
    target: z.string().nullable(),
    sink: z.string(),
    reason: z.string().optional(),
    opaque: z.boolean().optional(),
  })
  .meta({ id: 'Check' });

export const cursorMoveSchema = z
  .object({
    source: z.string(),
    column: z.string(),
    from: z.string().nullable().describe('Null where there was no cursor to go on from.'),
    to: z.string().nullable(),
  })
  .meta({ id: 'CursorMove' });

const comparisonSchema = z
  .object({ sink: z.string(), ranges: z.int(), differing: z.int(), sourceRows: z.number(), targetRows: z.number() })
  .meta({ id: 'Comparison' });

export const runDetailsSchema = runSchema
  .extend({
    progress: z.object({
      splits: z.int(),
      splitsDone: z.int(),
      done: z.number().describe('From 0 to 1.'),
      rows: z.number(),
    }),
    checks: z.array(checkSchema).describe('Of the last attempt.'),
    cursors: z
      .array(cursorMoveSchema)
      .describe('The windows that it read. A cursor moves only once they are published.'),
    comparisons: z.array(comparisonSchema).describe('What comparing key ranges found, before any repair.'),
    drift: z.array(changeSchema).describe("The changes of its sources' columns that it found."),
    given: z.record(z.string(), z.string()).describe('The parameters that its caller gave.'),
    tables: tableCountsSchema.nullable().describe('Of a run over whole databases, once it has found them.'),
    checkObstacle: z.string().nullable().describe('Why it cannot be checked again.'),
    rollBackObstacle: z
      .string()
      .nullable()
      .describe('Why it cannot be rolled back, as far as is known without asking the target.'),
  })
  .meta({ id: 'RunDetails' });
export type RunDetails = z.output<typeof runDetailsSchema>;

export const splitSchema = z
  .object({
    index: z.int(),
    label: z.string(),
    weight: z.number(),
    rows: z.number(),
    worker: z.string().nullable(),
    startedAt: instantSchema.nullable(),
    finishedAt: instantSchema.nullable(),
  })
  .meta({ id: 'Split' });
export type SplitView = z.output<typeof splitSchema>;

export const logQuerySchema = byNumber.extend({
  limit: z.coerce.number().int().min(1).max(5000).default(500),
  kind: z.enum(LogKind).optional(),
  search: z.string().max(200).optional(),
});
export type LogQuery = z.output<typeof logQuerySchema>;
export const logLineSchema = z
  .object({ number: z.int(), at: instantSchema, kind: z.enum(LogKind), text: z.string() })
  .meta({ id: 'LogLine' });
export type LogLineView = z.output<typeof logLineSchema>;
export const eventsQuerySchema = byNumber.pick({ after: true });
