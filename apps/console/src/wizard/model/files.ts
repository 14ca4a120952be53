// What a source or a sink of files has in place of a table.
import { sinkOptionsSchema } from '@tidegate/job';
import { SINK, SOURCE, type TaskFile, type TaskView } from './document.ts';

export const isFiles = (end: { type?: string | undefined } | undefined): boolean => end?.type === 'file';

/** Any other option belongs to some formats only, and the rest would refuse it. */
const OF_EVERY_FORMAT = new Set([
  ...Object.keys(sinkOptionsSchema.shape),
  ...`type name from connection path format partition partition_folders file_pattern partition_by
  keep_partition_columns only_written_partitions if_exists max_rows_per_file file_prefix follow start settle
  list_every on_change`.split(/\s+/),
]);

export function setFormat(file: TaskFile, end: 'source' | 'sink', format: string): void {
  const [step, path] = [file.view[end], end === 'source' ? SOURCE : SINK];
  if (step['format'] === format) return;
  for (const option of Object.keys(step)) if (!OF_EVERY_FORMAT.has(option)) file.set([...path, option], undefined);
  file.set([...path, 'format'], format);
}

const BY_EXTENSION: [RegExp, string][] = [
  [/\.[ct]sv\b/i, 'csv'],
  [/\.(jsonl?|ndjson)\b/i, 'json'],
  [/\.parquet\b/i, 'parquet'],
  [/\.orc\b/i, 'orc'],
  [/\.avro\b/i, 'avro'],
];

export const formatOfName = (path: string): string | undefined =>
  BY_EXTENSION.find(([pattern]) => pattern.test(path))?.[1];

const foldersOf = ({ sink }: TaskView): string[] => (typeof sink.scope === 'object' ? Object.keys(sink.scope) : []);

/** Files are replaced a folder at a time, so the scope's columns become folders. */
export function followFolders(file: TaskFile, before: TaskView): void {
  const after = file.view;
  const textOf = (names: unknown): string => JSON.stringify([names ?? []].flat());
  const was = textOf(before.sink['partition_by']);
  const wasSuggested = was === textOf(foldersOf(before)) && was === textOf(after.sink['partition_by']);
  if (!isFiles(after.sink) || (isFiles(before.sink) && !wasSuggested)) return;
  const folders = foldersOf(after);
  file.set([...SINK, 'partition_by'], folders.length > 0 ? folders : undefined);
}
