import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { newTable, sql } from '../harness.ts';
import { until, type Client } from './platform.ts';

export const linesTable = () => newTable('(raw_message String, at Int64) ENGINE = MergeTree ORDER BY at');

/** Appends numbered lines to `table`, so that a lost or doubled batch shows. */
export function streamTask(
  name: string,
  table: string,
  { source = {}, sink = {}, ...settings }: { source?: object; sink?: object; [setting: string]: unknown } = {},
) {
  return {
    name,
    stream: { every: '1s' },
    ...settings,
    sources: [{ type: 'fakestream', rate: 20, content: ['click'], metadata: { at: 'offset' }, ...source }],
    sinks: [{ type: 'clickhouse', connection: 'reports', table, mode: 'append', ...sink }],
  };
}

export const printing = (name: string, source = {}) => ({
  name,
  stream: { every: '1s' },
  sources: [{ type: 'fakestream', rate: 20, ...source }],
  sinks: [{ type: 'stdout' }],
});

/** A saved stream, which is stopped when the test ends. */
export async function addStream(client: Client, definition: { name: string }) {
  const { id } = await client.post('tasks', { definition });
  const path = `tasks/${id}/stream`;
  const get = () => client.get(path);
  const when = (holds: (stream) => unknown, what: string) =>
    until(async () => {
      const stream = await get();
      return holds(stream) ? stream : undefined;
    }, `${definition.name}: ${what}`);
  const reaches = (wanted: string) => when(({ state }) => state === wanted, wanted);
  onTestFinished(() => client.send('POST', `${path}/stop`).then(() => {}));
  return {
    id: id as string,
    path,
    get,
    when,
    reaches,
    start: () => client.post(`${path}/start`),
    stop: () => client.post(`${path}/stop`).then(() => reaches('stopped')),
    /** Until it has published more rows than it has now. */
    async advances() {
      const { written } = (await get()).totals.rows;
      return when(({ totals, state }) => state === 'running' && totals.rows.written > written, 'more rows');
    },
  };
}

/** The table holds each offset below `rows` once, and nothing else. */
export async function expectEachOnce(table: string, rows: number) {
  expect(rows).toBeGreaterThan(0);
  expect(await sql(`SELECT count(), uniqExact(at), min(at), max(at) FROM ${table}`)).toEqual([
    `${rows}\t${rows}\t0\t${rows - 1}`,
  ]);
}

/** A webhook channel for the current test. Returns what it has heard. */
export async function addHook(admin: Client, name: string) {
  const heard: { type: string; data: Record<string, unknown> }[] = [];
  const receiver = createServer((request, response) => {
    void json(request).then((body) => {
      heard.push(body as (typeof heard)[number]);
      return response.end();
    });
  });
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => receiver.close().closeAllConnections());
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`;
  await admin.post('channels', { name, allTasks: false, settings: { type: 'webhook', url } });
  return heard;
}
