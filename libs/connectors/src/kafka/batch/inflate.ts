import { gunzipSync } from 'node:zlib';
import lz4 from 'lz4js';
import { joined, MAX_INFLATED_BYTES, unsnappy, zstdInflater } from '../../files/binary/inflate.ts';

export const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const;
export type Codec = (typeof CODECS)[number];

export const JAVA_SNAPPY_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const JAVA_SNAPPY_HEADER_BYTES = 16;
const LZ4_MAGIC = 0x18_4d_22_04;
const LZ4_FLAGS = { contentSize: 8, blockChecksum: 16, independent: 32 };
const ZSTD_BLOCK_BITS = 17;
const ZSTD_REPEATED_BYTE = 1;
const ZSTD_SINGLE_SEGMENT = 32;
const ZSTD_DICTIONARY_BYTES = [0, 1, 2, 4];
const LZ4_STORED = 0x80_00_00_00;

function section(bytes: Buffer, start: number, length: number): Buffer {
  if (start + length > bytes.length) throw new Error('a compressed block is cut short');
  return bytes.subarray(start, start + length);
}

/** Java frames its blocks. Other clients send one raw block. */
function* snappyBlocks(bytes: Buffer): Generator<Uint8Array> {
  const isHeaderAt = (at: number): boolean =>
    JAVA_SNAPPY_MAGIC.equals(bytes.subarray(at, at + JAVA_SNAPPY_MAGIC.length));
  if (!isHeaderAt(0)) {
    yield unsnappy(bytes, MAX_INFLATED_BYTES);
    return;
  }
  for (let at = JAVA_SNAPPY_HEADER_BYTES; at < bytes.length;) {
    const block = section(bytes, at + 4, bytes.readUInt32BE(at));
    yield unsnappy(block, MAX_INFLATED_BYTES);
    at += 4 + block.length;
  }
}

/** The frame's checksums are passed over, since the batch's own covers the same bytes. */
function* lz4Blocks(bytes: Buffer): Generator<Uint8Array> {
  if (bytes.readUInt32LE(0) !== LZ4_MAGIC) throw new Error('it is not an LZ4 frame');
  const flags = bytes.readUInt8(4);
  if (!(flags & LZ4_FLAGS.independent))
    throw new Error("its LZ4 blocks depend on each other, which Kafka's own reader refuses too");
  const maxBlockBytes = 2 ** (8 + 2 * ((bytes.readUInt8(5) >> 4) & 7));
  let at = flags & LZ4_FLAGS.contentSize ? 15 : 7;
  for (let header: number; (header = bytes.readUInt32LE(at)) !== 0;) {
    const block = section(bytes, at + 4, header & ~LZ4_STORED);
    at += 4 + block.length + (flags & LZ4_FLAGS.blockChecksum ? 4 : 0);
    if (header & LZ4_STORED) {
      yield block;
      continue;
    }
    // No byte of a block stands for more than 255.
    const output = new Uint8Array(Math.min(maxBlockBytes, 255 * block.length));
    const length = lz4.decompressBlock(block, output, 0, block.length, 0);
    if (length > output.length) throw new Error('an LZ4 block is larger than its frame allows');
    yield output.subarray(0, length);
  }
}

function zstdBlockCount(frame: Buffer, start: number): number {
  for (let [at, count] = [start, 1]; ; count++) {
    const header = frame.readUIntLE(at, 3);
    if (header & 1) return count;
    at += 3 + (((header >> 1) & 3) === ZSTD_REPEATED_BYTE ? 1 : header >> 3);
  }
}

/**
 * The inflater sets aside whatever window a frame states, and Java states 2 MB for the smallest batch. A window as
 * large as all the blocks serves as well, and is several times quicker.
 */
function withSmallWindow(bytes: Buffer): Buffer {
  const frame = Buffer.from(bytes);
  const flags = frame.readUInt8(4);
  const afterFlags = 5 + (ZSTD_DICTIONARY_BYTES[flags & 3] ?? 0);
  let window: number;
  if (flags & ZSTD_SINGLE_SEGMENT) window = flags >> 7 ? frame.readUInt32LE(afterFlags) : 0;
  else {
    const blocks = zstdBlockCount(frame, afterFlags + 1 + (flags >> 6 && 2 ** (flags >> 6)));
    const enough = (ZSTD_BLOCK_BITS - 10 + Math.ceil(Math.log2(blocks))) << 3;
    frame[5] = Math.min(frame.readUInt8(5), enough);
    window = 2 ** (10 + (frame[5] >> 3));
  }
  if (window > MAX_INFLATED_BYTES) throw new Error(`its window is above the limit of ${MAX_INFLATED_BYTES} bytes`);
  return frame;
}

/** Throws on damage, and above `MAX_INFLATED_BYTES`. */
export function inflate(codec: Codec | undefined, bytes: Buffer): Buffer {
  switch (codec) {
    case 'none':
      return bytes;
    case 'gzip':
      return gunzipSync(bytes, { maxOutputLength: MAX_INFLATED_BYTES, chunkSize: 64 * 1024 });
    case 'snappy':
      return joined(snappyBlocks(bytes));
    case 'lz4':
      return joined(lz4Blocks(bytes));
    case 'zstd':
      return joined(zstdInflater()(withSmallWindow(bytes), true));
    case undefined:
      throw new Error('its compression is unknown');
  }
}
