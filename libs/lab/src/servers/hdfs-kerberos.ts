import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { run, withEnv } from '../command.ts';
import type { ServerDefinition } from '../definition.ts';
import { writeFiles } from '../files.ts';
import { java } from '../toolchains/java.ts';
import type { HadoopSettings } from '../xml.ts';
import { hadoop, hadoopCommand } from './hadoop.ts';
import { startHaPair } from './hdfs-ha.ts';
import { javaRealm, kdc, kerberosCommand, requireLinux, SERVICE_HOST, servicePrincipal } from './kdc.ts';

const SHELL = 'org.apache.hadoop.fs.FsShell';

/** What servers and clients of the cluster share. */
export const HADOOP_KERBEROS: HadoopSettings = {
  'hadoop.security.authentication': 'kerberos',
  'dfs.namenode.kerberos.principal': servicePrincipal('hdfs'),
};

/** An HA pair. Its superuser is `hdfs`, and `hive` may act for anyone. */
export const hdfsKerberos: ServerDefinition = {
  name: 'hdfs-kerberos',
  software: hadoop,
  tools: [java],
  needs: [kdc],
  checkAvailable: requireLinux,
  async start(context) {
    const { instance, endpointOf } = context;
    const realm = endpointOf(kdc, 'folder');
    const keytab = join(realm, 'hdfs.keytab');
    const env = { ...javaRealm(realm), KRB5CCNAME: `FILE:${instance.path('tickets')}` };
    const kinit = await kerberosCommand(
      endpointOf(kdc, 'home'),
      realm,
      'kinit',
      '-kt',
      keytab,
      servicePrincipal('hdfs'),
    );
    await run(withEnv(kinit, env));
    await writeFiles(instance.folder, { 'cookie-secret': randomUUID() });
    const security = {
      ...HADOOP_KERBEROS,
      'hadoop.proxyuser.hive.hosts': '*',
      'hadoop.proxyuser.hive.users': '*',
      'hadoop.http.filter.initializers': 'org.apache.hadoop.security.AuthenticationFilterInitializer',
      'hadoop.http.authentication.type': 'kerberos',
      'hadoop.http.authentication.kerberos.principal': servicePrincipal('HTTP'),
      'hadoop.http.authentication.kerberos.keytab': join(realm, 'HTTP.keytab'),
      'hadoop.http.authentication.kerberos.endpoint.whitelist': '/jmx',
      'hadoop.http.authentication.signature.secret.file': instance.path('cookie-secret'),
      'dfs.web.authentication.kerberos.principal': servicePrincipal('HTTP'),
      'dfs.web.authentication.kerberos.keytab': join(realm, 'HTTP.keytab'),
      'dfs.namenode.keytab.file': keytab,
      'dfs.datanode.kerberos.principal': servicePrincipal('hdfs'),
      'dfs.datanode.keytab.file': keytab,
      'dfs.block.access.token.enable': true,
      // Otherwise a DataNode needs ports below 1024, or TLS.
      'ignore.secure.ports.for.testing': true,
    };
    const { active, standby, settings } = await startHaPair(context, security, env);
    const openFolders = ['-Dfs.permissions.umask-mode=000', '-mkdir', '/tmp', '/warehouse', '/managed'];
    await run(withEnv(hadoopCommand(context, SHELL, ...openFolders), env), instance.folder);
    const httpAddresses = [standby, active].map((port) => `${SERVICE_HOST}:${port}`).join(',');
    return { url: `webhdfs://${httpAddresses}`, httpAddresses, settings: JSON.stringify(settings) };
  },
};
