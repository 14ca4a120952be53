// What people do to streams, and what they see of them.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { proxyTo } from '../clickhouse-proxy.ts';
import { clickHouseUrl, newTable, sql } from '../harness.ts';
import { addDatasources } from './fixtures.ts';
import { Client, startPlatform, until, type Platform, type Server } from './platform.ts';
import { addHook, addStream, expectEachOnce, linesTable, printing, streamTask } from './stream-fixtures.ts';

let platform: Platform, server: Server, admin: Client;

beforeAll(async () => {
  ({ platform, server, admin } = await startPlatform());
  await addDatasources(admin);
});
afterAll(() => platform.close());
beforeEach(({ onTestFailed }) => onTestFailed(() => console.log(platform.errors().join('\n'))));

const troublesOf = async (name: string) =>
  (await admin.get('overview/troubles')).streams.filter(({ task }) => task.name === name).map(({ kind }) => kind);
const actionsOn = async (id: string) =>
  (await platform.sql('SELECT action FROM "AuditEvent" WHERE "subjectId" = $1 ORDER BY number', [id])).map(
    ({ action }) => action,
  );

test('a new version, a pause, a restart and a deletion each take effect, and no row is lost or doubled', async () => {
  const table = await linesTable();
  const stream = await addStream(admin, streamTask('edited', table));
  await stream.start();
  await stream.advances();
  const transforms = [{ type: 'sql', query: 'select upper(raw_message) as raw_message, at from input' }];
  await admin.ok('PUT', 'tasks/edited', { definition: streamTask('edited', table, { transforms }), version: 1 });
  await stream.when(({ version }) => version === 2, 'the new version');
  await stream.advances();
  expect(await sql(`SELECT DISTINCT raw_message FROM ${table} ORDER BY 1`)).toEqual(['CLICK', 'click']);
  const ending = { name: 'edited', sources: [{ type: 'fake', schema: { id: 'int' } }], sinks: [{ type: 'stdout' }] };
  expect((await admin.send('PUT', 'tasks/edited', { definition: ending, version: 2 })).body.error.code).toBe(
    'stream_running',
  );

  await admin.ok('PUT', 'tasks/edited/paused', { paused: true });
  expect((await stream.reaches('stopped')).isWanted).toBe(true);
  expect((await admin.send('POST', `${stream.path}/start`)).status).toBe(409);
  await admin.ok('PUT', 'tasks/edited/paused', { paused: false });
  const { epoch } = await stream.advances();
  await admin.post(`${stream.path}/restart`, {});
  await stream.when((now) => now.epoch === epoch + 1 && now.state === 'running', 'the restart');
  await admin.ok('DELETE', 'tasks/edited');
  await expectEachOnce(table, (await stream.reaches('stopped')).totals.rows.written);
  expect(await actionsOn(stream.id)).toEqual(
    'task.created stream.started task.updated task.paused task.resumed stream.restarted stream.stopped task.deleted'.split(
      ' ',
    ),
  );
});

test('the position is reset only while the stream is stopped, and it goes on from there', async () => {
  const table = await linesTable();
  const stream = await addStream(admin, streamTask('reset', table));
  await stream.start();
  await stream.advances();
  const reset = () => admin.send('POST', 'tasks/reset/cursors/reset', { to: '1000000', appendAgain: true });
  expect((await reset()).body.error.code).toBe('stream_running');
  const { written } = (await stream.stop()).totals.rows;
  expect((await reset()).status).toBe(200);
  await stream.start();
  await stream.advances();
  expect(await sql(`SELECT min(at) FROM ${table} WHERE at >= ${written}`)).toEqual(['1000000']);
});

test('a lost grant fails the stream with one alert, and it recovers once the grant is back', async () => {
  const [table, heard] = [await linesTable(), await addHook(admin, 'grants')];
  const grants = [{ datasource: 'reports', direction: 'write', databases: ['ads'] }];
  const analyst = await admin.invite('analyst', { grants });
  const stream = await addStream(analyst, streamTask('granted', table, { alerts: ['grants'] }));
  await stream.start();
  await stream.advances();
  await admin.ok('PATCH', `members/${analyst.id}`, { grants: [] });
  const { error, owner, totals } = await stream.reaches('failed');
  expect([owner, error.message]).toEqual([null, expect.stringContaining('may not write the datasource reports')]);
  expect((await analyst.send('POST', `${stream.path}/start`)).status).toBe(403);
  expect(await troublesOf('granted')).toEqual(['failed']);
  expect((await admin.list('overview/tasks?status=failed')).map(({ name }) => name)).toEqual(['granted']);
  expect(await (await fetch(`${server.url}/metrics`)).text()).toContain('tidegate_streams{state="failed"} 1');
  await expectEachOnce(table, totals.rows.written);

  await admin.ok('PATCH', `members/${analyst.id}`, { grants });
  await stream.advances();
  await until(() => heard.length >= 2, 'two alerts');
  expect(heard.map(({ type }) => type)).toEqual(['stream.failure', 'stream.recovery']);
  expect(heard[0].data).toMatchObject({ summary: 'default/granted: the stream has failed', stream: { error } });
  expect(await troublesOf('granted')).toEqual([]);
  expect(await analyst.list('channels/grants/deliveries')).toMatchObject([
    { event: 'recovery', runId: null },
    { task: 'granted' },
  ]);
  expect(await (await admin.invite('analyst')).list('channels/grants/deliveries')).toEqual([]);
});

