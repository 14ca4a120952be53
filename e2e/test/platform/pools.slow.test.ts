// MariaDB is in the pool `dmz` and ClickHouse in `office`. The API reaches neither, and no worker reaches both.
import { labUrl } from '@tidegate/lab';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { clickHouseUrl, newTable, sql, workTables } from '../harness.ts';
import { newSpoolFolder } from '../relay/spool-folder.ts';
import { countsIn, mySql, newDatabase, newName, tableOf, WHOLE } from '../whole-databases.ts';
import { doorTo, workerOf, type Pool } from './networks.ts';
import { Platform, until as within, type Client, type Server } from './platform.ts';
import { addStream, expectEachOnce, linesTable, streamTask } from './stream-fixtures.ts';

const ROWS = 30_000;
const platform = new Platform({ TIDEGATE_SPLITS: '1', TIDEGATE_STALL_SECONDS: '10', TIDEGATE_DRAIN_SECONDS: '1' });
const workers = {} as Record<Pool, Server>;
let admin: Client, database: string, spool: Awaited<ReturnType<typeof newSpoolFolder>> | undefined;
let doors: Record<Pool, Awaited<ReturnType<typeof doorTo>>>;

/** A dead worker is waited out, and a new one starts slowly on a busy machine. */
const until = <T>(look: () => Promise<T> | T, what?: string) => within(look, what, 500);
const endOf = (run: { id: string }) =>
  until(() => admin.end(run).then((now) => (now.finishedAt ? now : undefined)), 'the end of the run');

async function startWorker(pool: Pool) {
  workers[pool] = await platform.start(['worker'], { ...workerOf(pool), TIDEGATE_SPOOL: spool?.url });
  await until(
    async () => (await platform.sql(`SELECT FROM "Process" WHERE name LIKE '%:${workers[pool].child.pid}'`))[0],
  );
}

async function useSpool(kind: 's3' | 'hdfs') {
  if (spool?.url.includes(`${kind}://`)) return;
  await Promise.all(Object.values(workers).map((worker) => worker.stop()));
  spool = await newSpoolFolder(kind);
  await Promise.all([startWorker('office'), startWorker('dmz')]);
}

beforeAll(async () => {
  admin = await platform.signIn(
    await platform.start(['api', 'scheduler'], { TIDEGATE_CLOSED_ADDRESSES: '127.0.0.0/8' }),
  );
  doors = {
    dmz: await doorTo(await labUrl('mysql'), 'dmz'),
    office: await doorTo(await clickHouseUrl('default'), 'office'),
  };
  database = await newDatabase(`${tableOf('few', 3)} CREATE TABLE orders (id int PRIMARY KEY, note char(32));
    INSERT INTO orders SELECT seq, md5(seq) FROM seq_1_to_${ROWS}`);
  await admin.ok('PUT', 'quota', { pools: ['dmz', 'office'] });
  await admin.post('datasources', { name: 'shop', type: 'mysql', connection: doors.dmz.url, pool: 'dmz' });
  await admin.post('datasources', {
    name: 'reports',
    type: 'clickhouse',
    connection: doors.office.url,
    pool: 'office',
  });
});
afterAll(() => platform.close());
beforeEach(({ onTestFailed }) => onTestFailed(() => console.log(platform.errors().join('\n'))));

/** From `shop` to `reports`. */
async function addTask(source = 'orders', settings = {}) {
  const [name, table] = [newName(), await newTable()];
  const definition = {
    name,
    ...settings,
    sources: [{ type: 'mysql', connection: 'shop', table: `${database}.${source}` }],
    sinks: [{ type: 'clickhouse', connection: 'reports', table, ...WHOLE }],
  };
  await admin.post('tasks', { definition });
  return { name, table, definition, start: () => admin.post(`tasks/${name}/runs`, {}) };
}

