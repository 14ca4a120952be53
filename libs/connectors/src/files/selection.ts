import { posix } from 'node:path';
import { TidegateError, type Field, type LogicalType } from '@tidegate/job';
import pLimit from 'p-limit';
import type { FileSourceConfig } from './config.ts';
import { sameName } from './layout.ts';
import { listDataFiles } from './listing.ts';
import { expandWildcards, nameTest } from './name-patterns.ts';
import { parsePartitionPath, partitionEntries, partitionMatcher, type PartitionValues } from './partitions.ts';
import type { FileEntry, FileStore } from './types.ts';

const CONCURRENT_WALKS = 4;

export const notFound = (store: FileStore, path: string): TidegateError =>
  new TidegateError('not_found', `${store.identity}${path} does not exist.`, { hint: 'Check `path`.' });

export type PartitionedFile = FileEntry & { partition: PartitionValues };

export interface Selection {
  files: PartitionedFile[];
  partitionColumns: Field[];
  /** Where the filter selects nothing: a file that it left out, to learn the columns from. */
  example?: PartitionedFile;
}

/** A file, and the path that it was found under. */
type Found = FileEntry & { top: string };

export interface Selector extends Partial<
  Pick<FileSourceConfig, 'path' | 'partition' | 'partition_folders' | 'file_pattern'>
> {
  declared?: Field[];
  isLeftOut?: (path: string) => boolean;
}

/** Walks a folder of `name=value` folders, entering only those that the filter can select. */
export async function selectFiles(store: FileStore, root: string, selector: Selector = {}): Promise<Selection> {
  const {
    partition: filter = {},
    partition_folders: folders = 'below',
    declared = [],
    file_pattern: pattern,
  } = selector;
  const typeOf = (name: string): LogicalType =>
    declared.find((column) => sameName(column.name, name))?.type ?? { kind: 'string' };
  const columnsOf = (names: string[]): Field[] => names.map((name) => ({ name, type: typeOf(name) }));
  function folderOf({ path, top }: Found): string {
    if (folders === 'all') return posix.dirname(path);
    return folders === 'none' || path === top ? '' : posix.relative(top, posix.dirname(path));
  }
  const namesOf = (file: Found): string[] => partitionEntries(folderOf(file)).map(([name]) => name);
  const partitioned = (file: Found): PartitionedFile => ({ ...file, partition: parsePartitionPath(folderOf(file)) });
  const isNamed = pattern === undefined ? () => true : await nameTest(pattern, '`file_pattern`');
  const foundIn = (top: string, files: FileEntry[]): Found[] =>
    files
      .filter(({ path, bytes }) => bytes > 0 && isNamed(posix.basename(path)) && !selector.isLeftOut?.(path))
      .map((file) => ({ ...file, top }));

  const conditions = Object.entries(filter).map(([name, condition]) => ({
    name,
    matches: partitionMatcher(columnsOf([name]), { [name]: condition }),
  }));
  const pruned: { top: string; path: string }[] = [];
  async function walk(top: string): Promise<Found[]> {
    const files = await listDataFiles(store, top, (path) => {
      const values = parsePartitionPath(posix.basename(path));
      const [column = ''] = Object.keys(values);
      const isWanted = conditions.every(({ name, matches }) => !sameName(name, column) || matches(values));
      if (!isWanted) pruned.push({ top, path });
      return isWanted;
    });
    if (!files) throw notFound(store, top);
    return foundIn(top, files);
  }
  const matched = await expandWildcards(store, root, selector.path ?? '');
  if (matched?.length === 0) throw notFound(store, root);
  const lists = await pLimit(CONCURRENT_WALKS).map(
    matched ?? [{ path: root, isFolder: true, bytes: 0, modifiedAt: 0 }],
    async (entry) => (entry.isFolder ? walk(entry.path) : foundIn(entry.path, [entry])),
  );
  const found = lists.flat();

  let [first] = found;
  // The last partition is the likeliest to have today's columns.
  for (const { top, path } of first ? [] : pruned.sort((a, b) => (a.path < b.path ? 1 : -1))) {
    [first] = foundIn(top, (await listDataFiles(store, path)) ?? []);
    if (first) break;
  }
  if (!first) return { files: [], partitionColumns: columnsOf(Object.keys(filter)) };

  const names = namesOf(first);
  const hint =
    'Keep all files under the same name=value folders, point `path` at a part that is, or set `partition_folders: none`.';
  if (new Set(names.map((name) => name.toLowerCase())).size < names.length) {
    throw new TidegateError('bad_data', `${first.path} names a partition column twice.`, { hint });
  }
  const stray = found.find((file) => !sameName(namesOf(file).join('/'), names.join('/')));
  if (stray) {
    throw new TidegateError('bad_data', `${first.path} and ${stray.path} are not partitioned alike.`, { hint });
  }
  const partitionColumns = columnsOf(names);
  const matches = partitionMatcher(partitionColumns, filter);
  const files = found.map(partitioned).filter((file) => matches(file.partition));
  return { files, partitionColumns, example: files.length === 0 ? partitioned(first) : undefined };
}
