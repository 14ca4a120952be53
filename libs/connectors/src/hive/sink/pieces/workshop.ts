import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import {
  duckName,
  duckPath,
  duckText,
  leavesOf,
  mapStoredScalars,
  type Measure,
  type Profile,
  type RunContext,
  type Segment,
  type StoredColumn,
  type StoredScalar,
} from '@tidegate/engine/contract';
import { profileSegment, segmentRowsIn } from '@tidegate/engine/measuring';
import type { Field } from '@tidegate/job';
import { openParquet } from '../../../files/parquet/local-file.ts';
import type { PartitionValues } from '../../../files/partitions.ts';
import { fieldOf } from '../../column-types.ts';
import type { LoadedColumn } from '../plan/columns.ts';
import { isReadRaw } from '../values/read.ts';
import { convertColumn, fileFields } from '../values/row.ts';
import type { Delimited } from '../values/text-limits.ts';
import { type FinePaths, fileType, writtenType } from '../values/types.ts';
import { fieldsAsStored } from './as-stored.ts';
import { saveForHive, saveRaw, suitsHive } from './footers.ts';
import { isAboutBadUtf8, queryDuckDb } from './query.ts';
import { type ConvertedColumn, judge, partitionKey, survey } from './survey.ts';

/** A local Parquet file that Hive can read, with rows of one partition. */
export interface Piece {
  path: string;
  partition: PartitionValues;
  rows: number;
  bytes: number;
  fine: FinePaths;
  /** Read from the finished file. Absent where it is rewritten, since it is then those files that are measured. */
  profile?: Profile;
}

export interface Blueprint {
  columns: LoadedColumn[];
  delimited?: Delimited;
  isOrc?: boolean;
  keepsInstants?: boolean;
  /** The codec that the table asks for. */
  codec?: string;
  /**
   * `table`: the pieces become its files. `hive`: Hive rewrites them. `files`: the file sink does. `measuring`: they
   * hold what a table has already.
   */
  purpose: 'table' | 'hive' | 'files' | 'measuring';
}

const PARTITION_FIELD = 'tidegate partition';

export const parquet = (paths: string[]): string =>
  `read_parquet([${paths.map(duckPath).join(', ')}], hive_partitioning = false) AS file`;

export function withStringsAsBytes({ columns }: Segment): Segment['columns'] {
  const asBytes = (scalar: StoredScalar): StoredScalar =>
    scalar.kind === 'string' ? { ...scalar, kind: 'binary' } : scalar;
  return Object.fromEntries(
    Object.entries(columns).map(([name, stored]) => [
      name,
      'field' in stored ? { field: stored.field, type: mapStoredScalars(stored.type, asBytes) } : stored,
    ]),
  );
}

export const hasRawTimes = ({ columns }: Segment): boolean =>
  Object.values(columns).some(
    (stored) => 'field' in stored && leavesOf([{ name: '', type: stored.type }]).some(({ type }) => isReadRaw(type)),
  );

/** Hive reads 64-bit timestamps only since version 4, but every version casts text. */
export const carriedAsText = (columns: readonly LoadedColumn[]): string[] =>
  columns.filter((column) => !column.isPartition && /^(date|timestamp)$/.test(column.type)).map(({ name }) => name);

/** Turns segments into pieces, in a local folder of its own. */
export class Workshop {
  readonly #context: RunContext;
  readonly #blueprint: Blueprint;
  readonly #asText: string[];
  readonly #fields: Field[];
  #folder?: Promise<string>;
  #names = 0;

  constructor(context: RunContext, blueprint: Blueprint) {
    this.#context = context;
    this.#blueprint = blueprint;
    this.#asText = blueprint.purpose === 'hive' ? carriedAsText(blueprint.columns) : [];
    this.#fields = fileFields(blueprint.columns, this.#asText);
  }