const refusal = async (method: string, path: string, body?: object) => {
  const { status, body: reply } = await admin.send(method, path, body);
  return `${status} ${reply.error?.message}`;
};
const logOf = async (run) => (await admin.list(`runs/${run.id}/log`)).map(({ text }) => text).join('\n');

async function expectOrdersIn(table: string) {
  const [sums] = await mySql(`SELECT count(*), sum(id), sum(crc32(note)) FROM ${database}.orders`);
  expect(await sql(`SELECT count(), sum(id), sum(CRC32(note)) FROM ${table}`)).toEqual([
    Object.values(sums).join('\t'),
  ]);
}

async function expectTidy(table: string) {
  await until(
    async () => (await platform.sql(`SELECT FROM "Attempt" WHERE phase <> 'cleaned'`)).length === 0,
    'clean-up',
  );
  expect([...(await workTables(table)), ...((await spool?.files()) ?? [])]).toEqual([]);
}

describe('with no worker', { timeout: 600_000 }, () => {
  test('a tenant names only the pools that the operator has opened to it', async () => {
    const vault = { type: 'mysql', connection: doors.dmz.url, pool: 'vault' };
    const closed = '403 this tenant may not use the pool vault';
    expect(await refusal('POST', 'datasources', { name: 'vault', ...vault })).toBe(closed);
    expect(await refusal('POST', 'test-connection', vault)).toBe(closed);
    expect(await refusal('PATCH', 'datasources/reports', { pool: 'vault' })).toBe(closed);
    expect((await (await admin.invite('admin')).send('PUT', 'quota', { pools: ['vault'] })).status).toBe(403);
  });

  test('a stored password does not follow a datasource into another pool', async () => {
    const again = '400 pool changes, so the password must be given again';
    const { connection } = await admin.get('datasources/shop');
    expect(await refusal('PATCH', 'datasources/shop', { pool: 'office' })).toBe(again);
    expect(await refusal('POST', 'test-connection', { name: 'shop', type: 'mysql', connection, pool: null })).toBe(
      again,
    );
    expect(await admin.ok('PATCH', 'datasources/shop', { description: 'Tills' })).toMatchObject({ pool: 'dmz' });
  });

  test('sinks in two pools, and a stream between pools, are refused', async () => {
    const { definition } = await addTask();
    const sinks = [...definition.sinks, { type: 'mysql', connection: 'shop', table: 'lab.copy', ...WHOLE }];
    expect(await refusal('POST', 'tasks', { definition: { ...definition, name: 'two', sinks } })).toBe(
      "400 a task's sinks must be in one pool, but reports is in the pool office and shop is in the pool dmz",
    );
    await admin.post('datasources', {
      name: 'feed',
      type: 'socket',
      connection: { host: '127.0.0.3', port: 9 },
      pool: 'dmz',
    });
    const stream = { ...streamTask('apart', 'ads.lines'), sources: [{ type: 'socket', connection: 'feed' }] };
    expect(await refusal('POST', 'tasks', { definition: stream })).toMatch(
      /^400 a stream's datasources must be in one pool/,
    );
  });

  test('a test fails at once, and a run waits for each pool, says so and takes no place', async () => {
    expect(await refusal('POST', 'datasources/shop/test')).toBe('502 no worker serves the pool dmz');
    const task = await addTask('few');
    const [run, other] = [await task.start(), await (await addTask('few')).start()];
    const waitsFor = (pool: string) =>
      expect
        .poll(() => admin.get(`runs/${run.id}`), { timeout: 60_000 })
        .toMatchObject({ status: 'queued', waitingFor: `a worker of the pool ${pool}` });
    await waitsFor('office');
    expect((await admin.post(`runs/${other.id}/cancel`)).status).toBe('cancelled');
    spool = await newSpoolFolder('hdfs');
    await startWorker('office');
    await waitsFor('dmz');
    await startWorker('dmz');
    expect(await endOf(run)).toMatchObject({ status: 'succeeded', waitingFor: null, rows: { written: 3 } });
    expect(await logOf(run)).toContain('Waiting for a worker of the pool dmz');
  });
});

