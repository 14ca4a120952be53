import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('../../..', import.meta.url));

export const pathOf = (file: string) => join(ROOT, file);
export const read = (file: string) => readFileSync(pathOf(file), 'utf8');

const git = (...args: string[]) => execFileSync('git', args, { cwd: ROOT, encoding: 'utf8' });

/** The files that match git's patterns, new ones included. */
export const filesOf = (...patterns: string[]) =>
  git('ls-files', '-z', '--cached', '--others', '--exclude-standard', '--', ...patterns)
    .split('\0')
    .filter((file) => file && existsSync(pathOf(file)));

/** Every match of an expression in those files. */
export const matchesOf = (expression: string, ...patterns: string[]) =>
  git('grep', '--untracked', '-z', '-I', '-o', '-E', expression, '--', ...patterns)
    .trimEnd()
    .split('\n')
    .map((line) => line.split('\0'))
    .map(([file, text]) => ({ file, text }));
