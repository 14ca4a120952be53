import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import type { Proxy, Tap, Trap } from './tap.ts';

type Reader = (chunk: Buffer) => string | undefined;

/** A transaction is one message, shown when it is being committed. */
function postgresReader(): Reader {
  let transaction: string | undefined;
  return (chunk) => {
    const text = chunk.toString('latin1');
    const command = /^Q.{4}(BEGIN|COMMIT|ROLLBACK)/s.exec(text)?.[1];
    if (command === undefined && transaction === undefined) return text;
    const whole = (transaction ?? '') + text;
    transaction = command === 'COMMIT' || command === 'ROLLBACK' ? undefined : whole;
    return command === 'COMMIT' ? whole : undefined;
  };
}

/** Stands before a server whose clients send a request and wait for its reply. */
export async function tcpProxy(system: 'hive' | 'postgres', server: string, tap: Tap): Promise<Proxy> {
  const { hostname, port: serverPort } = new URL(`tcp://${server}`);
  const clients = new Set<Socket>();

  function serve(client: Socket): void {
    const upstream = connect({ port: Number(serverPort), host: hostname, noDelay: true });
    const read: Reader = system === 'postgres' ? postgresReader() : (chunk) => chunk.toString('latin1');
    const port = client.remotePort ?? 0;
    let waiting: Trap | undefined;
    clients.add(client);
    client.on('error', () => {}).on('close', () => (clients.delete(client), upstream.end()));
    upstream.on('error', () => {}).on('close', () => (waiting?.done(), client.end()));

    const spring = (trap: Trap): Promise<void> => trap.spring().finally(() => trap.done());
    const cut = (trap: Trap): void => {
      client.destroy();
      upstream.destroy();
      void spring(trap);
    };
    const half = (chunk: Buffer): Buffer => chunk.subarray(0, chunk.length >> 1);

    client.on('data', (chunk: Buffer) => {
      const text = waiting ? undefined : read(chunk);
      const trap = text === undefined ? undefined : tap.trapFor({ system, text, port });
      if (trap?.damage === 'cut request') return void upstream.write(half(chunk), () => cut(trap));
      upstream.write(chunk);
      if (trap?.isEarly) void spring(trap);
      else waiting ??= trap;
    });
    upstream.on('data', (chunk: Buffer) => {
      const trap = waiting;
      waiting = undefined;
      if (!trap) return void client.write(chunk);
      upstream.pause();
      if (trap.damage === 'drop reply') cut(trap);
      else if (trap.damage === 'cut reply') client.write(half(chunk), () => cut(trap));
      else void spring(trap).then(() => (client.write(chunk), upstream.resume()));
    });
  }

  const listener = createServer({ noDelay: true }, serve);
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const cutAll = (): void => clients.forEach((client) => client.destroy());
  return {
    host: `127.0.0.1:${(listener.address() as AddressInfo).port}`,
    cutAll,
    close: () => (listener.close(), cutAll()),
  };
}