describe.each(['hdfs', 's3'] as const)('through a spool in %s', { timeout: 600_000 }, (kind) => {
  test('a far worker is killed in the middle of a split, and another reads it again', async () => {
    await useSpool(kind);
    const [task, stalled] = [await addTask(), doors.dmz.stalled];
    doors.dmz.stopsBulk = true;
    const run = await task.start();
    await until(() => doors.dmz.stalled > stalled, 'the read');
    const calls = await platform.sql('SELECT question FROM "PoolCall"');
    expect(calls).not.toEqual([]);
    expect(JSON.stringify(calls)).not.toMatch(/lab-secret|127\.0\.0/);
    const reader = workers.dmz;
    await startWorker('dmz');
    await reader.stop('SIGKILL');
    expect(await endOf(run)).toMatchObject({ status: 'succeeded', attempts: 1, rows: { written: ROWS } });
    expect(await logOf(run)).toContain('of the pool dmz stopped answering');
    await expectOrdersIn(task.table);
    await expectTidy(task.table);
  });

  test('the near worker is killed while a segment lies in the spool, and clean-up removes it', async () => {
    await useSpool(kind);
    const [task, stalled] = [await addTask(), doors.office.stalled];
    doors.office.stopsBulk = true;
    const run = await task.start();
    await until(() => doors.office.stalled > stalled, 'the insert');
    await workers.office.stop('SIGKILL');
    expect(await spool?.files()).not.toEqual([]);
    await startWorker('office');
    expect(await endOf(run)).toMatchObject({ status: 'succeeded', rows: { written: ROWS } });
    await expectOrdersIn(task.table);
    await expectTidy(task.table);
  });
});

