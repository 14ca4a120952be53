// The lease and the journal by themselves, with no engine to stop at the fence first.
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Database } from '../../../apps/server/src/database/database.ts';
import { claimNext, reapLeases } from '../../../apps/server/src/streams/claims.ts';
import { Lease } from '../../../apps/server/src/streams/lease.ts';
import { StreamJournal } from '../../../apps/server/src/streams/stream-journal.ts';
import { Platform, until, type Client } from './platform.ts';

const platform = new Platform();
let admin: Client, database: Database;

beforeAll(async () => {
  admin = await platform.signIn(await platform.start(['api']));
  database = new Database(await platform.databaseUrl());
  await admin.post('tasks', {
    definition: { name: 'held', sources: [{ type: 'fakestream' }], sinks: [{ type: 'stdout' }] },
  });
  await admin.post('tasks/held/stream/start');
});
afterAll(async () => {
  await database.system.$disconnect();
  await platform.close();
});

async function takeLease(seconds: number) {
  const lease = await Lease.take(database, seconds, 1);
  onTestFinished(async () => {
    await lease.close();
    await platform.sql('UPDATE "Stream" SET "leaseId" = NULL, failures = 0; DELETE FROM "Lease"');
  });
  return lease;
}
const takeOver = (lease: Lease) =>
  until(() => reapLeases(database.system, lease).then(() => claimNext(database.system, lease)), 'the stream');

test('K1 no write of a former owner succeeds, and the next finds its entries and gets its locks', async () => {
  const former = await takeLease(600);
  const journal = new StreamJournal(database, former, await takeOver(former));
  const [entry, key] = [
    { runId: 'r1', resource: 'table' },
    { kind: 'cursor', job: '', resource: 'table' },
  ] as const;
  const signal = AbortSignal.timeout(60_000);
  await journal.enter('r1');
  await Promise.all([journal.save(entry), journal.remember(key, 1), journal.recordAppend('kept', 'r1')]);
  await journal.lock('table', 'r1', signal);
  const next = await takeLease(600);
  expect([await claimNext(database.system, next), await journal.abandoned('table')]).toEqual([undefined, []]);

  await platform.sql(`UPDATE "Lease" SET "endsAt" = now() - interval '1 s' WHERE id = $1`, [former.id]);
  const successor = new StreamJournal(database, next, await takeOver(next));
  for (const write of [
    () => journal.save({ runId: 'r2', resource: 'table' }),
    () => journal.remove('r1', 'table'),
    () => journal.remember(key, 2),
    () => journal.recordAppend('new', 'r2'),
    () => journal.forgetAppend('kept', 'r1'),
  ])
    await expect(write()).rejects.toThrow('passed to another owner');
  await successor.lock('table', 'r3', signal);
  expect(await successor.abandoned('table')).toEqual([entry]);
  expect(await Promise.all([successor.recall(key), successor.appendedBy('kept'), successor.appendedBy('new')])).toEqual(
    [1, 'r1', undefined],
  );
});

test('an owner that is paused inside a transaction does not hold the stream back, and that write is lost', async () => {
  const former = await takeLease(3);
  const claim = await takeOver(former);
  let wake: (() => void) | undefined;
  const paused = former.forStream(claim, async ({ db }) => {
    await db.stream.update({ where: { taskId: claim.taskId }, data: { published: 99 } });
    await former.close();
    await new Promise<void>((resolve) => (wake = resolve));
  });
  await until(() => wake !== undefined);
  expect((await takeOver(await takeLease(600))).epoch).toBe(claim.epoch + 1);
  wake?.();
  await expect(paused).rejects.toThrow(/transaction|connection|queryable/i);
  expect((await admin.get('tasks/held/stream')).totals.published).toBe(0);
});

test('the fence throws by its own clock, before any timer or socket can tell it', async () => {
  const lease = await takeLease(3);
  lease.fence();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2500);
  expect(lease.lost.aborted).toBe(false);
  expect(lease.fence).toThrow('lease has ended');
});

test('a doubt outlasts an owner that dies just after it, and a restart that was asked for before it', async () => {
  const former = await takeLease(600);
  const journal = new StreamJournal(database, former, await takeOver(former));
  await admin.post('tasks/held/stream/restart', {});
  await journal.remove('r1', 'table', { code: 'publish_uncertain', message: 'nobody knows', hint: 'Look.' });
  await platform.sql(`UPDATE "Lease" SET "endsAt" = now() - interval '1 s' WHERE id = $1`, [former.id]);

  const next = await takeLease(600);
  expect(await takeOver(next)).toMatchObject({ shallRun: false, overridesDoubt: false });
  expect(await admin.get('tasks/held/stream')).toMatchObject({ state: 'failed', error: { message: 'nobody knows' } });
});
