// Two workers share streams, and are killed, paused and stopped at the worst moments.
import { existsSync, readFileSync } from 'node:fs';
import { labUrl } from '@tidegate/lab';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { proxyTo } from '../clickhouse-proxy.ts';
import { clickHouseUrl, newTable, sql, workTables } from '../harness.ts';
import { JavaClient } from '../kafka/java-client.ts';
import { addDatasources } from './fixtures.ts';
import { Platform, until, type Client, type Server } from './platform.ts';
import { addStream, expectEachOnce, linesTable, streamTask } from './stream-fixtures.ts';

const [STAGING, PUBLISHING] = [/^INSERT INTO .*split/, /MOVE PARTITION/];
const platform = new Platform({ TIDEGATE_STREAMS: '2' });
let server: Server, admin: Client;
let workers: Server[] = [];

beforeAll(async () => {
  server = await platform.start(['api', 'scheduler']);
  admin = await platform.signIn(server);
  await addDatasources(admin);
});
afterAll(() => platform.close());

async function haveTwoWorkers() {
  workers = workers.filter(({ child }) => child.exitCode === null && child.signalCode === null);
  while (workers.length < 2) workers.push(await platform.start(['worker']));
  const leases = () => platform.sql('SELECT FROM "Lease" WHERE "endsAt" > now()');
  await until(async () => (await leases()).length === 2, 'two leases');
}
beforeEach(() => haveTwoWorkers());

const workerNamed = (owner: string) => workers.find(({ child }) => owner.endsWith(`:${child.pid}`))!;

/** A datasource at which a statement can be caught: the server runs it, and its reply waits for `release`. */
async function trappedDatasource(name: string, fields = {}) {
  let armed: ((statement: string) => Promise<void> | undefined) | undefined;
  const connection = await proxyTo(await clickHouseUrl(), async ({ statement, forward }) => {
    const reply = await forward();
    await armed?.(statement);
    return reply;
  });
  await admin.post('datasources', { name, type: 'clickhouse', connection, ...fields });
  return (pattern: RegExp) =>
    new Promise<() => void>((caught) => {
      armed = (statement) => {
        if (!pattern.test(statement)) return undefined;
        armed = undefined;
        return new Promise<void>((release) => caught(release));
      };
    });
}

async function expectWhole(stream, table: string) {
  const { totals } = await stream.stop();
  await expectEachOnce(table, totals.rows.written);
  expect([...(await workTables(table)), ...(await platform.sql('SELECT * FROM "StreamEntry"'))]).toEqual([]);
}

test('streams spread over the workers, one too many waits for a place, and runs go on beside them', async () => {
  const streams = [];
  for (let at = 0; at < 5; at++) {
    const definition = { name: `spread-${at}`, sources: [{ type: 'fakestream' }], sinks: [{ type: 'stdout' }] };
    streams.push(await addStream(admin, definition));
    await streams[at].start();
    if (at < 4) await streams[at].reaches('running');
  }
  const owners = (await Promise.all(streams.map(({ get }) => get()))).map(({ owner }) => owner);
  expect([new Set(owners.slice(0, 2)).size, new Set(owners.slice(2, 4)).size]).toEqual([2, 2]);
  const sources = [{ type: 'fake', schema: { id: 'int' } }];
  await admin.post('tasks', { definition: { name: 'beside', sources, sinks: [{ type: 'stdout' }] } });
  await admin.load('beside');
  expect(await streams[4].get()).toMatchObject({ state: 'starting', owner: null });
  await streams[0].stop();
  expect((await streams[4].reaches('running')).owner).toBe(owners[0]);
  for (const stream of streams) await stream.stop();
});

