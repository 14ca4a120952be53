import { setTimeout as sleep } from 'node:timers/promises';
import { metadataV12, metadataV9, protocolErrors } from '@platformatic/kafka';
import type { RunContext } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { type Address, addressText } from '../../shared/addresses.ts';
import { addressesOf, type KafkaConnection } from '../connection.ts';
import { Broker } from './broker.ts';
import { findCoordinator } from './coordinator.ts';
import { connectionError, type Failure, KafkaError } from './errors.ts';
import { Pool } from './pool.ts';

const FIRST_DELAY_MS = 20;
const MAX_DELAY_MS = 1000;
const UNKNOWN_TOPIC = protocolErrors.UNKNOWN_TOPIC_OR_PARTITION?.code;
const NO_LEADER = 5;

export interface Topic {
  name: string;
  /** Changes when the topic is deleted and made again. Absent before Kafka 3.1. */
  id?: string;
  isInternal: boolean;
  /** In order, from partition 0. `leader` is a node id, or -1 while there is none. */
  partitions: { leader: number; leaderEpoch: number }[];
}

export interface Metadata {
  clusterId: string | null;
  /** Those that exist. */
  topics: Map<string, Topic>;
}

export const isTransient = (error: unknown): error is TidegateError =>
  error instanceof TidegateError && error.transient;

/** A cluster, as one source or sink sees it. It connects at the first request. */
export class KafkaClient {
  private constructor(
    private readonly pool: Pool,
    private readonly failure: Failure,
    readonly signal: AbortSignal | undefined,
  ) {}

  static open(
    connection: KafkaConnection,
    context: Partial<Pick<RunContext, 'signal' | 'limits'>>,
    failure: Failure,
  ): KafkaClient {
    return new KafkaClient(new Pool(connection, context.limits), failure, context.signal);
  }

  /** The same connections under another signal, or under none. */
  under(signal: AbortSignal | undefined): KafkaClient {
    return new KafkaClient(this.pool, this.failure, signal);
  }

  /** Repeats `work` after transient errors, for the connection's `retry_for`. A cluster that never answered gets one try. */
  async retrying<T>(work: (isRepeat: boolean) => Promise<T>): Promise<T> {
    let deadline: number | undefined;
    for (let delay = FIRST_DELAY_MS; ; delay = Math.min(2 * delay, MAX_DELAY_MS)) {
      try {
        return await work(deadline !== undefined);
      } catch (error) {
        deadline ??= performance.now() + this.pool.connection.retry_for * 1000;
        if (!isTransient(error) || !this.pool.lastAnswered || performance.now() >= deadline) throw error;
      }
      await sleep(delay, undefined, { signal: this.signal }).catch(() => this.signal?.throwIfAborted());
    }
  }

  /** Asks each known broker in turn, until one answers. */
  async onAny<T>(work: (broker: Broker) => Promise<T>): Promise<T> {
    const known = [...this.pool.brokers.values(), ...addressesOf(this.pool.connection.brokers)];
    const addresses = new Map(
      [...(this.pool.lastAnswered ? [this.pool.lastAnswered] : []), ...known].map((address) => [
        addressText(address),
        address,
      ]),
    );
    let first: unknown;
    for (const address of addresses.values()) {
      try {
        const result = await work(this.at(address));
        this.pool.lastAnswered = address;
        return result;
      } catch (error) {
        if (!isTransient(error)) throw error;
        first ??= error;
      }
    }
    throw first;
  }

  /** Asks afresh, once, and creates no topic. With no names, it lists every topic that the user may see. */
  async metadata(names?: readonly string[]): Promise<Metadata> {
    const { brokers, clusterId, topics } = await this.onAny(async (broker) => {
      const api = await broker.choose(metadataV12.api, metadataV9.api);
      const answer = await broker.answer(api, names ? [...names] : null, false, false);
      // Until a restarted broker has heard from the controller, it says of every topic that it does not exist.
      if (answer.brokers.length === 0)
        throw connectionError(new Error('it is still starting'), addressText(broker.address));
      return answer;
    });
    this.pool.brokers.clear();
    for (const { nodeId, host, port } of brokers) this.pool.brokers.set(nodeId, { host, port });
    const found = new Map<string, Topic>();
    for (const { errorCode, name, topicId, isInternal, partitions } of topics) {
      if (errorCode === UNKNOWN_TOPIC || !name) continue;
      this.check(errorCode, `to describe the topic ${name}`);
      found.set(name, {
        name,
        // Where a broker has no ids, the library gives the name, or zeros.
        id: topicId !== name && /[1-9a-f]/.test(topicId) ? topicId : undefined,
        isInternal,
        partitions: partitions
          .toSorted((a, b) => a.partitionIndex - b.partitionIndex)
          .map(({ leaderId, leaderEpoch }) => ({ leader: leaderId, leaderEpoch })),
      });
    }
    return { clusterId: clusterId ?? null, topics: found };
  }

  /** Every broker that the last metadata named. */
  get brokers(): Broker[] {
    return [...this.pool.brokers.values()].map((address) => this.at(address));
  }

  /** Throws a transient error while there is none, so ask within `retrying`, with fresh metadata on a repeat. */
  leader(topic: Topic, partition: number): Broker {
    const address = this.pool.brokers.get(topic.partitions[partition]?.leader ?? -1);
    if (!address) throw new KafkaError(NO_LEADER, `${topic.name}-${partition}`, this.failure);
    return this.at(address);
  }

  /** Asks afresh, once. */
  async coordinator(kind: 'group' | 'transaction', key: string): Promise<Broker> {
    const { errorCode, errorMessage, host, port } = await this.onAny((broker) =>
      broker.answer(findCoordinator, key, kind),
    );
    this.check(errorCode, `to name the coordinator of ${key}`, errorMessage);
    return this.at({ host, port });
  }

  /** Throws a `KafkaError` unless the code is 0. `subject` completes "Kafka refused". */
  check(errorCode: number, subject: string, serverMessage?: string | null): void {
    if (errorCode !== 0) throw new KafkaError(errorCode, subject, this.failure, serverMessage);
  }

  /** Ends the connections, also for those that share them. */
  close(): void {
    this.pool.close();
  }

  private at(address: Address): Broker {
    return new Broker(this.pool, address, this.failure, this.signal);
  }
}
