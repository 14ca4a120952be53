import { mkdir, mkdtemp, readdir, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { isLongAbandoned, RUN_ID_PATTERN } from '@tidegate/job';

const NAME = new RegExp(`^tidegate-(${RUN_ID_PATTERN})(?:-\\w+)?$`);

/** Each call makes another, since steps of one run may share a disk. */
export async function createWorkFolder(root: string, runId: string): Promise<string> {
  await mkdir(root, { recursive: true });
  return mkdtemp(join(root, `tidegate-${runId}-`));
}

/** Removes `own`, and beside it the folders of these runs and of any that `isLongAbandoned`, but no other user's. */
export async function removeWorkFolders(own: string, runIds: readonly string[]): Promise<void> {
  const root = dirname(own);
  const ended = (await readdir(root)).filter((name) => {
    const runId = NAME.exec(name)?.[1];
    return name === basename(own) || (runId !== undefined && (runIds.includes(runId) || isLongAbandoned(runId)));
  });
  await Promise.allSettled(ended.map((name) => rm(join(root, name), { recursive: true, force: true })));
}

/** Removes the folders of the runs that `ended` picks from those that have any here. */
export async function sweepWorkFolders(root: string, ended: (runIds: string[]) => Promise<string[]>): Promise<void> {
  const names = await readdir(root).catch((error: unknown) => {
    // The first run makes it.
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return [];
    throw error;
  });
  const folders = names.flatMap((name) => {
    const runId = NAME.exec(name)?.[1];
    return runId === undefined ? [] : [{ name, runId }];
  });
  if (folders.length === 0) return;
  const over = await ended(folders.map(({ runId }) => runId));
  const left = folders.filter(({ runId }) => over.includes(runId));
  await Promise.allSettled(left.map(({ name }) => rm(join(root, name), { recursive: true, force: true })));
}
