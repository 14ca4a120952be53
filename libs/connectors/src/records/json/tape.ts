import { shown } from '../../files/errors.ts';
import { BadRecord, requireUtf8 } from '../decoder.ts';
import { END, endOfNumber, endOfWord, isEscape, skipSpace } from './lexing.ts';

/** The kinds of token. `ESCAPED` is a string with a backslash in it. */
export const NULL = 0;
export const BOOLEAN = 1;
export const NUMBER = 2;
export const STRING = 3;
export const ESCAPED = 4;
export const ARRAY = 5;
export const OBJECT = 6;
/** In place of a token: the record has no such value. */
export const MISSING = -1;

export const MAX_DEPTH = 200;
/** A token is its kind, where its bytes start and end, and the token after all that it holds. */
const WIDTH = 4;
/** By byte: ASCII that stands for itself in a string. */
const IS_PLAIN = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(byte >= 0x20 && byte < 0x80 && byte !== 0x22 && byte !== 0x5c),
);
const LONE_SURROGATE = /\p{Surrogate}/u;

/**
 * Checks a JSON text, and notes where its values lie without making an object of any. The first token is 0. An array's
 * items follow it, and so do an object's keys and values in turn.
 */
export class Tape {
  bytes: Buffer = Buffer.alloc(0);
  private cells = new Int32Array(256 * WIDTH);

  /** Throws a `BadRecord` unless the bytes are one JSON value in UTF-8. */
  read(bytes: Buffer): this {
    this.bytes = bytes;
    const start = skipSpace(bytes, bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? 3 : 0);
    if (start === bytes.length) throw new BadRecord('is empty');
    const end = this.scan(bytes, start);
    if (end < bytes.length) throw new BadRecord(`goes on after its JSON value, at byte ${end + 1}`);
    return this;
  }

  kind(token: number): number {
    return this.cells[token] as number;
  }

  /** A string's bytes are those inside its quotes. */
  start(token: number): number {
    return this.cells[token + 1] as number;
  }

  end(token: number): number {
    return this.cells[token + 2] as number;
  }

  /** An array's first item, an object's first key, or a key's value. It is `next(token)` where there is none. */
  inside(token: number): number {
    return token + WIDTH;
  }

  next(token: number): number {
    return this.cells[token + 3] as number;
  }

  isText(token: number): boolean {
    return this.kind(token) === STRING || this.kind(token) === ESCAPED;
  }

  /** What a string says, or any other value as it is written. */
  text(token: number): string {
    if (this.kind(token) !== ESCAPED) return this.bytes.toString('utf8', this.start(token), this.end(token));
    return JSON.parse(this.bytes.toString('utf8', this.start(token) - 1, this.end(token) + 1)) as string;
  }

  /** Undefined for text that UTF-8 cannot hold. */
  wholeText(token: number): string | undefined {
    const text = this.text(token);
    return LONE_SURROGATE.test(text) ? undefined : text;
  }

  /** The start of a value, for people. */
  shown(token: number): string {
    const [start, end] = [this.start(token), this.end(token)];
    const text = this.bytes.toString('utf8', start, Math.min(end, start + 60)).replaceAll(/\s+/g, ' ');
    const cut = end > start + 60 ? `${text.replace(/\uFFFD$/, '')}…` : text;
    return this.isText(token) ? `"${cut}"` : cut;
  }

  private fail(at: number): never {
    const { bytes } = this;
    requireUtf8(bytes);
    if (at >= bytes.length) throw new BadRecord('is not JSON: it ends too soon');
    throw new BadRecord(`is not JSON: it has ${shown(bytes.toString('utf8', at, at + 12))} at byte ${at + 1}`);
  }

  private grow(): Int32Array {
    const larger = new Int32Array(2 * this.cells.length);
    larger.set(this.cells);
    return (this.cells = larger);
  }

  /** Returns where the value ends. It is one loop, since calls took most of the time. */
  private scan(bytes: Buffer, from: number): number {
    const { length } = bytes;
    let cells: Int32Array = this.cells;
    let at = from;
    let used = 0;
    let depth = 0;
    let isAscii = true;
    // Until an array or an object is closed, its last cell holds the one around it.
    let open = MISSING;
    let isKey = false;
    for (;;) {
      if (used === cells.length) cells = this.grow();
      let first = at < length ? (bytes[at] as number) : END;
      if (first <= 0x20) {
        at = skipSpace(bytes, at);
        first = at < length ? (bytes[at] as number) : END;
      }
      let kind = NUMBER;
      let start = at++;
      if (first === 0x22) {
        kind = STRING;
        for (start = at; ; at++) {
          while (at < length && IS_PLAIN[bytes[at] as number] === 1) at++;
          const byte = at < length ? (bytes[at] as number) : END;
          if (byte === 0x22) break;
          if (byte < 0x20 || (byte === 0x5c && !isEscape(bytes, ++at))) this.fail(byte === 0x5c ? at - 1 : at);
          if (byte === 0x5c) kind = ESCAPED;
          else isAscii = false;
        }
        cells[used + 2] = at++;
      } else if (isKey) this.fail(start);
      else if (first === 0x7b || first === 0x5b) {
        if (++depth > MAX_DEPTH) throw new BadRecord(`is nested more than ${MAX_DEPTH} levels deep`);
        kind = first === 0x7b ? OBJECT : ARRAY;
      } else {
        if (first > 0x39) kind = first === 0x6e ? NULL : BOOLEAN;
        at = kind === NUMBER ? endOfNumber(bytes, start) : endOfWord(bytes, start);
        cells[used + 2] = at === END ? this.fail(start) : at;
      }
      cells[used] = kind;
      cells[used + 1] = start;
      cells[used + 3] = kind >= ARRAY ? open : used + WIDTH;
      if (kind >= ARRAY) open = used;
      used += WIDTH;

      let mark = at < length ? (bytes[at] as number) : END;
      if (mark <= 0x20) {
        at = skipSpace(bytes, at);
        mark = at < length ? (bytes[at] as number) : END;
      }
      if (isKey) {
        at = mark === 0x3a ? at + 1 : this.fail(at);
        isKey = false;
        continue;
      }
      let isFirst = kind >= ARRAY;
      while (open !== MISSING && mark === (cells[open] === OBJECT ? 0x7d : 0x5d)) {
        const closed = open;
        open = cells[closed + 3] as number;
        cells[closed + 2] = at + 1;
        cells[closed + 3] = used;
        depth--;
        isFirst = false;
        at = skipSpace(bytes, at + 1);
        mark = at < length ? (bytes[at] as number) : END;
      }
      if (open === MISSING) break;
      if (!isFirst) at = mark === 0x2c ? at + 1 : this.fail(at);
      isKey = cells[open] === OBJECT;
    }
    if (!isAscii) requireUtf8(bytes);
    return at;
  }
}
