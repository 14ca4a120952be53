// Two networks on loopback. Each lab server gets a door in one of them, and a pool's workers may use only their own.
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { afterAll } from 'vitest';

const ADDRESSES = { office: '127.0.0.2', dmz: '127.0.0.3' };
export type Pool = keyof typeof ADDRESSES;

/** More than signing in, planning or checking sends. */
const BULK_BYTES = 200_000;

const closers: (() => void)[] = [];
afterAll(() => closers.forEach((close) => close()));

export const workerOf = (pool: Pool) => ({
  TIDEGATE_POOLS: pool,
  TIDEGATE_CLOSED_ADDRESSES: `127.0.0.1/32,${ADDRESSES[pool === 'dmz' ? 'office' : 'dmz']}/32`,
});

/** While `stopsBulk` is set, the next connection that carries rows stalls in their middle for good. */
export async function doorTo(server: string, pool: Pool) {
  const url = new URL(server);
  const [hostname, port] = [url.hostname, Number(url.port)];
  const door = { url: '', stopsBulk: false, stalled: 0 };
  const listener = createServer((client) => {
    const upstream = connect(port, hostname);
    const carry = (from: Socket, to: Socket) => {
      from.setNoDelay().pipe(to);
      for (const event of ['error', 'close']) from.on(event, () => to.destroySoon());
      from.on('data', () => {
        if (!door.stopsBulk || from.bytesRead < BULK_BYTES) return;
        door.stopsBulk = false;
        door.stalled++;
        from.unpipe(to).resume();
      });
    };
    carry(client, upstream);
    carry(upstream, client);
    closers.push(() => client.destroy());
  });
  await once(listener.listen(0, ADDRESSES[pool]), 'listening');
  closers.push(() => listener.close());
  url.host = `${ADDRESSES[pool]}:${(listener.address() as AddressInfo).port}`;
  door.url = url.href;
  return door;
}
