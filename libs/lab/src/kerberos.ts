import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { addressOf } from './api.ts';
import { outputOf, run, withEnv } from './command.ts';
import { namesIn, writeFiles } from './files.ts';
import { ensureInstalled, type Software } from './install.ts';
import { accepts, freePort, LOOPBACK } from './ports.ts';
import { privateInstance } from './private-clickhouse.ts';
import { addPrincipal, clientSettings, kdc, kerberosCommand, REALM } from './servers/kdc.ts';
import { unpack } from './toolchains/debian.ts';
import { python } from './toolchains/python.ts';
import type { Tool } from './toolchains/tool.ts';

const PACKAGES = ['kerberos@7.0.0', 'node-gyp@11.4.2'];

const compiler: Tool = {
  title: 'a C++ compiler and make',
  aptPackage: 'g++ make',
  brewPackage: 'gcc make',
  isPresent: async () => (await outputOf('g++', '--version')) !== '' && (await outputOf('make', '--version')) !== '',
};

/** The optional npm package, built against Debian's headers and this Node's own, so that it downloads nothing. */
const addon: Software = {
  name: 'kerberos-addon',
  pins: PACKAGES,
  tools: [compiler, python],
  async install(folder) {
    await unpack(folder, ['krb5-multidev', 'comerr-dev']);
    await run({ program: 'npm', args: ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', ...PACKAGES] });
    const headers = ['mit-krb5', 'et', '.'].map((name) => join(folder, 'usr/include', name));
    const build = {
      program: join(folder, 'node_modules/.bin/node-gyp'),
      args: ['rebuild', '--nodedir', dirname(dirname(process.execPath))],
      env: { CPLUS_INCLUDE_PATH: headers.join(':') },
    };
    await run(build, join(folder, 'node_modules/kerberos'));
  },
};

const faketime: Software = {
  name: 'faketime',
  pins: 'libfaketime',
  tools: [],
  install: (folder) => unpack(folder, ['libfaketime']),
};

export interface PrivateKdc {
  /** A krb5.conf that names it. */
  settingsFile: string;
  stop(): Promise<void>;
}

async function startKdc(home: string, folder: string, clockOffset: string): Promise<PrivateKdc> {
  const [instance, port, libraries] = [
    await privateInstance(),
    await freePort(),
    join(await ensureInstalled(faketime), 'usr/lib'),
  ];
  const shared = await readFile(join(folder, 'kdc.conf'), 'utf8');
  await writeFiles(instance.folder, {
    'krb5.conf': clientSettings(port),
    'kdc.conf': shared.replaceAll(/(?<=listen = ).*/g, `${LOOPBACK}:${port}`),
  });
  const [triplet = ''] = await namesIn(libraries);
  const clock = { LD_PRELOAD: join(libraries, triplet, 'faketime/libfaketime.so.1'), FAKETIME: clockOffset };
  await instance.spawn('kdc', withEnv(await kerberosCommand(home, instance.folder, 'krb5kdc', '-n'), clock));
  await instance.waitUntil(() => accepts(port));
  return { settingsFile: instance.path('krb5.conf'), stop: () => instance.destroy() };
}

export interface LabRealm {
  name: string;
  /** With these, Tidegate finds the KDC and the `kerberos` package. */
  env: { KRB5_CONFIG: string; NODE_PATH: string };
  /** The keytab of `etl`, or of a service such as `hdfs`. */
  keytabOf(this: void, name: string): string;
  /** Returns the path of its keytab. `flags` are those of kadmin's `addprinc`. */
  addPrincipal(this: void, name: string, ...flags: string[]): Promise<string>;
  /** Runs one of MIT's programs, such as `kinit` or `kadmin.local`. */
  run(this: void, program: string, ...args: string[]): Promise<string>;
  /** A second KDC of the realm, whose clock is off by a time such as `+2h`. */
  startKdc(this: void, clockOffset: string): Promise<PrivateKdc>;
  /** The KDC's log. */
  logFile: string;
}

/** The realm of the lab's shared KDC. */
export async function labRealm(): Promise<LabRealm> {
  const [folder, home] = [await addressOf(kdc, 'folder'), await addressOf(kdc, 'home')];
  return {
    name: REALM,
    env: { KRB5_CONFIG: join(folder, 'krb5.conf'), NODE_PATH: join(await ensureInstalled(addon), 'node_modules') },
    keytabOf: (name) => join(folder, `${name}.keytab`),
    addPrincipal: (name, ...flags) => addPrincipal(home, folder, name, ...flags),
    run: async (program, ...args) => run(await kerberosCommand(home, folder, program, ...args)),
    startKdc: (clockOffset) => startKdc(home, folder, clockOffset),
    logFile: join(folder, 'requests.log'),
  };
}
