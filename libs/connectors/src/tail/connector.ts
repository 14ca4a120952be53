import type { SourceConnector } from '@tidegate/engine/contract';
import { tableOfPlace } from '../files/connector.ts';
import { tailSchema, type TailConfig } from './config.ts';

export const tailSource: SourceConnector<TailConfig> = {
  type: 'tail',
  datasourceType: 'file',
  schema: tailSchema,
  sqlOptions: [],
  isEndless: ({ until }) => until === undefined,
  hasRejects: true,
  capabilities: { routes: ['rows'], queries: false, infersColumns: true },
  open: async (config, context) => (await import('./source.ts')).openTail(config, context),
  follow: async (config, context) => (await import('./source.ts')).followTail(config, context),
  access({ connection, path, rotated = [] }) {
    const reads = [...path, ...rotated].map((one) => tableOfPlace({ connection, path: one }));
    return Promise.resolve({ reads, writes: [], freeSql: [] });
  },
};
