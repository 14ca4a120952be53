// Backups and restores at awkward moments, on a real Postgres with no server.
import { Readable, PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { Coordinator } from '../../../apps/server/src/database/coordinator.ts';
import { Database } from '../../../apps/server/src/database/database.ts';
import { applyMigrations, knownMigrations, withClient } from '../../../apps/server/src/database/migrate.ts';
import { readBackup, writeBackup } from '../../../apps/server/src/restores/backup.ts';
import { noticeRestore } from '../../../apps/server/src/restores/origin.ts';
import { Settings } from '../../../apps/server/src/settings.ts';
import { Platform } from '../platform/platform.ts';

const MIGRATIONS = new URL('../../../prisma/migrations/', import.meta.url);
const known = await knownMigrations(MIGRATIONS);
const cluster = new Platform();
afterAll(() => cluster.close(), 300_000);

async function newDatabase(name: string, migrations: string[]) {
  await cluster.sql(`CREATE DATABASE ${name}`);
  const url = new URL(name, await cluster.databaseUrl()).href;
  await withClient(url, name, (client) => applyMigrations(client, MIGRATIONS, migrations));
  return url;
}

async function backupOf(url: string) {
  const output = new PassThrough();
  return (await Promise.all([buffer(output), writeBackup(url, output)]))[0];
}

async function serverOn(url: string) {
  const coordinator = new Coordinator(url);
  onTestFinished(() => coordinator.close());
  expect(await coordinator.isConnected()).toBe(true);
}

const restore = (url: string, input: Readable) => readBackup(url, MIGRATIONS, input, () => {});

test('a schema from before keytabs can be saved and restored', async () => {
  const older = known.filter((name) => name <= '20261231193000_streams');
  const backup = await backupOf(await newDatabase('older', older));
  expect((await restore(await newDatabase('again', []), Readable.from([backup]))).migrations).toEqual(older);
}, 600_000);

test('no restore goes on under a server that nobody has an account on yet', async () => {
  const url = await newDatabase('served', known);
  const backup = await backupOf(url);
  await serverOn(url);
  await expect(restore(url, Readable.from([backup]))).rejects.toThrow('a server is running');
}, 600_000);

test('a new timeline is a restore only if no server returns to it', async () => {
  const url = await newDatabase('promoted', known);
  const [database, settings] = [new Database(url), new Settings({ DATABASE_URL: url })];
  const { system } = database;
  onTestFinished(() => system.$disconnect());
  await system.tenant.create({ data: { slug: 'own', name: 'own' } });
  await noticeRestore(database, settings, 'opening');
  const openPromoted = async () => {
    await system.$executeRaw`UPDATE _tidegate_origin SET timeline = 'earlier', writer = pg_current_xact_id()::xid`;
    await noticeRestore(database, settings, 'opening');
    return system.auditEvent.count({ where: { action: 'tenant.restored' } });
  };
  expect(await openPromoted()).toBe(1);

  await system.process.create({ data: { name: 'returning', roles: ['worker'], seenAt: new Date() } });
  const [restores] = await Promise.all([openPromoted(), sleep(5000).then(() => serverOn(url))]);
  expect(restores).toBe(1);
}, 600_000);
