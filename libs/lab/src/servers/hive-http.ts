import type { Command } from '../command.ts';
import type { ServerDefinition } from '../definition.ts';
import type { Instance } from '../instance.ts';
import { requireNetworkNamespaces, spawnIsolated } from '../namespace.ts';
import { freePort, LOOPBACK } from '../ports.ts';
import { java } from '../toolchains/java.ts';
import type { HadoopSettings } from '../xml.ts';
import { configureHive } from './hive-server.ts';
import { hiveSoftware } from './hive-software.ts';

const HTTP_PATH = 'cliservice';

export const httpSettings = (port: number): HadoopSettings => ({
  'hive.server2.transport.mode': 'http',
  'hive.server2.thrift.http.port': port,
  'hive.server2.thrift.http.path': HTTP_PATH,
});

export async function spawnOverHttp(instance: Instance, command: Command, port: number): Promise<void> {
  // With this transport Hive ignores its bind address.
  await spawnIsolated(instance, command, port);
  // The relay accepts connections before Hive does, so wait for an answer of any status.
  await instance.waitUntil(async () => {
    await fetch(`http://${LOOPBACK}:${port}/${HTTP_PATH}`, { method: 'HEAD', signal: AbortSignal.timeout(10_000) });
    return true;
  });
}

export const hiveHttp: ServerDefinition = {
  name: 'hive-http',
  software: hiveSoftware,
  tools: [java],
  checkAvailable: requireNetworkNamespaces,
  async start(context) {
    const port = await freePort();
    const command = await configureHive(context, httpSettings(port));
    await spawnOverHttp(context.instance, command, port);
    return { url: `hive://etl@${LOOPBACK}:${port}?transport=http&http_path=${HTTP_PATH}` };
  },
};
