import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { run } from '../command.ts';
import { namesIn, remove } from '../files.ts';
import type { Software } from '../install.ts';
import type { Tool } from './tool.ts';

/** A server that the machine may have. If it has not, Debian's packages are unpacked, which needs no root. */
export interface SystemProgram {
  name: string;
  program: string;
  packages: string[];
  brewPackage: string;
}

export interface FoundProgram {
  folder: string;
  env: NodeJS.ProcessEnv;
}

async function folderOf(program: string, root: string, path: string[] = []): Promise<string | undefined> {
  const versions = join(root, 'usr/lib/postgresql');
  const postgres = (await namesIn(versions)).map((version) => join(versions, version, 'bin'));
  return [...postgres, join(root, 'usr/sbin'), ...path].find((folder) => existsSync(join(folder, program)));
}

const installedFolder = (program: string): Promise<string | undefined> =>
  folderOf(program, '/', process.env.PATH?.split(delimiter));

export async function unpack(home: string, packages: string[]): Promise<void> {
  const [lists, cache] = [join(home, 'apt/lists'), join(home, 'apt/cache')];
  const archives = join(cache, 'archives');
  for (const folder of [lists, archives]) await mkdir(join(folder, 'partial'), { recursive: true });
  const settings = [`Dir::State::Lists=${lists}`, `Dir::Cache=${cache}`, 'Debug::NoLocking=1'];
  const apt = (...args: string[]): Promise<string> =>
    run({ program: 'apt-get', args: [...settings.flatMap((setting) => ['-o', setting]), '-qq', ...args] });
  await apt('update');
  await apt('install', '--download-only', '--reinstall', '--no-install-recommends', ...packages);
  for (const name of await namesIn(archives))
    if (name.endsWith('.deb')) await run({ program: 'dpkg', args: ['-x', join(archives, name), home] });
  await remove(dirname(lists));
}

export const toolOf = ({ name, program, packages, brewPackage }: SystemProgram): Tool => ({
  title: name,
  aptPackage: packages.join(' '),
  brewPackage,
  isPresent: async () => existsSync('/usr/bin/apt-get') || (await installedFolder(program)) !== undefined,
});

export const softwareOf = (system: SystemProgram): Software => ({
  name: system.name,
  pins: system.packages,
  tools: [toolOf(system)],
  async install(home) {
    if (!(await installedFolder(system.program))) await unpack(home, system.packages);
  },
});

export async function findProgram({ program, packages }: SystemProgram, home: string): Promise<FoundProgram> {
  const installed = await installedFolder(program);
  if (installed && !(await folderOf(program, home))) return { folder: installed, env: {} };
  // The machine may have lost its own copy since the install.
  if (!(await folderOf(program, home))) await unpack(home, packages);
  const triplet = `${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-linux-gnu`;
  const libraries = ['usr/lib', 'lib'].map((folder) => join(home, folder, triplet));
  return { folder: (await folderOf(program, home)) ?? home, env: { LD_LIBRARY_PATH: libraries.join(delimiter) } };
}
