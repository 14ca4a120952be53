import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Command, run } from '../command.ts';
import type { ServerDefinition } from '../definition.ts';
import { LabUnavailable } from '../errors.ts';
import { writeFiles } from '../files.ts';
import { accepts, freePort, LOOPBACK } from '../ports.ts';
import { findProgram, softwareOf, type SystemProgram } from '../toolchains/debian.ts';

export const REALM = 'LAB.TEST';
/** The host in every service's principal. */
export const SERVICE_HOST = 'localhost';
export const servicePrincipal = (service: string): string => `${service}/${SERVICE_HOST}@${REALM}`;

const MIT_KERBEROS: SystemProgram = {
  name: 'krb5',
  program: 'krb5kdc',
  packages: ['krb5-kdc', 'krb5-admin-server', 'krb5-user'],
  brewPackage: 'krb5',
};

export const clientSettings = (port: number): string => `[libdefaults]
  default_realm = ${REALM}
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  qualify_shortname = ""
  rdns = false
  udp_preference_limit = 1
[realms]
  ${REALM} = {
    kdc = ${LOOPBACK}:${port}
  }
`;

const serverSettings = (folder: string, port: number, modules: string | undefined): string => `[kdcdefaults]
  kdc_listen = ${LOOPBACK}:${port}
  kdc_tcp_listen = ${LOOPBACK}:${port}
[realms]
  ${REALM} = {
    database_name = ${join(folder, 'principals')}
    key_stash_file = ${join(folder, 'stash')}
    default_principal_flags = +preauth
  }
[dbmodules]
  ${modules === undefined ? '' : `db_module_dir = ${modules}`}
[logging]
  kdc = FILE:${join(folder, 'requests.log')}
`;

/** One of MIT's programs, set to the KDC whose files are in `folder`. */
export async function kerberosCommand(home: string, folder: string, name: string, ...args: string[]): Promise<Command> {
  const found = await findProgram(MIT_KERBEROS, home);
  const program = [found.folder, join(found.folder, '../bin')].map((place) => join(place, name)).find(existsSync);
  const files = { KRB5_CONFIG: join(folder, 'krb5.conf'), KRB5_KDC_PROFILE: join(folder, 'kdc.conf') };
  return { program: program ?? name, args, env: { ...found.env, ...files } };
}

/** Adds a principal with a random key, and returns the path of its keytab. `flags` are those of `addprinc`. */
export async function addPrincipal(home: string, folder: string, name: string, ...flags: string[]): Promise<string> {
  const keytab = join(folder, `${name.replace(/[/@].*/, '')}.keytab`);
  await run(await kerberosCommand(home, folder, 'kadmin.local', 'addprinc', '-randkey', ...flags, name));
  await run(await kerberosCommand(home, folder, 'kadmin.local', 'ktadd', '-k', keytab, name));
  return keytab;
}

/** For a JVM that signs in. */
export const javaRealm = (folder: string): NodeJS.ProcessEnv => ({
  JDK_JAVA_OPTIONS: `"-Djava.security.krb5.conf=${join(folder, 'krb5.conf')}"`,
  KRB5CCNAME: `FILE:${join(folder, 'no-tickets')}`,
});

/** What a connection adds to sign in as `etl`. */
export const accountIn = (folder: string): string =>
  `kerberos_principal=etl&keytab_file=${join(folder, 'etl.keytab').split('/').map(encodeURIComponent).join('/')}`;

export async function requireLinux(): Promise<void> {
  if (process.platform !== 'linux') throw new LabUnavailable('The servers with Kerberos run only on Linux.');
}

export const kdc: ServerDefinition = {
  name: 'kdc',
  software: softwareOf(MIT_KERBEROS),
  tools: [],
  checkAvailable: requireLinux,
  async start({ instance, home }) {
    const [port, { folder }] = [await freePort(), instance];
    const libraries = (await findProgram(MIT_KERBEROS, home)).env['LD_LIBRARY_PATH']?.split(delimiter);
    const modules = libraries?.map((path) => join(path, 'krb5/plugins/kdb')).find(existsSync);
    await writeFiles(folder, { 'krb5.conf': clientSettings(port), 'kdc.conf': serverSettings(folder, port, modules) });
    await run(await kerberosCommand(home, folder, 'kdb5_util', 'create', '-s', '-P', 'lab-master-key'));
    for (const name of [...['hdfs', 'HTTP', 'hive'].map(servicePrincipal), 'etl'])
      await addPrincipal(home, folder, name);
    await instance.spawn('kdc', await kerberosCommand(home, folder, 'krb5kdc', '-n'));
    await instance.waitUntil(() => accepts(port));
    return { url: `kerberos://${LOOPBACK}:${port}`, folder, home };
  },
};
