import { dirname, join } from 'node:path';
import { addressOf } from './api.ts';
import { outputOf, run } from './command.ts';
import { ensureInstalled, type Software } from './install.ts';
import { addPrincipal, kdc, kerberosCommand, REALM } from './servers/kdc.ts';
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
    logFile: join(folder, 'requests.log'),
  };
}
