// Which files belong to the followed paths right now.
import type { BigIntStats } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, parse } from 'node:path';
import { TidegateError } from '@tidegate/job';
import { explained, isMissing } from '../files/local-store.ts';
import { hasWildcard, parseLocation } from '../files/location.ts';
import { globPattern, nameTest, type NameTest } from '../files/name-patterns.ts';
import { realPathOf, type PathGuard } from '../shared/limits.ts';
import type { TailConfig } from './config.ts';
import { pathOf, tooManyFiles, type Entry } from './position.ts';
import { liveNamesOf } from './rotated-names.ts';

const MAX_LISTED = 10_000;

/**
 * A `live` file has a followed path. One that is `selected` is rotated, but `path` matches its new name too. A `stray`
 * has only the inode of a known file, and may be a stranger.
 */
export type Role = 'live' | 'selected' | 'rotated' | 'stray';
type Named = { path: string; family: string; role: Role };
/** Its path has its links resolved. */
export type Listed = Named & { stats: BigIntStats };

export const idOf = ({ dev, ino }: BigIntStats): string => `${dev}:${ino}`;

interface Pattern {
  /** The folders before the first wildcard. */
  top: string;
  folders: NameTest[];
  name: NameTest;
}

export const absolutePath = ({ connection }: TailConfig, path: string): string =>
  connection ? join(parseLocation(connection.root, undefined).root, path) : parseLocation(path, undefined).root;

async function patternOf(config: TailConfig, written: string): Promise<Pattern> {
  const names = written.split('/').filter((name) => name !== '' && name !== '.');
  const first = names.findIndex(hasWildcard);
  const globs = names.slice(first);
  const absolute = absolutePath(config, written);
  const top = join(absolute, ...globs.map(() => '..'));
  if (first < 0) return { top, folders: [], name: (name) => name === basename(absolute) };
  const tests = await Promise.all(
    globs.map(async (glob): Promise<NameTest> => {
      const matches = await nameTest(globPattern(glob), `the wildcards in "${glob}"`);
      return (name) => (glob.startsWith('.') || !name.startsWith('.')) && matches(name);
    }),
  );
  return { top, folders: tests.slice(0, -1), name: tests.at(-1) as NameTest };
}

export const unlessMissing = <T>(path: string, work: () => Promise<T>): Promise<T | undefined> =>
  explained(path, () => work().catch((error: unknown) => (isMissing(error) ? undefined : Promise.reject(error))));

/** A rotated file with any name belongs to the family whose name it begins with. */
function nearestFamily(path: string, families: readonly string[]): string | undefined {
  const name = basename(path);
  const likeness = (family: string): number => {
    const { base, name: stem } = parse(family);
    const shared = [base, stem].find((start) => name.startsWith(start))?.length ?? 0;
    return 2 * shared + Number(path.startsWith(join(dirname(family), '/')));
  };
  return families.toSorted((a, b) => likeness(b) - likeness(a))[0];
}

export interface Lister {
  /** By `idOf`. `isDeleted` spares the search for a file that is known to have no name. */
  list(known: readonly Entry[], isDeleted: (entry: Entry) => boolean): Promise<Map<string, Listed>>;
}

