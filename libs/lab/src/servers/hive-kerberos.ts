import { userInfo } from 'node:os';
import { join } from 'node:path';
import { type Command, withEnv } from '../command.ts';
import type { ServerDefinition, StartContext } from '../definition.ts';
import { requireNetworkNamespaces } from '../namespace.ts';
import { accepts, freePort } from '../ports.ts';
import { java } from '../toolchains/java.ts';
import type { HadoopSettings } from '../xml.ts';
import { HA_FILE_SYSTEM } from './hdfs-ha.ts';
import { HADOOP_KERBEROS, hdfsKerberos } from './hdfs-kerberos.ts';
import { httpSettings, spawnOverHttp } from './hive-http.ts';
import { configureHive } from './hive-server.ts';
import { hiveSoftware } from './hive-software.ts';
import {
  accountIn,
  javaRealm,
  kdc,
  kerberosCommand,
  REALM,
  requireLinux,
  SERVICE_HOST,
  servicePrincipal,
} from './kdc.ts';

const COMMON = { software: hiveSoftware, tools: [java], needs: [kdc], checkAvailable: requireLinux };

async function configure(context: StartContext, settings: HadoopSettings, core: HadoopSettings = {}): Promise<Command> {
  const realm = context.endpointOf(kdc, 'folder');
  const security = {
    'hive.server2.authentication': 'KERBEROS',
    'hive.server2.authentication.kerberos.principal': servicePrincipal('hive'),
    'hive.server2.authentication.kerberos.keytab': join(realm, 'hive.keytab'),
    // Tez asks HDFS for tokens that this principal may renew.
    'yarn.resourcemanager.principal': servicePrincipal('hive'),
  };
  // Tez checks that its local scratch folder belongs to the principal that the server runs as.
  const names = { 'hadoop.security.auth_to_local': `RULE:[2:$1](hive)s/.+/${userInfo().username}/ DEFAULT` };
  const command = await configureHive(context, { ...security, ...settings }, { ...HADOOP_KERBEROS, ...names, ...core });
  return withEnv(command, javaRealm(realm));
}

const urlOf = ({ endpointOf }: StartContext, port: number): string =>
  `hive://${SERVICE_HOST}:${port}?principal=hive/_HOST%40${REALM}&${accountIn(endpointOf(kdc, 'folder'))}`;

async function startBinary(context: StartContext, settings: HadoopSettings, core?: HadoopSettings): Promise<string> {
  const port = await freePort();
  await context.instance.spawn(
    'server',
    await configure(context, { 'hive.server2.thrift.port': port, ...settings }, core),
  );
  await context.instance.waitUntil(() => accepts(port));
  return urlOf(context, port);
}

/** Its warehouse is on the HDFS with Kerberos, where it acts as the user who signed in. */
export const hiveKerberos: ServerDefinition = {
  ...COMMON,
  name: 'hive-kerberos',
  needs: [kdc, hdfsKerberos],
  async start(context) {
    const settings = {
      'hive.server2.enable.doAs': true,
      'hive.metastore.warehouse.dir': `${HA_FILE_SYSTEM}/managed`,
      'hive.metastore.warehouse.external.dir': `${HA_FILE_SYSTEM}/warehouse`,
      'dfs.replication': 1,
    };
    const url = await startBinary(
      context,
      settings,
      JSON.parse(context.endpointOf(hdfsKerberos, 'settings')) as HadoopSettings,
    );
    return { url: `${url}&webhdfs=${context.endpointOf(hdfsKerberos, 'httpAddresses')}` };
  },
};

/** Demands that SASL encrypt every message. */
export const hiveKerberosConf: ServerDefinition = {
  ...COMMON,
  name: 'hive-kerberos-conf',
  start: async (context) => ({ url: await startBinary(context, { 'hive.server2.thrift.sasl.qop': 'auth-conf' }) }),
};

export const hiveKerberosHttp: ServerDefinition = {
  ...COMMON,
  name: 'hive-kerberos-http',
  checkAvailable: requireNetworkNamespaces,
  async start(context) {
    const { instance, endpointOf } = context;
    const port = await freePort();
    const { program, args, env } = await configure(context, httpSettings(port));
    // Hive signs in as it starts, so its namespace gets a second KDC on the same database.
    const inner = await kerberosCommand(endpointOf(kdc, 'home'), endpointOf(kdc, 'folder'), 'krb5kdc');
    const both = { program: 'sh', args: ['-c', '"$0" -n & exec "$@"', inner.program, program, ...args] };
    await spawnOverHttp(instance, { ...both, env: { ...env, ...inner.env } }, port);
    return { url: `${urlOf(context, port)}&transport=http` };
  },
};