test('K1 a killed owner is replaced, and its decision keeps the table from a run until it is finished', async () => {
  const [table, trap] = [await linesTable(), await trappedDatasource('killed')];
  const stream = await addStream(admin, streamTask('killed', table, { sink: { connection: 'killed' } }));
  const sink = { type: 'clickhouse', connection: 'killed', table, mode: 'overwrite', scope: { at: -1 } };
  const columns = { at: { value: '-1' } };
  const sources = [{ type: 'fake', schema: { raw_message: 'string' } }];
  await admin.post('tasks', { definition: { name: 'neighbour', sources, sinks: [{ ...sink, columns }] } });
  await stream.start();
  const killAt = async (pattern: RegExp) => {
    const { owner } = await stream.advances();
    const release = await trap(pattern);
    await workerNamed(owner).stop('SIGKILL');
    release();
  };

  await killAt(STAGING);
  await haveTwoWorkers();
  await killAt(PUBLISHING);
  const [{ runId }] = await platform.sql('SELECT "runId" FROM "StreamEntry" WHERE "isOpen"');
  const run = await admin.load('neighbour');
  await stream.advances();
  const recovered = (await admin.list(`${stream.path}/batches?limit=500`)).find((batch) => batch.runId === runId);
  const details = await admin.get(`${stream.path}/batches/${recovered.number}`);
  expect(details).toMatchObject({
    status: 'succeeded',
    seconds: null,
    notes: [expect.stringContaining('interrupted')],
  });
  expect(details.checks).toContainEqual(expect.objectContaining({ name: 'rows', status: 'matched' }));
  expect(Number(details.cursors[0].to) - Number(details.cursors[0].from)).toBe(details.rows.written);
  const [{ at: publishedAt }] = await platform.sql('SELECT at FROM "Publication" WHERE "runId" = $1', [run.id]);
  expect(publishedAt.getTime()).toBeGreaterThan(Date.parse(recovered.endedAt));

  expect((await admin.send('POST', `runs/${run.id}/rollback`)).body.error.message).toContain('a stream has added rows');
  await stream.stop();
  await sql(`ALTER TABLE ${table} DELETE WHERE at = -1 SETTINGS mutations_sync = 1`);
  await expectWhole(stream, table);
});

test.each([
  ['staging', STAGING],
  ['publishing', PUBLISHING],
])(
  'K1 an owner that is paused while %s loses its locks and sessions, and is fenced when it wakes',
  async (name, at) => {
    const [table, trap] = [await linesTable(), await trappedDatasource(name, { maxSessions: 1 })];
    const stream = await addStream(admin, streamTask(name, table, { sink: { connection: name } }));
    await stream.start();
    const { owner, epoch } = await stream.advances();
    const [paused, release] = [workerNamed(owner), await trap(at)];
    paused.child.kill('SIGSTOP');
    onTestFinished(() => void paused.child.kill('SIGCONT'));
    release();

    await stream.when((now) => now.epoch > epoch && now.state === 'running', 'another owner');
    const successor = await stream.advances();
    expect(successor.owner).not.toBe(owner);
    const before = paused.output().length;
    paused.child.kill('SIGCONT');
    await until(() => paused.output().includes('a stream is fenced off', before), 'the fence');
    expect(await stream.advances()).toMatchObject({ epoch: successor.epoch, error: null });
    await expectWhole(stream, table);
  },
);

test('SIGTERM finishes the batch that is publishing, and hands over with no failure', async () => {
  const [table, trap] = [await linesTable(), await trappedDatasource('handed')];
  const stream = await addStream(admin, streamTask('handed', table, { sink: { connection: 'handed' } }));
  await stream.start();
  const { owner } = await stream.advances();
  const [leaving, release] = [workerNamed(owner), await trap(PUBLISHING)];
  const [{ runId }] = await platform.sql('SELECT "runId" FROM "StreamEntry" WHERE "isOpen"');
  const stopped = leaving.stop();
  await until(() => leaving.output().includes('"stopping"'));
  release();
  await stopped;

  expect(leaving.child.exitCode).toBe(0);
  expect(await platform.sql('SELECT FROM "Lease" WHERE worker = $1', [owner])).toEqual([]);
  expect(await admin.list(`${stream.path}/batches`)).toContainEqual(
    expect.objectContaining({ runId, worker: owner, status: 'succeeded', seconds: expect.any(Number) }),
  );
  expect(await stream.advances()).toMatchObject({ epoch: 2, totals: { failed: 0 } });
  await expectWhole(stream, table);
});

