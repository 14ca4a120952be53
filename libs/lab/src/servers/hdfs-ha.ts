import { cp, mkdir } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import { type Command, run, withEnv } from '../command.ts';
import type { ServerDefinition, StartContext } from '../definition.ts';
import { freePort, LOOPBACK } from '../ports.ts';
import { java } from '../toolchains/java.ts';
import type { HadoopSettings } from '../xml.ts';
import {
  configureHdfs,
  createSharedFolders,
  DATA_NODE,
  hadoop,
  hadoopCommand,
  hasLeftSafeMode,
  NAME_NODE,
  superuser,
} from './hadoop.ts';

const SERVICE = 'lab';
export const HA_FILE_SYSTEM = `hdfs://${SERVICE}`;
const HA_ADMIN = 'org.apache.hadoop.hdfs.tools.DFSHAAdmin';
const FAILOVER = 'org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider';

/** Starts two NameNodes and a DataNode. Returns their HTTP ports, and what a Hadoop client needs to find them. */
export async function startHaPair(
  context: StartContext,
  security: HadoopSettings = {},
  env: NodeJS.ProcessEnv = {},
): Promise<{ active: number; standby: number; settings: HadoopSettings }> {
  const { instance } = context;
  const httpPorts = { active: await freePort(), standby: await freePort() };
  const command = (main: string, ...args: string[]): Command => withEnv(hadoopCommand(context, main, ...args), env);
  const settings: HadoopSettings = {
    'dfs.nameservices': SERVICE,
    [`dfs.ha.namenodes.${SERVICE}`]: 'active,standby',
    // The DataNode serves WebHDFS as a client of the pair.
    [`dfs.client.failover.proxy.provider.${SERVICE}`]: FAILOVER,
    // On one machine, a shared folder does the work of JournalNodes.
    'dfs.namenode.shared.edits.dir': pathToFileURL(instance.path('edits')).href,
  };
  for (const [id, httpPort] of Object.entries(httpPorts)) {
    settings[`dfs.namenode.rpc-address.${SERVICE}.${id}`] = `${LOOPBACK}:${await freePort()}`;
    settings[`dfs.namenode.http-address.${SERVICE}.${id}`] = `${LOOPBACK}:${httpPort}`;
  }
  await configureHdfs(context, HA_FILE_SYSTEM, { ...settings, ...security }, security);
  await mkdir(instance.path('edits'));

  const nameNode = (id: string, ...args: string[]): Command => {
    const folder = pathToFileURL(instance.path(id)).href;
    return command(NAME_NODE, `-Ddfs.ha.namenode.id=${id}`, `-Ddfs.namenode.name.dir=${folder}`, ...args);
  };
  await run(nameNode('active', '-format', '-force'), instance.folder);
  await cp(instance.path('active'), instance.path('standby'), { recursive: true });
  await instance.spawn('active', nameNode('active'));
  await instance.spawn('standby', nameNode('standby'));
  await instance.spawn('datanode', command(DATA_NODE));
  for (const httpPort of Object.values(httpPorts)) await instance.waitUntil(() => hasLeftSafeMode(httpPort));
  await run(command(HA_ADMIN, '-transitionToActive', 'active'), instance.folder);
  return { ...httpPorts, settings };
}

export const hdfsHa: ServerDefinition = {
  name: 'hdfs-ha',
  software: hadoop,
  tools: [java],
  async start(context) {
    const { active, standby } = await startHaPair(context);
    await createSharedFolders(active);
    return { url: `webhdfs://${superuser()}@${LOOPBACK}:${standby},${LOOPBACK}:${active}` };
  },
};
