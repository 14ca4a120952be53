import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { clickHouseUrl, jobFile, newFolder, newTable, parquetFolder, sql } from '../harness.ts';
import { clickHouseOutput, IDS, lateFile, launch, parquetInput, waterdrop, YARN } from '../launching.ts';
import { Client, startPlatform } from './platform.ts';

let platform, server, operator;
let tenants = 0;
const lake = newFolder();
const writeDay = (day: string, id: number) =>
  parquetFolder({ [`dw/${day}/part-${id}`]: `SELECT ${id}::BIGINT AS id` }, lake);
const daily = async (table: string, day = '${day}', options = {}) =>
  waterdrop(parquetInput(`"file://${lake}/dw/"${day}`), await clickHouseOutput(table, options));
const fromHive = async (query: string, options = {}) =>
  waterdrop(`hive { pre_sql = "${query}", result_table_name = "t" }`, await clickHouseOutput('ads.orders', options));

beforeAll(async () => {
  ({
    platform,
    server,
    admin: operator,
  } = await startPlatform({ TIDEGATE_FILE_ROOTS: lake, ONLY_ON_SERVER: 'from-the-environment' }));
  await writeDay('20260130', 1);
  await writeDay('20260131', 2);
});
afterAll(async () => {
  expect(server.output()).not.toContain('p@ss');
  expect(platform.errors()).toEqual([]);
  await platform.close();
});

async function newTenant() {
  const slug = `tenant${++tenants}`;
  await operator.post('/tenants', { slug, name: slug });
  return new Client(server.url, operator.headers, slug);
}

const namesOf = async (client: Client, path: string) => (await client.list(path)).map(({ name }) => name);
const filesOf = (texts: Record<string, string>) => Object.entries(texts).map(([name, text]) => ({ name, text }));

