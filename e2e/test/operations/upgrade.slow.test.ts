import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { Client, KEY, Platform, until } from '../platform/platform.ts';
import { newShell } from './documented.ts';

/** What earlier releases stored and answered. See record-release.ts. */
const RELEASES = join(import.meta.dirname, 'releases');
const names = readdirSync(RELEASES).flatMap((file) => /^(.+)\.backup$/.exec(file)?.[1] ?? []);
const unzipped = (path: string) => gunzipSync(readFileSync(path)).toString();
const rowsIn = (backup: string) => unzipped(backup).split('\n').slice(1).toSorted();
/** Why a run cannot be checked or rolled back is not stored, and may be put in other words. */
const withoutWording = (key: string, value: unknown) => (key.endsWith('Obstacle') ? undefined : value);

function newPlatform() {
  const platform = new Platform({ TIDEGATE_SECRET_KEYS: KEY });
  onTestFinished(() => platform.close(), 300_000);
  return platform;
}

test.each(names)(
  'the database of %s opens whole',
  async (name) => {
    const [platform, shell, backup] = [newPlatform(), newShell(), join(RELEASES, `${name}.backup`)];
    const { token, head, answers } = JSON.parse(unzipped(join(RELEASES, `${name}.json.gz`)), withoutWording);
    expect((await platform.command(['restore', backup]).ended).code).toBe(0);
    // Now it is as that release left it.
    await platform.sql('DROP TABLE _tidegate_origin');
    await platform.sql('UPDATE "ApiToken" SET "expiresAt" = now() + interval \'1 day\'');

    expect(await shell.run(platform, 'tidegate backup before-upgrade')).toContain('Applied 20261231230000_restores');
    const saved = rowsIn(join(shell.cwd, 'before-upgrade.backup'));
    expect(rowsIn(backup).filter((row) => !saved.includes(row))).toEqual([expect.stringContaining('{read}')]);

    const server = await platform.start();
    const admin = await platform.signIn(server);
    for (const [path, answer] of Object.entries<object>(answers))
      expect(await admin.get(path), path).toMatchObject(answer);
    expect(await new Client(server.url, { authorization: `Bearer ${token}` }).list('runs')).toHaveLength(2);
    expect((await platform.command(['verify-audit', '--head', `default=${head}`]).ended).code).toBe(0);
    expect((await admin.send('POST', 'tasks/orders/runs', { date: '2026-01-01' })).body.error.code).toBe(
      'repeated_append',
    );
    expect(platform.errors()).toEqual([]);
  },
  600_000,
);

test('under a newer schema workers give way, the api serves on, and nothing older starts or restores', async () => {
  const [platform, shell] = [newPlatform(), newShell()];
  const [api, worker] = await Promise.all([platform.start(['api']), platform.start(['worker'])]);
  await platform.sql(
    `INSERT INTO _prisma_migrations (id, checksum, migration_name) VALUES ('', '', '30000101000000_later')`,
  );
  const refusal = 'a newer Tidegate has migrated this database, to 30000101000000_later';
  expect(await until(() => worker.child.exitCode, 'the worker to leave')).toBe(2);
  expect(worker.output()).toContain(refusal);
  expect((await fetch(`${api.url}/readyz`)).status).toBe(200);
  for (const command of [['migrate'], ['serve', '--port', '0']])
    expect(await platform.command(command).ended).toMatchObject({ code: 2, stderr: expect.stringContaining(refusal) });
  await shell.run(platform, 'tidegate backup tidegate.backup');
  await expect(shell.run(platform, 'tidegate restore')).rejects.toThrow('this backup is of a newer Tidegate');
}, 600_000);
