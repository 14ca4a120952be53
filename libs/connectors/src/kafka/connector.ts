import type { DatasourceType, SourceConnector } from '@tidegate/engine/contract';
import { connectionSchema, type KafkaConnection, topicRef } from './connection.ts';
import { grantNamesOf, type KafkaSourceConfig, kafkaSourceSchema } from './source/config.ts';

export const kafkaSource: SourceConnector<KafkaSourceConfig> = {
  type: 'kafka',
  schema: kafkaSourceSchema,
  sqlOptions: [],
  capabilities: { routes: ['rows'], queries: false, infersColumns: true },
  hasRejects: true,
  isEndless: ({ until }) => until === undefined,
  open: async (config, context) => (await import('./source/open.ts')).openKafkaSource(config, context),
  follow: async (config, context) => (await import('./source/open.ts')).followKafka(config, context),
  access: (config) =>
    Promise.resolve({
      reads: grantNamesOf(config).map(topicRef),
      writes: [],
      // A grant to read must not be enough to move where another application goes on.
      freeSql: config.group === undefined ? [] : ['`group` changes the offsets of a consumer group'],
    }),
};

export const kafkaDatasource: DatasourceType<KafkaConnection> = {
  type: 'kafka',
  schema: connectionSchema,
  open: async (connection, context) => (await import('./catalog.ts')).openKafkaCatalog(connection, context),
};
