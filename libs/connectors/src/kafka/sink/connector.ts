import type { SinkConnector } from '@tidegate/engine/contract';
import { SINK_SQL_OPTIONS } from '@tidegate/job';
import { topicRef } from '../connection.ts';
import { kafkaSinkSchema, type KafkaSinkConfig } from './config.ts';

export const kafkaSink: SinkConnector<KafkaSinkConfig> = {
  type: 'kafka',
  schema: kafkaSinkSchema,
  sqlOptions: SINK_SQL_OPTIONS,
  capabilities: { modes: ['append'], atomic: 'partition', needsParquet: true, keepsCursors: true },
  open: async (config, context) => (await import('./sink.ts')).openKafkaSink(config, context),
  access: ({ topic }) => Promise.resolve({ reads: [], writes: [topicRef(topic)], freeSql: [] }),
};
