import type { DatasourceType, SourceConnector } from '@tidegate/engine/contract';
import { sourceSchema, type KuduSourceConfig } from './config.ts';
import { connectionSchema, type KuduConnection } from './connection.ts';
import { tableNameOf, tableRefOf } from './names.ts';

export const kuduSource: SourceConnector<KuduSourceConfig> = {
  type: 'kudu',
  schema: sourceSchema,
  naming: { optionsOf: (ref) => ({ table: tableNameOf(ref) }) },
  sqlOptions: [],
  capabilities: { routes: ['rows'], queries: false },
  open: async (config, context) => new (await import('./source.ts')).KuduSource(config, context),
  access: ({ table }) => Promise.resolve({ reads: [tableRefOf(table)], writes: [], freeSql: [] }),
};

export const kuduDatasource: DatasourceType<KuduConnection> = {
  type: 'kudu',
  schema: connectionSchema,
  open: async (connection, context) => (await import('./catalog.ts')).openKuduCatalog(connection, context),
};
