// Workers share no disk, so a run keeps its Parquet files in a Kudu table, cut into cells.
import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { appendFile, mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { TidegateError } from '@tidegate/job';
import type { KuduClient } from '../../client/client.ts';
import type { KuduTable } from '../../client/table.ts';
import type { ColumnSpec } from '../../client/types.ts';
import { MAX_CELL_BYTES, namesOf } from '../plan/columns.ts';

export type ShelvedFile = { id: string; rows: number; sha256: string };

const CELLS_PER_WRITE = 64;
const SEALED = 'sealed';
const COLUMNS: ColumnSpec[] = [
  { name: 'file', type: { kind: 'string' }, isNullable: false },
  { name: 'part', type: { kind: 'int32' }, isNullable: false },
  { name: 'bytes', type: { kind: 'binary' }, isNullable: false },
];

const lost = (name: string, what: string): TidegateError =>
  new TidegateError('not_found', `the work table ${name} ${what}`, {
    hint: 'Run the job again, and leave the tables with _tidegate_ in their names alone.',
  });

export class Shelf {
  readonly #table: KuduTable;

  private constructor(table: KuduTable) {
    this.#table = table;
  }

  /** It is as safe as `target`, and has one tablet. */
  static async create(client: KuduClient, name: string, target: KuduTable, label: string): Promise<void> {
    const comment = `Tidegate's work table for loading ${label}`.slice(0, 200);
    await client.createTable({ name, columns: COLUMNS, key: ['file', 'part'], replicas: target.replicas, comment });
  }

  static async open(client: KuduClient, name: string): Promise<Shelf> {
    const table = await client.findTable(name);
    if (!table) throw lost(name, 'is gone');
    return new Shelf(table);
  }

  /** Each call has an id of its own, so no stalled writer can reach a file that was accepted. */
  async put(path: string, rows: number): Promise<ShelvedFile> {
    const [id, hash] = [randomUUID(), createHash('sha256')];
    let part = 0;
    for await (const bytes of createReadStream(path, { highWaterMark: CELLS_PER_WRITE * MAX_CELL_BYTES })) {
      hash.update(bytes as Buffer);
      part += await this.#write(id, part, bytes as Buffer);
    }
    return { id, rows, sha256: hash.digest('hex') };
  }

  /** The paths of local copies, which are read from Kudu unless an earlier call has left them in `workFolder`. */
  async fetch(files: readonly ShelvedFile[], workFolder: string): Promise<string[]> {
    const folder = join(workFolder, 'kudu-files');
    const pathOf = ({ id }: ShelvedFile): string => join(folder, `${id}.parquet`);
    await mkdir(folder, { recursive: true });
    for (const file of files.filter((own) => !existsSync(pathOf(own)))) {
      const [partial, hash] = [join(folder, randomUUID()), createHash('sha256')];
      for await (const bytes of this.#read(file.id)) {
        hash.update(bytes);
        await appendFile(partial, bytes);
      }
      if (hash.digest('hex') !== file.sha256) throw lost(this.#table.name, 'no longer holds what was written to it');
      await rename(partial, pathOf(file));
    }
    return files.map(pathOf);
  }

  /** Notes which files count. The list may need many cells, so one more says where the latest lies. */
  async seal(files: readonly ShelvedFile[]): Promise<void> {
    const id = randomUUID();
    await this.#write(id, 0, Buffer.from(JSON.stringify(files)));
    await this.#write(SEALED, 0, Buffer.from(id));
  }

  async sealed(): Promise<ShelvedFile[]> {
    const id = await text(this.#read(SEALED));
    if (id === '') throw lost(this.#table.name, 'has lost its list of files');
    return JSON.parse(await text(this.#read(id))) as ShelvedFile[];
  }

  /** Returns how many cells it took. */
  async #write(id: string, firstPart: number, bytes: Buffer): Promise<number> {
    const rows = Array.from({ length: Math.ceil(bytes.length / MAX_CELL_BYTES) }, (_, at) => [
      id,
      firstPart + at,
      bytes.subarray(at * MAX_CELL_BYTES, (at + 1) * MAX_CELL_BYTES),
    ]);
    const [refused] = await this.#table.write('upsert', namesOf(COLUMNS), rows);
    if (!refused) return rows.length;
    throw new TidegateError('sink_failed', `the work table ${this.#table.name} refused a row: ${refused.message}`, {
      hint: 'Check that the tablet servers take cells of 64 KB, as they do by default.',
    });
  }

  async *#read(id: string): AsyncGenerator<Buffer> {
    const table = this.#table;
    const options = {
      columns: ['bytes'],
      predicates: [{ column: 'file', oneOf: [id] }],
      snapshot: await table.snapshot(),
    };
    for (const tablet of await table.tablets())
      for await (const page of table.scan(tablet.id, options)) yield Buffer.concat(page.rows().flat() as Uint8Array[]);
  }
}
