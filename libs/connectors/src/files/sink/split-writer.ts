import { rm, stat } from 'node:fs/promises';
import type { Json, Segment, SplitWriter } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { type Piece, Workshop } from '../../hive/sink/pieces/workshop.ts';
import { partitionLabel } from '../../hive/sink/plan/scope.ts';
import { sideBySide } from '../../hive/sink/publish/side-by-side.ts';
import { total } from '../../hive/sink/publish/split-writer.ts';
import type { PartitionValues } from '../partitions.ts';
import type { FileSinkConfig } from './config.ts';
import type { StoredFile } from './contents.ts';
import { FORMATS, type Settings, settingsOf } from './formats/index.ts';
import type { Load } from './plan.ts';
import { scopeTestAt, spellScope } from './scope.ts';
import { workFolder } from './site.ts';
import { rethrowAsSinkError, type Target } from './target.ts';

const MAX_FILES = 100_000;
const PARQUET_CODECS: Record<string, string> = { none: 'uncompressed', lz4: 'lz4_raw' };

/** Uncompressed. So much of a stream's batch waits on the local disk to become one file. */
const MOST_WAITING = { bytes: 256 * 2 ** 20, pieces: 2000 };

export const SENT = 'sent';

export function limitFiles(count: number): void {
  if (count <= MAX_FILES) return;
  throw new TidegateError('unsupported', `the load would write more than ${MAX_FILES} files`, {
    hint: 'Raise max_rows_per_file, partition by fewer values, or load it in parts.',
  });
}

/** One such file among a stream's would keep Spark from reading the column in all of them. */
function refuseNanoseconds({ fine: [path] }: Piece): void {
  if (path === undefined) return;
  throw new TidegateError('value_does_not_fit', `${path} has nanoseconds, which a stream's Parquet files do not hold`, {
    hint: 'Cut it to microseconds, or write ORC.',
  });
}

/**
 * Sends each segment as a file for each of its partitions, but in a stream gathers the segments first. Its receipt
 * lists the files, by their names in `SENT`.
 */
export class FileWriter implements SplitWriter {
  readonly #target: Target;
  readonly #settings: Settings;
  readonly #load: Load;
  readonly #attempt: string;
  readonly #files: StoredFile[] = [];
  readonly #waiting = new Map<string, [Piece, ...Piece[]]>();
  #gatherer?: Workshop;

  constructor(target: Target, config: FileSinkConfig, load: Load, attempt: string) {
    this.#target = target;
    this.#settings = settingsOf(config);
    this.#load = load;
    this.#attempt = attempt;
  }

  /** It takes no session: the source may be holding the datasource's last one for this very segment. */
  async write(segment: Segment): Promise<void> {
    const { scope, keys } = this.#load;
    const isInScope = scopeTestAt(scope ?? [{}], keys, keys.length);
    const admit = (partition: PartitionValues): void => {
      if (isInScope(partition)) return;
      const message = `the source has rows for the partition ${partitionLabel(partition)} of ${this.#target.label}, outside the scope ${spellScope(scope ?? [])}`;
      const hint = 'Nothing was published. Narrow the source, or widen the scope.';
      throw new TidegateError('outside_scope', message, { hint });
    };
    limitFiles(this.#files.length + segment.rows / (this.#settings.max_rows_per_file ?? Infinity));
    // A `repartition` step says itself how many files it wants.
    if (this.#target.context.stream?.isTransformed === false) return this.#gather(segment, admit);
    return this.#send((workshop) => workshop.cut(segment, admit));
  }

  /** Sends a file that has the columns and no rows. */
  writeEmpty(): Promise<void> {
    return this.#send(async (workshop) => [await workshop.empty()]);
  }

  async finish(): Promise<StoredFile[] & Json> {
    await this.#sendWaiting();
    await this.#gatherer?.close();
    return this.#files;
  }

  #workshop(compression: string): Workshop {
    const { loaded, written } = this.#load;
    const { format } = this.#settings;
    return new Workshop(this.#target.context, {
      columns: [...written, ...loaded.filter(({ isPartition }) => isPartition)],
      purpose: 'files',
      isOrc: format === 'orc',
      keepsInstants: FORMATS[format].keepsInstants,
      codec: format === 'parquet' ? (PARQUET_CODECS[compression] ?? compression) : undefined,
    });
  }

  /** Without compression a segment often is a piece as it is, so its rows are written only once. */
  async #gather(segment: Segment, admit: (partition: PartitionValues) => void): Promise<void> {
    this.#gatherer ??= this.#workshop('none');
    for (const piece of await this.#gatherer.cut(segment, admit).catch(rethrowAsSinkError)) {
      const key = JSON.stringify([piece.partition, piece.fine]);
      const others = this.#waiting.get(key);
      this.#waiting.set(key, others ? [...others, piece] : [piece]);
    }
    const waiting = [...this.#waiting.values()].flat();
    if (total(waiting, 'bytes') >= MOST_WAITING.bytes || waiting.length >= MOST_WAITING.pieces)
      await this.#sendWaiting();
  }

  async #sendWaiting(): Promise<void> {
    const groups = [...this.#waiting.values()];
    this.#waiting.clear();
    if (groups.length === 0) return;
    await this.#send(async (workshop) => {
      const merged: Piece[] = [];
      for (const pieces of groups) merged.push(await workshop.merge(pieces, this.#settings.format === 'parquet'));
      return merged;
    });
  }

  async #send(cut: (workshop: Workshop) => Promise<Piece[]>): Promise<void> {
    const [target, settings] = [this.#target, this.#settings];
    const { context } = target;
    const { site, fields } = this.#load;
    const { format, compression, max_rows_per_file: most = Infinity } = settings;
    const workshop = this.#workshop(compression);
    try {
      const { encode } = await FORMATS[format].encoder();
      const ready: { path: string; file: StoredFile }[] = [];
      const slices: Piece[][] = [];
      for (const piece of await cut(workshop)) slices.push(await workshop.slice(piece, most));
      for (const piece of slices.flat()) {
        if (context.stream && format === 'parquet') refuseNanoseconds(piece);
        const path = await workshop.newPath();
        await encode({ piece, fields, settings, context }, path);
        await rm(piece.path, { force: true });
        const name = `${this.#attempt}-${this.#files.length}`;
        const file = { name, bytes: (await stat(path)).size, partition: piece.partition };
        limitFiles(this.#files.push(file));
        ready.push({ path, file });
      }
      await sideBySide(ready, ({ path, file }) =>
        target.upload(path, workFolder(target, site, SENT, file.name), site.permission),
      );
    } catch (error) {
      rethrowAsSinkError(error);
    } finally {
      await workshop.close();
    }
  }
}
