import { duckText } from '@tidegate/engine/contract';
import type { SizedText } from '../../../files/hive-type.ts';
import { NULL_PARTITION } from '../../../files/partitions.ts';
import type { Leaf } from './value.ts';

/** What the strings of a text table cannot hold. */
export type Delimited = {
  /** Characters that would end a field or a row. */
  marks: string[];
  /** A string that would read back as NULL. */
  nullText?: string;
};

/** The metastore keeps a partition's value in 256 characters, and HDFS a folder's name in 255 bytes. */
const MAX_FOLDER_NAME_BYTES = 255;
/** The characters that Hive writes as %XX in a folder's name. The pattern means the same in RE2. */
export const ESCAPED_IN_PATHS = String.raw`[\x00-\x1f\x7f"#%'*/:=?\\{\[\]^]`;
const ESCAPED = new RegExp(ESCAPED_IN_PATHS, 'g');

export function checkSize(text: string, size: SizedText | undefined, leaf: Leaf): void {
  const { maxCharacters, padded } = size ?? {};
  if (maxCharacters !== undefined)
    leaf.misfit(`length(${text}) > ${maxCharacters}`, text, `is longer than ${maxCharacters} characters`);
  if (padded)
    leaf.misfit(
      `suffix(${text}, ' ')`,
      text,
      'ends in a space, which CHAR drops',
      'Make the column a STRING, or trim the value.',
    );
}

export function checkDelimited(text: string, { marks, nullText }: Delimited, leaf: Leaf): void {
  const remedy =
    "Store the table as Parquet or ORC, or give it ESCAPED BY '\\\\' and 'serialization.escape.crlf'='true'.";
  const pattern = `[${marks.map((mark) => `\\x{${mark.charCodeAt(0).toString(16)}}`).join('')}]`;
  if (marks.length > 0)
    leaf.misfit(`regexp_matches(${text}, ${duckText(pattern)})`, text, 'holds a separator or a line break', remedy);
  if (nullText !== undefined)
    leaf.misfit(
      `${text} = ${duckText(nullText)}`,
      text,
      'is how the table writes NULL',
      'Store the table as Parquet or ORC, or change its serialization.null.format.',
    );
}

/** What `checkPartitionValue` would find wrong with a value of this key. */
export function partitionValueFault(key: string, text: string): string | undefined {
  if (text === '' || text === NULL_PARTITION) return 'reads back from a partition as NULL';
  if (text.endsWith(' ') || text.includes('\0')) return 'ends in a space or holds a zero byte, as no partition can';
  const bytes = Buffer.byteLength(text.replaceAll(ESCAPED, '%XX'));
  return bytes >= MAX_FOLDER_NAME_BYTES - key.length ? "is too long for a partition's folder" : undefined;
}

export function checkPartitionValue(text: string, leaf: Leaf): void {
  const remedy = 'Give such rows another value in the source, or NULL.';
  leaf.misfit(`${text} IN ('', ${duckText(NULL_PARTITION)})`, text, 'reads back from a partition as NULL', remedy);
  leaf.misfit(
    `suffix(${text}, ' ') OR contains(${text}, chr(0))`,
    text,
    'ends in a space or holds a zero byte, as no partition can',
    remedy,
  );
  const escaped = `regexp_replace(${text}, ${duckText(ESCAPED_IN_PATHS)}, '%XX', 'g')`;
  leaf.misfit(
    `strlen(${escaped}) >= ${MAX_FOLDER_NAME_BYTES - leaf.path.length}`,
    text,
    "is too long for a partition's folder",
    remedy,
  );
}
