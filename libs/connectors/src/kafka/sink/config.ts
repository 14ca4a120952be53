import { countSchema, durationSchema, listOf, sinkOptionsSchema } from '@tidegate/job';
import * as z from 'zod';
import { refusingByName, sqlOptionsRefusedBy } from '../../shared/refused-options.ts';
import { connectionSchema, topicNameSchema } from '../connection.ts';

export const POSITIONS_TOPIC = '_tidegate_positions';
const MAX_PARTITIONS = 10_000;

const ONLY_APPENDS = ['Kafka only appends, and replaces nothing', 'Remove it.'] as const;
const refuseByName = refusingByName({
  ...sqlOptionsRefusedBy('Kafka'),
  check_sql: ['Kafka has no SQL, and a commit cannot be taken back after a check', 'Use an assert sink.'],
  scope: ONLY_APPENDS,
  keep_replaced: ONLY_APPENDS,
  'mode=overwrite': ONLY_APPENDS,
  'mode=upsert': ONLY_APPENDS,
  key: ['Kafka merges no rows', "A message's key is `message_key`."],
  'compression=zstd': ['zstd cannot be written, since Node 20 has none', 'Use lz4 or gzip.'],
});

const optionsSchema = z.strictObject({
  connection: connectionSchema,
  topic: topicNameSchema
    .refine((name) => !/^_(_|tidegate)/.test(name), 'names that begin with __ or _tidegate are reserved')
    .describe('The topic that gets the messages. It is created if it is missing.'),
  mode: z.enum(['append']).default('append').describe('Always `append`: the rows are added once.'),
  partitions: countSchema(1, MAX_PARTITIONS)
    .optional()
    .describe("Of a topic that is created. By default, the broker's number."),
  format: z
    .enum(['json', 'lines'])
    .optional()
    .describe('`json`: an object for each row. `lines`: one column, as it is. Default lines for `raw_message` alone.'),
  message_key: listOf(z.string().min(1))
    .default([])
    .describe("The columns of a message's key. The same key goes to the same partition."),
  partition: countSchema(0, MAX_PARTITIONS - 1)
    .optional()
    .describe('Sends every message to this partition.'),
  compression: z
    .enum(['none', 'gzip', 'snappy', 'lz4'])
    .default('none')
    .describe('How batches of messages are compressed.'),
  transaction_timeout: durationSchema
    .refine((seconds) => seconds >= 1 && seconds <= 7 * 86_400, 'expected 1s to 7d')
    .optional()
    .describe('The broker aborts a run that takes longer. Default 2m in a stream, and otherwise 15m.'),
  columns: sinkOptionsSchema.shape.columns,
});

export const kafkaSinkSchema = z
  .preprocess(refuseByName, optionsSchema)
  .transform((own) => ({ ...sinkOptionsSchema.parse({ mode: 'append', keep_replaced: 0 }), ...own }));

export type KafkaSinkConfig = z.output<typeof kafkaSinkSchema>;