export async function openLister(config: TailConfig, guard: PathGuard = realPathOf): Promise<Lister> {
  const patternsOf = (paths: string[]): Promise<Pattern[]> => Promise.all(paths.map((path) => patternOf(config, path)));
  const [followed, rotated] = [await patternsOf(config.path), config.rotated && (await patternsOf(config.rotated))];
  const literals = config.path.filter((path) => !hasWildcard(path)).map((path) => absolutePath(config, path));
  const namesIn = async (folder: string): Promise<string[]> =>
    (await unlessMissing(folder, async () => readdir(await guard(folder)))) ?? [];

  async function foldersOf({ top, folders }: Pattern): Promise<string[]> {
    let found = [top];
    for (const matches of folders) {
      const below = async (folder: string): Promise<string[]> =>
        (await namesIn(folder)).filter(matches).map((name) => join(folder, name));
      found = (await Promise.all(found.map(below))).flat();
      if (found.length > MAX_LISTED) throw tooManyFiles(MAX_LISTED);
    }
    return found;
  }

  async function namedIn(folder: string, pattern: Pattern, families: ReadonlySet<string>): Promise<Named[]> {
    const names = await namesIn(folder);
    const present = new Set(names);
    return names.flatMap((name): Named[] => {
      const path = join(folder, name);
      const isSelected = pattern.name(name);
      const formerNames = isSelected || !rotated ? liveNamesOf(name).filter(pattern.name) : [];
      // With no `app.log` beside it, `app-2026-01-31.log` is the very file that is written to.
      const former =
        formerNames.find((other) => present.has(other) || families.has(join(folder, other))) ??
        (isSelected ? undefined : formerNames[0]);
      if (former !== undefined)
        return [{ path, family: join(folder, former), role: isSelected ? 'selected' : 'rotated' }];
      return isSelected ? [{ path, family: path, role: 'live' }] : [];
    });
  }

  async function list(known: readonly Entry[], isDeleted: (entry: Entry) => boolean): Promise<Map<string, Listed>> {
    const listed = new Map<string, Listed>();
    async function add(files: Named[]): Promise<void> {
      if (files.length > MAX_LISTED) throw tooManyFiles(MAX_LISTED);
      const looks = files.map((file) =>
        unlessMissing(file.path, async (): Promise<Listed> => {
          const path = await guard(file.path);
          return { ...file, path, stats: await stat(path, { bigint: true }) };
        }),
      );
      for (const file of await Promise.all(looks)) {
        if (file?.stats.isFile() && !listed.has(idOf(file.stats))) listed.set(idOf(file.stats), file);
        if (file?.role === 'live' && !file.stats.isFile() && literals.includes(file.family)) {
          throw new TidegateError('bad_job', `${file.family} is not a regular file.`, {
            hint: 'Name a file, or the files of a folder with a wildcard such as logs/*.log.',
          });
        }
      }
    }

    const families = new Set(known.map(({ family }) => family));
    const named: Named[] = [];
    for (const pattern of followed)
      for (const folder of await foldersOf(pattern)) named.push(...(await namedIn(folder, pattern, families)));
    // Of two names for one file, the first counts.
    for (const role of ['live', 'selected', 'rotated']) await add(named.filter((file) => file.role === role));

    const live = [...listed.values()].filter(({ role }) => role === 'live');
    const allFamilies = [...new Set([...live.map(({ family }) => family), ...families, ...literals])];
    for (const pattern of rotated ?? []) {
      for (const folder of await foldersOf(pattern)) {
        const paths = (await namesIn(folder)).filter(pattern.name).map((name) => join(folder, name));
        await add(paths.map((path) => ({ path, family: nearestFamily(path, allFamilies) ?? path, role: 'rotated' })));
      }
    }
    // What a link leads to is rotated where it lies.
    const linkTargets = rotated ? [] : [...live, ...known].filter((file) => file.path && file.path !== file.family);
    const siblings = new Map<string, string[]>();
    for (const { path = '', family } of linkTargets.filter((file) => !('state' in file) || file.state === 'live')) {
      const folder = dirname(path);
      if (!siblings.has(folder)) siblings.set(folder, await namesIn(folder));
      const names = siblings.get(folder)?.filter((name) => liveNamesOf(name).includes(basename(path))) ?? [];
      await add(names.map((name) => ({ path: join(folder, name), family, role: 'rotated' })));
    }

    // A file that was being read may have any name by now.
    const inodes = new Set([...listed.values()].map(({ stats }) => String(stats.ino)));
    for (const entry of known.filter((own) => !inodes.has(own.inode) && !isDeleted(own))) {
      const hasInode = async (path: string): Promise<string[]> =>
        String((await stat(path, { bigint: true }).catch(() => undefined))?.ino) === entry.inode ? [path] : [];
      const folder = dirname(pathOf(entry));
      let paths = await hasInode(pathOf(entry));
      if (paths.length === 0)
        paths = (await Promise.all((await namesIn(folder)).map((name) => hasInode(join(folder, name))))).flat();
      await add(paths.map((path) => ({ path, family: entry.family, role: 'stray' })));
    }
    return listed;
  }
  return { list };
}
