import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import type { Limits, RunContext } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { expect, onTestFinished, test } from 'vitest';
import { socketSchema } from '../../src/socket/config.ts';
import { socketDatasource } from '../../src/socket/connector.ts';
import { followSocket } from '../../src/socket/source.ts';
import { Driver } from './support.ts';

const PATIENCE = { timeout: 20_000, interval: 10 };

async function listen(options: object = {}, context?: Partial<RunContext>) {
  const clients: Socket[] = [];
  const server = createServer({ allowHalfOpen: true }, (client) => clients.push(client.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = { host: '127.0.0.1', port: (server.address() as AddressInfo).port };
  const stream = new Driver((own) => followSocket(socketSchema.parse({ ...address, ...options }), own), context);
  onTestFinished(async () => {
    await stream.kill();
    for (const client of clients) client.destroy();
    server.close();
  });
  async function client(number: number) {
    await stream.feed();
    await expect.poll(() => clients[number], PATIENCE).toBeDefined();
    return clients[number] as Socket;
  }
  const holds = (rows: number) => expect.poll(async () => (await stream.backlog()).rows, PATIENCE).toBe(rows);
  return { address, clients, stream, client, holds };
}

test('a failed batch gets the same lines again, and a new connection goes on', async () => {
  const { stream, client, holds } = await listen();
  (await client(0)).end('a\r\n日本\nlast');
  await holds(3);
  expect(await (await stream.plan()).read()).toEqual(['a', '日本', 'last']);
  (await client(1)).write('b\nha');
  await holds(4);
  expect(await stream.batch({ rows: 2, bytes: 100 })).toEqual(['a', '日本']);
  expect(await stream.batch()).toEqual(['last', 'b']);
  (await client(1)).resetAndDestroy();
  (await client(2)).write('c\n');
  await holds(1);
  expect(await stream.batch()).toEqual(['c']);
  expect(stream.cursor?.value).toBe('5');
  expect(stream.notes).toContainEqual(expect.stringMatching(/2 bytes are dropped/));
});

test('a stop takes what is under way, and a restart counts on', async () => {
  const { stream, client, holds } = await listen();
  const first = await client(0);
  first.resume().on('end', () => first.end('b\n'));
  first.write('a\n');
  await holds(1);
  await (await stream.feed()).drain?.();
  expect(await stream.batch()).toEqual(['a', 'b']);
  await stream.kill();
  (await client(1)).write('c\n');
  await holds(1);
  expect(await stream.batch()).toEqual(['c']);
  expect(stream.cursor?.value).toBe('3');
});

test('a full spool holds the server back, and publishing frees it', async () => {
  const { stream, client } = await listen({ spool_megabytes: 1 });
  const lines = Array.from({ length: 4000 }, (_, at) => String(at).padEnd(999));
  (await client(0)).write(`${lines.join('\n')}\n`);
  await expect.poll(async () => (await stream.backlog()).bytes, PATIENCE).toBeGreaterThanOrEqual(2 ** 20);
  while (stream.published.length < lines.length) {
    await expect.poll(async () => (await stream.backlog()).rows, PATIENCE).toBeGreaterThan(0);
    expect((await stream.batch()).length).toBeLessThan(2000);
  }
  expect(stream.published.join() === lines.join()).toBe(true);
  expect(readdirSync(stream.context.workFolder).length).toBeLessThanOrEqual(1);
});

test('a closed address is not contacted, and a datasource alone names the host', async () => {
  const limits = {
    session: async () => async () => {},
    checkAddress() {
      throw new TidegateError('access_denied', 'closed', { hint: '' });
    },
  } as unknown as Limits;
  const { address, clients, stream } = await listen({}, { limits });
  await expect.poll(() => stream.backlog().catch(String), PATIENCE).toMatch(/closed/);
  await expect((await socketDatasource.open(address, stream.context)).check()).rejects.toThrow('closed');
  expect(clients).toEqual([]);
  expect(socketSchema.safeParse({ connection: address, host: 'other' }).success).toBe(false);
  expect(socketSchema.parse({ connection: 'tcp://[::1]:7000' }).connection).toEqual({ host: '[::1]', port: 7000 });
});
