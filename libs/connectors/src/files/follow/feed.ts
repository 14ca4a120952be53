import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Backlog, Cursor, Feed, RunContext, Source, Tracking } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { positionIn } from '../../shared/record-source.ts';
import type { FileSourceConfig } from '../config.ts';
import { openFileSource, type FileBatch } from '../source.ts';
import { Pace } from './pace.ts';
import { SeenFiles } from './seen-files.ts';
import { Watcher, type Watched } from './watcher.ts';

const WAIT_MS = 500;

/** The first files, with the one that crosses the limit. */
function firstOf(files: readonly Watched[], bytes: number): Watched[] {
  let left = bytes;
  return files.filter(({ file }) => (left -= file.bytes) + file.bytes > 0);
}

class FolderFeed implements Feed {
  readonly watcher: Watcher;
  readonly origin: Feed['origin'];
  readonly #config: FileSourceConfig;
  readonly #tracking: Tracking;
  /** The keys and versions of files that were read and then removed. Their names are free again. */
  #removed = new Set<string>();
  #known: { after: Cursor | undefined; seen: SeenFiles } | undefined;
  /** A batch is described before its limit is known, so it goes by the last one's. */
  #batchBytes = 2 ** 28;
  readonly #pace: Pace;
  #waitsForColumns: boolean;

  constructor(config: FileSourceConfig, watcher: Watcher, now: () => number, waitsForColumns = false) {
    this.#pace = new Pace(now);
    this.#waitsForColumns = waitsForColumns;
    this.#config = config;
    this.watcher = watcher;
    const { file_pattern, partition, start = 'beginning' } = config;
    this.#tracking = positionIn(
      'files',
      ['follow', watcher.store.identity, watcher.root, file_pattern, partition],
      start,
    );
    this.origin = {
      name: JSON.stringify(this.#tracking),
      find: () => Promise.resolve(this.seenAfter(undefined).cursor),
    };
  }

  async backlog(after: Cursor | undefined): Promise<Backlog> {
    this.#pace.end();
    const hasListed = await this.watcher.refresh();
    const seen = this.seenAfter(after);
    if (hasListed) {
      const present = new Set(this.watcher.files.map(({ key }) => key));
      const gone = [...seen.versions].filter(([key, version]) => !present.has(key) || this.#removed.has(key + version));
      this.#removed = new Set(gone.map(([key, version]) => key + version));
    }
    const waiting = this.#waiting(seen);
    const bytes = waiting.reduce((sum, { file }) => sum + file.bytes, 0);
    return waiting.length > this.#pace.files ? { bytes, isFull: true } : { bytes };
  }

  async open(context: RunContext): Promise<Source> {
    // Even a batch without rows needs its columns, and a half-written file cannot tell them.
    while (this.#waitsForColumns && !this.watcher.files.some(({ isSettled }) => isSettled)) {
      await sleep(WAIT_MS, undefined, { signal: context.signal });
      await this.watcher.refresh();
    }
    this.#waitsForColumns = false;
    let offered: Watched[] = [];
    const batch: FileBatch = {
      tracking: this.#tracking,
      select: async () => {
        const { files, partitionColumns } = this.watcher;
        const waiting = this.#known ? this.#waiting(this.#known.seen, false) : [];
        offered = await this.watcher.closedAmong(firstOf(waiting.slice(0, this.#pace.files), this.#batchBytes));
        const example = offered.length === 0 ? files.findLast(({ isSettled }) => isSettled)?.file : undefined;
        return { files: offered.map(({ file }) => file), partitionColumns, example };
      },
      cut: (window) => {
        const seen = this.seenAfter(window?.after);
        const waiting = new Set(this.#waiting(seen).map(({ key, version }) => key + version));
        const bytes = window?.limit?.bytes ?? this.#batchBytes;
        if (bytes > 0) this.#batchBytes = bytes;
        const taken = firstOf(
          offered.filter(({ key, version }) => waiting.has(key + version)),
          bytes,
        );
        this.#pace.begin(taken.length);
        for (const { file } of taken.filter((own) => this.#stateOf(seen, own) === 'changed'))
          context.note(
            `${file.path} has changed since it was read${this.#config.on_change === 'ignore' ? ', which is ignored' : ', and is read again'}.`,
          );
        const read = taken.filter((own) => this.#config.on_change !== 'ignore' || this.#stateOf(seen, own) === 'new');
        // A folder that looks empty may only be unmounted, so files are forgotten only as new ones come.
        const { cursor } = seen.with(taken, taken.length > 0 ? this.watcher.files : undefined);
        return { paths: new Set(read.map(({ file }) => file.path)), cursor };
      },
    };
    return openFileSource(this.#config, context, batch);
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  /** A start is fixed when it is first looked at, and holds until a cursor is saved. */
  seenAfter(after: Cursor | undefined): SeenFiles {
    if (this.#known && isDeepStrictEqual(this.#known.after, after)) return this.#known.seen;
    const seen =
      after?.detail === undefined
        ? SeenFiles.at(after?.value ?? this.#config.start ?? 'beginning', this.watcher.files)
        : SeenFiles.saved(after.detail);
    this.#known = { after, seen };
    return seen;
  }

  #stateOf(seen: SeenFiles, file: Watched): ReturnType<SeenFiles['stateOf']> {
    const state = seen.stateOf(file);
    return state === 'changed' && this.#removed.has(file.key + seen.versions.get(file.key)) ? 'new' : state;
  }

  #waiting(seen: SeenFiles, isJudged = true): Watched[] {
    const waiting = this.watcher.files.filter((file) => file.isSettled && this.#stateOf(seen, file) !== 'seen');
    const mayChange = !isJudged || (this.#config.on_change ?? 'fail') !== 'fail';
    const changed = mayChange ? undefined : this.watcher.files.find((file) => this.#stateOf(seen, file) === 'changed');
    if (!changed) return waiting;
    throw new TidegateError('bad_data', `${changed.file.path} has changed since it was read.`, {
      hint: 'Write each file under a hidden name and rename it, or raise `settle`. To go on, move it away, or set `on_change` to ignore or read_again.',
    });
  }
}

export async function followFolder(
  config: FileSourceConfig,
  context: RunContext,
  now: () => number = () => performance.now(),
): Promise<Feed> {
  const watcher = new Watcher(config, context, now);
  const feed = new FolderFeed(config, watcher, now, config.schema === undefined && config.format !== 'lines');
  await watcher.refresh();
  feed.seenAfter(undefined);
  if (watcher.files.length === 0) context.note(`There is no data file in ${watcher.root} yet.`);
  return feed;
}

/** For a plan or a preview: the files that are there, with no wait for them to settle. */
export async function lookAtFolder(config: FileSourceConfig, context: RunContext): Promise<Source> {
  const atOnce: FileSourceConfig = { ...config, settle: 0, start: 'beginning' };
  const now = (): number => performance.now();
  const feed = new FolderFeed(atOnce, new Watcher(atOnce, context, now), now);
  await feed.backlog(undefined);
  return feed.open(context);
}
