import type { SourceConnector } from '@tidegate/engine/contract';
import { noAccess } from '../shared/no-access.ts';
import { fakeStreamSchema, type FakeStreamConfig } from './config.ts';

export const fakeStreamSource: SourceConnector<FakeStreamConfig> = {
  type: 'fakestream',
  schema: fakeStreamSchema,
  sqlOptions: [],
  isEndless: () => true,
  hasRejects: true,
  capabilities: { routes: ['rows'], queries: false, infersColumns: true },
  open: async (config, context) => (await import('./source.ts')).openFakeStream(config, context),
  follow: async (config) => (await import('./source.ts')).followFakeStream(config),
  access: noAccess,
};