test('a decision is finished in its own table, though the stream is edited and stopped while it has no owner', async () => {
  const [table, other, trap] = [await linesTable(), await linesTable(), await trappedDatasource('edited')];
  const stream = await addStream(admin, streamTask('edited', table, { sink: { connection: 'edited' } }));
  await stream.start();
  const { owner } = await stream.advances();
  const release = await trap(PUBLISHING);
  await workerNamed(owner).stop('SIGKILL');
  release();
  await admin.ok('PUT', 'tasks/edited', { definition: streamTask('edited', other), version: 1 });
  expect((await admin.post(`${stream.path}/stop`)).state).toBe('stopping');
  const reset = await admin.send('POST', 'tasks/edited/cursors/reset', { to: null, appendAgain: true });
  expect(reset.body.error.code).toBe('stream_running');
  await expectWhole(stream, table);
  expect(await sql(`SELECT count() FROM ${other}`)).toEqual(['0']);
});

test('a stream goes on after Postgres crashes in mid-publish, and after every process is killed', async () => {
  const [table, trap] = [await linesTable(), await trappedDatasource('crashed')];
  const stream = await addStream(admin, streamTask('crashed', table, { sink: { connection: 'crashed' } }));
  await stream.start();
  await stream.advances();
  const release = await trap(PUBLISHING);
  const pidFile = `${platform.data}/postgres/data/postmaster.pid`;
  const postmaster = () => existsSync(pidFile) && Number.parseInt(readFileSync(pidFile, 'utf8'));
  const crashed = Number(postmaster());
  process.kill(crashed, 'SIGQUIT');
  release();
  await until(async () => ![false, crashed].includes(postmaster()) && (await fetch(`${server.url}/readyz`)).ok);
  await stream.when(({ epoch, state }) => epoch > 1 && state === 'running', 'a new epoch');
  await stream.advances();
  expect(workers.map(({ child }) => child.exitCode)).toEqual([null, null]);

  await Promise.all([server, ...workers].map((process) => process.stop('SIGKILL')));
  server = await platform.start(['api', 'scheduler']);
  admin.url = server.url;
  await stream.when(({ state, owner }) => state === 'starting' && owner === null, 'no owner');
  await haveTwoWorkers();
  await stream.advances();
  await expectWhole(stream, table);
});

test('K1 Kafka goes into ClickHouse exactly once, with its rejects, while owners are killed and paused', async () => {
  const java = await JavaClient.start(await labUrl('kafka'));
  onTestFinished(() => java.close());
  const [topic, trap] = [await java.createTopic({ partitions: 3 }), await trappedDatasource('from-kafka')];
  const [table, rejects] = [await newTable('(at Int64) ENGINE = MergeTree ORDER BY at'), await newTable()];
  await java.produce(topic, ['{"at":"many"}', 'no json']);
  await admin.post('datasources', { name: 'bus', type: 'kafka', connection: await labUrl('kafka') });
  const sink = { type: 'clickhouse', connection: 'from-kafka', mode: 'append' };
  const definition = {
    name: 'from-kafka',
    stream: { every: '1s', max_rows: 6000 },
    sources: [{ type: 'kafka', connection: 'bus', topic, format: 'json' }],
    sinks: [
      { ...sink, table },
      { ...sink, table: rejects, from: 'rejects' },
    ],
  };
  const stream = await addStream(admin, definition);
  for (const [round, signal] of (['SIGKILL', 'SIGSTOP'] as const).entries()) {
    await java.produceNumbered(topic, round * 15_000, (round + 1) * 15_000, '{"at":#}');
    let isCaught = false;
    const caught = trap(PUBLISHING).finally(() => (isCaught = true));
    await stream.start();
    const { owner, epoch, error } = await stream.when(({ state }) => isCaught || state === 'failed', 'a decision');
    expect(isCaught, error?.message).toBe(true);
    const release = await caught;
    const victim = workerNamed(owner);
    victim.child.kill(signal);
    release();
    await stream.when((now) => now.epoch > epoch, 'another owner');
    victim.child.kill('SIGCONT');
    await java.produce(topic, ['[]']);
    await stream.stop();
    await haveTwoWorkers();
  }
  await stream.start();
  await stream.when(({ totals }) => totals.rows.read >= 30_004, 'every record');
  const { totals } = await stream.stop();
  await expectEachOnce(table, 30_000);
  expect(await sql(`SELECT count(), uniqExact(partition, offset) FROM ${rejects}`)).toEqual(['4\t4']);
  expect(totals.rows).toMatchObject({ read: 30_004, written: 30_000, rejected: 4 });
}, 420_000);
