import type { DatasourceType, SourceConnector } from '@tidegate/engine/contract';
import { hiveNaming } from '../hive/naming.ts';
import { type ImpalaSourceConfig, sourceSchema, tableNameOf } from './config.ts';
import { connectionSchema, type ImpalaConnection } from './connection.ts';

export const impalaSource: SourceConnector<ImpalaSourceConfig> = {
  type: 'impala',
  schema: sourceSchema,
  naming: hiveNaming,
  sqlOptions: ['query'],
  capabilities: { routes: ['rows'], queries: true },
  async open(config, context) {
    const [{ SqlSource }, { impalaDialect }] = await Promise.all([import('../sql/source.ts'), import('./dialect.ts')]);
    return new SqlSource(impalaDialect(config.live), config, context);
  },
  async access({ connection, table, query }, checks) {
    const [{ sourceAccess }, { HIVE }] = await Promise.all([
      import('../sql/access.ts'),
      import('../hive/query/dialect.ts'),
    ]);
    const name = table === undefined ? undefined : tableNameOf(table, connection);
    return sourceAccess(HIVE, { table: name, query, database: connection.database }, checks);
  },
};

export const impalaDatasource: DatasourceType<ImpalaConnection> = {
  type: 'impala',
  schema: connectionSchema,
  open: async (connection, context) => new (await import('./catalog.ts')).ImpalaCatalog(connection, context),
};
