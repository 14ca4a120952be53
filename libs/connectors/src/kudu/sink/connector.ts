import type { SinkConnector } from '@tidegate/engine/contract';
import { tableNameOf, tableRefOf } from '../names.ts';
import { kuduSinkSchema, type KuduSinkConfig } from './config.ts';

/** So that a database, a table and `impala::` fit one name in Kudu. */
const MAX_PART_LENGTH = 120;

export const kuduSink: SinkConnector<KuduSinkConfig> = {
  type: 'kudu',
  schema: kuduSinkSchema,
  sqlOptions: [],
  capabilities: { modes: ['overwrite', 'append', 'upsert'], atomic: 'nothing', needsParquet: true },
  naming: {
    optionsOf: (ref) => ({ table: tableNameOf(ref) }),
    isAscii: true,
    keyed: { notInOverwrite: ['ignore_existing'] },
    fits: (name) => Buffer.byteLength(name) <= MAX_PART_LENGTH,
  },
  open: async (config, context) => new (await import('./sink.ts')).KuduSink(config, context),
  access: ({ table }) => Promise.resolve({ reads: [], writes: [tableRefOf(table)], freeSql: [] }),
};
