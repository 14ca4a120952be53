// What became of a transaction, by the logs themselves: the coordinator remembers only the last one of each id.
import { TidegateError } from '@tidegate/job';
import * as z from 'zod';
import type { KafkaClient } from '../client/client.ts';
import { EARLIEST, LATEST } from '../client/offsets.ts';
import { POSITIONS_TOPIC } from './config.ts';
import { batchesOf, endingOf, isDataOf, offsetOf } from './log.ts';
import { lastCommitted } from './positions.ts';
import { producerSchema, type Producer } from './producer.ts';
import { spanSchema, type Span } from './sender.ts';
import { findTopic } from './topics.ts';

export const transactionSchema = z.object({
  producer: producerSchema,
  /** When the broker gives it up, by this side's clock. Only for explaining a failure. */
  expiresAt: z.number(),
  /** The position's comes first. */
  spans: z.array(spanSchema),
});
export type Transaction = z.output<typeof transactionSchema>;

export type Outcome = 'open' | 'committed' | 'aborted' | 'unknown';

/** As long as the log has a record of the transaction, the producer's next marker is the one that ends it. */
async function outcomeIn(client: KafkaClient, producer: Producer, span: Span): Promise<Outcome> {
  if (!(await findTopic(client, span.topic))?.partitions[span.index]) return 'unknown';
  if ((await offsetOf(client, span, EARLIEST, 'uncommitted')) > span.last) return 'unknown';
  let outcome: Outcome = 'unknown';
  for await (const batch of batchesOf(client, span, span.last, await offsetOf(client, span, LATEST, 'uncommitted'))) {
    if (outcome === 'unknown' && !isDataOf(batch, producer)) break;
    outcome = (batch.producerId === BigInt(producer.id) && endingOf(batch)) || 'open';
    if (outcome !== 'open') break;
  }
  return outcome;
}

export async function outcomeOf(client: KafkaClient, { producer, spans }: Transaction): Promise<Outcome> {
  for (const span of spans) {
    const outcome = await outcomeIn(client, producer, span);
    if (outcome !== 'unknown') return outcome;
  }
  const position = spans.find(({ topic }) => topic === POSITIONS_TOPIC);
  if (!position || !(await findTopic(client, POSITIONS_TOPIC))) return 'unknown';
  // Compaction removes a committed position only for a later one.
  return (await lastCommitted(client, producer.name)).offset < position.last ? 'aborted' : 'unknown';
}

/** Why a transaction was aborted, as far as this side can tell. */
export function abortedError({ expiresAt, spans }: Omit<Transaction, 'producer'>, label: string): TidegateError {
  if (Date.now() < expiresAt && spans.some(({ topic }) => topic === POSITIONS_TOPIC)) return overtaken(label);
  return new TidegateError(
    'sink_failed',
    `Kafka has aborted the transaction of ${label}${Date.now() < expiresAt ? '' : ', since it took too long'}`,
    {
      hint: "Nothing was published. Run the job again. If it needs more time, load less at once, or raise transaction_timeout; above 15m, the brokers' transaction.max.timeout.ms too.",
    },
  );
}

export const overtaken = (label: string): TidegateError =>
  new TidegateError('overtaken', `another run has taken over the position of ${label}`, {
    hint: 'Nothing was published. Run one copy of the job at a time, and it goes on from there.',
  });
