import { createHash } from 'node:crypto';

/** Seeded choices. Each name has a sequence of its own, so that timing cannot shift one part's choices into another's. */
export class Random {
  private readonly key: string;
  private drawn = 0;

  constructor(seed: number, name: string) {
    this.key = `${seed} ${name}`;
  }

  /** From `min` to `max`, both included. */
  between(min: number, max: number): number {
    const bits = createHash('sha256')
      .update(`${this.key} ${this.drawn++}`)
      .digest()
      .readUInt32BE();
    return min + (bits % (max - min + 1));
  }

  pick<T>(items: readonly T[]): T {
    const item = items[this.between(0, items.length - 1)];
    if (item === undefined) throw new Error('there is nothing to pick from');
    return item;
  }

  shuffled<T>(items: readonly T[]): T[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.between(0, left.length - 1), 1));
  }
}
