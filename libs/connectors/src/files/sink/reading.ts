import { mkdtemp, rm } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import {
  leavesOf,
  type Measure,
  mergeProfiles,
  type Profile,
  type Segment,
  type StoredColumn,
} from '@tidegate/engine/contract';
import { profileSegment, segmentRowsIn } from '@tidegate/engine/measuring';
import { type Field, TidegateError } from '@tidegate/job';
import { sideBySide } from '../../hive/sink/publish/side-by-side.ts';
import { byteSource, download, readFooter } from '../fetch.ts';
import type { FormatOptions } from '../format.ts';
import { readBack } from '../read-back.ts';
import type { Columns } from './columns.ts';
import type { StoredFile } from './contents.ts';
import type { Target } from './target.ts';

const AT_ONCE = Math.min(4, availableParallelism());

type Place = Pick<Target, 'store' | 'context'>;

/** How a `file` source would read the sink's files. */
export type Reading = { options: FormatOptions; fields: Field[] };

/** A file, and where it lies now. */
export type PlacedFile = StoredFile & { path: string };

export const placedIn = (folder: string, files: readonly StoredFile[]): PlacedFile[] =>
  files.map((file) => ({ ...file, path: `${folder}/${file.name}` }));

/** Reads a file from the store, and returns the rows that it states. */
async function readFile(
  { store, context }: Place,
  { options, fields }: Reading,
  file: PlacedFile,
  emit: (segment: Segment) => Promise<void>,
): Promise<number> {
  if (file.bytes === 0) return 0;
  const folder = await mkdtemp(join(context.workFolder, 'read-back-'));
  try {
    const path = store.isLocal ? file.path : join(folder, 'stored');
    if (!store.isLocal) await download(store, file, path);
    const compression = file.name.endsWith('.gz') ? 'gzip' : undefined;
    return (await readBack(path, { ...options, compression }, { columns: fields, folder, emit }, context)).rows;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Hands `use` each segment of the files, with its folder's values, and without any figures from a footer. */
async function eachSegment(
  target: Place,
  reading: Reading,
  files: readonly PlacedFile[],
  keys: Columns['keys'],
  use: (segment: Segment) => Promise<void>,
): Promise<void> {
  const read = async (file: PlacedFile): Promise<void> => {
    let rows = 0;
    const stated = await readFile(target, reading, file, (segment) => {
      if (segment.format !== 'parquet') throw new Error('only Parquet can be measured');
      rows += segment.rows;
      const columns: [string, StoredColumn][] = keys.map(({ name }) => [
        name,
        { constant: file.partition[name] ?? null },
      ]);
      for (const [name, stored] of Object.entries(segment.columns))
        columns.push([name, 'field' in stored ? { field: stored.field, type: stored.type } : stored]);
      return use({ ...segment, figuresFollow: false, columns: Object.fromEntries(columns) });
    });
    if (rows === stated) return;
    throw new TidegateError('sink_failed', `${rows} rows were read back from ${file.path}, which holds ${stated}`, {
      hint: 'Run the job again.',
    });
  };
  await sideBySide(files, read, AT_ONCE);
}

const measuresOf = ({ loaded }: Columns): Measure[] =>
  loaded.map(({ measure }) => ({ ...measure, from: measure.name, fill: null }));

export async function measureFiles(
  target: Place,
  options: FormatOptions,
  columns: Columns,
  files: readonly PlacedFile[],
): Promise<Profile> {
  const measures = measuresOf(columns);
  const leaves = leavesOf(measures);
  let profile = mergeProfiles(leaves, []);
  await eachSegment(target, { options, fields: columns.fields }, files, columns.keys, async (segment) => {
    const own = await profileSegment(segment, measures, [], target.context);
    profile = mergeProfiles(leaves, [profile, own]);
  });
  return profile;
}

export async function spelledRows(
  target: Place,
  options: FormatOptions,
  columns: Columns,
  files: readonly PlacedFile[],
  buckets: number[],
): Promise<string[]> {
  const rows: string[][] = [];
  await eachSegment(target, { options, fields: columns.fields }, files, columns.keys, async (segment) => {
    rows.push(await segmentRowsIn(segment, measuresOf(columns), buckets, target.context));
  });
  return rows.flat();
}

/** A file that is damaged, or of another format, counts as empty: replacing it must stay possible. */
export async function countRows(target: Target, reading: Reading, files: readonly PlacedFile[]): Promise<number> {
  const { format } = reading.options;
  const problems: string[] = [];
  const rowsOf = async (file: PlacedFile): Promise<number> =>
    file.bytes > 0 && (format === 'parquet' || format === 'orc')
      ? (await readFooter(byteSource(target.store, file), format)).rows
      : readFile(target, reading, file, () => Promise.resolve());
  const count = (file: PlacedFile): Promise<number> =>
    rowsOf(file).catch((error: unknown) => {
      if (!(error instanceof TidegateError) || !['bad_data', 'bad_job', 'unsupported'].includes(error.code))
        throw error;
      problems.push(file.name);
      return 0;
    });
  const counts = await sideBySide(files, count, AT_ONCE);
  if (problems.length > 0) {
    const which = `${problems[0]}${problems.length > 1 ? ` and ${problems.length - 1} more` : ''}`;
    target.context.note(`The old rows in ${which} were not counted: they are not of this sink's format and columns.`);
  }
  return counts.reduce((sum, rows) => sum + rows, 0);
}
