import { rm } from 'node:fs/promises';
import type { RunContext } from '../contract/index.ts';
import { Sandbox } from './sandbox.ts';

/** The processes in which SQL runs: a run's own, or those that a stream lends to batch after batch. */
export class Sandboxes {
  private readonly place: Pick<RunContext, 'workFolder' | 'timezone'>;
  private readonly byThreads = new Map<number, Sandbox>();
  private readonly cancelled = new AbortController();

  constructor(place: Pick<RunContext, 'workFolder' | 'timezone'>) {
    this.place = place;
  }

  /** It starts at the first call. */
  get(threads: number): Sandbox {
    const own = this.byThreads.get(threads) ?? new Sandbox({ ...this.place, signal: this.cancelled.signal }, threads);
    this.byThreads.set(threads, own);
    return own;
  }

  /** Lets a run's signal kill them, until the returned function is called. */
  cancelBy(signal: AbortSignal): () => void {
    const cancel = (): void => this.cancelled.abort(signal.reason);
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel);
    return () => signal.removeEventListener('abort', cancel);
  }

  async close(): Promise<void> {
    const closing = [...this.byThreads.values()].map(async (sandbox) => {
      await sandbox.close();
      await rm(sandbox.folder, { recursive: true, force: true });
    });
    await Promise.allSettled(closing);
  }
}
