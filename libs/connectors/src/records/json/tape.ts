import { shown } from '../../files/errors.ts';
import { BadRecord, requireUtf8 } from '../decoder.ts';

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
const END = -1;
const WORDS = new Map(['null', 'true', 'false'].map((word) => [word.charCodeAt(0), Buffer.from(word)]));
const ESCAPE = /^(?:["\\/bfnrt]|u[\da-fA-F]{4})/;
const LONE_SURROGATE = /\p{Surrogate}/u;

export const isDigit = (byte: number): boolean => byte >= 0x30 && byte <= 0x39;

/**
 * Checks a JSON text, and notes where its values lie without making an object of any. The first token is 0. An array's
 * items follow it, and so do an object's keys and values in turn.
 */
export class Tape {
  bytes: Buffer = Buffer.alloc(0);
  private cells = new Int32Array(256 * WIDTH);
  private used = 0;
  private isAscii = true;

  /** Throws a `BadRecord` unless the bytes are one JSON value in UTF-8. */
  read(bytes: Buffer): this {
    this.bytes = bytes;
    this.used = 0;
    this.isAscii = true;
    const start = this.skipSpace(bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? 3 : 0);
    if (start === bytes.length) throw new BadRecord('is empty');
    const end = this.skipSpace(this.value(start, 0));
    if (!this.isAscii) requireUtf8(bytes);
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

  private byteAt(at: number): number {
    return at < this.bytes.length ? (this.bytes[at] as number) : END;
  }

  private skipSpace(from: number): number {
    for (let at = from; ; at++) {
      const byte = this.byteAt(at);
      if (byte > 0x20 || (byte !== 0x20 && byte !== 0x0a && byte !== 0x0d && byte !== 0x09)) return at;
    }
  }

  private push(kind: number, start: number, end: number): void {
    const token = this.used;
    if (token === this.cells.length) {
      const larger = new Int32Array(2 * token);
      larger.set(this.cells);
      this.cells = larger;
    }
    const { cells } = this;
    cells[token] = kind;
    cells[token + 1] = start;
    cells[token + 2] = end;
    cells[token + 3] = this.used = token + WIDTH;
  }

  /** Like the others below, returns where the value ends. */
  private value(at: number, depth: number): number {
    const byte = this.byteAt(at);
    if (byte === 0x22) return this.string(at + 1);
    if (byte === 0x2d || isDigit(byte)) return this.number(at);
    if (byte === 0x7b || byte === 0x5b) return this.container(at, byte === 0x7b, depth + 1);
    const word = WORDS.get(byte) ?? this.fail(at);
    for (let index = 1; index < word.length; index++) if (this.byteAt(at + index) !== word[index]) this.fail(at);
    this.push(byte === 0x6e ? NULL : BOOLEAN, at, at + word.length);
    return at + word.length;
  }

  private container(start: number, isObject: boolean, depth: number): number {
    if (depth > MAX_DEPTH) throw new BadRecord(`is nested more than ${MAX_DEPTH} levels deep`);
    const token = this.used;
    const closing = isObject ? 0x7d : 0x5d;
    this.push(isObject ? OBJECT : ARRAY, start, 0);
    let at = this.skipSpace(start + 1);
    for (let hasMore = this.byteAt(at) !== closing; hasMore;) {
      if (isObject) {
        at = this.skipSpace(this.byteAt(at) === 0x22 ? this.string(at + 1) : this.fail(at));
        at = this.byteAt(at) === 0x3a ? this.skipSpace(at + 1) : this.fail(at);
      }
      at = this.skipSpace(this.value(at, depth));
      hasMore = this.byteAt(at) === 0x2c;
      if (hasMore) at = this.skipSpace(at + 1);
    }
    if (this.byteAt(at) !== closing) this.fail(at);
    this.cells[token + 2] = at + 1;
    this.cells[token + 3] = this.used;
    return at + 1;
  }

  private string(start: number): number {
    const { bytes } = this;
    const { length } = bytes;
    let kind = STRING;
    let bits = 0;
    for (let at = start; at < length; at++) {
      const byte = bytes[at] as number;
      bits |= byte;
      if (byte === 0x22) {
        if (bits > 0x7f) this.isAscii = false;
        this.push(kind, start, at);
        return at + 1;
      }
      if (byte < 0x20) this.fail(at);
      if (byte !== 0x5c) continue;
      kind = ESCAPED;
      if (this.byteAt(++at) !== 0x22 && !ESCAPE.test(bytes.toString('latin1', at, at + 5))) this.fail(at - 1);
    }
    return this.fail(length);
  }

  private digits(start: number): number {
    let at = start;
    while (isDigit(this.byteAt(at))) at++;
    return at > start ? at : this.fail(at);
  }

  private number(start: number): number {
    let at = this.byteAt(start) === 0x2d ? start + 1 : start;
    at = this.byteAt(at) === 0x30 ? at + 1 : this.digits(at);
    if (this.byteAt(at) === 0x2e) at = this.digits(at + 1);
    if ((this.byteAt(at) | 0x20) === 0x65) {
      const sign = this.byteAt(at + 1);
      at = this.digits(sign === 0x2b || sign === 0x2d ? at + 2 : at + 1);
    }
    this.push(NUMBER, start, at);
    return at;
  }
}
