import type { ServerDefinition } from './definition.ts';
import { ensureInstalled } from './install.ts';
import { endpoint, ensureRunning, releaseServers, stop, toolsFor } from './lifecycle.ts';
import { thisProcess } from './processes.ts';
import { clickhouse } from './servers/clickhouse.ts';
import { hdfs } from './servers/hdfs.ts';
import { serverNamed, SERVERS } from './servers/index.ts';
import { kafka } from './servers/kafka.ts';
import { runningState } from './state.ts';
import { missingToolsAdvice } from './toolchains/tool.ts';

/** How the test setup tells its workers which run they belong to. */
export const TEST_RUN_VARIABLE = 'TIDEGATE_LAB_TEST_RUN';

export async function addressOf(
  server: ServerDefinition,
  name: string,
  user = process.env[TEST_RUN_VARIABLE],
): Promise<string> {
  return endpoint(await ensureRunning(server, user), name);
}

/** `TIDEGATE_TEST_<NAME>_URL` if set; otherwise the URL of the lab's shared server, installed and started if need be. */
export async function labUrl(name: string): Promise<string> {
  const override = process.env[`TIDEGATE_TEST_${name.toUpperCase().replaceAll('-', '_')}_URL`];
  return override || addressOf(serverNamed(name), 'url');
}

/** The URL of the lab's shared server. One that has to be started runs until `returnServers`. */
export function borrowServer(name: string): Promise<string> {
  return addressOf(serverNamed(name), 'url', thisProcess());
}

/** Stops the servers that were started for this process, unless another has come to use them. */
export function returnServers(): Promise<void> {
  return releaseServers(thisProcess());
}

/** What to install before this machine can start the server, if anything. */
export function obstacleTo(name: string): Promise<string | undefined> {
  return missingToolsAdvice(toolsFor(serverNamed(name)));
}

/** `hdfs://127.0.0.1:PORT` of the lab's HDFS, for table locations and for Spark. */
export function hdfsRpcUrl(): Promise<string> {
  return addressOf(hdfs, 'rpcUrl');
}

export async function clickhouseNativePort(): Promise<number> {
  return Number(await addressOf(clickhouse, 'nativePort'));
}

/** The URL of one of the secured listeners of the lab's Kafka. */
export function secureKafkaUrl(listener: 'sasl' | 'tls' | 'saslTls'): Promise<string> {
  return addressOf(kafka, `${listener}Url`);
}

/** The folder that holds a server's software, installed if need be. */
export async function installed(name: string): Promise<string> {
  return ensureInstalled(serverNamed(name).software);
}

/** Server name -> URL. Starts nothing. */
export async function runningServers(): Promise<Record<string, string>> {
  const urls: Record<string, string> = {};
  for (const server of SERVERS) {
    const state = await runningState(server);
    if (state) urls[server.name] = state.endpoints.url;
  }
  return urls;
}

/** Ends these servers and those that need them, and removes their data. */
export async function stopServers(names: readonly string[]): Promise<void> {
  for (const server of names.map(serverNamed)) await stop(server);
}
