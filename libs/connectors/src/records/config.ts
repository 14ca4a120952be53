import { countSchema, durationSchema } from '@tidegate/job';
import * as z from 'zod';
import { encodingSchema } from '../files/config.ts';
import { checkPlace, placeOptions } from '../files/connection.ts';

const nameSchema = z.string().min(1);
const timeFormatSchema = z.string().min(1).max(100);

const avscSchema = z.union(
  [
    z.string().min(1),
    z.strictObject(placeOptions).superRefine(checkPlace),
    z.looseObject({ type: z.literal('record') }),
  ],
  { error: 'expected a path, {connection, path}, or an Avro schema of the type `record`' },
);

const eventTimeSchema = z.strictObject({
  field: nameSchema.describe("The column or JSON path that holds a record's time."),
  format: timeFormatSchema
    .optional()
    .describe('How it is written, as in `time_formats`. By default, as its column is.'),
  columns: z.record(nameSchema, timeFormatSchema).describe('Columns made of it, such as {dt: yyyy-MM-dd}.'),
  max_age: durationSchema.prefault('3650d').describe('A record that is older is a bad one.'),
  max_ahead: durationSchema.prefault('7d').describe('A record that lies further in the future is a bad one.'),
  max_partitions: countSchema(1, 100_000)
    .default(1000)
    .describe('How many partitions older than a week one split may fill. Records for more are bad ones.'),
});

/** The options of every source whose records are bytes: messages, or lines. */
export const recordOptions = {
  format: z
    .enum(['json', 'lines'])
    .describe('`json`: each record is an object. `lines`: each is one text, in the column `raw_message`.'),
  encoding: z
    .union([z.literal('binary'), encodingSchema], { error: 'expected an encoding such as GBK, or binary' })
    .optional()
    .describe('The encoding of the records. Default UTF-8. With `lines`, `binary` keeps the bytes as they are.'),
  schema: z.record(nameSchema, z.string()).optional().describe('JSON: Hive types by column name.'),
  avsc: avscSchema
    .optional()
    .describe('JSON: an Avro schema that gives the columns: its path, {connection, path}, or the schema itself.'),
  fields: z
    .record(nameSchema, z.string())
    .optional()
    .describe('JSON: the path that fills a column, such as $.user.id. By default, the key of its name.'),
  time_formats: z
    .record(nameSchema, timeFormatSchema)
    .optional()
    .describe("JSON: by column, epoch_seconds, epoch_millis, epoch_micros, epoch_nanos or Java's pattern."),
  finer_times: z
    .enum(['reject', 'cut'])
    .optional()
    .describe(
      'JSON: `cut` drops the digits of a time that its column lacks, and all below microseconds. Default reject.',
    ),
  unknown_keys: z
    .enum(['ignore', 'reject'])
    .optional()
    .describe('JSON: whether a key that fills no column makes a record bad. By default, only with inferred columns.'),
  event_time: eventTimeSchema.optional().describe('JSON: adds columns to partition by.'),
  metadata: z
    .record(nameSchema, z.enum(['origin', 'partition', 'offset', 'time', 'key', 'key_bytes']))
    .optional()
    .describe('Adds columns that say where a record came from, such as {topic: origin, at: offset}.'),
  bad_records: z
    .enum(['fail', 'skip'])
    .default('fail')
    .describe('With no sink for the rejects: stop at a record that cannot be read, or count it and go on.'),
};

export type RecordOptions = z.output<z.ZodObject<typeof recordOptions>>;
