import { setTimeout as sleep } from 'node:timers/promises';
import { TEST_RUN_VARIABLE } from './api.ts';
import type { StartContext } from './definition.ts';
import { ensureInstalled } from './install.ts';
import { endpoint, ensureRunning } from './lifecycle.ts';
import { accepts } from './ports.ts';
import { type PrivateClickHouse, privateInstance, running } from './private-clickhouse.ts';
import { thisProcess } from './processes.ts';
import { serverNamed } from './servers/index.ts';
import type { ServerState } from './state.ts';

/** Postgres refuses to start until the children of the one that was killed have gone. */
const START_TRIES = 10;

export interface PrivateServer extends PrivateClickHouse {
  /** Its working folder, which holds its logs. */
  folder: string;
}

/**
 * A server that nobody else uses, for tests that break it. `restart` resolves once it listens. What it needs, as Hive
 * needs HDFS, is the lab's shared server, borrowed until `returnServers`.
 */
export async function startPrivateServer(name: 'hive' | 'postgres' | 'redis'): Promise<PrivateServer> {
  const server = serverNamed(name);
  const needs = new Map<string, ServerState>();
  for (const needed of server.needs ?? [])
    needs.set(needed.name, await ensureRunning(needed, process.env[TEST_RUN_VARIABLE] ?? thisProcess()));
  const endpointOf: StartContext['endpointOf'] = (needed, address) => {
    const state = needs.get(needed.name);
    if (!state) throw new Error(`${name} does not list ${needed.name} in its needs.`);
    return endpoint(state, address);
  };
  const [home, instance] = [await ensureInstalled(server.software), await privateInstance()];
  let url = '';

  const startAgain = async (triesLeft: number): Promise<void> => {
    try {
      await instance.respawn();
      await instance.waitUntil(() => accepts(Number(new URL(url).port)));
    } catch (error) {
      if (triesLeft === 0) throw error;
      await instance.kill();
      await sleep(500);
      await startAgain(triesLeft - 1);
    }
  };
  const controls = await running(instance, url, async () => {
    if (url) await startAgain(START_TRIES);
    else ({ url } = await server.start({ instance, home, endpointOf }));
  });
  return { ...controls, url, folder: instance.folder };
}
