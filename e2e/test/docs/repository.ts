import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('../../..', import.meta.url));

export const pathOf = (file: string) => join(ROOT, file);
export const read = (file: string) => readFileSync(pathOf(file), 'utf8');

/** The files that match git's patterns, new ones included. */
export const filesOf = (...patterns: string[]) =>
  execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--', ...patterns], {
    cwd: ROOT,
  })
    .toString()
    .split('\0')
    .filter((file) => file && existsSync(pathOf(file)));
