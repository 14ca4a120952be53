import * as z from 'zod';

/** The options of every source whose records are bytes: messages, or lines. */
export const recordOptions = {
  format: z
    .enum(['json', 'lines'])
    .describe('`json`: each record is an object. `lines`: each is one text, in the column `raw_message`.'),
  schema: z.record(z.string().min(1), z.string()).optional().describe('JSON: Hive types by column name.'),
  avsc: z.string().min(1).optional().describe('JSON: the path of an Avro schema that gives the columns.'),
  fields: z
    .record(z.string().min(1), z.string())
    .optional()
    .describe('JSON: the path that fills a column, such as $.user.id. By default, the key of its name.'),
  event_time: z
    .strictObject({
      field: z.string().min(1).describe("The column or JSON path that holds a record's time."),
      columns: z.record(z.string().min(1), z.string()).describe('Columns made of it, such as {dt: yyyy-MM-dd}.'),
    })
    .optional()
    .describe('JSON: adds columns to partition by.'),
  metadata: z
    .record(z.string().min(1), z.enum(['origin', 'partition', 'offset', 'time', 'key']))
    .optional()
    .describe('Adds columns that say where a record came from, such as {topic: origin, at: offset}.'),
  bad_records: z
    .enum(['fail', 'skip'])
    .default('fail')
    .describe('With no sink for the rejects: stop at a record that cannot be read, or count it and go on.'),
};

export type RecordOptions = z.output<z.ZodObject<typeof recordOptions>>;
