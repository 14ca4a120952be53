import type { RawRecord } from '../records/record.ts';

export const LF = 10;
const CR = 13;
const BOM = Buffer.from([0xef, 0xbb, 0xbf]);

export interface SplitOptions {
  maxBytes: number;
  /** The bytes begin a text, and so may begin with a byte-order mark. */
  isFirst: boolean;
  /** A writer that goes on at its old offset after a truncation leaves a hole of NULs before its next line. */
  hasHoles?: boolean;
}

/** Cuts bytes at LF or CRLF, before they are decoded, so that no character is ever cut. */
export class LineSplitter {
  readonly #maxBytes: number;
  readonly #hasHoles: boolean;
  /** Of the line that has not ended: its offset, its length, and as much of it as a line may hold. */
  #offset: number;
  #length = 0;
  #parts: Buffer[] = [];
  #isFirst: boolean;

  constructor(offset: number, { maxBytes, isFirst, hasHoles = false }: SplitOptions) {
    this.#hasHoles = hasHoles;
    this.#offset = offset;
    this.#maxBytes = maxBytes;
    this.#isFirst = isFirst;
  }

  /** The records are views of the chunks, which must stay as they are. */
  push(chunk: Buffer): RawRecord[] {
    const records: RawRecord[] = [];
    let from = 0;
    for (let to = chunk.indexOf(LF); to >= 0; from = to + 1, to = chunk.indexOf(LF, from)) {
      if (this.#length > 0 || this.#isFirst || chunk[from] === 0 || to - from > this.#maxBytes) {
        this.#keep(chunk.subarray(from, to));
        records.push(this.end());
      } else {
        const end = to > from && chunk[to - 1] === CR ? to - 1 : to;
        records.push({ value: chunk.subarray(from, end), offset: this.#offset });
        this.#offset += to - from + 1;
      }
    }
    this.#keep(chunk.subarray(from));
    return records;
  }

  /** What has come since the last line end, as a line. */
  end(): RawRecord {
    const [offset, length] = [this.#offset, this.#length];
    let value = Buffer.concat(this.#parts);
    if (this.#isFirst && value.subarray(0, BOM.length).equals(BOM)) value = value.subarray(BOM.length);
    if (value.at(-1) === CR) value = value.subarray(0, -1);
    this.#offset += length + 1;
    this.#length = 0;
    this.#parts = [];
    this.#isFirst = false;
    if (length <= this.#mostKept && value.length <= this.#maxBytes) return { value, offset };
    const problem = `is longer than max_line_bytes (${this.#maxBytes}), where it is cut`;
    return { value: value.subarray(0, this.#maxBytes), offset, problem };
  }

  get #mostKept(): number {
    return this.#maxBytes + BOM.length + 1;
  }

  #keep(part: Buffer): void {
    let padding = 0;
    if (this.#hasHoles && this.#length === 0) while (part[padding] === 0) padding++;
    this.#offset += padding;
    const room = this.#mostKept - this.#length;
    if (room > 0 && padding < part.length) this.#parts.push(part.subarray(padding, padding + room));
    this.#length += part.length - padding;
  }
}
