import { countSchema, flagSchema, keySchema, listOf, literalSchema, sinkOptionsSchema } from '@tidegate/job';
import * as z from 'zod';
import { refusingByName, sqlOptionsRefusedBy } from '../../shared/refused-options.ts';
import { timestampsSchema } from '../column-types.ts';
import { connectionSchema } from '../connection.ts';
import { tableNameSchema } from '../names.ts';

/** Kudu's limit for the name of a table or a column, in bytes. */
export const MAX_NAME_BYTES = 256;
const [MAX_BUCKETS, MAX_RANGES, MAX_REPLICAS] = [1000, 1000, 7];

export const fitsName = (name: string): boolean => Buffer.byteLength(name) <= MAX_NAME_BYTES;

const hashSchema = z.strictObject({
  columns: keySchema.optional().describe('The key columns that are hashed. By default, all of them.'),
  buckets: countSchema(2, MAX_BUCKETS).describe('How many buckets the rows are spread over.'),
});

const boundSchema = listOf(literalSchema);

const rangeSchema = z.strictObject({
  columns: keySchema.describe('The key columns whose values pick the range.'),
  partitions: z
    .array(
      z.strictObject({
        from: boundSchema.optional().describe('The first value of the range. Without it, the range has no start.'),
        to: boundSchema.optional().describe('The first value beyond the range. Without it, the range has no end.'),
      }),
    )
    .min(1)
    .max(MAX_RANGES)
    .optional()
    .describe('The ranges that take rows. By default, one range takes all values.'),
  splits: z.array(boundSchema).max(MAX_RANGES).optional().describe('The values at which the ranges are cut further.'),
});

const { scope, allow_empty, columns, keep_replaced } = sinkOptionsSchema.shape;

const optionsSchema = z
  .strictObject({
    connection: connectionSchema,
    table: tableNameSchema
      .refine(fitsName, `expected at most ${MAX_NAME_BYTES} bytes`)
      .describe("Kudu's whole name for the target, such as impala::dw.orders. It is created if it is missing."),
    mode: z
      .enum(['overwrite', 'append', 'upsert'])
      .describe(
        '`overwrite` replaces the rows of `scope`; `append` adds the rows once; `upsert` merges them by `key`.',
      ),
    scope,
    key: keySchema.optional().describe("The table's primary key. By default, the source's key."),
    ignore_existing: flagSchema.optional().describe('Lets an append pass over the keys that the table holds already.'),
    hash: listOf(hashSchema).optional().describe('The hash partitions of a table that is created.'),
    range: rangeSchema.optional().describe('The range partitions of a table that is created.'),
    replicas: countSchema(1, MAX_REPLICAS)
      .optional()
      .describe('The replicas of a table that is created. By default, as the cluster is set.'),
    timestamps: timestampsSchema,
    allow_empty,
    columns,
    keep_replaced,
  })
  .refine((own) => own.mode === 'overwrite' || own.scope === undefined, {
    path: ['scope'],
    error: 'only an overwrite replaces a scope; use mode: overwrite, or remove the scope',
  })
  .refine((own) => own.mode !== 'overwrite' || own.scope !== undefined, {
    path: ['mode'],
    error: 'an overwrite needs a scope, such as scope: {dt: "${dt}"}, or scope: all for the whole table',
  })
  .refine((own) => own.mode === 'append' || !own.ignore_existing, {
    path: ['ignore_existing'],
    error: 'only an append passes over keys; use mode: append, or remove it',
  });

export const kuduSinkSchema = z
  .preprocess(refusingByName(sqlOptionsRefusedBy('Kudu')), optionsSchema)
  .transform((own) => ({ ...sinkOptionsSchema.parse({ mode: 'append' }), ...own }));

export type KuduSinkConfig = z.output<typeof kuduSinkSchema>;
