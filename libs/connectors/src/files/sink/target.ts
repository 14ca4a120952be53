import { randomUUID } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { text } from 'node:stream/consumers';
import type { RunContext } from '@tidegate/engine/contract';
import { asSinkError } from '../../hive/sink/link.ts';
import { inSession } from '../../shared/limits.ts';
import type { Place } from '../connection.ts';
import { filePermission } from '../inherit-access.ts';
import { canRename, openStore } from '../open-store.ts';
import type { ObjectStore, WritableStore } from '../types.ts';

/** The sink's folder, and the store that it lies in. */
export class Target {
  readonly store: WritableStore | ObjectStore;
  readonly context: RunContext;
  /** Absolute, with its links resolved. */
  readonly folder: string;
  readonly label: string;
  readonly #place: Place;

  constructor(place: Place, folder: string, context: RunContext) {
    const { store, root } = openStore(place, context);
    this.#place = place;
    this.store = store;
    this.context = context;
    this.folder = folder;
    this.label = `${store.isLocal ? '' : store.identity}${root}`;
  }

  /** The same, for work that ignores cancellation. */
  steady(): Target {
    return new Target(this.#place, this.folder, { ...this.context, signal: new AbortController().signal });
  }

  /** Holds one of the datasource's sessions meanwhile, so calls must not nest. */
  call<T>(work: () => Promise<T>): Promise<T> {
    return inSession(this.context.limits, this.context.signal, work).catch(rethrowAsSinkError);
  }

  fence(): void {
    this.context.fence?.();
  }

  below(...names: string[]): string {
    return posix.join(this.folder, ...names);
  }

  async exists(path: string): Promise<boolean> {
    return (await this.store.list(path)) !== undefined;
  }

  /** Without listing it, where the store allows. */
  async hasFolder(): Promise<boolean> {
    const { store, folder } = this;
    return canRename(store) ? (await store.permissionOf(folder)) !== undefined : this.exists(folder);
  }

  /** `permission` is that of the folders. */
  upload(localPath: string, path: string, permission: string): Promise<void> {
    this.fence();
    return this.store.upload(localPath, path, filePermission({ permission }));
  }

  async putText(path: string, content: string, permission: string): Promise<void> {
    const local = join(this.context.workFolder, randomUUID());
    await writeFile(local, content);
    try {
      await this.upload(local, path, permission);
    } finally {
      await rm(local);
    }
  }

  async readText(path: string): Promise<string> {
    return text(await this.store.read(path));
  }

  remove(path: string): Promise<void> {
    this.fence();
    return this.store.remove(path);
  }
}

export function rethrowAsSinkError(error: unknown): never {
  throw asSinkError(error);
}
