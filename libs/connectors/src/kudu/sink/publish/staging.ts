import { rm } from 'node:fs/promises';
import {
  leavesOf,
  mergeProfiles,
  type Json,
  type Profile,
  type Segment,
  type SplitWriter,
  type Staging,
} from '@tidegate/engine/contract';
import { profileSegment, segmentRowsIn } from '@tidegate/engine/measuring';
import { TidegateError } from '@tidegate/job';
import type { KuduClient } from '../../client/client.ts';
import type { Link } from '../link.ts';
import type { Load } from '../plan/load.ts';
import { Desk } from '../rows/desk.ts';
import { convertSegment, heldMeasures, segmentOf } from '../rows/segments.ts';
import { Shelf, type ShelvedFile } from '../rows/shelf.ts';
import { decide } from './decide.ts';
import { refuseBadRows } from './refusals.ts';
import { openTarget } from './target.ts';

export function noSql(): never {
  throw new TidegateError('unsupported', 'Kudu runs no SQL', { hint: 'Remove `check_sql`.' });
}

/** A receipt is a list of files. */
const filesOf = (receipts: Json[]): ShelvedFile[] => (receipts as ShelvedFile[][]).flat();

export class KuduStaging implements Staging {
  readonly query = noSql;
  readonly #link: Link;
  readonly #load: Load;

  constructor(link: Link, load: Load) {
    [this.#link, this.#load] = [link, load];
  }

  /** The files wait on disk until the split is read, since its source may hold the only session that both may have. */
  async startSplit(): Promise<SplitWriter> {
    const written: { path: string; rows: number }[] = [];
    return {
      write: async (segment) => {
        if (segment.rows > 0) written.push(await convertSegment(this.#link, this.#load, segment));
      },
      finish: async () => {
        const files: ShelvedFile[] = [];
        try {
          if (written.length === 0) return files;
          return await this.#withShelf(async (shelf) => {
            for (const { path, rows } of written) files.push(await shelf.put(path, rows));
            return files;
          });
        } finally {
          for (const { path } of written) await rm(path, { force: true });
        }
      },
    };
  }

  seal(receipts: Json[]): Promise<void> {
    const [link, load, files] = [this.#link, this.#load, filesOf(receipts)];
    return this.#withShelf(async (shelf, client) => {
      const [table, paths] = [await openTarget(link, client, load), await shelf.fetch(files, link.context.workFolder)];
      await Desk.use(link.context, async (desk) => {
        await desk.view('staged', load.columns, paths);
        await refuseBadRows(link, desk, table, load);
      });
      link.context.fence?.();
      await shelf.seal(files);
    });
  }

  async profile(receipts: Json[]): Promise<{ staged: Profile; rejected: Profile }> {
    const measures = heldMeasures(this.#load);
    const profiles: Profile[] = [];
    for (const segment of await this.#segments(filesOf(receipts)))
      profiles.push(await profileSegment(segment, measures, measures, this.#link.context));
    return { staged: mergeProfiles(leavesOf(measures), profiles), rejected: mergeProfiles(leavesOf(measures), []) };
  }

  async rowsIn(buckets: number[]): Promise<string[]> {
    const rows: string[][] = [];
    for (const segment of await this.#segments(await this.#withShelf((shelf) => shelf.sealed())))
      rows.push(await segmentRowsIn(segment, heldMeasures(this.#load), buckets, this.#link.context));
    return rows.flat();
  }

  async mergedRows(): Promise<undefined> {
    return undefined;
  }

  async decide(): Promise<Json> {
    const { conversions: _, ...intent } = this.#load;
    return (await decide(this.#link.regardless(), intent)) as unknown as Json;
  }

  async #segments(files: readonly ShelvedFile[]): Promise<Segment[]> {
    const paths = await this.#withShelf((shelf) => shelf.fetch(files, this.#link.context.workFolder));
    return paths.map((path, at) => segmentOf(this.#load, path, files[at]?.rows ?? 0));
  }

  #withShelf<T>(work: (shelf: Shelf, client: KuduClient) => Promise<T>): Promise<T> {
    const name = this.#link.workTable(this.#load.runId, 'rows');
    return this.#link.use(async (client) => work(await Shelf.open(client, name), client));
  }
}
