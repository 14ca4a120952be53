import { posix } from 'node:path';
import { messageOf, TidegateError } from '@tidegate/job';
import pLimit from 'p-limit';
import { unsupportedFile } from './errors.ts';
import { HIDDEN, MAX_ENTRIES } from './listing.ts';
import { hasWildcard } from './location.ts';
import type { FileEntry, FileStore } from './types.ts';

const CONCURRENT_LISTINGS = 8;

export type NameTest = (name: string) => boolean;

/** RE2 takes linear time, whatever the pattern. */
export async function nameTest(pattern: string, what: string): Promise<NameTest> {
  const { RE2JS } = await import('re2js');
  try {
    const compiled = RE2JS.compile(pattern, RE2JS.DOTALL);
    return (name) => compiled.matches(name);
  } catch (cause) {
    throw new TidegateError('bad_job', `Cannot read ${what}: ${messageOf(cause)}.`, {
      hint: 'Write `path` with wildcards, such as logs/*.csv, and `file_pattern` as a regular expression, such as .*\\.csv.',
      cause,
    });
  }
}

/** Hadoop's wildcards in one name, as a regular expression. */
export function globPattern(glob: string): string {
  const literal = (text: string): string => text.replaceAll(/[!-/:-@[-`{-~]/g, '\\$&');
  let depth = 0;
  return glob.replaceAll(/\\(.)|\[([!^]?)([^\]]+)\]|./gsu, (token, escaped?: string, not?: string, set?: string) => {
    if (set !== undefined) return `[${not && '^'}${set.split('-').map(literal).join('-')}]`;
    if (token === '*') return '.*';
    if (token === '?') return '.';
    if (token === '{' || (token === '}' && depth > 0)) {
      depth += token === '{' ? 1 : -1;
      return token === '{' ? '(?:' : ')';
    }
    return token === ',' && depth > 0 ? '|' : literal(escaped ?? token);
  });
}

/**
 * The files and folders that the wildcards in `written` select; `root` is that path made absolute.
 * Undefined if it has none, or exists as it is written.
 */
export async function expandWildcards(
  store: FileStore,
  root: string,
  written: string,
): Promise<FileEntry[] | undefined> {
  const names = posix
    .normalize(written.replace(/^[a-z\d]+:\/\/[^/]*/i, ''))
    .split('/')
    .filter(Boolean);
  const first = names.findIndex(hasWildcard);
  if (first < 0 || (await store.list(root))) return undefined;
  const globs = names.slice(first);
  let found: FileEntry[] = [
    { path: posix.join(root, ...globs.map(() => '..')), isFolder: true, bytes: 0, modifiedAt: 0 },
  ];
  for (const glob of globs) {
    const matches = await nameTest(globPattern(glob), `the wildcards in "${glob}"`);
    const folders = found.filter(({ isFolder }) => isFolder);
    let seen = 0;
    const lists = await pLimit(CONCURRENT_LISTINGS).map(folders, async ({ path: folder }) => {
      const entries = seen > MAX_ENTRIES ? [] : ((await store.list(folder)) ?? []);
      seen += entries.length;
      return entries.filter(
        ({ path }) => path !== folder && !HIDDEN.test(posix.basename(path)) && matches(posix.basename(path)),
      );
    });
    if (seen > MAX_ENTRIES)
      throw unsupportedFile(root, `covers more than ${MAX_ENTRIES} entries.`, 'Read a smaller part of it.');
    found = lists.flat();
    const closed = found.find(({ refusal }) => refusal);
    if (closed?.refusal) throw closed.refusal;
  }
  return found.sort((a, b) => (a.path < b.path ? -1 : 1));
}
