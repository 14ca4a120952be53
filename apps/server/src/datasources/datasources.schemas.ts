import { connectors } from '@tidegate/connectors';
import * as z from 'zod';
import { instantSchema, nameSchema } from '../http/schemas.ts';
import { DEFAULT_POOL, poolNameSchema } from '../pools/names.ts';

export const typeSchema = z.enum(connectors.datasources.map(({ type }) => type));
const connectionSchema = z
  .union([z.string().max(4000), z.record(z.string(), z.unknown())])
  .describe('A URL or an object, as in a job file. Its password and keytab are never shown again.');
const poolSchema = poolNameSchema
  .nullable()
  .describe("The pool of workers that reaches it: one of the tenant's `pools`, or null for the default one.");
const givenPoolSchema = poolSchema.transform((pool) => (pool === DEFAULT_POOL ? null : pool));

const fields = {
  description: z.string().max(2000),
  connection: connectionSchema,
  maxSessions: z
    .int()
    .min(1)
    .max(200)
    .nullable()
    .describe('How many sessions may be open at once, over all runs and servers.'),
  pool: givenPoolSchema,
};

export const newDatasourceSchema = z.strictObject({
  name: nameSchema,
  type: typeSchema,
  ...fields,
  description: fields.description.default(''),
  maxSessions: fields.maxSessions.default(null),
  pool: givenPoolSchema.default(null),
});
export type NewDatasource = z.output<typeof newDatasourceSchema>;

export const datasourceChangeSchema = z.strictObject(fields).partial();
export type DatasourceChange = z.output<typeof datasourceChangeSchema>;

export const trialSchema = z.strictObject({
  type: typeSchema,
  connection: connectionSchema,
  pool: givenPoolSchema.optional(),
  name: nameSchema
    .optional()
    .describe('The datasource that is being edited, whose password and pool are used if none is given.'),
});
export type Trial = z.output<typeof trialSchema>;

export const datasourceSchema = z
  .object({
    name: z.string(),
    type: z.string(),
    ...fields,
    connection: z.record(z.string(), z.unknown()),
    pool: poolSchema,
    hasPassword: z.boolean(),
    hasKeytab: z.boolean(),
    updatedAt: instantSchema,
  })
  .meta({ id: 'Datasource' });
export type DatasourceView = z.output<typeof datasourceSchema>;

export const reachedSchema = z.object({ product: z.string() });
export type Reached = z.output<typeof reachedSchema>;

const identifier = z.string().min(1).max(300);
export const searchSchema = z.strictObject({
  search: z.string().max(300).default(''),
  limit: z.coerce.number().int().min(1).max(5000).default(500),
  after: z.string().max(300).optional(),
});
export type Search = z.output<typeof searchSchema>;
export const tablesQuerySchema = searchSchema.extend({ database: identifier });
export const tableQuerySchema = z.strictObject({ database: identifier, table: identifier });
export const sampleQuerySchema = tableQuerySchema.extend({
  limit: z.coerce.number().int().min(1).max(1000).default(20),
});
export type SampleQuery = z.output<typeof sampleQuerySchema>;

export const tableSchema = z
  .object({
    kind: z.string(),
    comment: z.string().nullable(),
    columns: z.array(
      z.object({
        name: z.string(),
        type: z.string(),
        comment: z.string().nullable(),
        partition: z.boolean(),
        forms: z
          .array(z.string())
          .optional()
          .describe('Those in which a bitmap or sketch can be read, the default first.'),
      }),
    ),
    key: z.array(z.string()).optional().describe('The declared primary key.'),
    indexed: z.array(z.string()).optional().describe('The columns that an index begins with.'),
    stamped: z.array(z.string()).optional().describe('The columns that the server sets whenever a row is written.'),
    rows: z.number().nullable(),
    bytes: z.number().nullable(),
    shards: z
      .array(
        z.object({ number: z.int(), weight: z.number(), replicas: z.array(z.string()), rows: z.number().nullable() }),
      )
      .optional()
      .describe('Of a table that is spread over servers. `rows` is null where no replica answers.'),
  })
  .meta({ id: 'Table' });
export const partitionsSchema = z.object({ items: z.array(z.record(z.string(), z.string().nullable())) });
export const sampleSchema = z
  .object({ columns: z.array(z.string()), rows: z.array(z.array(z.string().nullable())) })
  .meta({ id: 'RowSample' });