test('with a wrong password it backs off and alerts once, and the right one takes effect at once', async () => {
  const [table, heard, right] = [await linesTable(), await addHook(admin, 'retries'), await clickHouseUrl()];
  const password = 'not-the-password-42';
  await admin.post('datasources', { name: 'rotated', type: 'clickhouse', connection: right });
  const stream = await addStream(
    admin,
    streamTask('retried', table, { alerts: ['retries'], sink: { connection: 'rotated' } }),
  );
  await stream.start();
  await stream.advances();
  await admin.ok('PATCH', 'datasources/rotated', { connection: Object.assign(new URL(right), { password }).href });
  const failing = await stream.when(({ state, failures }) => state === 'backing_off' && failures >= 4, 'four failures');
  expect(failing).toMatchObject({ error: { code: 'access_denied' }, retryAt: expect.any(String) });
  await admin.list(`${stream.path}/batches`);

  await admin.ok('PATCH', 'datasources/rotated', { connection: right });
  expect(await stream.advances()).toMatchObject({ failures: 0, error: null });
  await until(() => heard.length >= 2, 'two alerts');
  expect(heard.map(({ type }) => type)).toEqual(['stream.failure', 'stream.recovery']);
  expect([...admin.heard, server.output(), JSON.stringify(heard)].join()).not.toContain(password);
  await expectEachOnce(table, (await stream.stop()).totals.rows.written);
});

test('a closed address is refused to a stream as to a run', async () => {
  const { port } = new URL(await platform.databaseUrl());
  await admin.post('datasources', { name: 'own', type: 'clickhouse', connection: `http://127.0.0.1:${port}` });
  const stream = await addStream(admin, streamTask('guarded', 'ads.t', { sink: { connection: 'own' } }));
  await stream.start();
  expect((await stream.when(({ error }) => error, 'an error')).error.message).toContain('is closed on this server');
});

test('a stream that is past its max_lag alerts once, and once more when it has caught up', async () => {
  const [table, heard] = [await linesTable(), await addHook(admin, 'lag')];
  let gate = Promise.resolve();
  const connection = await proxyTo(await clickHouseUrl(), ({ forward }) => gate.then(() => forward()));
  await admin.post('datasources', { name: 'slow', type: 'clickhouse', connection });
  const settings = { alerts: ['lag'], max_lag: { time: '10s' }, sink: { connection: 'slow' } };
  const stream = await addStream(admin, streamTask('behind', table, settings));
  await stream.start();
  await stream.advances();
  let open = () => {};
  gate = new Promise((resolve) => (open = resolve));
  expect((await stream.when(({ lag }) => lag.isOverLimit, 'lag')).lag.seconds).toBeGreaterThanOrEqual(10);
  expect(await troublesOf('behind')).toEqual(['lagging']);
  open();
  await until(() => heard.length >= 2, 'two alerts');
  expect(heard.map(({ type }) => type)).toEqual(['stream.lag', 'stream.caught_up']);
  expect(await troublesOf('behind')).toEqual([]);
  await stream.stop();
});

test('a bad record fails the stream; skipped, it is listed, and its reason is only for those who may see rows', async () => {
  const source = { format: 'json', schema: { n: 'int' }, content: ['{"n":1}', '{"n":"private"}'] };
  const stream = await addStream(admin, printing('rejecting', source));
  await stream.start();
  expect((await stream.reaches('failed')).error.code).toBe('bad_data');
  const definition = printing('rejecting', { ...source, bad_records: 'skip' });
  await admin.ok('PUT', 'tasks/rejecting', { definition, version: 1 });
  await stream.when(({ totals: { rows } }) => rows.rejected > 0 && rows.written > 0, 'rows and rejects');
  await stream.stop();
  const rejects = await admin.list(`${stream.path}/rejects`);
  expect(rejects[0]).toMatchObject({ offset: expect.stringMatching(/^\d+$/), reason: expect.stringContaining('n') });
  const [{ batch, text }] = await admin.list(`${stream.path}/output`);
  expect(text).toContain('1');
  for (const reader of [await admin.invite('auditor'), await admin.token('read')]) {
    expect(await reader.list(`${stream.path}/rejects`)).toEqual(rejects.map((reject) => ({ ...reject, reason: null })));
    expect((await reader.list(`${stream.path}/output`))[0]).toMatchObject({ batch, text: null });
    expect(await reader.get(`${stream.path}/batches/${batch}`)).toMatchObject({ version: 2, output: null });
  }
});