describe('an import', () => {
  test('reports on each file, moves the password into one datasource, and makes tasks that run', async () => {
    const [admin, table] = [await newTenant(), await newTable(IDS)];
    const good = await daily(table);
    const files = filesOf({
      'orders.conf': good,
      'again/orders.conf': good,
      'slide.conf': good.replace('"p@ss"', '“p@ss”'),
    });
    const first = await admin.post('imports/preview', { files });
    expect(first.files.map(({ outcome }) => outcome)).toEqual(['incomplete', 'incomplete', 'refused']);
    expect(first.files[2].problem.message).toMatch(/^slide.conf:14:\d+: .*curly/);
    expect(first.variables).toMatchObject([{ name: 'day' }]);
    expect(first.connections).toMatchObject([
      { type: 'file', isNew: true },
      { type: 'clickhouse', isNew: true, hasPassword: true, files: 2 },
    ]);

    const request = { files, variables: { day: '${dt_compact}' }, bindings: { [first.connections[1].key]: 'reports' } };
    expect((await admin.post('imports/preview', request)).files[0].outcome).toBe('ready');
    expect([...(await namesOf(admin, 'tasks')), ...(await namesOf(admin, 'datasources'))]).toEqual([]);
    expect((await admin.post('imports', request)).files).toMatchObject([
      { task: 'orders', outcome: 'created' },
      { task: 'orders-2', outcome: 'created' },
      { outcome: 'refused' },
    ]);
    expect(await admin.list('datasources')).toMatchObject([
      { type: 'file', connection: { root: lake } },
      { name: 'reports', hasPassword: true },
    ]);
    await admin.load('orders', { date: '2026-01-31' });
    expect(await sql(`SELECT id FROM ${table}`)).toEqual(['2']);

    const changed = filesOf({ 'orders.conf': good, 'orders-2.conf': await daily(table, '"other"') });
    expect((await admin.post('imports', { ...request, files: changed })).files).toMatchObject([
      { outcome: 'unchanged' },
      { outcome: 'refused', problem: { message: 'a task "orders-2" exists' } },
    ]);
    const actions = (await admin.list('audit')).map(({ action }) => action);
    expect(actions.filter((action) => /^(task|datasource)\./.test(action)).toSorted()).toEqual([
      'datasource.created',
      'datasource.created',
      'task.created',
      'task.created',
      'task.imported',
      'task.imported',
    ]);
    expect(admin.heard.join()).not.toMatch(/p@ss|p%40ss/);
  });

  test('binds to stored datasources within the grants, and answers a right and a wrong password alike', async () => {
    const admin = await newTenant();
    await admin.post('datasources', { name: 'reports', type: 'clickhouse', connection: await clickHouseUrl() });
    await admin.post('datasources', { name: 'warehouse', type: 'hive', connection: 'hive://hive.invalid/dw' });
    const preview = async (who: Client, query: string, options = {}, bindings = {}) =>
      who.post('imports/preview', { files: filesOf({ 'a.conf': await fromHive(query, options) }), bindings });
    const right = await preview(admin, 'select * from dw.orders');
    expect(right).toMatchObject({
      files: [{ outcome: 'ready' }],
      connections: [{ datasource: 'warehouse' }, { datasource: 'reports', isNew: false }],
    });
    expect(await preview(admin, 'select * from dw.orders', { password: '"guess"' })).toEqual(right);
    expect((await preview(admin, 'select * from dw.orders', { password: '${pw}' })).files[0].outcome).toBe('ready');
    // The file means the database `default`, and the datasource starts in another.
    expect((await preview(admin, 'select id + 1 as id from orders')).files[0].definition).toContain('USE default');

    const analyst = await admin.invite('analyst');
    const hidden = await preview(analyst, 'select * from dw.orders');
    expect(hidden.files[0].outcome).toBe('incomplete');
    expect(JSON.stringify(hidden)).not.toMatch(/warehouse|reports/);
    const grants = [
      { datasource: 'warehouse', direction: 'read', databases: ['dw'] },
      { datasource: 'reports', direction: 'write', databases: ['ads'] },
    ];
    await admin.ok('PATCH', `members/${analyst.id}`, { grants });
    expect((await preview(analyst, 'select * from dw.orders')).files[0].outcome).toBe('ready');
    expect((await preview(analyst, 'select * from hr.pay')).files[0].problem.message).toContain('may not read hr.pay');
    const asNew = await preview(analyst, 'select * from dw.orders', {}, { [right.connections[1].key]: 'mine' });
    expect(asNew.files[0].outcome).toBe('incomplete');

    await admin.post('datasources', { name: 'archive', type: 'hive', connection: 'hive://archive.invalid' });
    expect((await preview(admin, 'select * from dw.orders')).connections[0]).toMatchObject({
      datasource: null,
      choices: ['archive', 'warehouse'],
    });
  });

  test("takes a variable's own default for an address or a password, and keeps it out of the task", async () => {
    const [admin, table] = [await newTenant(), await newTable(IDS)];
    const { files } = await admin.post('imports', { files: filesOf({ 'late.conf': await lateFile(table) }) });
    expect(files).toMatchObject([{ outcome: 'created', problem: null }]);
    await admin.load('late');
    expect(await sql(`SELECT id FROM ${table}`)).toEqual(['9']);
    expect(admin.heard.join()).not.toContain('p@ss');
  });

  test('gives SQL that names a table without its database a datasource that starts there', async () => {
    const admin = await newTenant();
    await admin.post('datasources', { name: 'reports', type: 'clickhouse', connection: await clickHouseUrl() });
    const checking = (table: string) =>
      daily('ads.orders', '"x"', { more: `check_sql = "select count() from ${table}"` });
    const request = {
      files: filesOf({ 'full.conf': await checking('ads.orders'), 'bare.conf': await checking('orders') }),
    };
    const { connections } = await admin.post('imports', request);
    expect(connections.slice(1)).toMatchObject([
      { datasource: 'reports' },
      { key: expect.stringMatching(/\/ads$/), isNew: true },
    ]);
    expect((await admin.post('imports/preview', request)).files).toMatchObject([
      { outcome: 'unchanged' },
      { outcome: 'unchanged' },
    ]);
    const forced = await admin.post('imports/preview', { ...request, bindings: { [connections[2].key]: 'reports' } });
    expect(forced.files[1].problem.message).toContain('looks for them in default');
  });

  test("keeps a file from the server's environment and files, and refuses too many", async () => {
    const [admin, output] = [await newTenant(), await clickHouseOutput('ads.orders')];
    const { files } = await admin.post('imports', {
      files: filesOf({
        'environment.conf': await daily('ads.orders', '${ONLY_ON_SERVER}'),
        'include.conf': `include "${jobFile(await daily('ads.orders', '"x"'), 'other.conf')}"`,
        'outside.conf': waterdrop(parquetInput(`"file://${newFolder()}"`), output),
        'climbing.conf': waterdrop(parquetInput(`"file://${lake}/../x"`), output),
      }),
    });
    expect(files.map(({ problem }) => problem.message)).toEqual([
      'no value for ${ONLY_ON_SERVER}',
      expect.stringContaining('include'),
      expect.stringContaining('outside the folders'),
      expect.stringContaining('outside the folders'),
    ]);
    expect(await namesOf(admin, 'datasources')).toEqual([]);
    const many = Array.from({ length: 501 }, () => ({ name: 'a.conf', text: '' }));
    expect((await admin.send('POST', 'imports', { files: many })).status).toBe(400);
  });

  test('refuses at once what would hold the server up, and a password in SQL', async () => {
    const admin = await newTenant();
    const doubling = Array.from({ length: 16 }, (_, at) => `a${at + 1} = \${a${at}}\${a${at}}\n`).join('');
    const checking = (query: string) => daily('ads.orders', '"x"', { more: `check_sql = "${query}"` });
    const { files } = await admin.post('imports', {
      files: filesOf({
        'growing.conf': `a0 = "1 + 1 + "\n${doubling}${await checking('select "${a16}" 1')}`,
        'large.conf': `#${' '.repeat(110_000)}\n${await checking('select 1')}`,
        'remote.conf': await checking("select count() from remote('h', ads.orders, 'u', 'hunter2')"),
      }),
    });
    expect(files.map(({ problem }) => problem.message)).toEqual([
      expect.stringContaining('larger than 0.3 MB'),
      'the file is larger than 100 KB',
      expect.stringContaining('holds a password'),
    ]);
    await admin.list('audit');
    expect(admin.heard.join()).not.toContain('hunter2');
  });
});

