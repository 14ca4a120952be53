import { unsupportedFile } from '../errors.ts';
import type { Compression, DataFile, FileFormat, LineOptions } from '../types.ts';

/** Hadoop picks a text file's codec by its extension. */
const EXTENSIONS: [RegExp, Compression][] = [
  [/\.gz$/i, 'gzip'],
  [/\.deflate$/i, 'deflate'],
  [/\.zstd?$/i, 'zstd'],
  [/\.bz2$/i, 'bzip2'],
];
export const OTHER_PACKINGS = /\.(lz4|lzo|lzo_deflate|snappy|xz|zip|7z|rar|tgz|tar(\.\w+)?)$/i;

export const compressionOf = (path: string, { compression }: Pick<LineOptions, 'compression'>): Compression =>
  compression ?? EXTENSIONS.find(([extension]) => extension.test(path))?.[1] ?? 'none';

/** Whether a table's file is better read here than by its server, which inflates the other codecs faster. */
export function canReadFile(format: FileFormat, path: string): boolean {
  if (format.kind !== 'text') return true;
  const isAscii = [...format.separators, format.escape ?? ''].every((mark) => /^[\0-\x7f]?$/.test(mark));
  return isAscii && !OTHER_PACKINGS.test(path) && ['none', 'gzip'].includes(compressionOf(path, format));
}

export function assertReadable({ format, path }: DataFile): void {
  const packing = 'headerLines' in format && !format.compression && OTHER_PACKINGS.exec(path)?.[1];
  if (!packing) return;
  throw unsupportedFile(
    path,
    `is packed as ${packing}. Text can be read plain or as gzip, deflate, zstd or bzip2.`,
    'Unpack it, leave it out with `file_pattern`, or read its table with a `hive` source.',
  );
}
