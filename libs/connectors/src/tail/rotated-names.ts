import { extname } from 'node:path';
import { compressionOf, OTHER_PACKINGS } from '../files/text/codecs.ts';

export const isPacked = (path: string): boolean => compressionOf(path, {}) !== 'none' || OTHER_PACKINGS.test(path);

/** `.1` and `-20260131` are rotation's marks, but `worker-1` is a name of its own. */
const STAMP = /^(\.old|\.\d[\d._:T-]*|[_-]\d{4}[_-]?\d\d[\d._:T-]*)$/;

function unstamped(name: string): string[] {
  return [...name.matchAll(/[._-]/g)]
    .filter(({ index }) => index > 0 && STAMP.test(name.slice(index)))
    .map(({ index }) => name.slice(0, index));
}

/** The names that a file may have had before rotation, the shortest first: `app.log` for `app-2026-01-31.log.gz`. */
export function liveNamesOf(name: string): string[] {
  const plain = isPacked(name) ? name.slice(0, name.length - extname(name).length) : name;
  const extension = /\.[a-z]\w*$/i.exec(plain)?.[0];
  const stems = extension ? unstamped(plain.slice(0, -extension.length)).map((stem) => stem + extension) : [];
  return [...unstamped(plain), ...stems, ...(plain === name ? [] : [plain])];
}

/** For files of one age: `app.log.2` comes before `app.log.1`, and an earlier date before a later one. */
export function olderFirst(a: string, b: string): number {
  const numberOf = (path: string): number => Number(/\D\.(\d{1,3})(\.[a-z]\w*)*$/i.exec(path)?.[1] ?? 0);
  return numberOf(b) - numberOf(a) || (a < b ? -1 : 1);
}
