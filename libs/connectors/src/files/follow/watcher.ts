import { posix } from 'node:path';
import type { RunContext } from '@tidegate/engine/contract';
import { TidegateError, type Field } from '@tidegate/job';
import pLimit from 'p-limit';
import { inSession } from '../../shared/limits.ts';
import { declaredColumns } from '../columns.ts';
import type { FileSourceConfig } from '../config.ts';
import { undefinedIfMissing, unsupportedFile } from '../errors.ts';
import { canRename, openStore } from '../open-store.ts';
import { selectFiles, type PartitionedFile, type Selection } from '../selection.ts';
import type { FileStore } from '../types.ts';
import { marked, MAX_FOLLOWED_FILES, type Marked } from './seen-files.ts';

/** What Flume, browsers, FTP clients and editors call a file until it is complete. */
const TEMPORARY = /(\.(tmp|temp|part|partial|filepart|crdownload|inprogress)|~)$/i;
/** A listing waits so many times as long as the last one took. */
const PAUSE_FACTOR = 5;
const CONCURRENT_QUESTIONS = 8;

export type Watched = Marked<PartitionedFile> & {
  /** When this version was first listed. */
  since: number;
  isSettled: boolean;
};

/** Lists a folder now and then, and knows which files have stopped changing. */
export class Watcher {
  readonly store: FileStore;
  readonly root: string;
  /** Oldest first. */
  files: Watched[] = [];
  partitionColumns: Field[] = [];
  readonly #config: FileSourceConfig;
  readonly #context: RunContext;
  readonly #now: () => number;
  readonly #settleMs: number;
  #nextListing = -Infinity;

  constructor(config: FileSourceConfig, context: RunContext, now: () => number) {
    const { store, root } = openStore(config, context);
    [this.store, this.root, this.#config, this.#context, this.#now] = [store, root, config, context, now];
    // An object appears whole.
    this.#settleMs = (config.settle ?? (canRename(store) ? 10 : 0)) * 1000;
  }

  /** Returns whether it was time to list. */
  async refresh(): Promise<boolean> {
    const began = this.#now();
    if (began < this.#nextListing) return false;
    const { limits, signal } = this.#context;
    const selection = await inSession(limits, signal, () => this.#select());
    const ended = this.#now();
    const everyMs = (this.#config.list_every ?? (this.store.isLocal ? 2 : 10)) * 1000;
    this.#nextListing = ended + (everyMs && Math.max(everyMs, (ended - began) * PAUSE_FACTOR));
    if (!selection) return false;
    if (selection.files.length > MAX_FOLLOWED_FILES) {
      const hint = 'Move the files that were read elsewhere, or leave them out with `partition` or `file_pattern`.';
      throw unsupportedFile(this.root, `holds more than ${MAX_FOLLOWED_FILES} files, which cannot be followed.`, hint);
    }
    const before = new Map(this.files.map((own) => [own.file.path, own]));
    this.files = selection.files
      .map((file): Watched => {
        const known = before.get(file.path);
        const isSame = known?.file.bytes === file.bytes && known.file.modifiedAt === file.modifiedAt;
        const own = isSame ? known : { ...marked(file), since: ended };
        return { ...own, isSettled: this.#settleMs === 0 || began - own.since >= this.#settleMs };
      })
      .sort((a, b) => a.file.modifiedAt - b.file.modifiedAt);
    if (selection.files.length > 0 || this.partitionColumns.length === 0)
      this.partitionColumns = selection.partitionColumns;
    return true;
  }

  /** HDFS shows the same length and time for as long as a writer has a file open. Such a file settles anew. */
  async closedAmong(files: readonly Watched[]): Promise<Watched[]> {
    await pLimit(CONCURRENT_QUESTIONS).map(files, async (own) => {
      if (await this.store.isOpen?.(own.file.path)) [own.since, own.isSettled] = [this.#now(), false];
    });
    return files.filter(({ isSettled }) => isSettled);
  }

  /** Undefined where a folder went away in the middle of the listing. */
  async #select(): Promise<Selection | undefined> {
    const declared = this.#config.schema && declaredColumns(this.#config.schema);
    const isLeftOut = (path: string): boolean =>
      posix
        .relative(this.root, path)
        .split('/')
        .some((name) => TEMPORARY.test(name));
    try {
      const selection = await selectFiles(this.store, this.root, { ...this.#config, declared, isLeftOut }).catch(
        undefinedIfMissing,
      );
      return selection ?? { files: [], partitionColumns: [] };
    } catch (error) {
      if (error instanceof TidegateError && error.code === 'source_changed' && this.#nextListing > -Infinity)
        return undefined;
      throw error;
    }
  }
}
