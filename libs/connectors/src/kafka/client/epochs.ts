// OffsetForLeaderEpoch v3. The library's reads the partition and the error code in the wrong order.
import { createAPI, type Reader, Writer } from '@platformatic/kafka';

const CONSUMER = -1;

export type EpochsRequest = { name: string; partitions: { index: number; currentEpoch: number; epoch: number }[] }[];

export interface EpochEnd {
  topic: string;
  errorCode: number;
  index: number;
  /** Where the next epoch begins in the leader's log, or -1 if it cannot tell. */
  endOffset: number;
}

function createRequest(topics: EpochsRequest): Writer {
  const writer = Writer.create().appendInt32(CONSUMER).appendInt32(topics.length);
  for (const { name, partitions } of topics) {
    writer.appendString(name, false).appendInt32(partitions.length);
    for (const { index, currentEpoch, epoch } of partitions)
      writer.appendInt32(index).appendInt32(currentEpoch).appendInt32(epoch);
  }
  return writer;
}

function parseResponse(reader: Reader): EpochEnd[] {
  const partition = (topic: string): EpochEnd => ({
    topic,
    errorCode: reader.readInt16(),
    index: reader.readInt32(),
    endOffset: Number(reader.skip(4).readInt64()),
  });
  const partitionsOf = (topic: string): EpochEnd[] => reader.readArray(() => partition(topic), false, false);
  return reader
    .skip(4)
    .readArray(() => partitionsOf(reader.readString(false)), false, false)
    .flat();
}

export const epochEnds = createAPI<[EpochsRequest], EpochEnd[]>(
  23,
  3,
  createRequest,
  (_id, _key, _version, reader) => parseResponse(reader),
  false,
  false,
);
