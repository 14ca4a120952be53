// Packs and installs the last commit. TIDEGATE_TEST_INSTALLS names a folder in which to keep and reuse the results.
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { ROOT } from '../harness.ts';
import { Account } from './accounts.ts';

const kept = process.env['TIDEGATE_TEST_INSTALLS'];
export const WORK = kept ?? mkdtempSync(join(tmpdir(), 'tidegate-install-'));
mkdirSync(WORK, { recursive: true });
chmodSync(WORK, 0o755);
if (!kept) afterAll(() => rmSync(WORK, { recursive: true }));

/** The machine's settings for npm and its certificates, without what `npm test` adds. Builds share one cache. */
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|PATH$|HOME$|NODE_ENV$)/.test(name))),
  TURBO_CACHE_DIR: join(WORK, 'turbo'),
  SCARF_ANALYTICS: 'false',
};
const tester = new Account(WORK, 'root');
const asTester = (command: string[], cwd: string) => tester.run(command, { cwd, env: { ...env, HOME: homedir() } });

const made = new Map<string, Promise<string>>();

/** A folder that `make` fills, once. */
function folderOf(name: string, make: (folder: string) => Promise<unknown>) {
  const [folder, done] = [join(WORK, name), join(WORK, `${name}.done`)];
  const fill = async () => {
    if (existsSync(done)) return folder;
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    await make(folder);
    writeFileSync(done, '');
    return folder;
  };
  const filled = made.get(name) ?? fill();
  made.set(name, filled);
  return filled;
}

export const clone = () => folderOf('clone', (folder) => asTester(['git', 'clone', ROOT, '.'], folder));

/** From a fresh clone, with no `npm ci` first, and with a file that an earlier build might have left. */
export async function tarball() {
  const source = await clone();
  const folder = await folderOf('packed', (to) => {
    mkdirSync(join(source, 'dist'), { recursive: true });
    writeFileSync(join(source, 'dist/stale.txt'), '');
    return asTester(['npm', 'pack', '--loglevel', 'warn', '--pack-destination', to], source);
  });
  return join(folder, readdirSync(folder)[0] ?? '');
}

export interface Install {
  /** Where npm put the package, and all that it needs. */
  modules: string;
  command: string;
}

export async function install(from: 'tarball' | 'git', scope: 'local' | 'global', by?: 'user'): Promise<Install> {
  const source = from === 'git' ? `git+file://${await clone()}` : await tarball();
  const folder = await folderOf(`${from}-${scope}`, async (to) => {
    if (scope === 'local') writeFileSync(join(to, 'package.json'), '{}');
    const command = ['npm', 'install', '--no-audit', ...(scope === 'global' ? ['-g', '--prefix', to] : []), source];
    if (!by) return asTester(command, to);
    await tester.run(['chown', '-R', `--reference=${new Account(WORK, by).home}`, to]);
    return new Account(WORK, by).run(command, { cwd: to, env });
  });
  return scope === 'global'
    ? { modules: join(folder, 'lib/node_modules'), command: join(folder, 'bin/tidegate') }
    : { modules: join(folder, 'node_modules'), command: join(folder, 'node_modules/.bin/tidegate') };
}
