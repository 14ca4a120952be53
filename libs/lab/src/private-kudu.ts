import { allFinished } from './errors.ts';
import { ensureInstalled } from './install.ts';
import { accepts } from './ports.ts';
import { privateInstance, running } from './private-clickhouse.ts';
import { freeAddress, hasRegistered, kudu, requireKudu, spawnKudu, type KuduProcess } from './servers/kudu.ts';

export interface KuduNode {
  /** `127.0.0.1:PORT`. */
  address: string;
  /** SIGKILL. Resolves once the process is gone. */
  kill(this: void): Promise<void>;
  /** Kills it if it still runs, and starts it with the same data. Resolves once it listens, before its tablets run. */
  restart(this: void): Promise<void>;
  stop(this: void): Promise<void>;
}

export interface PrivateKudu {
  url: string;
  masters: KuduNode[];
  tabletServers: KuduNode[];
  /** Ends every node and removes its data. */
  stop(this: void): Promise<void>;
}

export interface KuduLayout {
  masters?: number;
  /** With none, it is ready once the masters listen. With three or more, tables have three replicas by default. */
  tabletServers?: number;
  masterFlags?: string[];
  tabletServerFlags?: string[];
}

const freeAddresses = (length: number): Promise<string[]> => Promise.all(Array.from({ length }, freeAddress));

/** A Kudu cluster that nobody else uses, for tests that break their servers. */
export async function startPrivateKudu(layout: KuduLayout = {}): Promise<PrivateKudu> {
  await requireKudu();
  const home = await ensureInstalled(kudu.software);
  const [masters, servers] = [await freeAddresses(layout.masters ?? 1), await freeAddresses(layout.tabletServers ?? 1)];
  const started: KuduNode[] = [];
  const stop = async (): Promise<void> => {
    await allFinished(started.map((node) => node.stop()));
  };

  const start = async (role: KuduProcess['role'], address: string, flags: string[]): Promise<KuduNode> => {
    const instance = await privateInstance();
    let isFirstStart = true;
    const controls = await running(instance, address, async () => {
      await spawnKudu(instance, home, { role, address, masters, flags });
      await instance.waitUntil(() => accepts(Number(address.split(':')[1])));
      if (role === 'tserver' && isFirstStart) await instance.waitUntil(() => hasRegistered(home, masters, address));
      isFirstStart = false;
    });
    const node = { ...controls, address };
    started.push(node);
    return node;
  };

  try {
    const masterFlags = [`--default_num_replicas=${servers.length < 3 ? 1 : 3}`, ...(layout.masterFlags ?? [])];
    return {
      url: `kudu://${masters.join()}`,
      masters: await allFinished(masters.map((address) => start('master', address, masterFlags))),
      tabletServers: await allFinished(servers.map((own) => start('tserver', own, layout.tabletServerFlags ?? []))),
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
