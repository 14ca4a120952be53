// Whole streams from tail, folders, a socket and fakestream. Their details are in libs/connectors/test/lines.
import { once } from 'node:events';
import { appendFileSync, copyFileSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { connectors } from '@tidegate/connectors';
import { FolderJournal } from '@tidegate/engine';
import { readJob } from '@tidegate/job';
import { labUrl } from '@tidegate/lab';
import { expect, onTestFinished, test } from 'vitest';
import { FOLDERS } from '../file-sinks.ts';
import { load, newFolder, parquetFolder, plan, ROOT, sql } from '../harness.ts';
import { hdfs } from '../hive-harness.ts';
import { Numbers, range, startStream, tableSink } from './numbers.ts';

const LONG = 600_000;
const numbered = (from: number, to: number) =>
  range(from, to)
    .map((n) => `{"n":${n}}\n`)
    .join('');
const jobOf = (source: object, sink: object, more: object = {}) => ({
  stream: { every: '1s' },
  sources: [source],
  sinks: [sink],
  ...more,
});

function start(job: object, state = newFolder(), more: object = {}) {
  const stream = startStream(new Numbers(0), job, { journal: new FolderJournal(state), ...more });
  const written = () => stream.reports().reduce((rows, report) => rows + (report.error ? 0 : report.rows.written), 0);
  const batches = (count: number) => stream.until(() => stream.reports().filter(({ error }) => !error).length >= count);
  return { ...stream, written, batches, writes: (rows: number) => stream.until(() => written() >= rows) };
}

test(
  'a million lines arrive once while the file is rotated in every way, and the stream restarted',
  async () => {
    const [folder, state] = [newFolder(), newFolder()];
    const log = join(folder, 'app.log');
    const { table, sink } = await tableSink();
    const job = jobOf({ type: 'tail', path: log, format: 'json' }, sink, {
      stream: { every: '1s', max_rows: 150_000 },
    });
    let stream = start(job, state);
    let before = 0;
    await stream.batches(1);
    for (let part = 0; part < 200; part++) {
      const text = numbered(part * 5000, (part + 1) * 5000);
      appendFileSync(log, text.slice(0, -4));
      await sleep(20);
      appendFileSync(log, text.slice(-4));
      if (part % 7 !== 0) continue;
      const rotated = `${log}-2026010${1000 + part}`;
      if (part % 3 === 0) {
        copyFileSync(log, rotated);
        truncateSync(log);
      } else renameSync(log, rotated);
      if (part % 2 === 0) {
        writeFileSync(`${rotated}.gz`, gzipSync(readFileSync(rotated)));
        rmSync(rotated);
      }
      if (part === 70) before = (await stream.stop()).rows.written;
      if (part === 126) stream = start(job, state);
    }
    await stream.writes(1_000_000 - before);
    expect((await stream.stop()).error).toBeNull();
    expect(await sql(`SELECT count(), uniqExact(n), max(n) FROM ${table}`)).toEqual(['1000000\t1000000\t999999']);
  },
  LONG,
);

test(
  'with `until`, each run of tail loads what is new',
  async () => {
    const log = join(newFolder(), 'app.log');
    const { table, sink, stored } = await tableSink();
    const job = {
      name: table,
      sources: [{ type: 'tail', path: log, format: 'json', until: 'caught_up' }],
      sinks: [sink],
    };
    writeFileSync(log, `${numbered(0, 3)}{"n":`);
    await plan(job);
    expect((await load(job)).rows.written).toBe(3);
    appendFileSync(log, '3}\n');
    renameSync(log, `${log}.1`);
    writeFileSync(log, numbered(4, 5));
    expect((await load(job)).rows.written).toBe(2);
    expect((await load(job)).rows.written).toBe(0);
    expect(await stored()).toEqual(range(0, 5));
  },
  LONG,
);

test('the example is a stream', () => {
  const text = readFileSync(join(ROOT, 'examples/logs-to-kafka.yaml'), 'utf8');
  const connections = { kafka: 'kafka://127.0.0.1:1' };
  expect(readJob({ text, fileName: 'job.yaml', connections }, connectors).stream).toMatchObject({ every: 5 });
});

test.each(Object.entries(FOLDERS))(
  'new Parquet files in a %s folder are loaded once',
  async (_, folderOf) => {
    const [{ place }, state] = [await folderOf(), newFolder()];
    const { sink, stored } = await tableSink();
    const add = async (n: number) =>
      load({
        sources: [{ type: 'file', path: await parquetFolder(`SELECT ${n}::BIGINT AS n`), format: 'parquet' }],
        sinks: [{ type: 'file', ...place, format: 'parquet', mode: 'append' }],
      });
    const job = jobOf(
      { type: 'file', ...place, format: 'parquet', follow: true, settle: '1s', list_every: '1s' },
      sink,
    );
    for (const numbers of [[0, 1], [2]]) {
      const stream = start(job, state);
      for (const [at, n] of numbers.entries()) {
        await add(n);
        await stream.writes(at + 1);
      }
      expect((await stream.stop()).error).toBeNull();
    }
    expect(await stored()).toEqual([0, 1, 2]);
    await plan(job);
  },
  LONG,
);

test(
  'a file that a writer holds open on HDFS waits until it is closed',
  async () => {
    const { place } = await FOLDERS.hdfs();
    const path = new URL(place.path).pathname;
    const { sink, stored } = await tableSink();
    const create = async (name: string) => {
      const url = `http://${new URL(await labUrl('hdfs')).host}/webhdfs/v1${path}/${name}?op=CREATE&user.name=etl&replication=1&blocksize=1048576`;
      return request((await fetch(url, { method: 'PUT', redirect: 'manual' })).headers.get('location') ?? '', {
        method: 'PUT',
      });
    };
    const open = await create('open');
    open.write(numbered(1, 200_000));
    const lengthOf = async () =>
      ((await (await hdfs('GET', `${path}/open`, 'op=GETFILESTATUS')).json()) as { FileStatus?: { length: number } })
        .FileStatus?.length;
    await expect.poll(lengthOf, { timeout: 60_000 }).toBe(2 ** 21);
    await once((await create('whole')).end(numbered(0, 1)), 'response');
    const source = {
      type: 'file',
      ...place,
      format: 'json',
      schema: { n: 'bigint' },
      follow: true,
      settle: '0',
      list_every: '1s',
    };
    const stream = start(jobOf(source, sink));
    await stream.writes(1);
    expect(await stored()).toEqual([0]);
    await once(open.end(), 'response');
    await stream.writes(200_000);
    expect((await stream.stop()).rows.written).toBe(200_000);
  },
  LONG,
);

test(
  "a stop publishes all of a socket's lines",
  async () => {
    const server = createServer((client) => client.resume().write(numbered(0, 50_000)));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const { sink, stored } = await tableSink();
    const source = { type: 'socket', host: '127.0.0.1', port: (server.address() as AddressInfo).port, format: 'json' };
    const stream = start(jobOf(source, sink, { stream: { every: '1h' } }));
    await stream.batches(1);
    await stream.until(() =>
      stream.events.some(
        (event) => event.kind === 'backlog' && (event.backlog.rows ?? 0) + stream.written() === 50_000,
      ),
    );
    expect((await stream.stop()).error).toBeNull();
    expect(await stored()).toEqual(range(0, 50_000));
  },
  LONG,
);

test(
  'fakestream fills a table at its rate',
  async () => {
    const { sink, stored } = await tableSink();
    const stream = start(
      jobOf({ type: 'fakestream', content: ['{"n":1}', '{"n":2}'], format: 'json', rate: 50 }, sink),
    );
    await stream.writes(100);
    const { rows } = await stream.stop();
    const numbers = await stored();
    expect([numbers.length, new Set(numbers)]).toEqual([rows.written, new Set([1, 2])]);
  },
  LONG,
);
