// Fetch v11. The library's own returns aborted records, and makes several objects of each.
import { createAPI, type Reader, Writer } from '@platformatic/kafka';

const READ_COMMITTED = 1;

export interface FetchRequest {
  topic: string;
  partition: number;
  /** -1 where it is not known. */
  leaderEpoch: number;
  offset: number;
  /** A broker sends the first batch whole, even if it is larger. */
  maxBytes: number;
  /** Reads up to the high watermark, and lists no aborted transactions. */
  withUncommitted?: boolean;
}

export interface AbortedTransaction {
  producerId: bigint;
  firstOffset: number;
}

export interface Fetched {
  errorCode: number;
  lastStableOffset: number;
  aborted: AbortedTransaction[];
  /** Whole batches, and perhaps the start of another. */
  batches: Buffer;
}

function createRequest({ topic, partition, leaderEpoch, offset, maxBytes, withUncommitted }: FetchRequest): Writer {
  const [replica, maxWaitMs, minBytes, noSession, noEpoch] = [-1, 0, 0, 0, -1];
  const writer = Writer.create().appendInt32(replica).appendInt32(maxWaitMs).appendInt32(minBytes);
  writer
    .appendInt32(maxBytes)
    .appendInt8(withUncommitted ? 0 : READ_COMMITTED)
    .appendInt32(noSession)
    .appendInt32(noEpoch);
  writer.appendInt32(1).appendString(topic, false).appendInt32(1).appendInt32(partition).appendInt32(leaderEpoch);
  writer.appendInt64(BigInt(offset)).appendInt64(-1n).appendInt32(maxBytes);
  // No forgotten topics, and no rack.
  return writer.appendInt32(0).appendString('', false);
}

function parseResponse(reader: Reader): Fetched {
  const requestError = reader.skip(4).readInt16();
  const nothing = { lastStableOffset: -1, aborted: [], batches: Buffer.alloc(0) };
  // A client that is over its quota is sent no topic.
  if (requestError !== 0 || reader.skip(4).readInt32() === 0) return { errorCode: requestError, ...nothing };
  reader.readString(false);
  const errorCode = reader.skip(8).readInt16();
  const lastStableOffset = Number(reader.skip(8).readInt64());
  reader.skip(8);
  const aborted = reader.readArray(
    (entry) => ({ producerId: entry.readInt64(), firstOffset: Number(entry.readInt64()) }),
    false,
    false,
  );
  const length = Math.max(0, reader.skip(4).readInt32());
  const [body = nothing.batches] = reader.buffer.buffers;
  return { errorCode, lastStableOffset, aborted, batches: body.subarray(reader.position, reader.position + length) };
}

/** Reads one partition below its last stable offset, and does not wait for more. */
export const fetchCommitted = createAPI<[FetchRequest], Fetched>(
  1,
  11,
  createRequest,
  (_id, _key, _version, reader) => parseResponse(reader),
  false,
  false,
);
