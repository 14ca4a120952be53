// Produce v8. The library's own encodes the records itself, with several objects for each.
import { createAPI, produceV8, Writer } from '@platformatic/kafka';

const ALL_REPLICAS = -1;
const TIMEOUT_MS = 20_000;

export interface ProduceRequest {
  transactionalId: string;
  topic: string;
  batches: { index: number; bytes: Buffer }[];
}

function createRequest({ transactionalId, topic, batches }: ProduceRequest): Writer {
  const writer = Writer.create().appendString(transactionalId, false).appendInt16(ALL_REPLICAS).appendInt32(TIMEOUT_MS);
  writer.appendInt32(1).appendString(topic, false).appendInt32(batches.length);
  for (const { index, bytes } of batches) writer.appendInt32(index).appendInt32(bytes.length).append(bytes);
  return writer;
}

export const produce = createAPI<[ProduceRequest], produceV8.ProduceResponse>(
  0,
  8,
  createRequest,
  produceV8.parseResponse,
  false,
  false,
);
