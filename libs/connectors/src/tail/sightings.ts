import type { Entry } from './position.ts';
import type { Tracked } from './tracked.ts';

const keyOf = ({ inode, head }: Entry): string => [inode, head].join();

/** How long this process last saw each file, which tells whether one that is gone had been read to its end. */
export class Sightings {
  #seen = new Map<string, number>();
  /** The entries of the last window, which may become the cursor's. Their heads may have grown. */
  #planned: Entry[] = [];

  /** A file that is gone is remembered for as long as `known` has its entry. */
  saw(known: readonly Entry[], tracked: readonly Tracked[]): void {
    const kept = new Set([...known, ...this.#planned].map(keyOf));
    this.#seen = new Map([...this.#seen].filter(([key]) => kept.has(key)));
    for (const { entry } of tracked) this.#seen.set(keyOf(entry), entry.size);
  }

  planned(moved: readonly Tracked[]): void {
    this.#planned = moved.map(({ entry }) => entry);
    for (const entry of this.#planned) this.#seen.set(keyOf(entry), entry.size);
  }

  readonly wasSeenRead = (entry: Entry): boolean => (this.#seen.get(keyOf(entry)) ?? Infinity) <= entry.offset;
}
