import { mkdir, mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { isLongAbandoned, newRunId, RUN_ID_PATTERN, type Job } from '@tidegate/job';
import type { Release } from '../contract/index.ts';
import { stickyFence } from '../run/fence.ts';
import { look } from '../run/preview-job.ts';
import { refuseIfInDoubt } from './doubt.ts';
import type { StreamRunOptions } from './options.ts';

const FOLDER_NAME = new RegExp(`^tidegate-stream-(${RUN_ID_PATTERN})-\\w+$`);

/** One process's hold on a stream. */
export interface Tenure {
  id: string;
  /** For the files of its feed and its batches. One that has not been touched for long counts as abandoned. */
  folder: string;
  fence(this: void): void;
}

/** One for each position that the job keeps, so that a file of the same name with other sinks is another stream. */
function claimsOf(job: Job, options: StreamRunOptions): Promise<string[]> {
  return look(job, { ...options, signal: undefined }, async ({ targets }) => {
    const kept = targets.filter(({ sink }) => !sink.keepsNothing).map(({ sink }) => sink.identity);
    return (kept.length > 0 ? kept.toSorted() : [job.parameters]).map((own) =>
      JSON.stringify(['stream', job.name, own]),
    );
  });
}

async function removeDeadFolders(root: string, formerOwners: readonly string[]): Promise<void> {
  const removals = (await readdir(root)).map(async (name) => {
    const [id, path] = [FOLDER_NAME.exec(name)?.[1], join(root, name)];
    if (id !== undefined && (formerOwners.includes(id) || isLongAbandoned(newRunId((await stat(path)).mtime))))
      await rm(path, { recursive: true, force: true });
  });
  await Promise.allSettled(removals);
}

/** Makes this process the stream's one owner for `work`, or refuses. */
export async function withTenure(
  job: Job,
  options: StreamRunOptions,
  work: (tenure: Tenure) => Promise<void>,
): Promise<void> {
  const { journal, workRoot } = options;
  const id = newRunId();
  const releases: Release[] = [];
  try {
    const formerOwners: string[] = [];
    if (journal.own) {
      releases.push(await journal.enter(id));
      for (const claim of await claimsOf(job, options)) {
        const { release, former } = await journal.own(claim, id, job.name);
        releases.push(release);
        formerOwners.push(...former);
      }
      await refuseIfInDoubt(journal, job, options.appendAgain);
    }
    await mkdir(workRoot, { recursive: true });
    await removeDeadFolders(workRoot, formerOwners);
    const folder = await mkdtemp(join(workRoot, `tidegate-stream-${id}-`));
    releases.push(() => rm(folder, { recursive: true, force: true }));
    const fence = stickyFence(() => {
      options.fence?.();
      if (journal.own) journal.requireAlive?.(id);
    });
    await work({ id, folder, fence });
  } finally {
    await Promise.allSettled(releases.map((release) => release()));
  }
}
