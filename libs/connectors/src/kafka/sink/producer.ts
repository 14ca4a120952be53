// The coordinator's side of a transaction. Each has an epoch of its own, so a producer names exactly one.
import { addPartitionsToTxnV3, endTxnV3, initProducerIdV4, initProducerIdV3 } from '@platformatic/kafka';
import { TidegateError } from '@tidegate/job';
import * as z from 'zod';
import type { KafkaClient } from '../client/client.ts';
import { KafkaError } from '../client/errors.ts';

const NOT_ATTEMPTED = 55;
const NO_LONGER_OPEN =
  /^(PRODUCER_FENCED|INVALID_PRODUCER_EPOCH|INVALID_PRODUCER_ID_MAPPING|INVALID_TXN_STATE|TRANSACTION_ABORTABLE)$/;

export const producerSchema = z.object({ name: z.string(), id: z.string(), epoch: z.number() });
/** `name` is its transactional id. */
export type Producer = z.output<typeof producerSchema>;

/** Its transaction has ended, one way or the other. */
export const isNoLongerOpen = (error: unknown): boolean => error instanceof KafkaError && NO_LONGER_OPEN.test(error.id);

/** Aborts whatever is open under the name, waits until that shows in every partition, and fences off its producer. */
export async function newProducer(client: KafkaClient, name: string, timeoutSeconds: number): Promise<Producer> {
  try {
    return await client.retrying(async () => {
      const coordinator = await client.coordinator('transaction', name);
      const api = await coordinator.choose(initProducerIdV4.api, initProducerIdV3.api);
      const { errorCode, producerId, producerEpoch } = await coordinator.answer(
        api,
        name,
        timeoutSeconds * 1000,
        -1n,
        -1,
      );
      client.check(errorCode, `the transactional id ${name}`);
      return { name, id: String(producerId), epoch: producerEpoch };
    });
  } catch (cause) {
    if (!(cause instanceof KafkaError) || cause.id !== 'INVALID_TRANSACTION_TIMEOUT') throw cause;
    throw new TidegateError('bad_job', `Kafka allows no transaction of ${timeoutSeconds} s`, {
      hint: "Lower transaction_timeout, or raise the brokers' transaction.max.timeout.ms.",
      cause,
    });
  }
}

export function addPartitions(
  client: KafkaClient,
  producer: Producer,
  topic: string,
  partitions: number[],
): Promise<void> {
  const { name, id, epoch } = producer;
  const asked = {
    transactionalId: name,
    producerId: BigInt(id),
    producerEpoch: epoch,
    verifyOnly: false,
    topics: [{ name: topic, partitions }],
  };
  return client.retrying(async () => {
    const coordinator = await client.coordinator('transaction', name);
    const { resultsByTransaction } = await coordinator.answer(addPartitionsToTxnV3.api, [asked]);
    const codes = resultsByTransaction
      .flatMap(({ topicResults }) => topicResults)
      .flatMap(({ resultsByPartition }) => resultsByPartition.map(({ partitionErrorCode }) => partitionErrorCode));
    // The others only say that they were not tried.
    for (const code of [...codes.filter((own) => own !== NOT_ATTEMPTED), ...codes])
      client.check(code, `to write to ${topic} in a transaction`);
  });
}

/** Safe to repeat. False if the coordinator no longer knows it by this epoch, or has ended it the other way. */
export async function endTransaction(
  client: KafkaClient,
  { name, id, epoch }: Producer,
  way: 'commit' | 'abort',
): Promise<boolean> {
  try {
    await client.retrying(async () => {
      const coordinator = await client.coordinator('transaction', name);
      const { errorCode } = await coordinator.answer(endTxnV3.api, name, BigInt(id), epoch, way === 'commit');
      client.check(errorCode, `to ${way} the transaction ${name}`);
    });
    return true;
  } catch (error) {
    if (isNoLongerOpen(error)) return false;
    throw error;
  }
}
