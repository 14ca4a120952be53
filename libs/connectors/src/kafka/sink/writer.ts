import type { Json, RunContext, SplitWriter } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { inSession } from '../../shared/limits.ts';
import type { KafkaClient } from '../client/client.ts';
import type { KafkaSinkConfig } from './config.ts';
import { type Load, timeoutOf } from './load.ts';
import { eachMessage, type Message } from './messages.ts';
import { addKey, murmur2 } from './murmur2.ts';
import { abortedError, overtaken, type Transaction } from './outcome.ts';
import { lastCommitted, writePosition } from './positions.ts';
import { addPartitions, isNoLongerOpen, newProducer, type Producer } from './producer.ts';
import { Sender } from './sender.ts';
import { freshTopic } from './topics.ts';

/** One topic that a process works on. */
export interface Outlet {
  client: KafkaClient;
  config: KafkaSinkConfig;
  label: string;
  context: RunContext;
}

/** `keys` is a checksum of the keys and their partitions. */
export type Receipt = Transaction & { keys: number };

/** That of a run with no position to keep. */
export const nameOfRun = (runId: string): string => `tidegate-run-${runId}`;

/** By work folder, so that the Kafka sinks of one step share it: the latest attempt. */
const attempts = new Map<string, { attempt: number; transaction: Promise<Transaction>; producer?: Producer }>();

export const lastProducer = ({ workFolder }: RunContext): Producer | undefined => attempts.get(workFolder)?.producer;
export const forgetAttempts = ({ workFolder }: RunContext): void => void attempts.delete(workFolder);

/** A new epoch aborts what an earlier attempt wrote. */
async function producerFor(
  { client, config, label, context }: Outlet,
  { carried }: Load,
  attempt: number,
): Promise<Producer> {
  if (!carried) return newProducer(client, nameOfRun(context.runId), timeoutOf(config, false));
  const { producer, timeoutSeconds, offset } = carried.claim;
  if (attempt === 0) return producer;
  const refuseMoved = async (): Promise<void> => {
    if ((await lastCommitted(client, producer.name)).offset !== offset) throw overtaken(label);
  };
  // The first look spares a new owner from being fenced. Only the second is sure.
  await refuseMoved();
  const next = await newProducer(client, producer.name, timeoutSeconds);
  await refuseMoved();
  return next;
}

async function begin(outlet: Outlet, load: Load, attempt: number): Promise<Transaction> {
  const { client, config, label, context } = outlet;
  const producer = await producerFor(outlet, load, attempt);
  Object.assign(attempts.get(context.workFolder) ?? {}, { producer });
  const expiresAt = Date.now() + 1000 * (load.carried?.claim.timeoutSeconds ?? timeoutOf(config, false));
  if (!load.carried) return { producer, expiresAt, spans: [] };
  const spans = await writePosition(client, producer, context.runId, load.carried.position).catch((error: unknown) => {
    throw isNoLongerOpen(error) ? overtaken(label) : error;
  });
  return { producer, expiresAt, spans };
}

function transactionOf(outlet: Outlet, load: Load, attempt: number): Promise<Transaction> {
  const { workFolder } = outlet.context;
  const earlier = attempts.get(workFolder);
  if (earlier?.attempt === attempt) return earlier.transaction;
  const transaction = begin(outlet, load, attempt);
  attempts.set(workFolder, { attempt, transaction, producer: earlier?.producer });
  return transaction;
}

function partitioner({ partition }: KafkaSinkConfig, count: number): (message: Message) => number {
  if (partition !== undefined) return () => partition;
  let turn = Math.floor(Math.random() * count);
  return ({ key }) => (key ? murmur2(key) % count : (turn = (turn + 1) % count));
}

function nullLine(name: string): TidegateError {
  return new TidegateError(
    'value_does_not_fit',
    `${name} is NULL in a row, and a message with no value deletes its key`,
    {
      hint: `Filter such rows out, or replace it with columns: {${name}: {if_null: ''}}.`,
    },
  );
}

export async function startWriter(outlet: Outlet, load: Load, attempt: number): Promise<SplitWriter> {
  const { client, config, label, context } = outlet;
  const transaction = await transactionOf(outlet, load, attempt);
  const whileOpen = (work: Promise<void>): Promise<void> =>
    work.catch((error: unknown) => {
      throw isNoLongerOpen(error) ? abortedError(transaction, label) : error;
    });
  // All at once: one that was added after an abort would begin a new transaction.
  const partitions = config.partition === undefined ? [...Array(load.partitions).keys()] : [config.partition];
  await whileOpen(addPartitions(client, transaction.producer, config.topic, partitions));
  const topic = await client.retrying(() => freshTopic(client, config.topic));
  const sender = new Sender(client, { ...topic, id: load.topicId }, transaction.producer, config.compression);
  const partitionOf = partitioner(config, load.partitions);
  const flush = (): Promise<void> =>
    inSession(context.limits, context.signal, () => {
      context.fence?.();
      return whileOpen(sender.flush());
    });
  let keys = 0;
  return {
    write: (segment) =>
      eachMessage(segment, load.shape, context, async (messages) => {
        for (const message of messages) {
          if (!message.value) throw nullLine(load.shape.line?.name ?? '');
          const index = partitionOf(message);
          keys = addKey(keys, message.key, index);
          if (sender.add(index, message)) await flush();
        }
      }),
    async finish(): Promise<Json> {
      await flush();
      return { ...transaction, spans: [...transaction.spans, ...sender.spans], keys } satisfies Receipt;
    },
  };
}
