import type { Catalog, RunContext } from '@tidegate/engine/contract';
import { noSuch } from '../shared/browsing.ts';
import { inSession } from '../shared/limits.ts';
import type { SocketAddress } from './config.ts';
import { connectTo } from './connect.ts';

/** A socket has nothing to browse: to look at a line would be to take it. */
export function openSocketCatalog(address: SocketAddress, { limits, signal }: RunContext): Catalog {
  const none = (): Promise<never[]> => Promise.resolve([]);
  const noTable = (): Promise<never> => Promise.reject(noSuch('A table in a socket'));
  return {
    async check() {
      await inSession(limits, signal, async () => (await connectTo(address, limits, signal)).destroy());
      return 'A TCP server';
    },
    databases: none,
    tables: none,
    partitions: none,
    describe: noTable,
    sample: noTable,
    close: () => Promise.resolve(),
  };
}
