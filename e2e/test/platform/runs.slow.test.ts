import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { proxyTo } from '../clickhouse-proxy.ts';
import { clickHouseUrl, newTable, parquetFolder, sql, workTables } from '../harness.ts';
import { countsIn, mySql, newDatabase, tableOf } from '../whole-databases.ts';
import { addDatasources, dailyTask, ordersTable, writeDay } from './fixtures.ts';
import { gatedClickHouse } from './gate.ts';
import { Client, startPlatform, until, type Platform } from './platform.ts';
import { addTableDatasources, addTablesTask, gridOf } from './tables-fixtures.ts';

const DAYS = ['2026-01-01', '2026-01-02', '2026-01-03', '2026-01-04'];
const [DAY] = DAYS;
const INSERT = /^INSERT INTO .*split/;
let platform: Platform, admin: Client, lake: string;

beforeAll(async () => {
  ({ platform, admin } = await startPlatform({ TIDEGATE_SPLITS: '2' }));
  lake = await addDatasources(admin);
});
afterAll(async () => {
  const errors = platform.errors();
  await platform.close();
  expect(errors).toEqual([]);
});

/** A task with ten rows in each of `days`, loading through `via` if that is given. */
async function taskOf(
  name,
  { days = [DAY], via = undefined as string | undefined, sink = {}, client = admin, ...settings } = {},
) {
  const table = await ordersTable();
  for (const day of days) await writeDay(lake, name, day);
  if (via) await client.post('datasources', { name, type: 'clickhouse', connection: via });
  await client.post('tasks', {
    definition: dailyTask(name, table, { ...settings, sink: { ...(via && { connection: name }), ...sink } }),
  });
  return table;
}

const rowsIn = (table) => sql(`SELECT dt, count(), sum(amount) FROM ${table} GROUP BY dt ORDER BY dt`);
const statuses = async (runs, client = admin) =>
  Promise.all(runs.map(async ({ id }) => (await client.get(`runs/${id}`)).status));
const trigger = (task, date, more = {}) => admin.post(`tasks/${task}/runs`, { date, ...more });
/** As if the server had been down since then. */
const rewind = (task, column, interval) =>
  platform.sql(`UPDATE "Task" SET "${column}" = "${column}" - $2::interval WHERE name = $1`, [task, interval]);

