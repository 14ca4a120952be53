import { mkdir } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import type { Command } from '../command.ts';
import type { StartContext } from '../definition.ts';
import { writeFiles } from '../files.ts';
import { request } from '../http.ts';
import type { Software } from '../install.ts';
import { freePort, LOOPBACK } from '../ports.ts';
import { java, javaCommand } from '../toolchains/java.ts';
import { installJars, maven } from '../toolchains/maven.ts';
import { type HadoopSettings, hadoopSite } from '../xml.ts';

const VERSION = '3.5.0';
const JARS = Object.fromEntries(
  ['hdfs', 'hdfs-client', 'common'].map((part) => [`org.apache.hadoop:hadoop-${part}:${VERSION}`, []]),
);

export const hadoop: Software = {
  name: 'hadoop',
  pins: JARS,
  tools: [java, maven],
  install: (folder) => installJars(folder, JARS),
};

export const NAME_NODE = 'org.apache.hadoop.hdfs.server.namenode.NameNode';
export const DATA_NODE = 'org.apache.hadoop.hdfs.server.datanode.DataNode';

const LOGGING = `log4j.rootLogger=WARN, console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.SimpleLayout
`;

/** HDFS makes the account that runs the NameNode its superuser. Escaped for a URL. */
export function superuser(): string {
  return encodeURIComponent(userInfo().username);
}

export function hadoopCommand({ instance, home }: StartContext, main: string, ...args: string[]): Command {
  return javaCommand({ heapMb: 512, classpath: [instance.path('conf'), join(home, 'lib', '*')] }, main, ...args);
}

/** Writes the configuration of a cluster with one DataNode. `nameNodes` says where its NameNodes listen. */
export async function configureHdfs(
  { instance }: StartContext,
  fileSystem: string,
  nameNodes: HadoopSettings,
  core: HadoopSettings = {},
): Promise<void> {
  await writeFiles(instance.path('conf'), {
    'log4j.properties': LOGGING,
    'core-site.xml': hadoopSite({ 'fs.defaultFS': fileSystem, 'hadoop.tmp.dir': instance.path('data'), ...core }),
    'hdfs-site.xml': hadoopSite({
      'dfs.replication': 1,
      'dfs.heartbeat.interval': 1,
      'dfs.namenode.acls.enabled': true,
      'dfs.namenode.safemode.extension': 0,
      'dfs.namenode.safemode.min.datanodes': 1,
      // The only DataNode must take every block, however busy it is.
      'dfs.namenode.redundancy.considerLoad': false,
      'dfs.datanode.hostname': LOOPBACK,
      'dfs.datanode.address': `${LOOPBACK}:${await freePort()}`,
      'dfs.datanode.http.address': `${LOOPBACK}:${await freePort()}`,
      'dfs.datanode.ipc.address': `${LOOPBACK}:${await freePort()}`,
      'dfs.datanode.http.internal-proxy.port': await freePort(),
      ...nameNodes,
    }),
  });
  // The web servers refuse to start unless these are on the class path, even empty.
  for (const app of ['hdfs', 'datanode', 'static']) {
    await mkdir(instance.path('conf', 'webapps', app), { recursive: true });
  }
}

/** True once the NameNode has heard from the DataNode. */
export async function hasLeftSafeMode(httpPort: number): Promise<boolean> {
  const status = await request('GET', httpPort, '/jmx?get=Hadoop:service=NameNode,name=NameNodeInfo::Safemode');
  return /"Safemode"\s*:\s*""/.test(status);
}

/** Opens /tmp and /warehouse to everyone. A default ACL also lets `etl` delete what Hive or Spark writes there. */
export async function createSharedFolders(httpPort: number): Promise<void> {
  for (const folder of ['tmp', 'warehouse']) {
    const path = `/webhdfs/v1/${folder}?user.name=${superuser()}`;
    await request('PUT', httpPort, `${path}&op=MKDIRS`);
    await request('PUT', httpPort, `${path}&op=MODIFYACLENTRIES&aclspec=default:user:etl:rwx`);
    await request('PUT', httpPort, `${path}&op=SETPERMISSION&permission=777`);
  }
}
