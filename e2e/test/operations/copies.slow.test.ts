// Ways in which a database comes back without `tidegate restore`.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { embeddedPostgres } from '../../../apps/server/src/database/embedded-postgres.ts';
import { postgresPrograms } from '../../../apps/server/src/database/postgres-programs.ts';
import { newFolder } from '../harness.ts';
import { KEY, Platform } from '../platform/platform.ts';
import { newShell } from './documented.ts';

const programs = await postgresPrograms(newFolder(), undefined);
const hasDump = existsSync(join(programs, 'pg_dump'));
if (!hasDump) console.warn('The test of pg_dump is skipped: it is not installed.');

const platform = new Platform({ TIDEGATE_SECRET_KEYS: KEY });
const shell = newShell();
const HELD = /default\/numbers +appends/;
const heldIn = async (own: Platform) => (await own.command(['held']).ended).stdout;
const release = () => platform.command(['release', '--targets-checked']).ended;
const inData = (name: string) => join(platform.data, 'postgres', 'data', name);

beforeAll(async () => {
  const server = await platform.start(['api']);
  const admin = await platform.signIn(server);
  await admin.post('datasources', { name: 'a', type: 'clickhouse', connection: 'http://u:secret@127.0.0.1' });
  const definition = {
    name: 'numbers',
    sources: [{ type: 'fake', schema: { id: 'int' } }],
    sinks: [{ type: 'stdout' }],
  };
  await admin.post('tasks', { definition });
  await server.stop();
});
afterAll(() => platform.close());

/** An empty database in a new cluster, whose owner is no superuser. */
async function inNewCluster() {
  const cluster = new Platform();
  await cluster.sql(`CREATE ROLE own LOGIN PASSWORD 'own' CREATEROLE`);
  await cluster.sql('CREATE DATABASE own OWNER own');
  const outer = new Platform({ DATABASE_URL: `postgres://own:own@${new URL(await cluster.databaseUrl()).host}/own` });
  onTestFinished(() => outer.close().then(() => cluster.close()), 300_000);
  return outer;
}

async function expectWorking(outer: Platform) {
  const admin = await outer.signIn(await outer.start(['api']));
  // This opens the password, as the role tidegate_tenant.
  expect((await admin.ok('PATCH', 'datasources/a', { connection: 'http://u@127.0.0.1/db' })).hasPassword).toBe(true);
  expect((await admin.send('POST', 'tasks/numbers/runs')).body.error.code).toBe('held');
}

test('a crash and a rewrite of the tables are no restore, but the operator can say that there was one', async () => {
  await platform.sql('VACUUM (FULL, FREEZE)');
  process.kill(Number.parseInt(readFileSync(inData('postmaster.pid'), 'utf8')), 'SIGQUIT');
  await expect.poll(() => existsSync(inData('postmaster.pid')), { timeout: 120_000 }).toBe(false);
  expect(await heldIn(platform)).toBe('No task is held.\n');
  expect(await shell.run(platform, 'tidegate hold')).toMatch(HELD);
  expect((await release()).stdout).toContain('Tasks released: 1.');
}, 600_000);

test('a copy of the data folder is held', async () => {
  const copy = new Platform();
  onTestFinished(() => copy.close(), 300_000);
  execFileSync('cp', ['-a', platform.data, copy.data]);
  expect(await heldIn(copy)).toMatch(HELD);
}, 600_000);

test('a recovery from the log is held', async () => {
  writeFileSync(inData('recovery.signal'), '', { mode: 0o666 });
  execFileSync('chmod', ['666', inData('recovery.signal')]);
  writeFileSync(inData('postgresql.auto.conf'), "restore_command = 'false'\nhot_standby = off\n");
  const postgres = await embeddedPostgres(platform.data);
  onTestFinished(() => postgres.release());
  expect(await heldIn(platform)).toMatch(HELD);
  await release();
}, 600_000);

test('a backup of the embedded Postgres fills a new cluster, role and grants included', async () => {
  const outer = await inNewCluster();
  await shell.run(platform, 'tidegate backup tidegate.backup');
  await shell.run(outer, 'tidegate restore');
  await expectWorking(outer);
}, 600_000);

test.skipIf(!hasDump)(
  'so do pg_dump and pg_restore, and a server refuses it without the grants',
  async () => {
    const [source, outer] = [new Platform({ DATABASE_URL: await platform.databaseUrl() }), await inNewCluster()];
    onTestFinished(() => source.close());
    await shell.run(source, 'pg_dump', programs);
    await shell.run(outer, 'psql', programs);
    await expectWorking(outer);
    await outer.sql('REVOKE ALL ON ALL TABLES IN SCHEMA public FROM tidegate_tenant');
    const refused = await outer.command(['serve', '--port', '0']).ended;
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('lacks its grants') });
  },
  600_000,
);
