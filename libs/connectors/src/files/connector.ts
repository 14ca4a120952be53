import type { DatasourceType, SourceConnector, TableRef } from '@tidegate/engine/contract';
import { fileSourceSchema, type FileSourceConfig } from './config.ts';
import { type FileConnection, fileConnectionSchema, type Place } from './connection.ts';
import { hasWildcard } from './location.ts';

/** What a grant must cover: the first two folders below the root. Without a root, a path may lead anywhere. */
export function tableOfPlace({ connection, path }: Place): TableRef {
  const segments = connection ? path.split('/').filter((segment) => segment !== '' && segment !== '.') : [];
  const [database = '*', table = '*'] = segments.map((segment) => (hasWildcard(segment) ? '*' : segment));
  return { database, table };
}

export const fileSource: SourceConnector<FileSourceConfig> = {
  type: 'file',
  schema: fileSourceSchema,
  naming: { optionsOf: ({ database, table }) => ({ path: `${database}/${table}` }) },
  sqlOptions: [],
  capabilities: { routes: ['direct', 'columnar'], queries: false, infersColumns: true },
  isEndless: ({ follow }) => follow === true,
  open: async (config, context) =>
    config.follow
      ? (await import('./follow/feed.ts')).lookAtFolder(config, context)
      : (await import('./source.ts')).openFileSource(config, context),
  follow: async (config, context) => (await import('./follow/feed.ts')).followFolder(config, context),
  access: (config) => Promise.resolve({ reads: [tableOfPlace(config)], writes: [], freeSql: [] }),
};

export const fileDatasource: DatasourceType<FileConnection> = {
  type: 'file',
  schema: fileConnectionSchema,
  open: async (connection, context) => new (await import('./catalog.ts')).FileCatalog(connection, context),
};
