import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { isLongAbandoned } from '@tidegate/job';
import { FOLDER, FOLDER_PREFIX, unlessDenied } from '../../hive/sink/publish/site.ts';
import { canRename } from '../open-store.ts';
import { isSurveyed } from './surveys.ts';
import type { Target } from './target.ts';

/** Holds a random id, by which a folder that was removed and made again is told from the old one. */
const ID_FILE = '_tidegate.id';
const MADE_THE_FOLDER = 'made';

/** Where one run keeps its work for one folder. */
export type Site = {
  /** Has the form and the time of the run's id, and differs for each of its targets. */
  id: string;
  /** Of the folders that it makes, in octal. */
  permission: string;
};

export const siteId = ({ store, folder }: Target, runId: string): string =>
  runId.slice(0, 14) + createHash('md5').update(`${runId} ${store.identity}${folder}`).digest('hex').slice(0, 8);

export const workFolder = (target: Target, { id }: Pick<Site, 'id'>, ...names: string[]): string =>
  target.below(FOLDER_PREFIX + id, ...names);

/** `until` is in Unix seconds. */
export const keptFolder = (target: Target, { id }: Site, until: number): string =>
  target.below(`${FOLDER_PREFIX}${id}_kept_${until}`);

/** Notes in the run's folder that something has happened. */
export async function mark(target: Target, site: Site, name: string): Promise<void> {
  const path = workFolder(target, site, name);
  target.fence();
  await (canRename(target.store) ? target.store.makeFolder(path, site.permission) : target.putText(path, '', '755'));
}

/** Makes the run's folder. What it publishes gets the permission of the sink's folder. */
export async function openSite(target: Target): Promise<Site> {
  const { store, folder } = target;
  const id = siteId(target, target.context.runId);
  if (!canRename(store)) return { id, permission: '755' };
  target.fence();
  const isMissing = (await store.permissionOf(folder)) === undefined;
  if (isMissing) await store.makeFolder(folder, '755');
  const site = { id, permission: (await store.permissionOf(folder))?.slice(-3) ?? '755' };
  await store.makeFolder(workFolder(target, site), site.permission);
  if (isMissing) await mark(target, site, MADE_THE_FOLDER);
  return site;
}

/** Empty for a folder that was never appended to. With a `site`, it is given one. */
export async function incarnationOf(target: Target, site?: Site): Promise<string> {
  const { store } = target;
  const path = target.below(ID_FILE);
  if (await target.exists(path)) return target.readText(path);
  if (!site) return '';
  // Of runs that begin at once, the first to rename names the folder for all.
  const draft = canRename(store) ? workFolder(target, site, ID_FILE) : path;
  await target.putText(draft, site.id, site.permission);
  if (canRename(store)) {
    await store.rename(draft, path).catch(async (error: unknown) => {
      if (!(await target.exists(path))) throw error;
    });
  }
  return target.readText(path);
}

/** Removes the folders of runs long abandoned, and expired copies. Says whether the site `id` has a folder. */
export async function sweepSites(target: Target, id: string): Promise<boolean> {
  const { store, folder } = target;
  const found = ((await store.list(folder).catch(unlessDenied)) ?? []).flatMap(({ path }) => {
    const [, owner, until] = FOLDER.exec(posix.basename(path)) ?? [];
    return owner === undefined || path === folder ? [] : [{ path, owner, until }];
  });
  const work = found.filter(({ until }) => until === undefined);
  // A run that is at work may yet put a copy back.
  const isBusy = work.some(({ owner }) => owner !== id && !isLongAbandoned(owner));
  for (const { path, owner, until } of found) {
    const isOver = until === undefined ? isLongAbandoned(owner) : !isBusy && Number(until) * 1000 <= Date.now();
    if (isOver) await store.remove(path).catch(unlessDenied);
  }
  return work.some(({ owner }) => owner === id);
}

/** Removes the folder of a run, and sweeps up after others. */
export async function discardSite(target: Target, runId: string): Promise<void> {
  const { store, folder } = target;
  const id = siteId(target, runId);
  if (!isSurveyed(target) && !(await sweepSites(target, id))) return;
  const madeTheFolder = await target.exists(workFolder(target, { id }, MADE_THE_FOLDER));
  await store.remove(workFolder(target, { id }));
  if (madeTheFolder && canRename(store)) await store.removeIfEmpty(folder);
}
