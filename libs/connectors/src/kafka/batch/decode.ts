import { crc32c } from '@platformatic/kafka';
import type { RawRecord } from '../../records/record.ts';
import { CODECS, inflate } from './inflate.ts';
import { AT, ATTRIBUTES, MAGIC } from './layout.ts';

const MAX_VARINT_WEIGHT = 2 ** 63;
const NO_TIME = -1;
/** Each becomes several objects, however small it is. */
const MAX_BATCH_RECORDS = 1_000_000;

export interface Batch {
  baseOffset: number;
  /** Compaction may have removed that record, and all the others. */
  lastOffset: number;
  leaderEpoch: number;
  /** As its header states. */
  count: number;
  isControl: boolean;
  /** Set if it is part of a transaction. */
  producerId: bigint | undefined;
  bytes: Buffer;
}

/** The message completes "the batch ...". */
export class BadBatch extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

const int64At = (bytes: Buffer, at: number): number => bytes.readInt32BE(at) * 2 ** 32 + bytes.readUInt32BE(at + 4);

/** The whole batches of a fetch, whose checksums hold. A broker may cut the last one short. */
export function* batchesIn(fetched: Buffer): Generator<Batch> {
  for (let at = 0; at + AT.crc <= fetched.length;) {
    const baseOffset = int64At(fetched, at);
    const length = AT.leaderEpoch + fetched.readInt32BE(at + AT.length);
    if (at + length > fetched.length) return;
    if (fetched[at + AT.magic] !== MAGIC) throw new BadBatch(baseOffset, 'is in a format from before Kafka 0.11');
    const bytes = fetched.subarray(at, at + length);
    if (length < AT.records || crc32c(bytes.subarray(AT.attributes)) !== bytes.readUInt32BE(AT.crc)) {
      throw new BadBatch(baseOffset, 'does not match its checksum');
    }
    const attributes = bytes.readInt16BE(AT.attributes);
    yield {
      baseOffset,
      lastOffset: baseOffset + bytes.readInt32BE(AT.lastOffsetDelta),
      leaderEpoch: bytes.readInt32BE(AT.leaderEpoch),
      count: bytes.readInt32BE(AT.count),
      isControl: (attributes & ATTRIBUTES.control) !== 0,
      producerId: attributes & ATTRIBUTES.transactional ? bytes.readBigInt64BE(AT.producerId) : undefined,
      bytes,
    };
    at += length;
  }
}

class Fields {
  at = 0;
  private readonly memory: ArrayBufferLike;
  private readonly start: number;

  constructor(private readonly bytes: Buffer) {
    this.memory = bytes.buffer;
    this.start = bytes.byteOffset;
  }

  /** Zigzag. Exact below 2^52. */
  varint(): number {
    let byte = this.bytes[this.at++] ?? 0;
    const isNegative = byte & 1;
    let value = (byte & 127) >> 1;
    for (let weight = 64; byte > 127; weight *= 128) {
      if (weight > MAX_VARINT_WEIGHT) throw new Error('a number is too long');
      byte = this.bytes[this.at++] ?? 0;
      value += (byte & 127) * weight;
    }
    return isNegative ? -value - 1 : value;
  }

  /** A view of the next bytes, which lie before `end`. */
  sized(end: number): Uint8Array | null {
    const length = this.varint();
    if (length < 0) return null;
    if (this.at + length > end) throw new Error('a record is cut short');
    this.at += length;
    return Buffer.from(this.memory, this.start + this.at - length, length);
  }
}

function readRecords({ bytes, baseOffset, lastOffset }: Batch, from: number, to: number, into: RawRecord[]): Decoded {
  const attributes = bytes.readInt16BE(AT.attributes);
  const plain = inflate(CODECS[attributes & ATTRIBUTES.codec], bytes.subarray(AT.records));
  const baseTime = int64At(bytes, AT.baseTime);
  const appendTime = attributes & ATTRIBUTES.logAppendTime ? int64At(bytes, AT.maxTime) : undefined;
  const fields = new Fields(plain);
  let outside = 0;
  for (let [previous, count] = [baseOffset - 1, 1]; fields.at < plain.length; count++) {
    if (count > MAX_BATCH_RECORDS) throw new Error(`it has more than ${MAX_BATCH_RECORDS} records`);
    const end = fields.varint() + fields.at++;
    const created = baseTime + fields.varint();
    const offset = baseOffset + fields.varint();
    if (end < fields.at || end > plain.length) throw new Error('a record is cut short');
    if (offset <= previous || offset > lastOffset) throw new Error('its offsets are out of order');
    previous = offset;
    if (offset < from || offset >= to) outside++;
    else {
      const [key, time] = [fields.sized(end), appendTime ?? created];
      into.push({ value: fields.sized(end), offset, key, time: time === NO_TIME ? undefined : time });
    }
    fields.at = end;
  }
  return { outside, bytes: plain.length };
}

export interface Decoded {
  /** How many of its records lie outside the range. */
  outside: number;
  /** Its size once inflated. */
  bytes: number;
}

/** Adds the records from offset `from` up to `to`, as views of the batch. Their headers are passed over. */
export function decodeRecords(batch: Batch, from: number, to: number, into: RawRecord[]): Decoded {
  try {
    return readRecords(batch, from, to, into);
  } catch (error) {
    throw new BadBatch(batch.baseOffset, `cannot be read: ${(error as Error).message}`);
  }
}
