import type { StreamOptions } from '@tidegate/job';
import type { Backlog } from '../contract/index.ts';

const POLL_MS = 1000;

export const isIdle = ({ rows, bytes }: Backlog): boolean => !rows && !bytes;

/** When batches are cut. Times are milliseconds on any steady clock, and ticks lie `every` apart from the first. */
export class Cadence {
  private readonly options: StreamOptions;
  private nextTick: number;
  /** The last batch found nothing to take, whatever the backlog says: half a line, say. */
  private isStalled = false;

  constructor(options: StreamOptions, now: number) {
    this.options = options;
    this.nextTick = now + options.every * 1000;
  }

  isDue(now: number): boolean {
    return now >= this.nextTick;
  }

  /** Whether to run a batch now. A tick is used up only by one that can take all that waits. */
  cuts(backlog: Backlog, now: number): boolean {
    const { every, maxRows, maxBytes } = this.options;
    const isFull = backlog.isFull ?? ((backlog.rows ?? 0) >= maxRows || (backlog.bytes ?? 0) >= maxBytes);
    if (!this.isStalled && isFull) return true;
    if (!this.isDue(now)) return false;
    this.nextTick += (Math.floor((now - this.nextTick) / (every * 1000)) + 1) * every * 1000;
    this.isStalled = false;
    return !isIdle(backlog);
  }

  afterBatch(hasMoved: boolean): void {
    this.isStalled = !hasMoved;
  }

  /** How long to wait before looking again. */
  pause(now: number): number {
    return Math.max(0, Math.min(POLL_MS, Math.ceil(this.nextTick - now)));
  }
}