describe('a launcher with a token', () => {
  const start = (token: { secret: string }, file: string, ...args: string[]) =>
    launch('start-waterdrop.sh', ['--config', file, ...YARN, ...args], {
      TIDEGATE_URL: server.url,
      TIDEGATE_TOKEN: token.secret,
    });

  test("makes a scheduler's temporary files versions of one task, and appends each day once", async () => {
    const [admin, table] = [await newTenant(), await newTable(IDS)];
    const token = await admin.token('admin');
    const day = async (date: string, instance: number) =>
      start(token, jobFile(await daily(table, `"${date}"`), `seatunnel_7_${instance}.conf`));
    const first = await day('20260130', 101);
    expect(first, first.stderr).toMatchObject({ code: 0, stdout: expect.stringContaining('Published 1 row in') });
    expect(await day('20260131', 102)).toMatchObject({ code: 0 });
    await writeDay('20260130', 3);
    expect(await day('20260130', 103)).toMatchObject({ code: 2, stderr: expect.stringContaining('already appended') });
    expect(await sql(`SELECT id FROM ${table} ORDER BY id`)).toEqual(['1', '2']);

    expect(await admin.list('tasks')).toMatchObject([{ name: table, version: 3 }]);
    const runs = await admin.list('runs');
    expect(runs.map(({ interval, status }) => `${interval.label} ${status}`)).toEqual([
      '2026-01-30 failed',
      '2026-01-31 succeeded',
      '2026-01-30 succeeded',
    ]);
    // The current version holds another day, so nothing here may run it under this one.
    expect(await admin.end(await admin.post(`runs/${runs[1].id}/rerun`, {}))).toMatchObject({
      task: { version: 2 },
      error: { code: 'repeated_append' },
    });
    expect((await admin.send('POST', `tasks/${table}/runs`, { date: '2026-02-01' })).status).toBe(409);
    expect(admin.heard.join()).not.toContain('p@ss');
  });

  test('leaves alone a task that a person made or edited, and needs no more than a stored datasource', async () => {
    const [admin, table] = [await newTenant(), await newTable(IDS)];
    const text = await daily(table);
    const [file, token] = [jobFile(text, 'orders.conf'), await admin.token('run', 'tasks')];
    expect(await start(token, file, '-i', 'day=20260131', '--check')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no datasource stands for'),
    });
    await admin.post('imports', { files: filesOf({ 'orders.conf': text }), variables: { day: '${dt_compact}' } });
    expect(await start(token, file, '-i', 'day=20260131')).toMatchObject({ code: 0 });
    const [{ task, parameters }] = await admin.list('runs');
    expect({ name: task.name, parameters }).toEqual({ name: `orders-${table}`, parameters: { day: '20260131' } });

    const { definition } = await admin.get(`tasks/${task.name}`);
    await admin.ok('PUT', `tasks/${task.name}`, { version: 1, definition: `${definition}priority: 5\n` });
    // The new task knows the day, though its input has changed.
    await writeDay('20260131', 4);
    expect(await start(token, file, '-i', 'day=20260131')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('already appended'),
    });
    expect((await admin.list('tasks')).map(({ name, version }) => [name, version])).toEqual([
      ['orders', 1],
      [task.name, 2],
      [`${task.name}-2`, 1],
    ]);
    expect(await sql(`SELECT id FROM ${table}`)).toEqual(['2']);
  });
});
