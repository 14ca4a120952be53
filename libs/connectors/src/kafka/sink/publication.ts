import { PublicationRefused, type Publication, type RunContext } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import * as z from 'zod';
import type { KafkaClient } from '../client/client.ts';
import { abortedError, outcomeOf, transactionSchema, type Outcome } from './outcome.ts';
import { endTransaction } from './producer.ts';
import { findTopic } from './topics.ts';

export const decisionSchema = transactionSchema.extend({ topic: z.string(), topicId: z.string().optional() });
export type Decision = z.output<typeof decisionSchema>;

export function notKept(): never {
  throw new TidegateError('unsupported', 'a load into Kafka cannot be queried, checked again or rolled back', {
    hint: 'Its messages were read back and checked before the commit, which is final.',
  });
}

/** `client` ignores cancellation. */
export function publicationOf(
  client: KafkaClient,
  decision: Decision,
  label: string,
  context: RunContext,
): Publication {
  const { producer, topic, topicId, spans } = decision;
  /** For a transaction that the coordinator has ended, whose markers may still be on their way. */
  const settled = (): Promise<Outcome> =>
    client.retrying(async () => {
      const outcome = await outcomeOf(client, decision);
      if (outcome !== 'open') return outcome;
      throw new TidegateError('sink_failed', `the transaction ${producer.name} has not ended in ${topic}`, {
        hint: 'Check the brokers. `kafka-transactions.sh find-hanging` shows a transaction that they have lost.',
        transient: true,
      });
    });
  return {
    summary: { scope: null, replacedRows: 0, keptUntil: null },
    async isObsolete() {
      const found = await findTopic(client, topic);
      return !found || found.id !== topicId;
    },
    async commit() {
      context.fence?.();
      const isAccepted = await endTransaction(client, producer, 'commit');
      if (spans.length === 0) return;
      const outcome = await settled();
      if (outcome === 'committed' || (outcome === 'unknown' && isAccepted)) return;
      if (outcome === 'aborted') {
        const { code, message, hint } = abortedError(decision, label);
        throw new PublicationRefused(code, message, { hint });
      }
      throw new TidegateError(
        'publish_uncertain',
        `Kafka no longer shows whether a transaction in ${topic} was committed`,
        {
          hint: "Its messages have left the topic since. Ask the topic's consumers whether they got them.",
        },
      );
    },
    isCommitted: async () => (await outcomeOf(client, decision)) === 'committed',
    async restore() {
      context.fence?.();
      if ((await endTransaction(client, producer, 'abort')) || spans.length === 0 || (await settled()) !== 'committed')
        return;
      throw new TidegateError(
        'publish_uncertain',
        `the messages are committed in ${topic}, which cannot be taken back`,
        {
          hint: "The job's other sinks may lack these rows. Load them there in a job of their own.",
        },
      );
    },
    finish: () => Promise.resolve(),
    examine: () => Promise.resolve({ obstacle: 'a commit in Kafka is final' }),
    query: notKept,
    rollBack: notKept,
  };
}
