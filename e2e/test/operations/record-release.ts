// Uses a release, and saves its database and its answers in releases/, which upgrade.slow.test.ts then opens.
// Usage: npx tsx e2e/test/operations/record-release.ts NAME PATH/TO/ITS/dist/tidegate.js
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { labUrl } from '@tidegate/lab';
import { ADMIN, Client, KEY, Platform, until } from '../platform/platform.ts';

const [name, command] = process.argv.slice(2);
const [LAKE, TABLE] = [`/tmp/tidegate-${name}`, `ads.${name.replaceAll('-', '_')}`];
const clickHouse = Object.assign(new URL(await labUrl('clickhouse')), { username: 'etl', password: 'p@ss' });
const ask = (body: string) =>
  fetch(clickHouse.origin, {
    method: 'POST',
    body,
    headers: { 'x-clickhouse-user': 'etl', 'x-clickhouse-key': 'p@ss' },
  });

const platform = new Platform({
  TIDEGATE_SECRET_KEYS: KEY,
  TIDEGATE_FILE_ROOTS: LAKE,
  TIDEGATE_STALL_SECONDS: '600',
  TIDEGATE_LEASE_SECONDS: '600',
});
mkdirSync(join(LAKE, 'orders'), { recursive: true });
writeFileSync(join(LAKE, 'orders', 'part-0'), '1\n2\n3\n');
await ask(`CREATE TABLE ${TABLE} (id Int64, raw_message String DEFAULT '') ENGINE = MergeTree ORDER BY id`);
const child = spawn(process.execPath, [command, 'serve', '--port', '0'], { env: platform.env });
let said = '';
child.stdout.resume();
child.stderr.on('data', (text) => (said += text));
try {
  const admin = new Client(await until(() => /listening at (\S+)\n/.exec(said)?.[1], 'the server', 900));
  await admin.post('/auth/sign-in', ADMIN);
  await admin.post('datasources', { name: 'lake', type: 'file', connection: LAKE });
  await admin.post('datasources', { name: 'reports', type: 'clickhouse', connection: clickHouse.href, maxSessions: 3 });
  await admin.post('channels', {
    name: 'oncall',
    allTasks: false,
    settings: { type: 'webhook', url: 'https://hooks.example.com/' },
  });
  await admin.ok('PUT', 'queues/slow', { maxRunning: 1 });
  await admin.invite('analyst');
  const { secret: token } = await admin.token('read');
  const definition = {
    name: 'orders',
    description: '订单\t"orders" \\.\u2028',
    schedule: { cron: '0 3 * * *' },
    sources: [{ type: 'file', connection: 'lake', path: 'orders', format: 'text', schema: { id: 'bigint' } }],
    sinks: [{ type: 'clickhouse', connection: 'reports', table: TABLE, mode: 'append' }],
  };
  await admin.post('tasks', { definition, paused: true });
  await admin.ok('PUT', 'tasks/orders', { definition: { ...definition, queue: 'slow' }, version: 1 });
  const runs = [];
  // The second is refused, as a repeat of the same input.
  for (const date of ['2026-01-01', '2026-01-02']) {
    const run = await admin.post('tasks/orders/runs', { date });
    await until(async () => (await admin.end(run)).finishedAt, 'a run', 900);
    runs.push(run);
  }
  const paths = ['datasources', 'channels', 'queues', 'members', 'tasks/orders', 'tasks/orders/versions', 'runs'];
  paths.push('publications', 'checks', ...runs.flatMap(({ id }) => [`runs/${id}`, `runs/${id}/log`]));

  const sources = [{ type: 'fakestream', rate: 20, content: ['click'], metadata: { id: 'offset' } }];
  const stream = { name: 'clicks', stream: { every: '1s' }, sources, sinks: definition.sinks };
  if ((await admin.send('POST', 'tasks', { definition: stream })).status === 200) {
    await admin.post('tasks/clicks/stream/start');
    await until(async () => (await admin.get('tasks/clicks/stream')).totals.published > 1, 'batches', 900);
    await admin.post('tasks/clicks/stream/stop');
    await until(async () => (await admin.get('tasks/clicks/stream')).state === 'stopped', 'a stop', 900);
    paths.push('tasks/clicks/cursors', 'tasks/clicks/stream/batches');
  }
  await until(
    async () => (await platform.sql(`SELECT FROM "Attempt" WHERE phase <> 'cleaned'`)).length === 0,
    'the clean-up',
    900,
  );
  const answers = Object.fromEntries(await Promise.all(paths.map(async (path) => [path, await admin.get(path)])));
  const { head } = await admin.get('audit/verify');
  child.kill();
  await once(child, 'close');

  const file = join(import.meta.dirname, 'releases', name);
  const { code, stderr } = await platform.command(['backup', `${file}.backup`]).ended;
  if (code !== 0) throw new Error(stderr);
  const anonymous = (text: string) => text.replaceAll(`${hostname()}:`, 'worker:');
  writeFileSync(`${file}.backup`, gzipSync(anonymous(gunzipSync(readFileSync(`${file}.backup`)).toString())));
  writeFileSync(`${file}.json.gz`, gzipSync(anonymous(JSON.stringify({ token, head, answers }))));
} finally {
  child.kill('SIGKILL');
  await platform.close();
  await ask(`DROP TABLE ${TABLE}`);
  rmSync(LAKE, { recursive: true });
}
