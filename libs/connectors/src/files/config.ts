import { durationSchema, filterSchema, listOf, timezoneSchema } from '@tidegate/job';
import * as z from 'zod';
import { checkPlace, flagSchema, placeOptions } from './connection.ts';

const FORMATS = ['parquet', 'orc', 'avro', 'csv', 'json', 'lines', 'text'] as const;
type Format = (typeof FORMATS)[number];

const ASCII_MARK = /^[^\n\r\x80-\uffff]$/;
const EXPECTED_MARK = 'expected one ASCII character, such as "," or "\\t" in double quotes';
const markSchema = z.string().regex(ASCII_MARK, EXPECTED_MARK);
const lineCountSchema = z.preprocess(
  (value) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value),
  z.int().min(0).max(1000),
);
const timePatternSchema = z.string().min(1).max(100);

function isEncoding(label: string): boolean {
  try {
    return Boolean(new TextDecoder(label));
  } catch {
    return false;
  }
}

export const encodingSchema = z
  .string()
  .refine(isEncoding, 'expected an encoding such as UTF-8, GBK, UTF-16LE or windows-1252');

const formatOptions = {
  compression: z
    .enum(['none', 'gzip', 'deflate', 'zstd', 'bzip2'])
    .optional()
    .describe("How files of lines are compressed. Default what each file's extension says."),
  encoding: encodingSchema.optional().describe('The encoding of files of lines. Default UTF-8.'),
  header_lines: lineCountSchema.optional().describe('Lines to skip at the start of each file, above any header.'),
  footer_lines: lineCountSchema.optional().describe('Lines to skip at the end of each file.'),
  header: flagSchema.optional().describe('CSV: whether the first row names the columns. Required.'),
  field_delimiter: z
    .string()
    .regex(/^[^\n\r]{1,16}$/, 'expected 1 to 16 characters, such as "," or "\\t" in double quotes')
    .optional()
    .describe('Between fields. Default a comma for CSV, and \\x01 for text.'),
  collection_delimiter: markSchema.optional().describe('Text: between the items of a nested value. Default \\x02.'),
  map_key_delimiter: markSchema.optional().describe('Text: between a key and its value. Default \\x03.'),
  quote: z
    .string()
    .refine((mark) => mark === '' || ASCII_MARK.test(mark), 'expected one ASCII character, or "" for none')
    .optional()
    .describe('CSV: encloses a field. Default a double quote; empty for none.'),
  escape: markSchema
    .optional()
    .describe('Makes the next character plain in text, and a quote inside quotes in CSV. Default none.'),
  comment: markSchema.optional().describe('CSV: begins a line that is skipped. Default none.'),
  null_text: z.string().optional().describe('What stands for NULL. Default an empty field for CSV, and \\N for text.'),
  loose_nulls: flagSchema
    .optional()
    .describe('CSV: as in Spark, `null_text` in quotes is NULL too, and so is an empty field. Default false.'),
  trim: flagSchema.optional().describe('CSV: drops the spaces around fields. Default false.'),
  empty_rows: z
    .enum(['fail', 'keep', 'skip'])
    .optional()
    .describe('CSV: what to do with a row whose fields are all empty. Default fail.'),
  infer_types: flagSchema.optional().describe('CSV: learns the types from all the data. Default false: all is text.'),
  date_format: timePatternSchema.optional().describe("CSV and JSON: Java's pattern for dates, such as dd/MM/yyyy."),
  timestamp_format: timePatternSchema.optional().describe("CSV and JSON: Java's pattern for timestamps."),
  column: z.string().min(1).optional().describe('Lines: the name of the column. Default raw_message.'),
};

const followOptions = {
  start: z
    .enum(['beginning', 'end'])
    .optional()
    .describe('With `follow`: whether the files that are there at the first start are read. Default beginning.'),
  settle: durationSchema
    .optional()
    .describe('With `follow`: how long a new file must stay unchanged before it is read. Default 10s, and 0 on S3.'),
  list_every: durationSchema
    .optional()
    .describe('With `follow`: the time between two listings. Default 2s on a local disk, and 10s elsewhere.'),
  on_change: z
    .enum(['fail', 'ignore', 'read_again'])
    .optional()
    .describe('With `follow`: what to do when a file changes after it was read. Default fail.'),
};

