import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Limits } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { freePort, startPrivateKudu, type KuduLayout, type KuduNode } from '@tidegate/lab';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { Setback } from '../../src/kudu/client/errors.ts';
import { Transport } from '../../src/kudu/client/transport.ts';
import type { Cell } from '../../src/kudu/client/types.ts';
import { addressText } from '../../src/shared/addresses.ts';
import { describeKudu } from './support.ts';
import { column, newClient, newTable, numbered, printedRows, rowsOf } from './tables.ts';

async function cluster(layout?: KuduLayout) {
  const started = await startPrivateKudu(layout);
  onTestFinished(started.stop);
  const nodeAt = (address: string) =>
    [...started.masters, ...started.tabletServers].find((node) => node.address === address) as KuduNode;
  return { ...started, nodeAt, server: started.tabletServers[0] as KuduNode };
}

interface Call {
  address: string;
  method: string;
  request: { start?: object };
  error?: string;
}

/** Records the calls to real servers. `onAnswer` may throw, and so lose an answer. */
function watchCalls(onAnswer?: (call: Call) => Promise<void>) {
  const calls: Call[] = [];
  const real = Object.getOwnPropertyDescriptor(Transport.prototype, 'call')?.value as Transport['call'];
  vi.spyOn(Transport.prototype, 'call').mockImplementation(async function (this: Transport, ...args) {
    const call: Call = { address: addressText(args[0]), method: args[1], request: args[2] as object };
    calls.push(call);
    const answer = await real.apply(this, args).catch((error: Error) => {
      call.error = error.message;
      throw error;
    });
    await onAnswer?.(call);
    return answer;
  });
  return { calls, errors: () => calls.flatMap(({ error }) => error ?? []).join('\n') };
}
afterEach(() => void vi.restoreAllMocks());

const HASHED = { hash: [{ columns: ['id'], buckets: 3 }] };
const QUICK_ELECTIONS = ['--raft_heartbeat_interval_ms=200'];
const THREE = { masters: 3, tabletServers: 3, masterFlags: QUICK_ELECTIONS, tabletServerFlags: QUICK_ELECTIONS };

