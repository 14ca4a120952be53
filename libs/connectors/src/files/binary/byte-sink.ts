import type { Int64 } from './int64.ts';

const MAX_BYTES = 256 * 2 ** 20;
/** Up to here a loop is quicker than a call into Node. */
const SHORT_BYTES = 48;

const viewOf = ({ buffer, byteOffset, length }: Buffer): DataView => new DataView(buffer, byteOffset, length);

/** A buffer that grows. Numbers are little-endian. */
export class ByteSink {
  length = 0;
  private capacity = 64;
  private buffer = Buffer.allocUnsafe(this.capacity);
  /** For filling what `reserve` has set aside. */
  view = viewOf(this.buffer);

  get bytes(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  byte(value: number): void {
    const at = this.reserve(1);
    this.buffer[at] = value;
  }

  int32(value: number): void {
    const at = this.reserve(4);
    this.view.setInt32(at, value, true);
  }

  int64({ low, high }: Int64): void {
    this.int32(low);
    this.int32(high);
  }

  /** Throws if the value needs more than 64 bits. */
  bigInt64(value: bigint): void {
    const at = this.reserve(8);
    this.buffer.writeBigInt64LE(value, at);
  }

  int128BigEndian(value: bigint): void {
    const at = this.reserve(16);
    this.buffer.writeBigInt64BE(value >> 64n, at);
    this.buffer.writeBigUInt64BE(BigInt.asUintN(64, value), at + 8);
  }

  append(source: Uint8Array, start: number, length: number): void {
    const at = this.reserve(length);
    const { buffer } = this;
    if (length > SHORT_BYTES) buffer.set(source.subarray(start, start + length), at);
    else for (let index = 0; index < length; index++) buffer[at + index] = source[start + index] ?? 0;
  }

  /** The number of some bytes, and then those. */
  sized(source: Uint8Array, start: number, end: number): void {
    let at = this.reserve(4 + end - start) + 4;
    const { buffer } = this;
    this.view.setInt32(at - 4, end - start, true);
    if (end - start > SHORT_BYTES) buffer.set(source.subarray(start, end), at);
    else for (let from = start; from < end; from++) buffer[at++] = source[from] as number;
  }

  /** The length of the text in UTF-8, and then its bytes. */
  sizedText(text: string): void {
    const start = this.reserve(4 + 3 * text.length) + 4;
    const { buffer } = this;
    let bytes = 0;
    if (text.length <= SHORT_BYTES) {
      for (let code = 0; bytes < text.length && (code = text.charCodeAt(bytes)) < 128; bytes++)
        buffer[start + bytes] = code;
    }
    if (bytes < text.length) bytes = buffer.write(text, start);
    this.view.setInt32(start - 4, bytes, true);
    this.length = start + bytes;
  }

  /** Returns where the new bytes start. It may replace the buffer and its view. */
  reserve(count: number): number {
    const at = this.length;
    if (at + count > this.capacity) this.grow(at + count);
    this.length = at + count;
    return at;
  }

  private grow(bytes: number): void {
    if (bytes > MAX_BYTES) throw new Error(`a row takes more than the limit of ${MAX_BYTES} bytes in one column`);
    const larger = Buffer.allocUnsafe(Math.min(MAX_BYTES, Math.ceil(1.5 * bytes)));
    this.buffer.copy(larger, 0, 0, this.length);
    [this.buffer, this.view, this.capacity] = [larger, viewOf(larger), larger.length];
  }
}
