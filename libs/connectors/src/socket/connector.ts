import type { DatasourceType, SourceConnector } from '@tidegate/engine/contract';
import { connectionSchema, socketSchema, type SocketAddress, type SocketConfig } from './config.ts';

export const socketSource: SourceConnector<SocketConfig> = {
  type: 'socket',
  schema: socketSchema,
  sqlOptions: [],
  isEndless: () => true,
  hasRejects: true,
  capabilities: { routes: ['rows'], queries: false, infersColumns: true },
  open: async (config, context) => (await import('./source.ts')).openSocket(config, context),
  follow: async (config, context) => (await import('./source.ts')).followSocket(config, context),
  // A socket has no parts, so a grant must cover all of it.
  access: () => Promise.resolve({ reads: [{ database: '*', table: '*' }], writes: [], freeSql: [] }),
};

export const socketDatasource: DatasourceType<SocketAddress> = {
  type: 'socket',
  schema: connectionSchema,
  open: async (address, context) => (await import('./catalog.ts')).openSocketCatalog(address, context),
};