describeKudu('a Kudu cluster in trouble', () => {
  test.each([
    ['the same server', {}, () => Promise.resolve()],
    ['a restarted server', {}, (node: KuduNode) => node.restart()],
    ['a new leader', THREE, (node: KuduNode) => node.kill()],
  ])('G4 an insert whose answer is lost is no duplicate on %s', async (_, layout, upset) => {
    const { url, nodeAt } = await cluster(layout);
    const { table, name, names } = await newTable({}, numbered(1, 5), url);
    let losses = 0;
    watchCalls(async ({ method, address }) => {
      if (method !== 'Write' || losses++ > 0) return;
      await upset(nodeAt(address));
      throw new Setback('move', 'the answer is lost');
    });
    expect(await table.write('insert', names, numbered(100))).toMatchObject([{ row: 5, kind: 'already_present' }]);
    expect(losses).toBe(2);
    expect(await printedRows(url, name)).toHaveLength(100);
  });

  test('inserts go on while each master and each tablet server is killed in turn', async () => {
    const { url, masters, tabletServers } = await cluster(THREE);
    const { table, name, names, client } = await newTable(HASHED, [], url);
    const load = { rows: 0, isOver: false };
    const writing = (async () => {
      for (; !load.isOver; load.rows += 200)
        expect(await table.write('insert', names, numbered(200, load.rows))).toEqual([]);
    })();
    const { errors } = watchCalls();
    const upsetting = (async () => {
      for (const at of [0, 1, 2]) {
        const nodes = [masters[at], tabletServers[at]] as KuduNode[];
        await Promise.all(nodes.map((node) => node.kill()));
        expect(await client.listTables()).toEqual([name]);
        const before = load.rows;
        await expect.poll(() => load.rows, { timeout: 90_000 }).toBeGreaterThan(before + 200);
        await Promise.all(nodes.map((node) => node.restart()));
      }
    })().finally(() => (load.isOver = true));
    await Promise.all([writing, upsetting]);
    expect(errors()).toMatch(/not leader/);
    expect(await printedRows(url, name)).toHaveLength(load.rows);
    // One master is enough to find the others.
    for (const { address } of masters) expect(await newClient(`kudu://${address}`).listTables()).toEqual([name]);
  });

  test.each([
    ['restarts', {}, (node: KuduNode) => node.restart()],
    ['dies, and a replica goes on', THREE, (node: KuduNode) => node.kill()],
  ])('a scan loses and doubles no row when its server %s', async (_, layout, upset) => {
    const { url, nodeAt } = await cluster(layout);
    const { table, names } = await newTable({}, numbered(20_000), url);
    const [[tablet], snapshot] = [await table.tablets(), await table.snapshot()];
    await table.write('delete', ['id'], [[19_999n]]);
    const { calls } = watchCalls();
    const rows: Cell[][] = [];
    let pages = 0;
    for await (const page of table.scan(tablet?.id ?? '', { columns: names.slice(1), snapshot, pageBytes: 20_000 })) {
      rows.push(...page.rows());
      if (++pages === 3) await upset(nodeAt(calls.at(-1)?.address ?? ''));
    }
    expect(pages).toBeGreaterThan(5);
    expect(rows).toEqual(numbered(20_000).map((row) => row.slice(1)));
  });

  test('a scan whose first page ends at the empty key does not repeat it', async () => {
    const { url, server } = await cluster({ tabletServerFlags: ['--scanner_batch_size_rows=1'] });
    const { table } = await newTable({ columns: [column('id', 'string')] }, [[''], ['\0'], ['a']], url);
    const [[tablet], snapshot] = [await table.tablets(), await table.snapshot()];
    const pages: Cell[][][] = [];
    for await (const page of table.scan(tablet?.id ?? '', { columns: ['id'], snapshot, pageBytes: 1 }))
      if (pages.push(page.rows()) === 1) await server.restart();
    expect(pages).toEqual([[['']], [['\0']], [['a']]]);
  });

  test('a count that loses its scanner begins again', async () => {
    const flags = ['--scanner_inject_latency_on_each_batch_ms=100', '--scanner_batch_size_rows=100'];
    const { url, server } = await cluster({ tabletServerFlags: flags });
    const { table } = await newTable({}, numbered(2000), url);
    const [[tablet], snapshot] = [await table.tablets(), await table.snapshot()];
    const { calls } = watchCalls(async (call) => {
      if (call === calls[0]) await server.restart();
    });
    expect(await table.count(tablet?.id ?? '', { snapshot })).toBe(2000);
    expect(calls.filter(({ request, error }) => request.start && !error)).toHaveLength(2);
  });

  test.each([
    ['is kept alive', 4, 1],
    ['is started again once it has expired', 60, 2],
  ])("a slow reader's scanner %s", async (_, timeout, starts) => {
    const { url } = await cluster({
      tabletServerFlags: ['--scanner_ttl_ms=3000', '--scanner_gc_check_interval_us=100000'],
    });
    const { name, names } = await newTable({}, numbered(5000), url);
    const table = await newClient(`${url}?timeout=${timeout}`).openTable(name);
    const [[tablet], snapshot] = [await table.tablets(), await table.snapshot()];
    const { calls } = watchCalls();
    const rows: Cell[][] = [];
    for await (const page of table.scan(tablet?.id ?? '', { columns: names, snapshot, pageBytes: 20_000 })) {
      if (rows.length === 0) await sleep(5000);
      rows.push(...page.rows());
    }
    expect(rows).toEqual(numbered(5000));
    expect(calls.filter(({ request }) => request.start)).toHaveLength(starts);
  });

  test('a snapshot that has left the history fails a scan that resumes, and a count', async () => {
    const { url, server } = await cluster({ tabletServerFlags: ['--tablet_history_max_age_sec=4'] });
    const { table, names } = await newTable({}, numbered(5000), url);
    const [[tablet], snapshot] = [await table.tablets(), await table.snapshot()];
    const pages = table.scan(tablet?.id ?? '', { columns: names, snapshot, pageBytes: 20_000 });
    await pages.next();
    await sleep(4500);
    // A scanner that is open keeps its rows, so the server may go on with it.
    await server.restart();
    const refusal = { transient: false, hint: expect.stringContaining('--tablet_history_max_age_sec') };
    await expect(pages.next()).rejects.toMatchObject(refusal);
    await expect(table.count(tablet?.id ?? '', { snapshot })).rejects.toMatchObject(refusal);
  });

  test('a server that is too busy is asked again', async () => {
    const flags = ['--rpc_num_service_threads=1', '--rpc_service_queue_length=1'];
    const { url } = await cluster({ tabletServerFlags: flags });
    const { table, name, names } = await newTable(HASHED, [], url);
    const { errors } = watchCalls();
    const writes = Array.from({ length: 40 }, (_, at) => table.write('insert', names, numbered(500, 500 * at)));
    expect((await Promise.all(writes)).flat()).toEqual([]);
    expect(errors()).toMatch(/backpressure/);
    expect(await printedRows(url, name)).toHaveLength(20_000);
  });

  test('tokens are sent where servers want them, and renewed when they expire', async () => {
    const { url } = await cluster({
      masterFlags: ['--authz_token_validity_seconds=2'],
      tabletServerFlags: ['--tserver_enforce_access_control'],
    });
    const { table, names } = await newTable({}, numbered(1), url);
    const { errors } = watchCalls();
    await sleep(3500);
    expect(await table.write('insert', names, numbered(1, 1))).toEqual([]);
    expect(errors()).toMatch(/token expired/);
    expect(await rowsOf(table)).toEqual(numbered(2));
  });

  test('gives up on a dead server when the time is over, and at once when cancelled', async () => {
    const { url, server } = await cluster();
    const { name, names } = await newTable({}, [], url);
    const cancel = new AbortController();
    const hasty = await newClient(`${url}?timeout=3`).openTable(name);
    const patient = await newClient(`${url}?timeout=3600`, { signal: cancel.signal }).openTable(name);
    await server.kill();
    const waiting = patient.write('insert', names, numbered(1)).catch((error: unknown) => error);
    await expect(hasty.write('insert', names, numbered(1))).rejects.toMatchObject({
      code: 'connection_failed',
      transient: true,
      message: expect.stringContaining(`${server.address}: ECONNREFUSED`),
    });
    cancel.abort();
    expect(await waiting).toBe(cancel.signal.reason);
  });

  test('the address guard covers masters, and the tablet servers that they advertise', async () => {
    const { url, server, masters } = await cluster();
    const { name, names } = await newTable({}, [], url);
    const refusal = new TidegateError('access_denied', 'closed', { hint: '' });
    const closing = ({ address: closed }: KuduNode) => ({
      limits: {
        checkAddress(address, port) {
          if (`${address}:${port}` === closed) throw refusal;
        },
      } as Limits,
    });
    await expect(newClient(url, closing(masters[0] as KuduNode)).listTables()).rejects.toBe(refusal);
    const client = newClient(url, closing(server));
    const table = await client.openTable(name);
    await expect(table.write('insert', names, numbered(1))).rejects.toBe(refusal);
    await expect(table.snapshot()).rejects.toBe(refusal);
    await expect(client.check()).rejects.toBe(refusal);
    expect(await printedRows(url, name)).toEqual([]);
  });

  test('a wrong address is told from a master', async () => {
    const { server } = await cluster();
    const port = await freePort();
    const tablesAt = (address: string) => newClient(`kudu://${address}?timeout=3`).listTables();
    await expect(tablesAt(server.address)).rejects.toMatchObject({ hint: expect.stringMatching(/not tablet servers/) });
    await expect(tablesAt(`127.0.0.1:${port}`)).rejects.toThrow(/could not reach a master.*ECONNREFUSED/);
    const web = createServer().listen(port, '127.0.0.1');
    onTestFinished(() => void web.close());
    await expect(tablesAt(`127.0.0.1:${port}`)).rejects.toThrow(/does not speak Kudu's protocol/);
  });

  function certificateFlags() {
    const folder = mkdtempSync(join(tmpdir(), 'tidegate-kudu-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const [key, certificate] = [join(folder, 'key.pem'), join(folder, 'certificate.pem')];
    const request = 'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=127.0.0.1'.split(' ');
    execFileSync('openssl', [...request, '-keyout', key, '-out', certificate], { stdio: 'ignore' });
    return [
      `--rpc_private_key_file=${key}`,
      `--rpc_certificate_file=${certificate}`,
      `--rpc_ca_certificate_file=${certificate}`,
    ];
  }

  test.each([
    ['authentication', () => ['--rpc_authentication=required', ...certificateFlags()]],
    ['encryption', () => ['--rpc_encryption=required']],
  ])('a cluster that demands %s gets a clear refusal', async (demand, flags) => {
    const { url } = await cluster({ tabletServers: 0, masterFlags: flags() });
    await expect(newClient(url).listTables()).rejects.toMatchObject({
      code: 'unsupported',
      message: expect.stringContaining(`demands ${demand}, which is not supported`),
    });
  });

  test('a user whom the cluster does not admit is told so', async () => {
    const { url } = await cluster({ tabletServers: 0, masterFlags: ['--user_acl=etl'] });
    await expect(newClient(url).listTables()).rejects.toMatchObject({ code: 'access_denied' });
    expect(await newClient(`${url}?user=etl`).listTables()).toEqual([]);
  });
});