test('history is bounded, and no other table grows with the batches', async () => {
  const table = await newTable('(n Int32) ENGINE = MergeTree ORDER BY n');
  const source = { format: 'json', content: ['{"n":1}', 'bad'], bad_records: 'skip', metadata: undefined, rate: 100 };
  const stream = await addStream(admin, streamTask('bounded', table, { source }));
  const sizes = async () => {
    const tables = await platform.sql(`SELECT tablename FROM pg_tables WHERE schemaname = 'public'`);
    const counts = tables.map(({ tablename }) => `(SELECT count(*)::int FROM "${tablename}") AS "${tablename}"`);
    return (await platform.sql(`SELECT ${counts.join(', ')}`))[0];
  };
  await stream.start();
  await stream.advances();
  await stream.stop();
  // As after a long life: both lists are full, and two sums have had their time.
  await platform.sql(`
    DELETE FROM "StreamBatch" WHERE "taskId" = '${stream.id}'; DELETE FROM "StreamReject" WHERE "taskId" = '${stream.id}';
    UPDATE "Stream" SET "lastBatch" = 500, "lastReject" = 200 WHERE "taskId" = '${stream.id}';
    INSERT INTO "StreamBatch" SELECT "tenantId", "taskId", n, n, 1, '', 'succeeded', 0, 0, 0, 0, now(), '[]', NULL, '{}'
      FROM "Stream", generate_series(1, 500) AS n WHERE "taskId" = '${stream.id}';
    INSERT INTO "StreamReject" SELECT "tenantId", "taskId", n, 1, now(), '', 0, '', ''
      FROM "Stream", generate_series(1, 200) AS n WHERE "taskId" = '${stream.id}';
    INSERT INTO "StreamBucket" ("tenantId", "taskId", unit, at, published) SELECT "tenantId", "taskId", unit, now() - age::interval, -1
      FROM "Stream", (VALUES ('minute', '25 h'), ('hour', '25 h'), ('hour', '91 d')) AS old (unit, age) WHERE "taskId" = '${stream.id}'`);
  const before = await sizes();
  await stream.start();
  for (let batch = 0; batch < 4; batch++) await stream.advances();
  await stream.stop();
  expect(await sizes()).toEqual({ ...before, AuditEvent: before.AuditEvent + 2, StreamBucket: expect.any(Number) });
  expect((await admin.send('GET', `${stream.path}/batches/4`)).status).toBe(404);
  expect((await admin.list(`${stream.path}/rejects`))[0].number).toBeGreaterThan(200);

  const scheduler = await platform.start(['scheduler']);
  await expect
    .poll(() => platform.sql('SELECT unit FROM "StreamBucket" WHERE published < 0'), { timeout: 30_000 })
    .toEqual([{ unit: 'hour' }]);
  await scheduler.stop();
});

test("a tenant starts no more streams than its quota, and sees nothing of another's", async () => {
  await admin.post('/tenants', { slug: 'small', name: 'Small' });
  expect(await admin.ok('PUT', '/tenants/small/quota', { maxStreams: 1 })).toMatchObject({
    maxStreams: 1,
    maxRunning: 8,
  });
  const small = new Client(server.url, admin.headers, 'small');
  const ours = await addStream(admin, printing('ours'));
  await ours.start();
  const streams = [await addStream(small, printing('ours')), await addStream(small, printing('second'))];
  const starts = await Promise.all(streams.map(({ path }) => small.send('POST', `${path}/start`)));
  expect(starts.map(({ body }) => String(body.error?.code)).toSorted()).toEqual(['too_many_streams', 'undefined']);
  expect((await small.get('overview/activity')).streams).toMatchObject({ started: 1, quota: 1 });
  await ours.advances();
  for (const path of ['', '/batches', '/batches/1', '/rejects', '/output', '/throughput'])
    expect((await small.send('GET', ours.path + path)).status, path).toBe(404);
  expect((await small.send('POST', `${ours.path}/stop`)).status).toBe(404);
});

test('a stream is planned, previewed, exported and applied as any task is, and `trigger` refuses it', async () => {
  const [table, rejects] = [await linesTable(), await newTable()];
  const definition = streamTask('filed', table, { stream: { every: '5s' }, max_lag: { rows: 1000 } });
  definition.sinks.push({ ...definition.sinks[0], table: rejects, from: 'rejects' } as never);
  const plan = await admin.post('plan', { definition });
  expect([plan.isStream, plan.sources.flatMap(({ sinks }) => sinks).length]).toEqual([true, 2]);
  expect((await admin.post('preview', { definition, limit: 1 })).rows).toEqual([['click', '0']]);
  await addStream(admin, definition);
  const yaml = (await admin.get('export')).split('---\n').find((file) => file.includes('name: filed'));
  expect(yaml).toContain('stream:\n  every: 5s');
  await admin.post('apply', { yaml: yaml.replace('name: filed', 'name: copied') });
  expect(await admin.get('tasks/copied')).toMatchObject({
    stream: { state: 'stopped' },
    writes: [`reports/${table}`, `reports/${rejects}`],
  });

  const { secret } = await admin.token('run');
  const { code, stderr } = await platform.command(['trigger', 'filed', '--wait'], {
    TIDEGATE_URL: server.url,
    TIDEGATE_TOKEN: secret,
  }).ended;
  expect([code, stderr]).toEqual([2, expect.stringContaining('filed is a stream')]);
});
