import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { clickHouseUrl, fileJob, newTable, parquetFolder, sql } from '../harness.ts';
import { IDS, lateFile } from '../launching.ts';
import { Account, canHidePostgres, isRoot } from './accounts.ts';
import { clone, install, tarball, WORK, type Install } from './installs.ts';
import { serve } from './serving.ts';

vi.setConfig({ testTimeout: 1_800_000, hookTimeout: 1_800_000 });
if (!isRoot) console.warn('Installs are not tested as root: run the tests as root for that.');
if (!canHidePostgres) console.warn("Installs are tested with the machine's Postgres, since `unshare` cannot hide it.");

const json = (...path: string[]) => JSON.parse(readFileSync(join(...path), 'utf8'));
const IDS_FILE = 'SELECT range AS id FROM range(4)';
const DOUBLE = { type: 'sql', query: 'select id * 2 as id from input' };
const idsIn = async (table: string) => (await sql(`SELECT id FROM ${table} ORDER BY id`)).join();

/** Each package under a node_modules, as NAME@VERSION. */
function packagesIn(modules: string): string[] {
  const names = (existsSync(modules) ? readdirSync(modules) : [])
    .filter((name) => !name.startsWith('.'))
    .flatMap((name) => (name[0] === '@' ? readdirSync(join(modules, name)).map((own) => `${name}/${own}`) : name));
  return names.flatMap((name) => [
    `${name}@${json(modules, name, 'package.json').version}`,
    ...packagesIn(join(modules, name, 'node_modules')),
  ]);
}

async function lockedForRunTime() {
  const locked: Record<string, { version: string; dev?: true }> = json(await clone(), 'package-lock.json').packages;
  return Object.entries(locked)
    .filter(([, { dev }]) => !dev)
    .map(([path, { version }]) => `${path.replace(/.*node_modules\//, '') || 'tidegate'}@${version}`);
}

