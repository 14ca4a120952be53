import { chmod, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { run, type Command } from '../command.ts';
import type { ServerDefinition } from '../definition.ts';
import { LabUnavailable } from '../errors.ts';
import { namesIn, remove } from '../files.ts';
import type { Instance } from '../instance.ts';
import { freePort, LOOPBACK } from '../ports.ts';
import { java, javaProgram } from '../toolchains/java.ts';
import { copyArtifact, maven } from '../toolchains/maven.ts';

const VERSION = '1.18.0';
/** They clash with the system's own. */
const KERBEROS_LIBRARIES = ['libkrb5.so.3', 'libgssapi_krb5.so.2', 'libkrb5support.so.0'];

/** Every Kudu process needs these: by default it asks NTP servers and cloud metadata addresses. */
const CLOCK_FLAGS = [
  '--time_source=system_unsync',
  '--wall_clock_jump_detection=disabled',
  '--unlock_unsafe_flags',
  '--unlock_experimental_flags',
];
const SERVER_FLAGS = [
  '--webserver_enabled=false',
  '--enable_minidumps=false',
  '--logtostderr',
  '--trusted_subnets=127.0.0.0/8',
  '--memory_limit_hard_bytes=1073741824',
  '--block_cache_capacity_mb=64',
  '--never_fsync',
  '--log_preallocate_segments=false',
];

/** Why a machine cannot run Kudu, if it cannot. */
export function kuduObstacle({ platform, arch }: { platform: string; arch: string } = process): string | undefined {
  if (platform === 'linux' && arch === 'x64') return undefined;
  return `Kudu's binaries are for Linux on x64 only, and this machine is ${platform} on ${arch}.`;
}

/** The clock flags come last, so that no other flag undoes them. */
export const kuduProgram = (home: string, name: string, args: readonly string[]): Command => ({
  program: join(home, 'kudu', 'bin', name),
  args: [...args, ...CLOCK_FLAGS],
  env: { SASL_PATH: join(home, 'kudu', 'lib', 'sasl2') },
});

export const freeAddress = async (): Promise<string> => `${LOOPBACK}:${await freePort()}`;

export interface KuduProcess {
  role: 'master' | 'tserver';
  address: string;
  masters: readonly string[];
  flags: readonly string[];
}

export async function spawnKudu(instance: Instance, home: string, node: KuduProcess): Promise<void> {
  const { role, address, masters, flags } = node;
  const peers = role === 'tserver' ? '--tserver_master_addrs' : '--master_addresses';
  const own = [`--fs_wal_dir=${instance.path(role)}`, `--rpc_bind_addresses=${address}`, `${peers}=${masters.join()}`];
  await instance.spawn(role, kuduProgram(home, `kudu-${role}`, [...SERVER_FLAGS, ...flags, ...own]));
}

async function install(folder: string): Promise<void> {
  const jar = await copyArtifact(folder, `org.apache.kudu:kudu-binary:${VERSION}:jar:linux-x86_64`);
  await run({ program: javaProgram('jar'), args: ['xf', jar] }, folder);
  await remove(jar);
  const home = join(folder, 'kudu');
  await rename(join(folder, `kudu-binary-${VERSION}-linux-x86_64`), home);
  for (const name of await namesIn(join(home, 'bin'))) await chmod(join(home, 'bin', name), 0o755);
  for (const name of KERBEROS_LIBRARIES) await remove(join(home, 'lib', name));
}

/** Whether the leading master knows this tablet server. */
export async function hasRegistered(home: string, masters: string[], server: string): Promise<boolean> {
  const args = ['tserver', 'list', masters.join(), '--columns=rpc-addresses', '--format=csv', '--timeout_ms=3000'];
  return (await run(kuduProgram(home, 'kudu', args))).includes(server);
}

export function requireKudu(): Promise<void> {
  const obstacle = kuduObstacle();
  return obstacle === undefined ? Promise.resolve() : Promise.reject(new LabUnavailable(obstacle));
}

export const kudu: ServerDefinition = {
  name: 'kudu',
  software: { name: 'kudu', pins: VERSION, tools: [java, maven], install },
  tools: [],
  checkAvailable: requireKudu,
  async start({ instance, home }) {
    const [master, server] = [await freeAddress(), await freeAddress()];
    const masters = [master];
    await spawnKudu(instance, home, { role: 'master', address: master, masters, flags: ['--default_num_replicas=1'] });
    await spawnKudu(instance, home, { role: 'tserver', address: server, masters, flags: [] });
    await instance.waitUntil(() => hasRegistered(home, masters, server));
    return { url: `kudu://${master}` };
  },
};