const OF_LINES: Format[] = ['csv', 'json', 'lines', 'text'];
const APPLIES_TO: Record<keyof typeof formatOptions, Format[]> = {
  compression: OF_LINES,
  encoding: OF_LINES,
  header_lines: OF_LINES,
  footer_lines: OF_LINES,
  header: ['csv'],
  field_delimiter: ['csv', 'text'],
  collection_delimiter: ['text'],
  map_key_delimiter: ['text'],
  quote: ['csv'],
  escape: ['csv', 'text'],
  comment: ['csv'],
  null_text: ['csv', 'text'],
  loose_nulls: ['csv'],
  trim: ['csv'],
  empty_rows: ['csv'],
  infer_types: ['csv'],
  date_format: ['csv', 'json'],
  timestamp_format: ['csv', 'json'],
  column: ['lines'],
};

export const fileSourceSchema = z
  .strictObject({
    ...placeOptions,
    format: z.enum(FORMATS).describe('The format of every file.'),
    file_pattern: z
      .string()
      .min(1)
      .max(1000)
      .optional()
      .describe("A regular expression that a file's whole name must match."),
    partition: filterSchema.optional().describe('Selects name=value folders.'),
    partition_folders: z
      .enum(['below', 'all', 'none'])
      .optional()
      .describe('Which name=value folders give columns: those below `path` (the default), those in it too, or none.'),
    schema: z
      .record(z.string(), z.string())
      .optional()
      .describe('Hive types by column name, in the order of the fields. Required for text.'),
    writer_timezone: timezoneSchema
      .optional()
      .describe("The zone that Hive or Spark wrote in, for files that do not name it. Default the job's zone."),
    checkpoint: flagSchema
      .optional()
      .describe('The job itself notes in this folder how far it has loaded. An append is made once from each state.'),
    empty_columns: listOf(z.string().min(1))
      .optional()
      .describe('With `checkpoint`: its text columns while the folder is missing or holds no value.'),
    follow: flagSchema.optional().describe('Never ends: reads each new file once, as a stream.'),
    ...followOptions,
    ...formatOptions,
  })
  .superRefine((config, context) => {
    const refuse = (option: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [option], message });
    const { format, schema, field_delimiter: delimiter } = config;
    checkPlace(config, context);
    for (const [option, formats] of Object.entries(APPLIES_TO)) {
      if (config[option as keyof typeof APPLIES_TO] !== undefined && !formats.includes(format))
        refuse(option, `applies only to ${formats.join(', ')}`);
    }
    for (const option of Object.keys(followOptions) as (keyof typeof followOptions)[])
      if (!config.follow && config[option] !== undefined) refuse(option, 'goes with `follow: true`');
    if (config.follow && config.checkpoint) refuse('checkpoint', 'cannot be combined with `follow`');
    if (format === 'text' && !schema) refuse('schema', 'text needs its columns, such as {id: bigint}');
    if (format === 'text' && !ASCII_MARK.test(delimiter ?? ',')) refuse('field_delimiter', EXPECTED_MARK);
    if (format === 'csv' && config.header === undefined)
      refuse('header', 'say whether the first row names the columns: true or false');
    if (format === 'csv' && config.quote !== '' && (delimiter ?? ',').includes(config.quote ?? '"'))
      refuse('field_delimiter', 'cannot hold the quote');
    if (format === 'csv' && delimiter === '\\t') refuse('field_delimiter', 'write a tab as "\\t", in double quotes');
    if (config.empty_columns && !config.checkpoint) refuse('empty_columns', 'goes with `checkpoint`');
    if (schema && config.infer_types) refuse('infer_types', 'cannot be combined with `schema`');
    if (config.partition && config.partition_folders === 'none')
      refuse('partition', 'selects nothing with `partition_folders: none`');
    // JavaScript sorts such keys first, which would move the columns.
    if (Object.keys(schema ?? {}).some((name) => /^\d+$/.test(name))) {
      refuse('schema', 'a column name cannot be only digits');
    }
  });

export type FileSourceConfig = z.output<typeof fileSourceSchema>;
