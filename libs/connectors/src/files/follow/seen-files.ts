// The cursor of a followed folder: every file that was read and is still there. Times cannot stand in for the
// list, since a file may be moved in with any.
import { createHash } from 'node:crypto';
import type { Cursor } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import * as z from 'zod';
import type { FileEntry } from '../types.ts';

export const MAX_FOLLOWED_FILES = 100_000;
const KEY_LENGTH = 11;
const VERSION_LENGTH = 5;
/** The version of a file that was there before the start. It may have been half written then. */
const PASSED_OVER = '~';
const detailSchema = z.object({ files: z.string(), newest: z.number() });

const digestOf = (text: string, length: number): string =>
  createHash('sha256').update(text).digest('base64url').slice(0, length);

/** A file's name and contents, as they are remembered. */
export type Marked<File = FileEntry> = { file: File; key: string; version: string };

export const marked = <File extends FileEntry>(file: File): Marked<File> => ({
  file,
  key: digestOf(file.path, KEY_LENGTH),
  version: digestOf(`${file.bytes} ${file.modifiedAt}`, VERSION_LENGTH),
});

const passedOver = (version: string): string => PASSED_OVER + version.slice(1);

export class SeenFiles {
  /** By key. */
  readonly versions: ReadonlyMap<string, string>;
  readonly #newest: number;

  private constructor(versions: ReadonlyMap<string, string>, newest: number) {
    this.versions = versions;
    this.#newest = newest;
  }

  static saved(detail: unknown): SeenFiles {
    const { files, newest } = detailSchema.parse(detail);
    const versions = new Map<string, string>();
    for (let at = 0; at < files.length; at += KEY_LENGTH + VERSION_LENGTH)
      versions.set(files.slice(at, at + KEY_LENGTH), files.slice(at + KEY_LENGTH, at + KEY_LENGTH + VERSION_LENGTH));
    return new SeenFiles(versions, newest);
  }

  /** `start` is `beginning`, `end`, or ends in a time. The files that are no newer are passed over. */
  static at(start: string, listed: readonly Marked[]): SeenFiles {
    const time = Date.parse(/\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/.exec(start)?.[0] ?? '');
    const last = start === 'end' ? Infinity : start === 'beginning' ? -Infinity : time;
    if (Number.isNaN(last)) {
      throw new TidegateError('bad_usage', `the cursor "${start}" is not a place among the files`, {
        hint: 'Reset it to beginning, to end, or to a time such as 2026-01-31T10:00:00Z.',
      });
    }
    const old = listed.filter(({ file }) => file.modifiedAt <= last);
    return new SeenFiles(new Map(), 0).with(old.map((own) => ({ ...own, version: passedOver(own.version) })));
  }

  stateOf({ key, version }: Marked): 'new' | 'seen' | 'changed' {
    const known = this.versions.get(key);
    if (known === version || known === passedOver(version)) return 'seen';
    return known === undefined || known.startsWith(PASSED_OVER) ? 'new' : 'changed';
  }

  /** With `listed`, the files that have gone are forgotten. */
  with(added: readonly Marked[], listed?: readonly Marked[]): SeenFiles {
    const present = listed && new Set(listed.map(({ key }) => key));
    const versions = new Map([...this.versions].filter(([key]) => present?.has(key) ?? true));
    for (const { key, version } of added) versions.set(key, version);
    return new SeenFiles(
      versions,
      added.reduce((newest, { file }) => Math.max(newest, file.modifiedAt), this.#newest),
    );
  }

  get cursor(): Cursor {
    const { size } = this.versions;
    const files = [...this.versions].map(([key, version]) => key + version).join('');
    const value =
      size === 0 ? 'beginning' : `${size} file${size === 1 ? '' : 's'} up to ${new Date(this.#newest).toISOString()}`;
    return { value, detail: { files, newest: this.#newest } };
  }
}
