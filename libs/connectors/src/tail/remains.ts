import { randomUUID } from 'node:crypto';
import { LogFile, SPAN_BYTES } from './log-file.ts';
import type { Anchor, Entry } from './position.ts';

type Piece = { from: number; bytes: Buffer };

/** What is not yet published of a live file, kept in memory. It stands in for the file if that is truncated. */
export class Remains extends LogFile {
  override wasLive = true;
  override inode: string = randomUUID();
  /** The file as it was when it was last copied from. */
  anchor: Anchor | undefined;
  #head: Piece = { from: 0, bytes: Buffer.alloc(0) };
  #pieces: Piece[] = [];

  get heldBytes(): number {
    return this.#pieces.reduce((sum, { bytes }) => sum + bytes.length, 0);
  }

  /** Keeps the bytes from the entry's mark up to `seen`, and the head. It keeps nothing of a file that has changed. */
  async copy(file: LogFile, { mark }: Entry, seen: Anchor): Promise<void> {
    const [first, size] = [seen.head[0], seen.mark[1]];
    const isJoined = (this.#pieces[0]?.from ?? Infinity) <= mark[0] && mark[0] <= this.stored;
    const from = isJoined ? this.stored : mark[0];
    if (from >= size) return;
    const [head, bytes] = [await file.bytes(first, first + SPAN_BYTES), await file.bytes(from, size)];
    for (const anchor of [this.anchor, seen]) if (anchor && !(await file.stillHolds(anchor))) return;
    const kept = isJoined ? this.#pieces.filter((piece) => piece.from + piece.bytes.length > mark[0]) : [];
    this.#pieces = [...kept, { from, bytes }];
    this.#head = { from: first, bytes: head.subarray(0, size - first) };
    [this.anchor, this.stored, this.modified] = [seen, size, file.modified];
  }

  size(): Promise<number> {
    return Promise.resolve(this.stored);
  }

  override padding(): Promise<number> {
    return Promise.resolve(this.#head.from);
  }

  *chunks(from: number, to: number): Generator<Buffer> {
    let at = from;
    for (const piece of [this.#head, ...this.#pieces]) {
      if (at >= to || at < piece.from || at >= piece.from + piece.bytes.length) continue;
      const chunk = piece.bytes.subarray(at - piece.from, to - piece.from);
      at += chunk.length;
      yield chunk;
    }
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}
