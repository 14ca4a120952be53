import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Limits } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { localStore } from '../files/local-store.ts';
import type { FileEntry, FileStore, WritableStore } from '../files/types.ts';
import type { WebHdfsOptions } from '../files/webhdfs-sender.ts';
import { webHdfsStore } from '../files/webhdfs-store.ts';
import { NoAccount, SignInFailed } from '../kerberos/errors.ts';
import { accountOf } from '../kerberos/options.ts';
import { isGuardRefusal, pathGuard, readAuthorities } from '../shared/limits.ts';
import { type HiveConnection, userOf } from './connection.ts';
import { askHdfsName, isSameHdfs } from './hdfs-name.ts';

export type StoreName = 'hdfs' | 'local';

/** A folder that both we and the server can reach. */
export interface Place {
  store: StoreName;
  path: string;
  /** As the server knows it. */
  uri: string;
}

/** Whether a server or a file system refused the account. */
export const isDenied = (error: unknown): error is TidegateError =>
  error instanceof TidegateError &&
  error.code === 'access_denied' &&
  !(error instanceof SignInFailed) &&
  !isGuardRefusal(error);

/** A folder may be open to listing while its files are closed. Throws `access_denied` then. */
export async function tryReading(store: FileStore, file: Pick<FileEntry, 'path'>): Promise<void> {
  await buffer(await store.read(file.path, { offset: 0, length: 1 }));
}

/** The file systems that a connection reaches. */
export class Storage {
  readonly #connection: HiveConnection;
  readonly #signal: AbortSignal;
  readonly #limits: Limits | undefined;
  readonly #verdicts = new Map<string, Promise<boolean>>();
  #hdfs?: Promise<WritableStore>;
  #hdfsName?: Promise<string | undefined>;

  constructor(connection: HiveConnection, signal: AbortSignal, limits: Limits | undefined) {
    this.#connection = connection;
    this.#signal = signal;
    this.#limits = limits;
  }

  store(name: StoreName): Promise<WritableStore> {
    if (name === 'local') return Promise.resolve(localStore(pathGuard(this.#limits)));
    this.#hdfs ??= this.#options().then((options) => webHdfsStore(options, this.#signal));
    return this.#hdfs;
  }

  /** Starts asking WebHDFS for its name, so that the answer is there when `locate` needs it. */
  prefetch(): void {
    this.#hdfsName = this.#askName();
    this.#hdfsName.catch(() => {}); // Thrown by `locate`.
  }

  /** The place of a location, or why we cannot reach it, as the end of a sentence. A bare path is on our HDFS. */
  async locate(location: string): Promise<Place | string> {
    // Hadoop's paths are not URLs: `%`, `?` and `#` in them stand for themselves.
    const [, scheme = 'hdfs', authority = '', path = ''] =
      /^(?:([a-z][\w+.-]*):(?:\/\/([^/]*))?)?(\/.*)?$/is.exec(location) ?? [];
    if (path === '') return `"${location}" is not a folder`;
    if (scheme === 'file') return this.#locateHere(location, posix.normalize(path));
    if (scheme !== 'hdfs') return `${scheme}:// locations cannot be read directly`;
    if (!this.#connection.webhdfs) return 'the connection has no `webhdfs` address';
    const name = await (this.#hdfsName ??= this.#askName());
    if (name === undefined) {
      // A WebHDFS that is down or mistyped is an error, and no reason to take a slower route.
      try {
        await (await this.store('hdfs')).list('/');
      } catch (error) {
        if (!isDenied(error)) throw error;
        if (error instanceof NoAccount) return error.message.replace(/\.$/, '');
      }
      return 'WebHDFS does not say which HDFS it serves (state that in `hdfs_name`)';
    }
    const isOurs = this.#verdicts.get(authority) ?? isSameHdfs(authority || name, name);
    this.#verdicts.set(authority, isOurs);
    if (await isOurs) return { store: 'hdfs', path, uri: `hdfs://${authority || name}${path}` };
    return `hdfs://${authority} is not the HDFS behind \`webhdfs\` (hdfs://${name})`;
  }

  async #locateHere(location: string, path: string): Promise<Place | string> {
    const isHere = /^(localhost|127(\.\d+){3}|\[?::1\]?)$/i.test(this.#connection.host);
    if (!isHere) return `${location} is on the server's own disk`;
    try {
      await pathGuard(this.#limits)?.(path);
    } catch (error) {
      if (isGuardRefusal(error)) return `${location} is closed to this datasource`;
      throw error;
    }
    return { store: 'local', path, uri: `file://${path}` };
  }

  async #askName(): Promise<string | undefined> {
    const { hdfs_name, webhdfs } = this.#connection;
    return hdfs_name ?? (webhdfs && askHdfsName(await this.#options(), this.#signal));
  }

  async #options(): Promise<WebHdfsOptions> {
    const connection = this.#connection;
    const tls = connection.webhdfs_tls ?? connection.tls;
    return {
      nameNodes: connection.webhdfs ?? [],
      user: userOf(connection),
      kerberos: accountOf(connection),
      tls,
      ca: await readAuthorities(connection, this.#limits),
      limits: this.#limits,
    };
  }
}
