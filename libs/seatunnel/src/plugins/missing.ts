import { V23, type MissingPlugin } from '../convert/plugin.ts';

const ALL = ['1.x', '2.1', '2.3'] as const;

const missing = (
  section: MissingPlugin['section'],
  system: string,
  names: string,
  dialects: MissingPlugin['dialects'] = ALL,
): MissingPlugin => ({
  section,
  system,
  names,
  dialects,
});
const both = (system: string, names: string): MissingPlugin[] => [
  missing('sources', system, names),
  missing('sinks', system, names),
];

/** The plugins of the original tools that this release has nothing for. */
export const MISSING: readonly MissingPlugin[] = [
  ...both('TiDB', 'tidb'),
  missing('sources', "Flink's own sources", 'KafkaTableStream FakeSourceStream'),
  ...both('Elasticsearch', 'elasticsearch'),
  ...both('MongoDB', 'mongodb'),
  missing('sources', 'reading Redis', 'redis redisStream'),
  ...both('HBase', 'hbase'),
  ...both('Doris', 'doris'),
  ...both('StarRocks', 'StarRocks'),
  ...both('Alluxio', 'alluxio'),
  ...both('table formats', 'Iceberg Hudi Paimon'),
  ...both('other file systems', 'FtpFile SftpFile OssFile CosFile ObsFile'),
  missing('sources', 'a change stream', 'MySQL-CDC Postgres-CDC Oracle-CDC SqlServer-CDC MongoDB-CDC', V23),
  missing('transforms', 'a change stream', 'FilterRowKind'),
  missing('transforms', 'totals across batches', 'watermark'),
  missing('transforms', 'code of your own', 'script DynamicCompile'),
  missing('transforms', 'a model service', 'LLM Embedding', V23),
  missing('sinks', 'OpenTSDB', 'opentsdb'),
  missing('sinks', 'parts copied over SSH', 'ClickhouseFile'),
];
