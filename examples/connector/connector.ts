import type { SourceConnector } from '@tidegate/engine/contract';
import { fixedWidthSchema, type FixedWidthConfig } from './config.ts';

export const fixedWidthSource: SourceConnector<FixedWidthConfig> = {
  type: 'fixed_width',
  schema: fixedWidthSchema,
  sqlOptions: [],
  capabilities: { routes: ['rows'], queries: false },
  open: async (config, context) => (await import('./source.ts')).openFixedWidth(config, context),
  // A path names no table, so a grant must cover everything.
  access: () => Promise.resolve({ reads: [{ database: '*', table: '*' }], writes: [], freeSql: [] }),
};
