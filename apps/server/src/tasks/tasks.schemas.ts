import { ENCODINGS } from '@tidegate/job';
import { stringify } from 'yaml';
import * as z from 'zod';
import { actorSchema } from '../audit/actor.ts';
import { problemSchema } from '../http/errors.ts';
import { byName } from '../http/paging.ts';
import { flagSchema, idSchema, instantSchema } from '../http/schemas.ts';
import { dateSchema, parametersSchema, runSchema } from '../runs/runs.schemas.ts';
import { streamSchema } from '../streams/streams.schemas.ts';
import { plannedTableSchema } from '../tables/tables.schemas.ts';

const definitionSchema = z
  .union([z.string(), z.record(z.string(), z.unknown())])
  .describe('The task file: YAML or JSON text, or an object.')
  .transform((definition) => (typeof definition === 'string' ? definition : stringify(definition, { lineWidth: 0 })));

export const newTaskSchema = z.strictObject({ definition: definitionSchema, paused: z.boolean().default(false) });
export type NewTask = z.output<typeof newTaskSchema>;

export const editSchema = z.strictObject({
  definition: definitionSchema,
  version: z
    .int()
    .min(1)
    .describe('The version that was edited. If it is no longer the current one, the answer is 409.'),
});
export type Edit = z.output<typeof editSchema>;

export const pauseSchema = z.strictObject({ paused: z.boolean() });
export const transferSchema = z.strictObject({ userId: idSchema });

export const taskQuerySchema = byName.extend({
  search: z.string().max(100).optional().describe('Part of the name.'),
  datasource: z.string().max(100).optional(),
  paused: flagSchema.optional(),
  mine: flagSchema.optional(),
});
export type TaskQuery = z.output<typeof taskQuerySchema>;

const tablesSchema = z.array(z.string()).describe('Each as datasource/database.table.');
export const taskSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    description: z.string(),
    owner: z.object({ id: z.string(), email: z.string(), name: z.string() }),
    version: z.int(),
    paused: z.boolean(),
    held: z.boolean().describe("Nothing runs until the operator releases it, as the platform's database was restored."),
    cron: z.string().nullable(),
    timezone: z.string(),
    interval: z.string(),
    nextTickAt: instantSchema.nullable(),
    reads: tablesSchema,
    writes: tablesSchema,
    updatedAt: instantSchema,
    lastRun: runSchema.nullable().describe('The newest load.'),
    stream: streamSchema
      .nullable()
      .describe('Set where a source never ends. It then has no schedule, intervals or runs.'),
  })
  .meta({ id: 'Task' });
export type TaskView = z.output<typeof taskSchema>;

export const taskDetailsSchema = taskSchema.extend({ definition: z.string() }).meta({ id: 'TaskDetails' });
export type TaskDetails = z.output<typeof taskDetailsSchema>;

export const versionSchema = z
  .object({ number: z.int(), author: actorSchema, createdAt: instantSchema })
  .meta({ id: 'Version' });
export type VersionView = z.output<typeof versionSchema>;
const diffSchema = z.string().describe('A unified diff against the version before.');
export const versionDetailsSchema = versionSchema
  .extend({ definition: z.string(), diff: diffSchema })
  .meta({ id: 'VersionDetails' });
export type VersionDetails = z.output<typeof versionDetailsSchema>;
export const versionNumberSchema = z.coerce
  .number()
  .int()
  .min(1)
  .max(2 ** 31 - 1);

export const applySchema = z.strictObject({
  yaml: z.string().describe('Task files, with --- between them.'),
  dryRun: z.boolean().default(false),
  force: z.boolean().default(false).describe('Also replaces edits that were made on the server since the export.'),
});
export type Apply = z.output<typeof applySchema>;
export const appliedSchema = z.object({
  items: z.array(
    z.object({
      name: z.string(),
      outcome: z.enum(['created', 'updated', 'unchanged']),
      version: z.int(),
      diff: diffSchema,
    }),
  ),
});
export type Applied = z.output<typeof appliedSchema>;

export const occasionSchema = z.strictObject({ date: dateSchema.optional(), parameters: parametersSchema.optional() });
export type PlanOccasion = z.output<typeof occasionSchema>;
export const draftSchema = occasionSchema.extend({
  definition: definitionSchema,
  keepGoing: z
    .boolean()
    .optional()
    .describe('For an editor: a draft that cannot be planned gives `problem` and what is known, in place of an error.'),
});

export const previewRequestSchema = occasionSchema.extend({
  definition: definitionSchema.describe(
    'A task file. It needs no name and no sink, and later steps may be unfinished.',
  ),
  step: z.string().max(1000).optional().describe('The name of a source or transform. By default the last one.'),
  limit: z.int().min(1).max(200).default(20),
  keepGoing: z.boolean().optional().describe('For an editor: a draft that fails gives `problem` in place of an error.'),
});
export type PreviewRequest = z.output<typeof previewRequestSchema>;

const columnsSchema = z.array(z.object({ name: z.string(), type: z.string() }));
export const rowPreviewSchema = z
  .object({
    columns: columnsSchema,
    rows: z.array(z.array(z.string().nullable())),
    isSample: z.boolean().describe('Only the first rows of a source went into these, so totals and joins are partial.'),
    problem: problemSchema.optional(),
    failedAt: z.int().optional().describe('The place of the transform that causes `problem`, from 0.'),
  })
  .meta({ id: 'RowPreview' });
export type RowPreview = z.output<typeof rowPreviewSchema>;

const texts = z.array(z.string());
export const planSchema = z
  .object({
    parameters: z.record(z.string(), z.string()),
    notes: texts,
    isStream: z.boolean().default(false).describe('A source never ends, so the plan is that of each batch.'),
    problem: problemSchema.optional(),
    tables: z.array(plannedTableSchema).optional().describe('Of a task over whole databases. `sources` has the first.'),
    sources: z.array(
      z.object({
        label: z.string(),
        columns: columnsSchema.describe('As they reach the sinks, after any transforms.'),
        route: z.string(),
        routeReason: z.string(),
        statements: texts,
        size: z.object({ files: z.number(), bytes: z.number() }).optional(),
        sinks: z.array(
          z.object({
            label: z.string(),
            replaces: z.boolean(),
            effect: texts,
            creates: z.string().optional().describe('The statement that creates the table, if it is missing.'),
            clockZone: z
              .string()
              .optional()
              .describe("The `timezone` that would keep the source's wall clocks, if the task has another."),
            statements: texts,
            columns: z.array(
              z.object({
                source: z.string(),
                sourceType: z.string(),
                target: z.string(),
                targetType: z.string(),
                conversion: z.string(),
                risks: texts.default([]).describe('The ways in which a value may not fit.'),
                encodings: z
                  .array(z.enum(ENCODINGS))
                  .optional()
                  .describe("For a bitmap or another aggregate state: the encodings that suit the source's type."),
                encoding: z
                  .enum(ENCODINGS)
                  .optional()
                  .describe("The one in use. Absent where each value's header tells `roaring` from `state`."),
              }),
            ),
          }),
        ),
      }),
    ),
  })
  .meta({ id: 'Plan' });
export type Plan = z.output<typeof planSchema>;
