import { afterAll, beforeAll, expect, test } from 'vitest';
import { addDatasources, dailyTask } from './fixtures.ts';
import { startPlatform, type Client, type Platform } from './platform.ts';
import { addStream, expectEachOnce, linesTable, streamTask } from './stream-fixtures.ts';

let platform: Platform, admin: Client;

beforeAll(async () => {
  ({ platform, admin } = await startPlatform());
  await addDatasources(admin);
});
afterAll(() => platform.close());

test('a stream publishes each record once, and its batches, position and totals agree with the table', async () => {
  const table = await linesTable();
  const stream = await addStream(admin, streamTask('clicks', table));
  expect((await admin.get('tasks/clicks')).stream).toMatchObject({ state: 'stopped', owner: null, epoch: 0 });
  expect((await stream.start()).state).toBe('starting');
  expect(await stream.advances()).toMatchObject({ owner: expect.stringMatching(/:\d+$/), epoch: 1, version: 1 });
  const { totals, owner } = await stream.stop();
  expect(owner).toBeNull();
  await expectEachOnce(table, totals.rows.written);

  const batches = await admin.list(`${stream.path}/batches`);
  expect(batches).toHaveLength(totals.published);
  expect(batches[0].cursors).toMatchObject([{ to: String(totals.rows.written) }]);
  const { checks, version, rows } = await admin.get(`${stream.path}/batches/${batches[0].number}`);
  expect(version).toBe(1);
  expect(checks).toContainEqual(expect.objectContaining({ name: 'rows', status: 'matched', source: `${rows.read}` }));
  const minutes = await admin.list(`${stream.path}/throughput?count=5`);
  expect(minutes.reduce((sum, minute) => sum + minute.rows.written, 0)).toBe(totals.rows.written);
  const days = await admin.list('overview/volume');
  expect(days.reduce((sum, day) => sum + day.rows, 0)).toBe(totals.rows.written);
  expect(await admin.list('lineage')).toMatchObject([{ writes: [`reports/${table}`], stream: { state: 'stopped' } }]);
  expect(platform.errors()).toEqual([]);
});

test('a stream has no schedule, intervals, runs or followers, and other tasks have no stream', async () => {
  await addStream(admin, streamTask('endless', 'ads.endless'));
  const refusal = async (method, path, body?) => (await admin.send(method, path, body)).body.error;
  const day = { from: '2026-01-01', to: '2026-01-01' };
  for (const [method, path, body] of [
    ['POST', 'runs', {}],
    ['POST', 'backfills', day],
    ['GET', `intervals?${new URLSearchParams(day).toString()}`],
  ] as const)
    expect(await refusal(method, `tasks/endless/${path}`, body), path).toMatchObject({ code: 'is_a_stream' });

  for (const [definition, message] of [
    [streamTask('a', 'ads.a', { schedule: { cron: '0 1 * * *' } }), 'schedule: does not go with a stream'],
    [streamTask('a', 'ads.a', { wait_for: { partition: true } }), 'wait_for: does not go with a stream'],
    [streamTask('a', 'ads.a_${dt_compact}'), 'sinks: names a date'],
    [streamTask('a', 'ads.a', { max_lag: { time: '1s' } }), 'max_lag.time: any record may wait'],
    [dailyTask('a', 'ads.a', { max_lag: { rows: 1 } }), 'max_lag: is for streams'],
    [dailyTask('a', 'ads.a', { wait_for: { tasks: ['endless'] } }), 'endless is a stream'],
  ] as const)
    expect((await refusal('POST', 'tasks', { definition })).message).toContain(message);

  expect((await admin.post('tasks', { definition: dailyTask('daily', 'ads.a') })).stream).toBeNull();
  expect(await refusal('POST', 'tasks/daily/stream/start')).toMatchObject({ code: 'not_a_stream' });
});
