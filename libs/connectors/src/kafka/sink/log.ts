// Reads a partition as it lies on the broker: open and aborted transactions too, and the markers that end them.
import { TidegateError } from '@tidegate/job';
import type { RawRecord } from '../../records/record.ts';
import { type Batch, BadBatch, batchesIn, decodeRecords } from '../batch/decode.ts';
import { AT } from '../batch/layout.ts';
import type { KafkaClient } from '../client/client.ts';
import { fetchCommitted } from '../client/fetch.ts';
import { listOffsets } from '../client/offsets.ts';
import type { Producer } from './producer.ts';
import { freshTopic } from './topics.ts';

const FETCH_BYTES = 2 ** 20;
const COMMIT = 1;

export interface Place {
  topic: string;
  index: number;
}

export function offsetOf(
  client: KafkaClient,
  { topic, index }: Place,
  time: number,
  isolation: 'committed' | 'uncommitted',
): Promise<number> {
  return client.retrying(async () => {
    const [offset] = (
      await listOffsets(client, [{ topic: await freshTopic(client, topic), index }], time, isolation)
    ).values();
    if (offset === undefined) throw new Error(`Kafka stated no offset of ${topic}-${index}`);
    return offset;
  });
}

/** The batches that hold the offsets from `from` up to `to`, which lies at or below the high watermark. */
export async function* batchesOf(
  client: KafkaClient,
  { topic: name, index }: Place,
  from: number,
  to: number,
): AsyncGenerator<Batch> {
  let topic = await client.retrying(() => freshTopic(client, name));
  const fetchAt = async (offset: number, isRepeat: boolean): Promise<Batch[]> => {
    if (isRepeat) topic = await freshTopic(client, name);
    const leaderEpoch = topic.partitions[index]?.leaderEpoch ?? -1;
    const asked = { topic: name, partition: index, leaderEpoch, offset, maxBytes: FETCH_BYTES, withUncommitted: true };
    const { errorCode, batches } = await client.leader(topic, index).answer(fetchCommitted, asked);
    client.check(errorCode, `to read ${name}-${index} back`);
    const [hint, what] = ['Check the brokers, and run the job again.', `offset ${offset} of ${name}-${index}`];
    try {
      const whole = [...batchesIn(batches)];
      if (whole.length > 0) return whole;
    } catch (cause) {
      if (!(cause instanceof BadBatch)) throw cause;
      throw new TidegateError('sink_failed', `a batch after ${what} ${cause.message}`, { hint, cause });
    }
    throw new TidegateError('sink_failed', `Kafka gives nothing at ${what}`, { hint, transient: true });
  };
  for (let offset = from; offset < to;) {
    const at = offset;
    for (const batch of await client.retrying((isRepeat) => fetchAt(at, isRepeat))) {
      if (batch.baseOffset >= to) return;
      yield batch;
      offset = batch.lastOffset + 1;
    }
  }
}

export function recordsOf(batch: Batch): RawRecord[] {
  const records: RawRecord[] = [];
  decodeRecords(batch, 0, Infinity, records);
  return records;
}

export const epochOf = ({ bytes }: Batch): number => bytes.readInt16BE(AT.producerEpoch);

export const isDataOf = (batch: Batch, { id, epoch }: Producer): boolean =>
  !batch.isControl && batch.producerId === BigInt(id) && epochOf(batch) === epoch;

/** How a marker ends its producer's transaction. Undefined for any other batch, and for one that compaction emptied. */
export function endingOf(batch: Batch): 'committed' | 'aborted' | undefined {
  // The key is a version and a type, of two bytes each.
  const key = batch.isControl ? recordsOf(batch)[0]?.key : undefined;
  return key ? (key[3] === COMMIT ? 'committed' : 'aborted') : undefined;
}
