// A batch has decided to publish, and cannot be finished as it was begun.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { proxyTo } from '../clickhouse-proxy.ts';
import { clickHouseUrl, sql, workTables } from '../harness.ts';
import { addDatasources } from './fixtures.ts';
import { startPlatform, until, type Client, type Platform } from './platform.ts';
import { addHook, addStream, expectEachOnce, linesTable, streamTask } from './stream-fixtures.ts';

let platform: Platform, admin: Client;

beforeAll(async () => {
  ({ platform, admin } = await startPlatform({ TIDEGATE_STREAMS: '1' }));
  await addDatasources(admin);
});
afterAll(() => platform.close());

/** A running stream whose moves into its table first ask `gate.isOpen`. */
async function gatedStream(name: string, settings = {}) {
  const table = await linesTable();
  const gate = { isOpen: (): Promise<boolean> | boolean => true };
  const connection = await proxyTo(await clickHouseUrl(), async ({ statement, forward }) =>
    !statement.includes('MOVE PARTITION') || (await gate.isOpen()) ? forward() : { status: 400, body: 'not now' },
  );
  await admin.post('datasources', { name, type: 'clickhouse', connection });
  const stream = await addStream(admin, streamTask(name, table, { ...settings, sink: { connection: name } }));
  await stream.start();
  await stream.advances();
  return { table, gate, connection, stream };
}

test('a decision at an address that its datasource has left waits for a person, and lets the stream stop', async () => {
  const heard = await addHook(admin, 'moved');
  const { table, gate, connection, stream } = await gatedStream('moved', { alerts: ['moved'] });
  const strand = async () => {
    gate.isOpen = () => false;
    await stream.reaches('backing_off');
    await admin.ok('PATCH', 'datasources/moved', { connection: await clickHouseUrl() });
    const { error } = await stream.reaches('failed');
    expect(error).toMatchObject({ code: 'publish_uncertain', message: expect.stringContaining(table) });
    await stream.stop();
    gate.isOpen = () => true;
  };

  await strand();
  await until(() => heard.length > 0, 'an alert');
  await admin.ok('PATCH', 'datasources/moved', { connection });
  await stream.start();
  await stream.advances();
  await expectEachOnce(table, (await stream.stop()).totals.rows.written);

  await stream.start();
  await stream.advances();
  await strand();
  await stream.start();
  await stream.when(({ error }) => error.code === 'repeated_append', 'the refusal to begin again');
  expect(await platform.sql('SELECT FROM "StreamEntry" WHERE "isOpen"')).toEqual([]);
  await stream.stop();
});

test('a decision whose staging is lost fails the stream until a person starts it', async () => {
  const heard = await addHook(admin, 'doubted');
  const { table, gate, stream } = await gatedStream('doubted', { alerts: ['doubted'] });
  gate.isOpen = () => false;
  await until(() => heard.length > 0, 'the alert that it keeps failing');
  for (const name of await workTables(table)) await sql(`DROP TABLE IF EXISTS ads.${name}`);
  gate.isOpen = () => true;
  const { error, epoch } = await stream.when(({ state, owner }) => state === 'failed' && !owner, 'the failure');
  expect(error.code).toBe('publish_uncertain');
  await until(() => heard.length > 1, 'the alert that it has stopped trying');
  expect(heard[1].data).toMatchObject({ summary: 'default/doubted: the stream has failed' });
  expect(await stream.get()).toMatchObject({ state: 'failed', epoch });
  await stream.start();
  await stream.advances();
  await stream.stop();
});

test('a stream stops, and its decision is finished, though no worker has a place for it', async () => {
  const { table, gate, stream } = await gatedStream('crowded');
  gate.isOpen = () => false;
  await stream.reaches('backing_off');
  await admin.post(`${stream.path}/stop`);
  const other = await addStream(admin, streamTask('placed', await linesTable()));
  await other.start();
  await other.advances();
  gate.isOpen = () => true;
  await expectEachOnce(table, (await stream.reaches('stopped')).totals.rows.written);
  await other.stop();
});