  async newPath(): Promise<string> {
    this.#folder ??= mkdtemp(join(this.#context.workFolder, 'hive-'));
    return join(await this.#folder, String(this.#names++));
  }

  async close(): Promise<void> {
    if (this.#folder) await rm(await this.#folder, { recursive: true, force: true });
  }

  /** `admit` may refuse a partition, before anything is written. */
  async cut(segment: Segment, admit: (partition: PartitionValues) => void = () => {}): Promise<Piece[]> {
    if (segment.rows === 0) return [];
    if (segment.format !== 'parquet') throw new Error('a source gave ORC where Parquet was asked for');
    return this.#cut(segment, false, admit).catch((error: unknown) => {
      if (!isAboutBadUtf8(error)) throw error;
      return this.#cut({ ...segment, columns: withStringsAsBytes(segment) }, true, admit);
    });
  }

  /** Makes one piece of several that have the same partition and `fine`, and removes them. `force` rewrites even one. */
  async merge(pieces: readonly [Piece, ...Piece[]], force = false): Promise<Piece> {
    const [first] = pieces;
    if (pieces.length === 1 && !force) return first;
    const path = await this.newPath();
    await this.#copy(this.#unchanged(first), parquet(pieces.map((piece) => piece.path)), path);
    for (const piece of pieces) await rm(piece.path);
    return this.#finish(path, first.partition, first.fine);
  }