describe('with a worker in each pool', { timeout: 600_000 }, () => {
  beforeEach(() => useSpool('s3'));

  test('each process can use only its own side', async () => {
    const trial = (pool: string | null) => ({ type: 'mysql', connection: doors.dmz.url, pool });
    for (const pool of [null, 'office'])
      expect(await refusal('POST', 'test-connection', trial(pool))).toMatch(/127\.0\.0\.3 .* is closed/);
    const reports = { type: 'clickhouse', connection: doors.office.url, pool: 'dmz' };
    expect(await refusal('POST', 'test-connection', reports)).toMatch(/127\.0\.0\.2 .* is closed/);
    expect((await admin.post('test-connection', trial('dmz'))).product).toContain('MariaDB');
  });

  test('browsing, plans and previews go through the pools', async () => {
    expect(await admin.list(`datasources/shop/tables?database=${database}`)).toEqual(['few', 'orders']);
    expect((await admin.get(`datasources/shop/rows?database=${database}&table=few`)).rows).toHaveLength(3);
    const { name, definition } = await addTask('few');
    const [planned] = (await admin.post(`tasks/${name}/plan`, {})).sources;
    expect(planned.columns.map((column) => column.name)).toEqual(['id', 'note', 'updated_at']);
    expect(planned.sinks[0].creates).toContain('CREATE TABLE');
    const transforms = [{ type: 'sql', query: 'select sum(id) as total from input' }];
    expect((await admin.post('preview', { definition: { ...definition, transforms } })).rows).toEqual([['6']]);
    expect(await platform.sql('SELECT FROM "PoolCall"')).toEqual([]);
  });

  test('a load is checked again and rolled back', async () => {
    const { name, table } = await addTask('few');
    await admin.load(name);
    await sql(`INSERT INTO ${table} (id) VALUES (4)`);
    const load = await admin.load(name);
    expect((await endOf(await admin.post(`runs/${load.id}/check`))).status).toBe('succeeded');
    expect((await endOf(await admin.post(`runs/${load.id}/rollback`))).status).toBe('succeeded');
    expect(await sql(`SELECT id FROM ${table} ORDER BY id`)).toEqual(['1', '2', '3', '4']);
    await expectTidy(table);
  });

  test('a run waits for its far input', async () => {
    const task = await addTask('late', { wait_for: { partition: true } });
    const run = await task.start();
    expect(await until(async () => (await admin.get(`runs/${run.id}`)).waitingFor)).toContain('late');
    await mySql(`USE ${database}; ${tableOf('late', 2)}`);
    expect(await endOf(run)).toMatchObject({ status: 'succeeded', rows: { written: 2 } });
  });

  test('whole databases cross', async () => {
    const [name, source] = [newName(), await newDatabase(tableOf('a', 1) + tableOf('b', 2))];
    const sources = [{ type: 'mysql', connection: 'shop', tables: [`${source}.*`] }];
    const sinks = [{ type: 'clickhouse', connection: 'reports', database: name, ...WHOLE }];
    await admin.post('tasks', { definition: { name, sources, sinks } });
    await admin.load(name);
    expect(await countsIn(name)).toEqual({ a: 1, b: 2 });
  });

  test('cancelling stops the far read', async () => {
    const [task, stalled] = [await addTask(), doors.dmz.stalled];
    doors.dmz.stopsBulk = true;
    const run = await task.start();
    await until(() => doors.dmz.stalled > stalled, 'the read');
    await admin.post(`runs/${run.id}/cancel`);
    expect((await endOf(run)).status).toBe('cancelled');
    await expectTidy(task.table);
    // The far worker has one place for reads, so this needs the last one to have ended.
    await admin.load(task.name);
  });

  test('a far worker whose time to stop is up hands its read back', async () => {
    const [task, stalled, reader] = [await addTask(), doors.dmz.stalled, workers.dmz];
    doors.dmz.stopsBulk = true;
    const run = await task.start();
    await until(() => doors.dmz.stalled > stalled, 'the read');
    await startWorker('dmz');
    await reader.stop();
    expect(await endOf(run)).toMatchObject({ status: 'succeeded', attempts: 1, rows: { written: ROWS } });
    expect(reader.output()).not.toContain('the time to stop is up');
    await expectOrdersIn(task.table);
    await expectTidy(task.table);
  });

  test('runs in both directions end, with one place in each pool and one session at MariaDB', async () => {
    await admin.ok('PATCH', 'datasources/shop', { maxSessions: 1 });
    const held = await newTable('(id Int64) ENGINE = MergeTree ORDER BY id', '(1)', '(2)');
    const runs = [];
    for (const name of ['back_1', 'back_2']) {
      const sources = [{ type: 'clickhouse', connection: 'reports', table: held }];
      const sinks = [{ type: 'mysql', connection: 'shop', table: `${database}.${name}`, ...WHOLE }];
      await admin.post('tasks', { definition: { name, sources, sinks } });
      runs.push(await admin.post(`tasks/${name}/runs`, {}), await (await addTask()).start());
    }
    const ended = await Promise.all(runs.map(endOf));
    expect(ended.map(({ error, rows }) => error ?? rows.written)).toEqual([2, ROWS, 2, ROWS]);
    await admin.ok('PATCH', 'datasources/shop', { maxSessions: null });
  });

  test('a stream is held by a worker of its pool', async () => {
    const table = await linesTable();
    const stream = await addStream(admin, streamTask('lines', table));
    await stream.start();
    expect(await stream.advances()).toMatchObject({
      epoch: 1,
      owner: expect.stringContaining(`:${workers.office.child.pid}`),
    });
    await expectEachOnce(table, (await stream.stop()).totals.rows.written);
  });

  test('an append does not go on from its cursor once its source has moved to another pool', async () => {
    await admin.post('datasources', { name: 'wandering', type: 'mysql', connection: doors.dmz.url, pool: 'dmz' });
    const table = await newTable();
    const sources = [
      { type: 'mysql', connection: 'wandering', table: `${database}.few`, incremental: { cursor: 'id' } },
    ];
    const sinks = [{ type: 'clickhouse', connection: 'reports', table, mode: 'append' }];
    await admin.post('tasks', { definition: { name: 'wandering', sources, sinks } });
    expect((await admin.load('wandering')).rows.written).toBe(3);
    expect((await admin.load('wandering')).rows.written).toBe(0);
    const other = await platform.start(['worker'], {
      ...workerOf('dmz'),
      TIDEGATE_POOLS: 'default',
      TIDEGATE_SPOOL: spool?.url,
    });
    await until(async () => (await platform.sql(`SELECT FROM "Process" WHERE name LIKE '%:${other.child.pid}'`))[0]);
    const moveTo = (pool: string) => admin.ok('PATCH', 'datasources/wandering', { pool, connection: doors.dmz.url });
    await moveTo('default');
    expect((await admin.run('wandering')).error).toMatchObject({ code: 'repeated_append' });
    await admin.load('wandering', { appendAgain: true });
    await moveTo('dmz');
    expect((await admin.run('wandering')).error).toMatchObject({ code: 'repeated_append' });
    await other.stop();
  });

  test('a pool that the operator closes is closed to saved tasks too', async () => {
    const { name } = await addTask('few');
    await admin.ok('PUT', 'quota', { pools: ['office'] });
    expect(await refusal('POST', 'datasources/shop/test')).toBe('403 this tenant may not use the pool dmz');
    expect((await admin.run(name)).error.message).toBe('this tenant may not use the pool dmz');
    await admin.ok('PUT', 'quota', { pools: ['dmz', 'office'] });
  });

  test('a run fails clearly once the far pool has no worker left, and cleans up when one is back', async () => {
    const [task, stalled] = [await addTask(), doors.dmz.stalled];
    doors.dmz.stopsBulk = true;
    const run = await task.start();
    await until(() => doors.dmz.stalled > stalled, 'the read');
    await workers.dmz.stop('SIGKILL');
    expect((await endOf(run)).error).toMatchObject({ message: 'no worker serves the pool dmz' });
    await startWorker('dmz');
    await expectTidy(task.table);
  });

  test('a running run whose workers are gone says so, and follows its sink to another pool', async () => {
    await admin.post('datasources', {
      name: 'moving',
      type: 'clickhouse',
      connection: doors.office.url,
      pool: 'office',
    });
    const [table, stalled] = [await newTable(), doors.office.stalled];
    const sources = [{ type: 'mysql', connection: 'shop', table: `${database}.orders` }];
    const sinks = [{ type: 'clickhouse', connection: 'moving', table, ...WHOLE }];
    await admin.post('tasks', { definition: { name: 'moving', sources, sinks } });
    doors.office.stopsBulk = true;
    const run = await admin.post('tasks/moving/runs', {});
    await until(() => doors.office.stalled > stalled, 'the insert');
    await workers.office.stop('SIGKILL');
    expect(await until(async () => (await admin.get(`runs/${run.id}`)).waitingFor)).toBe('a worker of the pool office');
    const env = { ...workerOf('office'), TIDEGATE_POOLS: 'default', TIDEGATE_SPOOL: spool?.url };
    workers.office = await platform.start(['worker'], env);
    await admin.ok('PATCH', 'datasources/moving', { pool: 'default' });
    expect(await endOf(run)).toMatchObject({ status: 'succeeded', attempts: 1 });
    await expectOrdersIn(table);
    await expectTidy(table);
    const [{ details }] = await admin.list('audit?action=datasource.updated&limit=1');
    expect(details).toMatchObject({ before: { pool: 'office' }, after: { pool: null } });
  });
});

test('with no spool, a run between pools is refused', async () => {
  await workers.office?.stop();
  spool = undefined;
  await startWorker('office');
  if (!workers.dmz) await startWorker('dmz');
  const { error } = await admin.run((await addTask('few')).name);
  expect(error).toMatchObject({ code: 'unsupported', hint: expect.stringContaining('TIDEGATE_SPOOL') });
  expect(platform.errors()).toEqual([]);
});
