import { once } from 'node:events';
import { Agent, createServer, request, type ClientRequest, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Proxy, Tap, Trap } from './tap.ts';

const SHOWN_BYTES = 4000;

const sendHalf = (to: Writable, body: Buffer): Promise<unknown> =>
  new Promise((resolve) => to.write(body.subarray(0, body.length >> 1), resolve));

async function replyTo(sent: ClientRequest): Promise<IncomingMessage> {
  const [reply] = (await once(sent, 'response')) as [IncomingMessage];
  return reply;
}

/** Stands before ClickHouse, or before a NameNode and the DataNode that it redirects to. */
export async function httpProxy(system: 'clickhouse' | 'hdfs', server: string, tap: Tap): Promise<Proxy> {
  // A kept connection to a server that has restarted would be a fault that nobody counted.
  const agent = new Agent({ keepAlive: false });
  let dataNode = server;

  function open({ url = '', method, headers }: IncomingMessage): ClientRequest {
    const host = url.includes('namenoderpcaddress=') ? dataNode : server;
    return request(`http://${host}${url}`, { method, headers: { ...headers, connection: 'close' }, agent }).on(
      'error',
      () => {},
    );
  }

  function passHead({ statusCode = 500, headers }: IncomingMessage, outgoing: ServerResponse): void {
    const { connection: _, ...passed } = headers;
    if (passed.location) {
      dataNode = new URL(passed.location).host;
      passed.location = passed.location.replace(dataNode, proxy.host);
    }
    outgoing.writeHead(statusCode, passed);
  }

  async function exchange(
    incoming: IncomingMessage,
    body: Buffer,
    outgoing: ServerResponse,
    trap: Trap | undefined,
  ): Promise<void> {
    const damage = trap?.damage;
    if (damage === 'swallow') {
      await trap?.spring();
      return void outgoing.end();
    }
    if (damage === 'repeat') await buffer(await replyTo(open(incoming).end(body)));
    const sent = open(incoming);
    if (damage === 'cut request' && body.length > 1) {
      await sendHalf(sent, body);
      if (!sent.destroyed) await trap?.spring();
      sent.destroy();
      return void outgoing.destroy();
    }
    const [reply] = await Promise.all([replyTo(sent.end(body)), trap?.isEarly && trap.spring()]);
    // The DataNode has yet to do the work.
    const isRedirect = reply.statusCode === 307;
    if (damage === 'drop reply' && !isRedirect) {
      await buffer(reply);
      if ((reply.statusCode ?? 500) < 300) await trap?.spring();
      return void outgoing.destroy();
    }
    if (!trap?.isEarly && (damage === undefined || damage === 'repeat')) await trap?.spring();
    passHead(reply, outgoing);
    if (damage !== 'cut reply') return pipeline(reply, outgoing);
    const answer = await buffer(reply);
    if (answer.length < 2) return void outgoing.end(answer);
    await sendHalf(outgoing, answer);
    await trap?.spring();
    outgoing.destroy();
  }

  async function serve(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const port = incoming.socket.remotePort ?? 0;
    const chunks: Buffer[] = [];
    // What the worker itself breaks off, the server must see broken off.
    const isWhole = await pipeline(incoming, async (source) => {
      for await (const chunk of source) chunks.push(chunk as Buffer);
    }).then(
      () => true,
      () => false,
    );
    const body = Buffer.concat(chunks);
    if (!isWhole) {
      const sent = open(incoming);
      return void sent.write(body, () => sent.destroy());
    }
    const start = system === 'clickhouse' ? body.toString('latin1', 0, SHOWN_BYTES) : '';
    const trap = tap.trapFor({ system, port, text: `${decodeURIComponent(incoming.url ?? '')}\n${start}` });
    await exchange(incoming, body, outgoing, trap).finally(() => trap?.done());
  }

  const listener = createServer(
    { keepAliveTimeout: 0, requestTimeout: 0 },
    (incoming, outgoing) => void serve(incoming, outgoing).catch(() => outgoing.destroy()),
  );
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const proxy: Proxy = {
    host: `127.0.0.1:${(listener.address() as AddressInfo).port}`,
    cutAll: () => listener.closeAllConnections(),
    close: () => listener.close().closeAllConnections(),
  };
  return proxy;
}