  /** Cuts a piece into pieces of at most `rows` rows, in order. */
  async slice(piece: Piece, rows: number): Promise<Piece[]> {
    if (piece.rows <= rows) return [piece];
    const [path, key] = [await this.newPath(), duckName(PARTITION_FIELD)];
    const selected = [...this.#unchanged(piece), `(row_number() OVER () - 1) // ${rows} AS ${key}`];
    await this.#copy(selected, parquet([piece.path]), path, `, PARTITION_BY (${key})`);
    await rm(piece.path);
    const names = (await readdir(path, { recursive: true })).filter((name) => name.endsWith('.parquet'));
    const slices: Piece[] = [];
    for (const name of names.toSorted(new Intl.Collator('en', { numeric: true }).compare))
      slices.push(await this.#finish(join(path, name), piece.partition, piece.fine));
    return slices;
  }

  /** A piece with the columns and no rows. */
  async empty(): Promise<Piece> {
    const [path, nulls] = [await this.newPath(), this.#fields.map(() => 'NULL')];
    await this.#copy(this.#typed(nulls, []), 'range(0)', path);
    return this.#finish(path, {}, []);
  }

  profile(piece: Piece): Promise<Profile> {
    return profileSegment(this.#segmentOf(piece), this.#measures(), [], this.#context);
  }

  rowsIn(piece: Piece, buckets: number[]): Promise<string[]> {
    return segmentRowsIn(this.#segmentOf(piece), this.#measures(), buckets, this.#context);
  }

  async #cut(segment: Segment, stringsAsBytes: boolean, admit: (partition: PartitionValues) => void): Promise<Piece[]> {
    const { columns, purpose, codec } = this.#blueprint;
    const file = await openParquet(segment.path);
    const raw = stringsAsBytes || hasRawTimes(segment) ? await this.newPath() : undefined;
    try {
      if (raw) await saveRaw(file, stringsAsBytes, raw);
      const from = parquet([raw ?? segment.path]);
      const { partitions, findings } = await survey(this.#context, from, this.#converted(segment, []));
      const fine = purpose === 'measuring' ? [] : judge(findings, segment.origin);
      for (const partition of partitions.values()) admit(partition);

      const [only, ...others] = partitions.values();
      const stored = fieldsAsStored(columns, segment, fine, this.#context.timezone);
      if (
        only &&
        others.length === 0 &&
        purpose !== 'hive' &&
        stored &&
        suitsHive(file, stored.placed, stored.spare, codec)
      ) {
        const path = await this.newPath();
        const bytes = await saveForHive(file, stored.placed, fine, path);
        return [await this.#measured({ path, partition: only, rows: Number(file.metadata.field_3), bytes, fine })];
      }
      return await this.#rewrite(from, this.#converted(segment, fine), partitions, fine);
    } finally {
      if (raw) await rm(raw, { force: true });
    }
  }

  async #rewrite(
    from: string,
    columns: ConvertedColumn[],
    partitions: Map<string, PartitionValues>,
    fine: FinePaths,
  ): Promise<Piece[]> {
    const sqlOf = (isPartition: boolean): string[] =>
      columns.filter(({ column }) => column.isPartition === isPartition).map(({ sql }) => sql);
    const [selected, path] = [this.#typed(sqlOf(false), fine), await this.newPath()];
    const [only, ...others] = partitions.values();
    if (only && others.length === 0) {
      await this.#copy(selected, from, path);
      return [await this.#finish(path, only, fine)];
    }
    const key = duckName(PARTITION_FIELD);
    await this.#copy([...selected, `${partitionKey(sqlOf(true))} AS ${key}`], from, path, `, PARTITION_BY (${key})`);
    const pieces: Piece[] = [];
    for (const folder of await readdir(path)) {
      const partition = partitions.get(folder.slice(folder.indexOf('=') + 1));
      if (!partition) throw new Error('rows were written to a partition that the survey did not find');
      for (const name of await readdir(join(path, folder)))
        pieces.push(await this.#finish(join(path, folder, name), partition, fine));
    }
    return pieces;
  }

  #converted(segment: Segment, fine: FinePaths): ConvertedColumn[] {
    const { columns, delimited, isOrc, keepsInstants } = this.#blueprint;
    const settings = { zone: this.#context.timezone, delimited, isOrc, keepsInstants, fine, asText: this.#asText };
    return columns.map((column) => {
      const { from } = column.measure;
      return { column, ...convertColumn(column, from === undefined ? undefined : segment.columns[from], settings) };
    });
  }

  #unchanged({ fine }: Piece): string[] {
    const values = this.#fields.map(({ name }) => `file.${duckName(name)}`);
    return this.#typed(values, fine);
  }

  #typed(values: string[], fine: FinePaths): string[] {
    return this.#fields.map(
      ({ name, type }, at) => `(${values[at]})::${fileType(type, name, fine)} AS ${duckName(name)}`,
    );
  }

  async #copy(selected: string[], from: string, path: string, options = ''): Promise<void> {
    const format = `FORMAT parquet, COMPRESSION ${this.#blueprint.codec ?? 'snappy'}, WRITE_BLOOM_FILTER false`;
    await queryDuckDb(
      this.#context,
      `COPY (SELECT ${selected.join(', ')} FROM ${from}) TO ${duckText(path)} (${format}${options})`,
    );
  }

  async #finish(path: string, partition: PartitionValues, fine: FinePaths): Promise<Piece> {
    const file = await openParquet(path);
    const placed = this.#fields.map((field) => ({ ...field, field: field.name }));
    const bytes = await saveForHive(file, placed, fine, path);
    return this.#measured({ path, partition, rows: Number(file.metadata.field_3), bytes, fine });
  }

  async #measured(piece: Piece): Promise<Piece> {
    const { purpose } = this.#blueprint;
    return purpose === 'hive' || purpose === 'files' ? piece : { ...piece, profile: await this.profile(piece) };
  }

  #measures(): Measure[] {
    return this.#blueprint.columns.map(({ measure }) => ({ ...measure, from: measure.name, fill: null }));
  }

  #segmentOf({ path, rows, partition, fine }: Piece): Segment {
    const columns = this.#blueprint.columns.map((column): [string, StoredColumn] => {
      const { name, isPartition, measure } = column;
      if (isPartition) return [name, { constant: partition[name] ?? null }];
      return [name, { field: name, type: writtenType(fieldOf(column).type, measure.type, name, fine) }];
    });
    return { path, format: 'parquet', rows, columns: Object.fromEntries(columns) };
  }
}
