import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { appendFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { explained } from '../files/local-store.ts';
import { countLines, NO_LIMIT, type Amount } from '../shared/line-count.ts';

const MAX_PART_BYTES = 16 * 2 ** 20;

type Part = { path: string; from: number; to: number };

/** Whole lines on the disk, from their receipt until they are published. Places count from the first one received. */
export class Spool {
  readonly id: string = randomUUID();
  start: Amount = { rows: 0, bytes: 0 };
  end: Amount = { rows: 0, bytes: 0 };
  readonly #folder: string;
  readonly #capacity: number;
  #parts: Part[] = [];

  constructor(folder: string, capacity: number) {
    this.#folder = folder;
    this.#capacity = capacity;
  }

  get isFull(): boolean {
    return this.end.bytes - this.start.bytes >= this.#capacity;
  }

  /** One call at a time. */
  async append(lines: Buffer): Promise<void> {
    const { rows, bytes } = this.end;
    const last = this.#parts.at(-1);
    const part =
      last && !this.#isClosed(last)
        ? last
        : { path: join(this.#folder, `${this.id}-${bytes}`), from: bytes, to: bytes };
    await explained(part.path, () => appendFile(part.path, lines, { mode: 0o600 }));
    const added = await countLines([lines], NO_LIMIT);
    part.to += lines.length;
    if (part !== last) this.#parts.push(part);
    this.end = { rows: rows + added.rows, bytes: part.to };
  }

  async *chunks(from: number, to: number): AsyncGenerator<Buffer> {
    for (const part of this.#parts.filter((own) => own.to > from && own.from < to)) {
      const range = { start: Math.max(from, part.from) - part.from, end: Math.min(to, part.to) - part.from - 1 };
      yield* createReadStream(part.path, { ...range, highWaterMark: 2 ** 18 }) as AsyncIterable<Buffer>;
    }
  }

  async freeUpTo(place: Amount): Promise<void> {
    if (place.bytes <= this.start.bytes) return;
    this.start = place;
    const done = this.#parts.filter((part) => part.to <= place.bytes && this.#isClosed(part));
    this.#parts = this.#parts.slice(done.length);
    await Promise.all(done.map(({ path }) => rm(path, { force: true })));
  }

  #isClosed({ from, to }: Part): boolean {
    return to - from >= Math.min(MAX_PART_BYTES, this.#capacity / 4);
  }
}