describe('a run', () => {
  test('keeps the version and parameters that it ran with, and a rerun takes the current version', async () => {
    const table = await ordersTable();
    await writeDay(lake, 'versions', DAY);
    const definition = (value) =>
      dailyTask('versions', table, { params: { extra: '0' }, sink: { columns: { amount: { value } } } });
    await admin.post('tasks', { definition: definition('1${extra}') });
    const first = await admin.load('versions', { date: '20260101', 'param.extra': '5' });
    await admin.ok('PUT', 'tasks/versions', { definition: definition('2${extra}'), version: 1 });
    expect(await admin.get(`runs/${first.id}`)).toMatchObject({
      task: { version: 1 },
      parameters: { dt: DAY, extra: '5' },
    });

    await admin.end(await admin.post(`runs/${first.id}/rerun`));
    expect(await rowsIn(table)).toEqual([`${DAY}\t10\t250`]);
    await admin.end(await admin.post(`runs/${first.id}/rerun`, { sameVersion: true }));
    expect(await rowsIn(table)).toEqual([`${DAY}\t10\t150`]);
    const covered = async (extra) =>
      (
        await admin.post('tasks/versions/backfills', {
          from: DAY,
          to: DAY,
          onlyMissing: true,
          dryRun: true,
          parameters: { extra },
        })
      ).skipped;
    expect([await covered('5'), await covered('6')]).toEqual([1, 0]);
    expect((await admin.list(`runs?task=versions&date=${DAY}`)).map(({ task }) => task.version)).toEqual([1, 2, 1]);
  });

  test('streams its progress and log, and a stream resumes after its last line', async () => {
    const gate = await gatedClickHouse(/^SELECT count\(\), any/);
    await taskOf('stream', { via: gate.url });
    const { id } = await trigger('stream', DAY);
    const response = await fetch(`${admin.url}/api/v1/tenants/default/runs/${id}/events`, { headers: admin.headers });
    let text = '';
    for await (const chunk of response.body!.pipeThrough(new TextDecoderStream())) {
      text += chunk;
      // The run cannot end before its progress has been seen live.
      if (/"status":"running".*"splitsDone":1/.test(text)) gate.open();
    }
    const lines = await admin.list(`runs/${id}/log`);
    expect([...text.matchAll(/^id: (\d+)$/gm)].map(([, number]) => Number(number))).toEqual(
      lines.map((_, at) => at + 1),
    );
    expect(text).toMatch(/"status":"succeeded".*\n\nevent: end\n/);
    const resumed = await admin.send('GET', `runs/${id}/events`, undefined, {
      'last-event-id': String(lines.length - 1),
    });
    expect(resumed.body.match(/^event: .*/gm)).toEqual(['event: log', 'event: run', 'event: end']);
    expect(await admin.get(`runs/${id}/log.txt`)).toMatch(/info +Published 10 rows\.\n$/);
    expect(await admin.list(`runs/${id}/splits`)).toMatchObject([{ rows: 10, worker: expect.any(String) }]);
  });

  test('that is cancelled or out of time leaves the old rows and no staging', async () => {
    const gate = await gatedClickHouse(INSERT);
    const table = await taskOf('stopped', { via: gate.url });
    await sql(`INSERT INTO ${table} VALUES (1, 7, '${DAY}')`);
    const [running, queued] = [await trigger('stopped', DAY), await trigger('stopped', DAY)];
    await until(() => gate.held.length);
    expect(await admin.post(`runs/${queued.id}/cancel`)).toMatchObject({ status: 'cancelled', attempts: 0 });
    expect(await admin.post(`runs/${running.id}/cancel`)).toMatchObject({ isCancelling: true });
    expect(await admin.end(running)).toMatchObject({ status: 'cancelled', exitCode: 1 });

    const { definition } = await admin.get('tasks/stopped');
    await admin.ok('PUT', 'tasks/stopped', { definition: `${definition}timeout: 1s\n`, version: 1 });
    expect(await admin.run('stopped', { date: DAY })).toMatchObject({ status: 'failed', error: { code: 'timed_out' } });
    await until(async () => (await workTables(table)).length === 0, 'staging to be dropped');
    expect(await rowsIn(table)).toEqual([`${DAY}\t1\t7`]);
  });

  test('that is cancelled while it publishes finishes first', async () => {
    const gate = await gatedClickHouse(/REPLACE PARTITION/);
    const table = await taskOf('too-late', { via: gate.url });
    const run = await trigger('too-late', DAY);
    await until(() => gate.held.length);
    await admin.post(`runs/${run.id}/cancel`);
    gate.open();
    expect((await admin.end(run)).status).toBe('succeeded');
    expect(await rowsIn(table)).toEqual([`${DAY}\t10\t10`]);
  });

  test('is retried with back-off, and every attempt keeps its checks', async () => {
    let tampered = 0;
    const via = await proxyTo(await clickHouseUrl(), async ({ statement, forward }) => {
      const reply = await forward();
      const [, staging] = /^ALTER TABLE (\S+_staging`) ATTACH/.exec(statement) ?? [];
      if (staging && tampered++ < 2) await sql(`INSERT INTO ${staging} VALUES (99, 1, '${DAY}')`);
      return reply;
    });
    const table = await taskOf('retried', { via, retry: { times: 2, delay: '1s' } });
    const run = await admin.load('retried', { date: DAY });
    expect(run).toMatchObject({ attempts: 3, error: null });
    expect(
      (await admin.list(`runs/${run.id}/log?kind=error`)).map(({ text }) => /starts in \d s/.exec(text)?.[0]),
    ).toEqual(['starts in 1 s', 'starts in 2 s']);
    expect((await admin.list(`checks?run=${run.id}`)).map(({ result }) => result)).toEqual([
      'matched',
      'mismatched',
      'mismatched',
    ]);
    expect(await rowsIn(table)).toEqual([`${DAY}\t10\t10`]);
  });

  test('whose target goes down in the middle of publishing fails, and is finished once it is back', async () => {
    let state = 'down';
    const via = await proxyTo(await clickHouseUrl(), async ({ statement, forward }) => {
      return state === 'down' && statement.includes("REPLACE PARTITION ID '20260101'") ? 'cut' : forward();
    });
    const table = await taskOf('outage', { via });
    const run = await admin.run('outage', { date: DAY });
    expect(run.error.code).toBe('publish_uncertain');
    // Another task neither finishes nor discards that work, and publishes after it.
    await writeDay(lake, 'neighbour', DAYS[1]);
    await admin.post('tasks', { definition: dailyTask('neighbour', table, { sink: { connection: 'outage' } }) });
    const neighbour = await trigger('neighbour', DAYS[1]);
    await until(async () => (await admin.get(`runs/${neighbour.id}`)).steps.some(({ step }) => step === 'publish'));
    state = 'back';
    await admin.end(neighbour);
    await until(async () => (await workTables(table)).length === 0, 'staging to be dropped');
    expect(await rowsIn(table)).toEqual([`${DAY}\t10\t10`, `${DAYS[1]}\t10\t10`]);
    expect((await admin.list(`publications?table=${table}`)).map(({ run }) => run.id)).toEqual([neighbour.id, run.id]);
    expect(await admin.get(`runs/${run.id}`)).toMatchObject({
      status: 'succeeded',
      rows: { written: 10 },
      error: null,
    });
  });

  test.each([
    ['the table that waited', 0],
    ['a table that was finished before', 1],
  ])('that is finished late fails if the post_sql of %s has failed', async (_, failing) => {
    const name = `late${failing}`;
    let [isDown, first] = [true, ''];
    const via = await proxyTo(await clickHouseUrl(), async ({ statement, forward }) =>
      isDown && statement.startsWith('RENAME') && statement === (first ||= statement) ? 'cut' : forward(),
    );
    await admin.post('datasources', { name, type: 'clickhouse', connection: via });
    await writeDay(lake, name, DAY);
    const tables = [await ordersTable(), await ordersTable()];
    for (const table of tables) await sql(`INSERT INTO ${table} (dt) VALUES ('${DAY}')`);
    const sinks = tables.flatMap(
      (table, at) =>
        dailyTask(name, table, { sink: { connection: name, post_sql: `select throwIf(${Number(at === failing)})` } })
          .sinks,
    );
    await admin.post('tasks', { definition: { ...dailyTask(name, ''), sinks } });
    const { id, error } = await admin.run(name, { date: DAY });
    expect(error.code).toBe('publish_uncertain');
    isDown = false;
    await until(async () => (await workTables(tables[0])).length === 0, 'staging to be dropped', 200);
    expect(await admin.get(`runs/${id}`)).toMatchObject({ error: { code: 'post_sql_failed' }, rows: { written: 20 } });
  });

  test('keeps its datasource from moving to another pool while it publishes', async () => {
    const gate = await gatedClickHouse(/REPLACE PARTITION/);
    await taskOf('pinned', { via: gate.url });
    await admin.ok('PUT', 'quota', { pools: ['office'] });
    const run = await trigger('pinned', DAY);
    await until(() => gate.held.length > 0);
    const change = { pool: 'office', connection: gate.url };
    const move = async () => (await admin.send('PATCH', 'datasources/pinned', change)).status;
    expect(await move()).toBe(409);
    gate.open();
    expect((await admin.end(run)).status).toBe('succeeded');
    await until(async () => (await move()) === 200, 'the move');
  });

  test('cannot be rolled back once its owner has lost the grant to write', async () => {
    const grants = ['lake', 'reports'].map((datasource, at) => ({
      datasource,
      direction: ['read', 'write'][at],
      databases: ['*'],
    }));
    const analyst = await admin.invite('analyst', { grants });
    const table = await taskOf('revoked', { client: analyst });
    const { id } = await analyst.load('revoked', { date: DAY });
    await admin.ok('PATCH', `members/${analyst.id}`, { grants: grants.slice(0, 1) });
    expect((await analyst.send('POST', `runs/${id}/rollback`)).status).toBe(403);
    expect(await rowsIn(table)).toHaveLength(1);
  });

  test('whose live check fails restores the old rows, and is not on record as published', async () => {
    const table = await ordersTable();
    await writeDay(lake, 'restored', DAY);
    await sql(`INSERT INTO ${table} VALUES (1, 7, '${DAY}'), (1, 7, '2020-01-01')`);
    await admin.post('tasks', {
      definition: dailyTask('restored', table, { sink: { check_sql: `select count() from ${table}` } }),
    });
    expect(await admin.run('restored', { date: DAY })).toMatchObject({
      status: 'check_failed',
      rollBackObstacle: 'it published nothing',
    });
    expect(await rowsIn(table)).toEqual(['2020-01-01\t1\t7', `${DAY}\t1\t7`]);
    expect(await admin.list(`publications?table=${table}`)).toEqual([]);
  });

  test('repeats a published plain append only when that is confirmed', async () => {
    const table = await taskOf('appends', { days: DAYS.slice(0, 2), sink: { mode: 'append', scope: undefined } });
    // Both are accepted, as neither has published yet.
    const twins = await Promise.all(
      [trigger('appends', DAY), trigger('appends', DAY)].map((run) => run.then(admin.end)),
    );
    expect(twins.map(({ error }) => error?.code ?? 'none').toSorted((a, b) => a.localeCompare(b))).toEqual([
      'none',
      'repeated_append',
    ]);
    const first = twins.find(({ error }) => !error);
    for (const [path, body] of [
      ['tasks/appends/runs', { date: DAY }],
      [`runs/${first.id}/rerun`, {}],
      ['tasks/appends/backfills', { from: DAY, to: DAYS[1] }],
    ] as const) {
      expect(await admin.send('POST', path, body)).toMatchObject({
        status: 409,
        body: { error: { code: 'repeated_append' } },
      });
    }
    expect((await admin.send('POST', `runs/${first.id}/rollback`)).body.error.message).toContain('plain append');
    await admin.load('appends', { date: DAYS[1] });
    await admin.load('appends', { date: DAY, appendAgain: true });
    expect(await rowsIn(table)).toEqual([`${DAY}\t20\t20`, `${DAYS[1]}\t10\t10`]);
  });

  test('with values that Postgres cannot store still shows its checks and its error', async () => {
    await parquetFolder({ [`dt=${DAY}/part`]: "SELECT 'a' || chr(0) || '😀' AS s" }, `${lake}/dw/odd`);
    const [text, number] = await Promise.all(
      ['String', 'Int8'].map((type) => newTable(`(s ${type}, dt Date) ENGINE = MergeTree ORDER BY dt`)),
    );
    await admin.post('tasks', { definition: dailyTask('odd', text) });
    expect((await admin.load('odd', { date: DAY })).checks).toContainEqual(
      expect.objectContaining({ name: 's: max', source: 'a\0😀' }),
    );
    await admin.ok('PUT', 'tasks/odd', { definition: dailyTask('odd', number), version: 1 });
    expect((await admin.run('odd', { date: DAY })).error.code).toBe('value_does_not_fit');
  });
});

describe('queues', () => {
  test('other dates load one table side by side, and the same date waits its turn', async () => {
    const gate = await gatedClickHouse(INSERT);
    const table = await taskOf('turns', { via: gate.url, days: DAYS.slice(0, 2) });
    const runs = [await trigger('turns', DAY), await trigger('turns', DAY), await trigger('turns', DAYS[1])];
    await until(() => gate.held.length === 2);
    expect(await statuses(runs)).toEqual(['running', 'queued', 'running']);
    gate.open();
    const [first, second] = await Promise.all(runs.map(admin.end));
    expect(second.startedAt >= first.finishedAt).toBe(true);
    expect(await rowsIn(table)).toEqual([`${DAY}\t10\t10`, `${DAYS[1]}\t10\t10`]);
  });

  test("a queue's limit holds, and priority decides who is next", async () => {
    const gate = await gatedClickHouse(INSERT);
    await admin.ok('PUT', 'queues/narrow', { maxRunning: 1 });
    await taskOf('ranked', { via: gate.url, days: DAYS, queue: 'narrow' });
    const runs = [await trigger('ranked', DAYS[0])];
    await until(() => gate.held.length);
    for (const [at, priority] of [0, 5, 0].entries()) runs.push(await trigger('ranked', DAYS[at + 1], { priority }));
    expect(await statuses(runs)).toEqual(['running', 'queued', 'queued', 'queued']);
    gate.open();
    const ended = await Promise.all(runs.map(admin.end));
    expect(
      ended.toSorted((a, b) => a.startedAt.localeCompare(b.startedAt)).map(({ interval }) => interval.label),
    ).toEqual([DAYS[0], DAYS[2], DAYS[1], DAYS[3]]);

    // Its old version names a queue that is gone.
    const { definition } = await admin.get('tasks/ranked');
    await admin.ok('PUT', 'tasks/ranked', { definition: definition.replace('narrow', 'default'), version: 1 });
    await admin.ok('DELETE', 'queues/narrow');
    expect((await admin.end(await admin.post(`runs/${runs[0].id}/rerun`, { sameVersion: true }))).status).toBe(
      'succeeded',
    );
  });

  test("one tenant's backfill stays within its quota, and holds up nobody else though it fills the worker", async () => {
    await admin.post('/tenants', { slug: 'busy', name: 'Busy', maxRunning: 2 });
    const busy = new Client(admin.url, admin.headers, 'busy');
    await busy.post('datasources', { name: 'lake', type: 'file', connection: lake });
    const gate = await gatedClickHouse(INSERT);
    await taskOf('flood', { via: gate.url, days: DAYS, client: busy });
    const { id, intervals } = await busy.post('tasks/flood/backfills', {
      from: DAY,
      to: '2026-04-10',
      queue: 'default',
    });
    expect(intervals).toHaveLength(100);
    await until(() => gate.held.length === 2);

    await taskOf('bystander');
    await admin.load('bystander', { date: DAY });
    expect(await busy.list('runs?status=running')).toHaveLength(2);
    expect(await busy.post(`backfills/${id}/cancel`)).toEqual({ cancelled: 100 });
    await until(async () => (await busy.list(`runs?backfill=${id}&status=cancelled&limit=500`)).length === 100);
  });
});

describe('schedules', () => {
  test.each([
    ['catch_up', 3],
    ['latest', 1],
    ['skip', 0],
  ])('of three missed ticks, %s runs %i', async (missed, count) => {
    // Half a day away, so that no tick is recent enough to count as on time.
    const cron = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;
    await taskOf(missed, { days: [], schedule: { cron, missed }, wait_for: { partition: true } });
    const { nextTickAt } = await admin.get(`tasks/${missed}`);
    await rewind(missed, 'nextTickAt', '3 days');
    await until(async () => (await admin.get(`tasks/${missed}`)).nextTickAt === nextTickAt);
    const dayBefore = (days) => new Date(Date.parse(nextTickAt) - days * 86_400_000).toISOString().slice(0, 10);
    const runs = await admin.list(`runs?task=${missed}`);
    expect(runs.map(({ interval }) => interval.label)).toEqual([2, 3, 4].slice(0, count).map(dayBefore));
    expect((await admin.list(`audit?action=schedule&subject=${missed}`)).map(({ details }) => details.ticks)).toEqual(
      count === 3 ? [] : [3 - count],
    );
    for (const { id } of runs) await admin.post(`runs/${id}/cancel`);
  });

  test('after an edit of its cron, a task begins where the old one stood', async () => {
    const cronIn = (hours) => `0 ${(new Date().getUTCHours() + hours) % 24} * * *`;
    const [early, late] = [cronIn(3), cronIn(6)];
    await taskOf('moved', { days: [], interval: '1h', schedule: { cron: early }, wait_for: { partition: true } });
    const { definition, nextTickAt } = await admin.get('tasks/moved');
    await admin.ok('PUT', 'tasks/moved', { definition: definition.replace(early, late), version: 1 });
    await platform.sql(
      `UPDATE "Task" SET "nextTickAt" = "nextTickAt" - interval '1 day', "resumeAt" = "resumeAt" - interval '1 day' WHERE name = 'moved'`,
    );
    const runs = await until(
      async () => (await admin.list('runs?task=moved')).length > 0 && admin.list('runs?task=moved'),
    );
    // The 24 hours of the old tick, and the 3 by which it was put off.
    expect(runs).toHaveLength(27);
    expect(Date.parse(runs.at(-1).interval.start)).toBe(Date.parse(nextTickAt) - 2 * 86_400_000);
    for (const { id } of runs) await admin.post(`runs/${id}/cancel`);
  });

  test("a date in the task's zone gives DolphinScheduler's parameters of its tick", async () => {
    const table = await ordersTable();
    await writeDay(lake, 'dolphin', DAY);
    const sink = { scope: { dt: '${system.biz.date}' }, columns: { amount: { value: '$[yyyyMMdd]' } } };
    await admin.post('tasks', {
      paused: true,
      definition: dailyTask('dolphin', table, { timezone: 'Asia/Shanghai', schedule: { cron: '30 2 * * *' }, sink }),
    });
    expect((await admin.load('dolphin', { date: DAY })).interval).toEqual({
      label: DAY,
      start: '2025-12-31T16:00:00.000Z',
      end: '2026-01-01T16:00:00.000Z',
    });
    expect(await sql(`SELECT DISTINCT dt, amount FROM ${table}`)).toEqual([`${DAY}\t20260102`]);
    expect((await admin.get('tasks/dolphin')).nextTickAt).toBeNull();
    expect((await admin.ok('PUT', 'tasks/dolphin/paused', { paused: false })).nextTickAt).toMatch(/T18:30:00/);
    await admin.ok('DELETE', 'tasks/dolphin');
  });

  test('a backfill of what is missing leaves out published days, and takes failed and rolled-back ones', async () => {
    const table = await taskOf('gaps', { days: DAYS.slice(0, 2) });
    const [, second, third] = await Promise.all(DAYS.slice(0, 3).map((date) => admin.run('gaps', { date })));
    expect(third.error.code).toBe('empty_source');
    await admin.end(await admin.post(`runs/${second.id}/rollback`));
    expect(await rowsIn(table)).toHaveLength(1);
    for (const day of DAYS.slice(2)) await writeDay(lake, 'gaps', day);

    const request = { from: DAY, to: DAYS[3], onlyMissing: true };
    expect(await admin.post('tasks/gaps/backfills', { ...request, dryRun: true })).toEqual({
      id: null,
      intervals: DAYS.slice(1),
      skipped: 1,
    });
    const { id } = await admin.post('tasks/gaps/backfills', request);
    expect((await admin.post('tasks/gaps/backfills', request)).intervals).toEqual([]);
    await Promise.all((await admin.list(`runs?backfill=${id}`)).map(admin.end));
    expect(await rowsIn(table)).toEqual(DAYS.map((day) => `${day}\t10\t10`));
    expect((await admin.send('POST', 'tasks/gaps/backfills', { from: '1900-01-01', to: DAY })).status).toBe(400);
  });

  test("a run waits until another task has published all of its interval, in that task's own units", async () => {
    await taskOf('halves', { interval: '12h' });
    await taskOf('whole', { wait_for: { tasks: ['halves'] } });
    const waiter = await trigger('whole', DAY);
    await admin.load('halves', { date: `${DAY} 00:00` });
    await until(async () => (await admin.get(`runs/${waiter.id}`)).waitingFor);
    expect(await statuses([waiter])).toEqual(['waiting']);
    const last = await admin.load('halves', { date: `${DAY} 12:00` });
    const ended = await admin.end(waiter);
    expect([ended.status, ended.startedAt >= last.finishedAt]).toEqual(['succeeded', true]);

    await taskOf('impatient', { days: [], wait_for: { partition: true, timeout: '1s' } });
    expect((await admin.run('impatient', { date: DAY })).error).toMatchObject({
      code: 'timed_out',
      message: expect.stringContaining('waited 1 s'),
    });
  });

  test('check_again finds rows that were changed behind its back, in the last intervals only', async () => {
    const table = await taskOf('watched', { days: DAYS.slice(0, 3), check_again: { cron: '0 0 1 1 *', last: 2 } });
    await Promise.all(DAYS.slice(0, 3).map((date) => admin.load('watched', { date })));
    await sql(`ALTER TABLE ${table} UPDATE amount = 2 WHERE id = 3 AND dt != '${DAYS[2]}'`);
    await rewind('watched', 'nextCheckAt', '1 year');
    const checks = await until(async () => {
      const runs = await admin.list('runs?task=watched&kind=check');
      return runs.length > 0 && Promise.all(runs.map(admin.end));
    });
    expect(Object.fromEntries(checks.map(({ interval, status }) => [interval.label, status]))).toEqual({
      [DAYS[1]]: 'check_failed',
      [DAYS[2]]: 'succeeded',
    });
  });
});

test('logs expire, and their statements and checks stay', async () => {
  await taskOf('aged');
  const { id } = await admin.load('aged', { date: DAY });
  await admin.ok('PATCH', '/tenants/default', { logDays: 2 });
  const kinds = async () => [...new Set((await admin.list(`runs/${id}/log`)).map(({ kind }) => kind))];
  expect(await kinds()).toEqual(['info', 'statement']);
  await platform.sql(`UPDATE "LogLine" SET at = at - interval '3 days' WHERE "runId" = $1`, [id]);
  // A scheduler sweeps when it starts.
  await platform.start(['scheduler']);
  await until(async () => !(await kinds()).includes('info'));
  expect(await kinds()).toEqual(['statement']);
  expect((await admin.get(`runs/${id}`)).checks).not.toEqual([]);
});

test('a run over a whole database is one in every list, and reruns only its failed tables', async () => {
  const shop = await newDatabase(`${tableOf('a', 2)} CREATE TABLE b (id int NOT NULL)`);
  await addTableDatasources(admin);
  const task = await addTablesTask(admin, { tables: `${shop}.*` }, { mode: 'upsert' });
  const first = await admin.run(task);
  expect(first).toMatchObject({ status: 'failed', rows: { written: 2 }, tables: { succeeded: 1, failed: 1 } });
  await mySql(`ALTER TABLE ${shop}.b ADD PRIMARY KEY (id)`);
  const again = await admin.end(await admin.post(`runs/${first.id}/rerun`, { onlyFailed: true }));
  expect(await gridOf(admin, again)).toMatchObject([{ table: `${shop}.b`, status: 'succeeded' }]);
  expect(await admin.list(`runs?task=${task}`)).toMatchObject([{ id: again.id }, { id: first.id }]);
  expect(await countsIn(task)).toEqual({ a: 2, b: 0 });
});
