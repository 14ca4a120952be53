// What a cursor remembers: how far each file is read, and how to know that file again under any name.
import type { Cursor } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import * as z from 'zod';

export const MAX_FILES = 1000;
const MAX_CLOSED_FILES = 100;

/** From, to, and a digest of the bytes between. */
const spanSchema = z.tuple([z.int(), z.int(), z.string()]);
export type Span = z.output<typeof spanSchema>;

export const entrySchema = z.object({
  /** The followed path that the file has, or had before it was rotated. */
  family: z.string(),
  /** Where it was last seen, if that is not `family`. */
  path: z.string().optional(),
  inode: z.string(),
  /** Its time of birth, where the file system keeps one. */
  born: z.string().optional(),
  /** On the disk: its bytes, and its modification time in microseconds. */
  stored: z.int(),
  modified: z.int(),
  /** These two count unpacked bytes. */
  size: z.int(),
  offset: z.int(),
  /** Its first bytes, and those before `offset`. */
  head: spanSchema,
  mark: spanSchema,
  /** A `copy` repeats another file, and an `ignored` one is from before the start or given up. Neither is read. */
  state: z.enum(['live', 'rotated', 'deleted', 'finished', 'copy', 'ignored']),
  /** Whole lines were seen after `offset`. */
  hasMore: z.literal(true).optional(),
  /** A copy of it was seen, so its truncation is expected, and `offset` may lie beyond that copy's end. */
  isCopied: z.literal(true).optional(),
});
export type Entry = z.output<typeof entrySchema>;
export type Anchor = Pick<Entry, 'head' | 'mark'>;

export const positionSchema = z.object({
  /** Rotated files that are no newer are done with, and have no entry. */
  horizon: z.int(),
  /** Those of a family are in the order of reading. */
  files: z.array(entrySchema),
  host: z.string().optional(),
});
export type Position = z.output<typeof positionSchema>;

export const isSkipped = ({ state }: Entry): boolean => state === 'copy' || state === 'ignored';
export const isClosed = (entry: Entry): boolean => entry.state === 'finished' || isSkipped(entry);
export const pathOf = ({ path, family }: Entry): string => path ?? family;
export const nameOf = (entry: Entry): string => (entry.state === 'live' ? entry.family : pathOf(entry));

/** The oldest rotated files give way to a horizon. `isRotated` leaves out those that `path` will always list. */
export function boundedPosition(
  { horizon, files }: Position,
  isRotated: (entry: Entry) => boolean,
  nowMs: number,
): Position {
  const old = files
    .filter((entry) => isClosed(entry) && isRotated(entry) && entry.modified < nowMs * 1000)
    .toSorted((a, b) => b.modified - a.modified)
    .slice(MAX_CLOSED_FILES);
  const dropped = new Set(old);
  const kept = files.filter((entry) => !dropped.has(entry));
  if (kept.length > MAX_FILES) throw tooManyFiles(MAX_FILES);
  return { horizon: Math.max(horizon, old[0]?.modified ?? 0), files: kept };
}

export const tooManyFiles = (limit: number): TidegateError =>
  new TidegateError('unsupported', `\`path\` covers more than ${limit} files.`, {
    hint: 'Narrow the wildcards, or move old files away. For files that arrive whole, use a file source with `follow: true`.',
  });

export function cursorAt(position: Position): Cursor {
  const open = position.files.filter(({ state }) => state === 'live' || state === 'rotated');
  const value = open.map((entry) => `${nameOf(entry)}:${entry.offset}`).join(', ') || 'beginning';
  // As it will be read back, with no key for an undefined value.
  return { value, detail: JSON.parse(JSON.stringify(position)) as Position };
}

/** Where to begin in the files that exist, or offsets by path. */
export type Start = 'beginning' | 'end' | Map<string, number>;

export function startOf(value: string): Start {
  if (value === 'beginning' || value === 'end') return value;
  const places = [...value.matchAll(/(.+?):(\d{1,15})(?:,\s*|$)/gsy)];
  if (places.map(([text]) => text).join('') === value && places.length > 0)
    return new Map(places.map(([, path = '', offset]) => [path, Number(offset)]));
  throw new TidegateError('bad_usage', `the cursor "${value}" is not a place in the files`, {
    hint: 'Reset it to beginning, to end, or to paths and offsets such as /var/log/app.log:1024.',
  });
}
