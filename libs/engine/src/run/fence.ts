import { messageOf } from '@tidegate/job';
import type { Limits } from '../contract/index.ts';
import type { Journal } from '../journal/journal.ts';

/** Not a `TidegateError`, so that nothing retries it or takes it for a failed check. */
export class FencedOut extends Error {}

/** Once it has thrown it always does, so that no handler of that error can act either. */
export function stickyFence(check: () => void): () => void {
  let fencedOut: FencedOut | undefined;
  return () => {
    if (fencedOut) throw fencedOut;
    try {
      check();
    } catch (cause) {
      fencedOut = new FencedOut(`this process may no longer act for the run: ${messageOf(cause)}`, { cause });
      throw fencedOut;
    }
  };
}

/** The same journal, with the fence before every write. */
export function fencedJournal(journal: Journal, fence: () => void): Journal {
  const fenced = async <T>(write: () => Promise<T>): Promise<T> => {
    fence();
    return write();
  };
  return {
    owner: journal.owner,
    entryOf: (runId, resource) => journal.entryOf(runId, resource),
    abandoned: (resource) => journal.abandoned(resource),
    appendedBy: (key) => journal.appendedBy(key),
    recall: (key) => journal.recall(key),
    remember: (key, value) => fenced(() => journal.remember(key, value)),
    save: (entry) => fenced(() => journal.save(entry)),
    remove: (runId, resource, doubt) => fenced(() => journal.remove(runId, resource, doubt)),
    recordAppend: (key, runId) => fenced(() => journal.recordAppend(key, runId)),
    forgetAppend: (key, runId) => fenced(() => journal.forgetAppend(key, runId)),
    lock: async (resource, runId, signal) => {
      const release = await fenced(() => journal.lock(resource, runId, signal));
      return () => fenced(release);
    },
  };
}

/** The wait for a session may be long, so the fence is asked again once it is over. */
export function fencedLimits(limits: Limits, fence: () => void): Limits {
  return {
    spareSession: () => limits.spareSession(),
    checkAddress: (address, port) => limits.checkAddress(address, port),
    checkPath: (path) => limits.checkPath(path),
    async session(signal) {
      const release = await limits.session(signal);
      try {
        fence();
      } catch (error) {
        await release();
        throw error;
      }
      return release;
    },
  };
}
