// The store through which segments pass from one pool of workers to another.
import { posix } from 'node:path';
import type { Spool } from '@tidegate/engine/contract';
import { secretsIn, TidegateError } from '@tidegate/job';
import * as z from 'zod';
import { fileConnectionSchema, type FileConnection } from './connection.ts';
import { canRename, openStore } from './open-store.ts';

export type SpoolConnection = FileConnection;

const FORMS =
  'expected s3://KEY:SECRET@bucket/folder?endpoint=URL, with the secret percent-encoded, or webhdfs://user@host:9870/folder';

function connectionIn(url: string): object | undefined {
  const parts = /^(s3[an]?|s?webhdfs|hdfs):\/\/(?:([^/?]*)@)?([^/?@]+)(\/[^?@]*)?(?:\?(.*))?$/i.exec(url);
  if (!parts) return undefined;
  const [, scheme = '', account, host, path = '', query] = parts;
  const options = Object.fromEntries(new URLSearchParams(query));
  const isS3 = /^s3/i.test(scheme);
  // After a bare `?` in a secret, the rest of it would be quoted as an unknown option.
  if (isS3 && query?.includes('@')) return undefined;
  if (account === undefined) return { ...options, root: `${scheme}://${host}${path}` };
  if (!isS3) return { ...options, root: `${scheme}://${account}@${host}${path}` };
  try {
    const [access_key, ...secret] = account.split(':').map(decodeURIComponent);
    if (!access_key || !secret.join('')) return undefined;
    return { ...options, root: `${scheme}://${host}${path}`, access_key, password: secret.join(':') };
  } catch {
    return undefined;
  }
}

/** A URL, whose query holds the options of a `file` connection. No message quotes it. */
export const spoolSchema = z
  .string()
  .transform((url, context): unknown => {
    const connection = connectionIn(url);
    if (!connection) context.addIssue({ code: 'custom', message: FORMS, input: undefined });
    return connection ?? z.NEVER;
  })
  .pipe(fileConnectionSchema);

type Opened = ReturnType<typeof openStore>;

export function openSpool(connection: SpoolConnection): Spool {
  const never = new AbortController().signal;
  // Every tenant may read these errors, and the key's id is the operator's too.
  const secrets = [...secretsIn(connection), ...(connection.access_key ? [connection.access_key] : [])];
  /** A store is bound to one signal, and keeps its sockets. */
  const stores = new WeakMap<AbortSignal, Opened>();

  /** The user's job has no say in the spool, so the store's own hints would mislead. */
  async function using<T>(
    name: string,
    signal: AbortSignal,
    use: (store: Opened['store'], path: string) => Promise<T>,
  ): Promise<T> {
    try {
      const opened = stores.get(signal) ?? openStore({ connection, path: '.' }, { signal });
      stores.set(signal, opened);
      return await use(opened.store, posix.join(opened.root, name));
    } catch (cause) {
      if (!(cause instanceof TidegateError)) throw cause;
      const reason = secrets.reduce((text, secret) => text.replaceAll(secret, '***'), cause.message);
      throw new TidegateError(cause.code, `the spool failed: ${reason}`, {
        hint: 'Ask the operator to check TIDEGATE_SPOOL, and that every pool can read, write and remove files there.',
        transient: cause.transient,
      });
    }
  }

  return {
    put: (localPath, name, signal) =>
      using(name, signal, (store, path) =>
        canRename(store) ? store.upload(localPath, path, '600') : store.upload(localPath, path),
      ),
    get: (name, signal) => using(name, signal, (store, path) => store.read(path)),
    remove: (name) => using(name, never, (store, path) => store.remove(path)),
    list: () =>
      using('.', never, async (store, root) =>
        ((await store.list(root)) ?? []).map(({ path }) => posix.basename(path)),
      ),
  };
}
