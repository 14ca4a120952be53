import { posix } from 'node:path';
import type { RunContext } from '@tidegate/engine/contract';
import { accountOf } from '../kerberos/options.ts';
import { pathGuard } from '../shared/limits.ts';
import type { Place } from './connection.ts';
import { localStore } from './local-store.ts';
import { parseLocation } from './location.ts';
import { s3Store } from './s3/store.ts';
import type { ObjectStore, WritableStore } from './types.ts';
import { webHdfsStore } from './webhdfs-store.ts';

export const canRename = (store: WritableStore | ObjectStore): store is WritableStore => 'rename' in store;

/** The store and the absolute path that a source or a sink names. */
export function openStore(
  { connection, path, webhdfs }: Place,
  { limits, signal }: Pick<RunContext, 'limits' | 'signal'>,
): { store: WritableStore | ObjectStore; root: string } {
  const location = connection ? parseLocation(connection.root, connection.webhdfs) : parseLocation(path, webhdfs);
  const { hdfs, bucket } = location;
  const root = connection ? posix.resolve(location.root, path) : location.root;
  if (hdfs) return { store: webHdfsStore({ ...hdfs, kerberos: accountOf(connection ?? {}), limits }, signal), root };
  if (bucket !== undefined) return { store: s3Store({ ...connection, bucket, limits }, signal), root };
  return { store: localStore(pathGuard(limits, connection && location.root)), root };
}
