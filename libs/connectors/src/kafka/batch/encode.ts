import { compressionsAlgorithms, crc32c, Writer } from '@platformatic/kafka';
import { type Codec, CODECS, JAVA_SNAPPY_MAGIC } from './inflate.ts';
import { AT, ATTRIBUTES, MAGIC } from './layout.ts';

/** The most that a record takes besides its key and value. */
export const MAX_RECORD_OVERHEAD = 23;
const SNAPPY_BLOCK_BYTES = 32 * 1024;

export interface OutgoingRecord {
  key?: Uint8Array | null;
  value: Uint8Array | null;
}

export interface BatchOptions {
  /** Of every record, in milliseconds since 1970. */
  time: number;
  /** Node 20 cannot write zstd. */
  codec: Exclude<Codec, 'zstd'>;
  producer?: { id: bigint; epoch: number; sequence: number; isTransactional: boolean };
}

const zigzag = (value: number): number => ((value << 1) ^ (value >> 31)) >>> 0;
const varintBytes = (value: number): number => Math.ceil((32 - Math.clz32(zigzag(value) | 1)) / 7);
const sizedBytes = (bytes: Uint8Array | null): number => (bytes ? varintBytes(bytes.length) + bytes.length : 1);

function encodeRecords(records: readonly OutgoingRecord[]): Buffer {
  const room = records.reduce(
    (sum, { key, value }) => sum + MAX_RECORD_OVERHEAD + (key?.length ?? 0) + (value?.length ?? 0),
    0,
  );
  const bytes = Buffer.allocUnsafe(room);
  let at = 0;
  const varint = (value: number): void => {
    let rest = zigzag(value);
    for (; rest > 127; rest >>>= 7) bytes[at++] = rest | 128;
    bytes[at++] = rest;
  };
  const sized = (part: Uint8Array | null): void => {
    varint(part?.length ?? -1);
    if (part) bytes.set(part, at);
    at += part?.length ?? 0;
  };
  records.forEach(({ key = null, value }, index) => {
    // Its attributes, its time and its count of headers are a zero byte each.
    varint(3 + varintBytes(index) + sizedBytes(key) + sizedBytes(value));
    varint(0);
    varint(0);
    varint(index);
    sized(key);
    sized(value);
    varint(0);
  });
  return bytes.subarray(0, at);
}

/** After the magic come the framing's version and the oldest that reads it, and then each block with its length. */
function javaSnappy(plain: Buffer): Buffer {
  const int32 = (value: number): Buffer => Writer.create().appendInt32(value).buffer;
  const parts = [JAVA_SNAPPY_MAGIC, int32(1), int32(1)];
  for (let at = 0; at < plain.length; at += SNAPPY_BLOCK_BYTES) {
    const block = compressionsAlgorithms.snappy.compressSync(plain.subarray(at, at + SNAPPY_BLOCK_BYTES));
    parts.push(int32(block.length), Buffer.from(block));
  }
  return Buffer.concat(parts);
}

/** One batch of at least one record, as a Produce request carries it. */
export function encodeBatch(records: readonly OutgoingRecord[], { time, codec, producer }: BatchOptions): Buffer {
  const plain = encodeRecords(records);
  const body = codec === 'snappy' ? javaSnappy(plain) : compressionsAlgorithms[codec].compressSync(plain);
  const batch = Buffer.concat([Buffer.alloc(AT.records), body]);
  batch.writeInt32BE(batch.length - AT.leaderEpoch, AT.length);
  batch.writeInt32BE(-1, AT.leaderEpoch);
  batch.writeInt8(MAGIC, AT.magic);
  batch.writeInt16BE(CODECS.indexOf(codec) | (producer?.isTransactional ? ATTRIBUTES.transactional : 0), AT.attributes);
  batch.writeInt32BE(records.length - 1, AT.lastOffsetDelta);
  batch.writeBigInt64BE(BigInt(time), AT.baseTime);
  batch.writeBigInt64BE(BigInt(time), AT.maxTime);
  batch.writeBigInt64BE(producer?.id ?? -1n, AT.producerId);
  batch.writeInt16BE(producer?.epoch ?? -1, AT.producerEpoch);
  batch.writeInt32BE(producer?.sequence ?? -1, AT.baseSequence);
  batch.writeInt32BE(records.length, AT.count);
  batch.writeUInt32BE(crc32c(batch.subarray(AT.attributes)), AT.crc);
  return batch;
}
