import { posix } from 'node:path';
import type { Json } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { sideBySide } from '../../hive/sink/publish/side-by-side.ts';
import { isDenied } from '../../hive/storage.ts';
import { inheritAccess, nearestFolder } from '../inherit-access.ts';
import { canRename } from '../open-store.ts';
import type { WritableStore } from '../types.ts';
import type { FileSinkConfig } from './config.ts';
import { type Contents, contentsOf, fingerprint, refuseStrangers, type StoredFile } from './contents.ts';
import { type Decision, GATHERED, type StagedFile, SUCCESS, type Swap } from './decision.ts';
import { readingOptions } from './formats/index.ts';
import { refuseOtherFiles } from './neighbours.ts';
import { existsAlready, holdsData, type Load, swapsFolders } from './plan.ts';
import { countRows, placedIn } from './reading.ts';
import { canonicalPath, type Scope } from './scope.ts';
import { workFolder } from './site.ts';
import type { Target } from './target.ts';

const NOTHING: Contents = { files: [], companions: [], strangers: [] };

/** One swap for each partition, so that only one at a time is incomplete. Files outside any leave first. */
function swapsOf(target: Target, load: Load, old: readonly StoredFile[], fresh: readonly StagedFile[]): Swap[] {
  const { keys } = load;
  const swaps = new Map<string, { removed: Set<string>; added: Map<string, string> }>();
  const locate = ({
    name,
    partition,
  }: StoredFile): { path: string; removed: Set<string>; added: Map<string, string> } => {
    const isInPartition = keys.every((key) => Object.hasOwn(partition, key.name));
    const key = isInPartition ? canonicalPath(partition, keys) : '';
    const swap = swaps.get(key) ?? { removed: new Set(), added: new Map() };
    swaps.set(key, swap);
    const movesFolder = isInPartition && swapsFolders(target, load);
    return { ...swap, path: movesFolder ? name.split('/').slice(0, keys.length).join('/') : name };
  };
  for (const { path, removed } of old.map(locate)) removed.add(path);
  for (const file of fresh) {
    const { path, added } = locate(file);
    added.set(path, path === file.name ? file.staged : posix.join(GATHERED, path));
  }
  return [...swaps]
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([, { removed, added }]) => ({
      removed: [...removed],
      added: [...added].map(([to, from]) => ({ from, to })),
    }));
}

/** Finds out before the decision that its moves are allowed, since one that is not would block the folder. */
async function prepareAccess(
  target: Target,
  store: WritableStore,
  load: Load,
  { removed, added }: Swap,
): Promise<void> {
  const parents = (names: string[]): string[] => [...new Set(names.map((name) => posix.dirname(name)))];
  try {
    for (const parent of parents(removed)) {
      const names = removed.filter((name) => posix.dirname(name) === parent).map((name) => posix.basename(name));
      await store.requireMovable(target.below(parent), names);
    }
    for (const parent of parents(added.map(({ to }) => to)))
      await store.requireWritable(await nearestFolder(store, target.below(parent)));
    for (const { from, to } of swapsFolders(target, load) ? added : []) {
      if ((await store.permissionOf(target.below(to))) === undefined) continue;
      await store.requireWritable(target.below(to));
      await inheritAccess(store, target.below(to), workFolder(target, load.site, from));
    }
  } catch (cause) {
    if (!isDenied(cause)) throw cause;
    throw new TidegateError('access_denied', `this account cannot publish to ${target.label}: ${cause.message}`, {
      hint: "Nothing was published. Let it write in the folders that it replaces, and make it a member of those folders' group.",
      cause,
    });
  }
}

/** Lists the moves that publish the staged files, and counts the rows that they replace. */
export async function decide(target: Target, config: FileSinkConfig, load: Load, files: StagedFile[]): Promise<Json> {
  const { store } = target;
  const { site, keys, fields } = load;
  const written: Scope =
    keys.length > 0 ? [...new Map(files.map(({ name, partition }) => [posix.dirname(name), partition])).values()] : [];
  const scope = config.only_written_partitions ? written : load.scope;
  const contents = load.isSurveyed ? NOTHING : await contentsOf(target, keys, scope ?? written);
  if (scope) {
    if (config.if_exists !== 'replace' && holdsData(contents)) throw existsAlready(target, scope);
    refuseStrangers(target, contents);
  } else if (!load.isSurveyed) {
    // Another run may have written the folder's first files meanwhile.
    await refuseOtherFiles(target, config, load);
  }

  const old = scope ? contents.files : [];
  const swaps = swapsOf(target, load, scope ? [...old, ...contents.companions] : [], files);
  if (canRename(store)) await sideBySide(swaps, (swap) => prepareAccess(target, store, load, swap));
  const reading = { options: readingOptions(config, target.context), fields };
  const rows = await countRows(target, reading, placedIn(target.folder, old));
  const isKept = swaps.some(({ removed }) => removed.length > 0) && config.keep_replaced > 0;
  const decision: Decision = {
    site,
    keys,
    scope,
    swaps,
    files: files.map(({ name, staged, bytes }) => ({ name, staged, bytes })),
    old: { rows, fingerprint: fingerprint(old), wasMarked: await target.exists(target.below(SUCCESS)) },
    keptUntil: isKept ? Math.ceil(Date.now() / 1000) + config.keep_replaced : null,
    reading,
  };
  return decision as unknown as Json;
}
