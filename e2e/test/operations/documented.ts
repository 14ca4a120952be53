import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { newFolder, ROOT } from '../harness.ts';
import type { Platform } from '../platform/platform.ts';

const page = readFileSync(join(ROOT, 'docs/operations.md'), 'utf8');
const blocks = [...page.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);

/** An operator's folder. It runs the block of docs/operations.md that begins with these words, as it stands there. */
export function newShell() {
  const cwd = newFolder();
  writeFileSync(join(cwd, 'tidegate'), `#!/bin/sh\nexec '${process.execPath}' '${ROOT}/dist/tidegate.js' "$@"\n`, {
    mode: 0o755,
  });
  async function run({ env }: Platform, words: string, programs = cwd) {
    const block = blocks.find((own) => own.startsWith(words));
    if (!block) throw new Error(`docs/operations.md has no block that begins with ${words}`);
    const PATH = [cwd, programs, env['PATH']].join(delimiter);
    return (await promisify(execFile)('sh', ['-ec', block], { cwd, env: { ...env, PATH } })).stdout;
  }
  return { cwd, run };
}
