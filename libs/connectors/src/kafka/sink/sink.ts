import type { Json, RunContext, Sink, SourceDescription, Transactions } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { KafkaClient, type Topic } from '../client/client.ts';
import { KafkaError } from '../client/errors.ts';
import { identityOf } from '../connection.ts';
import { POSITIONS_TOPIC, type KafkaSinkConfig } from './config.ts';
import { sinkPlanOf, timeoutOf, type Claim, type Load } from './load.ts';
import { lastCommitted, preparePositions, producersOf } from './positions.ts';
import { endTransaction, newProducer, type Producer } from './producer.ts';
import { decisionSchema, notKept, publicationOf } from './publication.ts';
import { planShape, RAW_MESSAGE } from './shape.ts';
import { stagingOf } from './staging.ts';
import { createTopic, findTopic } from './topics.ts';
import { forgetAttempts, lastProducer, nameOfRun, type Outlet } from './writer.ts';

const transactionalId = (name: string): string => `tidegate-${name}`;

function transactionsOf({ client, config }: Outlet): Transactions {
  return {
    session: JSON.stringify([identityOf(config.connection), config.connection.user]),
    async recall(name) {
      if (!(await findTopic(client, POSITIONS_TOPIC))) return null;
      return (await lastCommitted(client, transactionalId(name))).position;
    },
    async claim(name, isStream) {
      await preparePositions(client);
      const timeoutSeconds = timeoutOf(config, isStream);
      const producer = await newProducer(client, transactionalId(name), timeoutSeconds);
      const { offset, position } = await lastCommitted(client, producer.name);
      return { position, claim: { producer, timeoutSeconds, offset } satisfies Claim };
    },
    carrying: (handle, claim, position) => ({ ...(handle as Record<string, Json>), carried: { claim, position } }),
  };
}

function refuseMissingPartition({ topic, partition }: KafkaSinkConfig, count: number | undefined): void {
  if (partition === undefined || count === undefined || partition < count) return;
  throw new TidegateError('bad_job', `partition: the topic ${topic} has only partitions 0 to ${count - 1}`, {
    hint: 'Choose one of those, or add partitions to the topic.',
  });
}

/** Aborts what a run in another process may have left open, and fences off no other run. */
async function abortRun(client: KafkaClient, runId: string): Promise<void> {
  await newProducer(client, nameOfRun(runId), 1);
  const producers = await producersOf(client, runId).catch((error: unknown): Producer[] => {
    // An account that keeps no position needs no right to that topic.
    if (error instanceof KafkaError && error.id === 'TOPIC_AUTHORIZATION_FAILED') return [];
    throw error;
  });
  for (const producer of producers) await endTransaction(client, producer, 'abort');
}

export function openKafkaSink(config: KafkaSinkConfig, context: RunContext): Sink {
  const { connection, topic: name, format, message_key, columns } = config;
  const client = KafkaClient.open(connection, context, 'sink_failed');
  const label = `kafka ${name}`;
  const outlet = { client, config, label, context };
  const takesRawBytes = format !== 'json' && message_key.length === 0 && Object.keys(columns).length === 0;
  let hasBegun = false;
  const look = async (
    source: SourceDescription,
  ): Promise<Awaited<ReturnType<typeof planShape>> & { topic?: Topic }> => {
    const planned = await planShape(source.columns, config, label, context);
    const topic = await findTopic(client, name);
    refuseMissingPartition(config, topic?.partitions.length ?? config.partitions);
    return { ...planned, topic };
  };
  return {
    identity: `${identityOf(connection)}/${name}`,
    label,
    transactions: transactionsOf(outlet),
    async check() {
      await findTopic(client, name);
    },
    declaredColumns: () =>
      Promise.resolve(takesRawBytes ? [{ name: RAW_MESSAGE, type: { kind: 'binary' } }] : undefined),
    async describe(source) {
      const { shape, shown, topic } = await look(source);
      return { ...sinkPlanOf(config, shape, topic), columns: shown };
    },
    async begin(source) {
      hasBegun = true;
      const { shape, shown, topic: found } = await look(source);
      if (!found) context.statement('kafka', sinkPlanOf(config, shape, found).creates ?? '');
      const topic = found ?? (await createTopic(client, name, config.partitions));
      refuseMissingPartition(config, topic.partitions.length);
      const load: Load = { shape, topicId: topic.id, partitions: topic.partitions.length };
      return { plan: { ...sinkPlanOf(config, shape, topic), columns: shown }, handle: load as unknown as Json };
    },
    live: notKept,
    staging: (handle) => stagingOf(outlet, handle as unknown as Load),
    publication: (decision) => publicationOf(client.under(undefined), decisionSchema.parse(decision), label, context),
    async discard(runId) {
      const steady = client.under(undefined);
      if (!hasBegun || runId !== context.runId) return abortRun(steady, runId);
      // A committed transaction stays as it is.
      const producer = lastProducer(context);
      if (producer) await endTransaction(steady, producer, 'abort');
    },
    async close() {
      forgetAttempts(context);
      client.close();
    },
  };
}
