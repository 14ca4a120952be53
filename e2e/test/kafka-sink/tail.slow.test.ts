import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cli, jobFile, newFolder, startCli } from '../harness.ts';
import { range } from '../streams/numbers.ts';
import { useKafka } from './support.ts';

const kafka = useKafka();
const linesOf = (from: number, to: number) =>
  range(from, to)
    .map((n) => `{"n":${n}}\n`)
    .join('');

async function closedPort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

async function logToTopic(source: object, more: object = {}) {
  const [path, topic] = [join(newFolder(), 'app.log'), await kafka.java.createTopic()];
  writeFileSync(path, '');
  const fileOf = (own: object = {}) =>
    jobFile({ name: topic, sources: [{ type: 'tail', path, ...source, ...own }], sinks: [kafka.sink(topic)], ...more });
  return { path, topic, file: fileOf(), fileOf };
}

/** Each time with a state folder that has never been used, unless one is given. */
async function succeeds(args: string[], state = newFolder()) {
  const { code, stdout, stderr } = await cli([...args, '--json', '--state', state]);
  expect(code, stderr + stdout).toBe(0);
  return JSON.parse(stdout) as { cursors: { value: string }[] };
}

test('a tail that is killed, and loses its state each time, sends each line once and in order', async () => {
  const { path, topic, file } = await logToTopic({}, { stream: { every: '1s', max_rows: 3000 } });
  let written = 0;
  const start = () => {
    const started = startCli(['run', file, '--json', '--state', newFolder()]);
    onTestFinished(() => void started.child.kill('SIGKILL'));
    return started;
  };
  const sent = async () => (await kafka.values(topic, 'read_uncommitted')).length;
  for (let round = 0; round < 6; round++) {
    if (round % 3 === 2) renameSync(path, `${path}.${round}`);
    appendFileSync(path, linesOf(written, (written += 5000)));
    const before = await sent();
    const { child, ended } = start();
    await vi.waitUntil(async () => (await sent()) > before, { timeout: 120_000, interval: 100 });
    await sleep(round * 37);
    child.kill('SIGKILL');
    await ended;
  }
  const { child, ended } = start();
  await vi.waitUntil(async () => (await kafka.numbers(topic)).at(-1) === written - 1, {
    timeout: 120_000,
    interval: 500,
  });
  child.kill('SIGTERM');
  expect((await ended).code).toBe(0);
  expect(await kafka.numbers(topic)).toEqual(range(0, written));
}, 600_000);

test.each([
  ['beginning', 0],
  ['end', 2],
])(
  'a first start at the %s holds although Kafka is down, through a kill and a rotation',
  async (start, first) => {
    const { path, topic, file } = await logToTopic({ start }, { stream: { every: '1h' } });
    const [state, source] = [newFolder(), { type: 'tail', path, start }];
    const sink = kafka.sink(topic, { connection: `kafka://127.0.0.1:${await closedPort()}?retry_for=0` });
    appendFileSync(path, linesOf(0, 2));
    const down = startCli(['run', jobFile({ name: topic, sources: [source], sinks: [sink] }), '--state', state]);
    onTestFinished(() => void down.child.kill('SIGKILL'));
    let said = '';
    for (const output of [down.child.stdout, down.child.stderr]) output?.on('data', (chunk) => (said += chunk));
    await vi.waitUntil(() => /ECONNREFUSED|connect/i.test(said), { timeout: 120_000 });
    down.child.kill('SIGKILL');
    await down.ended;
    appendFileSync(path, linesOf(2, 4));
    renameSync(path, `${path}.1`);
    appendFileSync(path, linesOf(4, 6));
    const { child } = startCli(['run', file, '--state', state]);
    onTestFinished(() => void child.kill('SIGKILL'));
    await vi.waitUntil(async () => (await kafka.values(topic)).length > 0, { timeout: 120_000, interval: 500 });
    expect(await kafka.numbers(topic)).toEqual(range(first, 6));
  },
  300_000,
);

test('lines pass as their bytes, and each machine has its own position', async () => {
  const { path, topic, fileOf } = await logToTopic({ until: 'caught_up' });
  appendFileSync(path, Buffer.from('ff41fe0ae6bdae0a', 'hex'));
  for (const machine of ['web1', 'web2', 'web1']) await succeeds(['run', fileOf({ machine })]);
  const values = (await kafka.java.consume(topic, 'read_committed', true)).map(({ value }) => value);
  expect(values).toEqual(['ff41fe', 'e6bdae', 'ff41fe', 'e6bdae']);
});

test('`tidegate cursor` shows and moves the position that only Kafka has', async () => {
  const { path, topic, file } = await logToTopic({ until: 'caught_up' });
  appendFileSync(path, linesOf(0, 3));
  await succeeds(['run', file]);
  expect((await succeeds(['cursor', file])).cursors).toMatchObject([{ value: `${path}:24` }]);
  for (const [flags, shown] of [
    [['--to', `${path}:16`], [{ value: `${path}:16` }]],
    [['--reset'], []],
  ] as const) {
    const state = newFolder();
    await succeeds(['cursor', file, ...flags], state);
    expect((await succeeds(['cursor', file], state)).cursors).toMatchObject(shown);
    await succeeds(['run', file], state);
  }
  expect(await kafka.numbers(topic)).toEqual([0, 1, 2, 2, 0, 1, 2]);
});

test('a million lines, more than its heap holds, pass in one transaction', async () => {
  const { path, topic, file } = await logToTopic({ until: 'caught_up' });
  const padding = ' '.repeat(150);
  for (const part of range(0, 10))
    appendFileSync(path, linesOf(part * 1e5, (part + 1) * 1e5).replaceAll('\n', `${padding}\n`));
  const { code, stderr } = await cli(['run', file, '--state', newFolder()], {
    NODE_OPTIONS: '--max-old-space-size=128',
  });
  expect(code, stderr).toBe(0);
  expect(await kafka.java.md5OfLines(topic)).toBe(createHash('md5').update(readFileSync(path)).digest('hex'));
}, 600_000);