test('the tarball holds the product, and no sources, leftovers, build tools or large programs', async () => {
  const listing = execFileSync('tar', ['-tzf', await tarball()], { encoding: 'utf8', maxBuffer: 2 ** 26 });
  const paths = listing
    .trimEnd()
    .replaceAll(/^package\//gm, '')
    .split('\n');
  const expected = [
    /^(package\.json|LICENSE|README\.md)$/,
    /^dist\/[^/]+\.js$/,
    /^apps\/console\/out\//,
    /^prisma\/migrations\//,
    /^seatunnel\/(bin\/.+\.sh|lib\/tidegate-launch\.sh|config\/.+\.template)$/,
    /^deploy\/systemd\//,
    /^node_modules\/(?!@tidegate|@duckdb|@embedded-postgres|(typescript|prisma|next|react|turbo|kerberos)\/)/,
  ];
  expect(paths.filter((path) => !expected.some((pattern) => pattern.test(path)))).toEqual([]);
  expect(expected.filter((pattern) => !paths.some((path) => pattern.test(path)))).toEqual([]);
});

describe.each([
  ['tarball', 'global', undefined],
  ['tarball', 'local', 'user'],
  ['git', 'global', undefined],
  ['git', 'local', undefined],
] as const)('from %s, %s', (from, scope, by) => {
  let installed: Install;
  beforeAll(async () => void (installed = await install(from, scope, by)));

  test('has the versions of the lock file, and every module that it may load', async () => {
    const [locked, own] = [await lockedForRunTime(), join(installed.modules, 'tidegate')];
    // DuckDB's package is chosen for the platform as npm installs, and asks for this one by a range.
    const strangers = packagesIn(installed.modules).filter((one) => !locked.includes(one));
    expect(strangers.filter((one) => !one.startsWith('detect-libc@'))).toEqual([]);

    const code = readdirSync(join(own, 'dist')).map((name) => readFileSync(join(own, 'dist', name), 'utf8'));
    const imports = code.join('\n').matchAll(/(?:^import .*?|await import\()"((?!node:)[@a-z][^"]*)"/gm);
    const names = [...new Set([...imports].map(([, name]) => name))].filter((name) => name !== 'kerberos');
    expect(names).toContain('oracledb');
    const user = new Account(WORK, 'user');
    const load = `for (const name of ${JSON.stringify(names)}) await import(name)`;
    await user.run([process.execPath, '--input-type=module', '--eval', load], { cwd: own });
    expect(await user.run([installed.command, '--version'])).toBe(`${json(own, 'package.json').version}\n`);
  });

  describe.each(isRoot ? (['root', 'user'] as const) : (['user'] as const))('as %s', (kind) => {
    test('runs a job, a sql step and a SeaTunnel file', async () => {
      const account = new Account(WORK, kind);
      const [lake, table] = [await parquetFolder(IDS_FILE, join(account.home, 'lake')), await newTable(IDS)];
      const run = async (more?: object) => {
        const file = account.write('job.json', JSON.stringify(await fileJob(lake, table, {}, more)));
        await account.run([installed.command, 'run', file]);
        return idsIn(table);
      };
      expect(await run()).toBe('0,1,2,3');
      expect(await run({ transforms: [DOUBLE] })).toBe('0,2,4,6');

      const home = (await account.run([installed.command, 'launchers'])).trim();
      await account.run([join(home, 'bin/seatunnel.sh'), '--config', account.write('a.conf', await lateFile(table))]);
      expect(await idsIn(table)).toBe('0,2,4,6,9');
    });

    test("serves the console and runs a task, on npm's Postgres", async () => {
      const account = new Account(WORK, kind);
      const [lake, table] = [await parquetFolder(IDS_FILE, join(account.home, 'lake/ids')), await newTable(IDS)];
      // Root's default folder is the machine's own.
      const data = join(account.home, '.local/share/tidegate');
      const { admin, stop } = await serve(account, installed.command, {
        env: { TIDEGATE_FILE_ROOTS: join(lake, '..'), TIDEGATE_DATA: kind === 'root' ? data : undefined },
        hidesPostgres: canHidePostgres,
      });
      if (canHidePostgres) expect(readdirSync(data)).toContain('postgres-programs-18');

      const script = /src="(\/_next\/[^"]+\.js)"/.exec(await (await fetch(admin.url)).text())?.[1];
      for (const path of [script, '/api/docs/swagger-ui-bundle.js'])
        expect((await fetch(`${admin.url}${path}`)).headers.get('content-type')).toContain('javascript');

      await admin.post('datasources', { name: 'lake', type: 'file', connection: join(lake, '..') });
      await admin.post('datasources', { name: 'reports', type: 'clickhouse', connection: await clickHouseUrl() });
      const definition = {
        name: 'ids',
        sources: [{ type: 'file', connection: 'lake', path: 'ids', format: 'parquet' }],
        transforms: [DOUBLE],
        sinks: [{ type: 'clickhouse', connection: 'reports', table, mode: 'overwrite', scope: 'all' }],
      };
      await admin.post('tasks', { definition });
      await admin.load('ids');
      expect(await idsIn(table)).toBe('0,2,4,6');
      expect(await stop()).toMatchObject({ code: 0 });
      expect(existsSync(join(data, 'postgres/data/postmaster.pid'))).toBe(false);
    });
  });
});

test.runIf(isRoot)('a data folder that is closed, or that another account uses, is refused with a remedy', async () => {
  const [{ command }, root, user] = [
    await install('tarball', 'global'),
    new Account(WORK, 'root'),
    new Account(WORK, 'user'),
  ];
  expect(await user.start([command, 'serve'], { env: { HOME: root.home } }).ended).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/cannot be written.*--data/s),
  });
  const data = join(user.home, 'data');
  await user.run(['mkdir', '-p', join(data, 'postgres')]);
  expect(await root.start([command, 'verify-audit', '--data', data]).ended).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('sudo -u'),
  });
});
