import { timezoneSchema } from '@tidegate/job';
import { INTERVAL_UNITS } from '@tidegate/job/task';
import * as z from 'zod';
import { typeSchema } from '../datasources/datasources.schemas.ts';
import { problemSchema } from '../http/errors.ts';
import { nameSchema } from '../http/schemas.ts';

export const MAX_FILES = 500;
const MAX_NAMES = 1000;

function recordOf<T extends z.ZodType>(value: T): z.ZodDefault<z.ZodRecord<z.ZodString, T>> {
  return z
    .record(z.string().max(1000), value)
    .refine((record) => Object.keys(record).length <= MAX_NAMES, `expected at most ${MAX_NAMES} entries`)
    .default({} as never);
}

const fileSchema = z.strictObject({
  name: z.string().min(1).max(300),
  text: z.string(),
  task: z.string().max(100).optional().describe("The task's name. By default it comes from the file's."),
});
export type UploadedFile = z.output<typeof fileSchema>;

export const importSchema = z.strictObject({
  files: z.array(fileSchema).min(1).max(MAX_FILES),
  timezone: timezoneSchema.default('UTC').describe('That of the machine which ran the files.'),
  interval: z.enum(INTERVAL_UNITS).default('1d').describe('What one run of each task loads.'),
  variables: recordOf(z.string().max(10_000)).describe('Defaults by name, such as `${dt_compact}` for `day`.'),
  bindings: recordOf(nameSchema).describe("Datasources by a connection's `key`. A name that none has yet adds one."),
});
export type Import = z.output<typeof importSchema>;

const SYSTEMS = ['local', 'hdfs', 's3'] as const;

const fileReportSchema = z
  .object({
    name: z.string(),
    task: z.string(),
    outcome: z
      .enum(['ready', 'created', 'unchanged', 'incomplete', 'refused'])
      .describe('`incomplete`: it converts, and needs a datasource or a default. `unchanged`: its task exists.'),
    dialect: z.string().nullable(),
    notes: z.array(z.object({ line: z.int().nullable(), message: z.string() })),
    problem: problemSchema.nullable(),
    definition: z.string().nullable().describe('The task, which holds no password.'),
  })
  .meta({ id: 'ImportedFile' });
export type FileReport = z.output<typeof fileReportSchema>;

const connectionReportSchema = z
  .object({
    key: z.string().describe('The address and account, as far as the files tell.'),
    type: typeSchema,
    datasource: z.string().nullable(),
    isNew: z.boolean(),
    newName: z.string().nullable().describe('A free name, if you may store this connection as a datasource.'),
    hasPassword: z.boolean().describe('Whether a file gives one. It is never compared with a stored one.'),
    choices: z.array(z.string()).describe('The stored datasources of its kind.'),
    files: z.int(),
  })
  .meta({ id: 'ImportedConnection' });
export type ConnectionReport = z.output<typeof connectionReportSchema>;

const variableReportSchema = z
  .object({ name: z.string(), isSecret: z.boolean().describe('It stands for a password.'), files: z.int() })
  .meta({ id: 'ImportedVariable' });
export type VariableReport = z.output<typeof variableReportSchema>;

export const importReportSchema = z
  .object({
    files: z.array(fileReportSchema),
    connections: z.array(connectionReportSchema),
    variables: z.array(variableReportSchema),
  })
  .meta({ id: 'ImportReport' });
export type ImportReport = z.output<typeof importReportSchema>;

const connectionSchema = z.union([z.string().max(4000), z.record(z.string(), z.unknown())]);
const stepsSchema = z.array(z.looseObject({ type: z.string() })).max(200);
const digestSchema = z.string().regex(/^[\da-f]{12}$/);

export const launchSchema = z
  .strictObject({
    name: z.string().min(1).max(45).describe('Of a new task.'),
    target: z.string().min(1).max(45).describe('Is added to a name that is taken.'),
    keys: z.array(digestSchema).min(1).max(2).describe('Launches of yours that share one of these share a task.'),
    load: digestSchema.optional().describe('The same for a repeat of an append. Without it, only the input tells.'),
    date: z.string().max(10).optional().describe('The day under which the run is listed. By default today.'),
    variables: recordOf(z.string().max(100_000)).describe('Shown with the run. The job holds their values already.'),
    job: z.strictObject({
      timezone: z.string(),
      params: z.record(z.string(), z.string()).optional(),
      retry: z.record(z.string(), z.unknown()).optional(),
      sources: stepsSchema,
      transforms: stepsSchema.optional(),
      sinks: stepsSchema,
    }),
    connections: z
      .array(
        z
          .strictObject({
            section: z.enum(['sources', 'transforms', 'sinks']),
            index: z.int().min(0),
            type: typeSchema,
            connection: connectionSchema.optional(),
            metastoreUri: z.string().max(1000).optional(),
            place: z
              .strictObject({ system: z.enum(SYSTEMS), authority: z.string().max(300).optional(), path: z.string() })
              .optional(),
          })
          .refine(({ type, place }) => (type === 'file') === (place !== undefined), 'a place goes with the type file'),
      )
      .max(300),
    appendAgain: z.boolean().optional(),
    idempotencyKey: z.string().min(1).max(200),
  })
  .meta({ id: 'Launch' });
export type Launch = z.output<typeof launchSchema>;
