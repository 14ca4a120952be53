import { TidegateError } from '@tidegate/job';
import * as z from 'zod';
import { encodeBatch, MAX_RECORD_OVERHEAD } from '../batch/encode.ts';
import type { KafkaClient, Topic } from '../client/client.ts';
import { askLeaders } from '../client/offsets.ts';
import type { KafkaSinkConfig } from './config.ts';
import type { Message } from './messages.ts';
import { produce } from './produce.ts';
import type { Producer } from './producer.ts';
import { freshTopic } from './topics.ts';

const BATCH_BYTES = 512 * 1024;
const BUFFER_BYTES = 4 * 2 ** 20;
/** Brokers hang up on a request of 100 MiB, without saying why. */
const MAX_MESSAGE_BYTES = 32 * 2 ** 20;
const TOO_LARGE = new Set([10, 18]);
const SHOWN_BYTES = 80;
const SEQUENCES = 2 ** 31;

export const spanSchema = z.object({ topic: z.string(), index: z.number(), first: z.number(), last: z.number() });
/** Where a transaction's records lie in one partition, perhaps among those of others. */
export type Span = z.output<typeof spanSchema>;

interface Queue {
  index: number;
  waiting: Message[];
  sequence: number;
  span?: Span;
}

interface Flight {
  queue: Queue;
  index: number;
  count: number;
  bytes: Buffer;
  answer?: number | 'too large';
}

const sizeOf = ({ key, value }: Message): number => (key?.length ?? 0) + (value?.length ?? 0);

function tooLarge(message: Message, limit: string, hint: string): TidegateError {
  const start = JSON.stringify(Buffer.from(message.value?.subarray(0, SHOWN_BYTES) ?? []).toString());
  return new TidegateError(
    'value_does_not_fit',
    `a message of ${sizeOf(message)} bytes is larger than ${limit}: it begins ${start}`,
    { hint },
  );
}

/** Writes to one topic. Each partition has one batch in flight, which is sent again under the same sequence number. */
export class Sender {
  private readonly queues = new Map<number, Queue>();
  private buffered = 0;
  private batchBytes = BATCH_BYTES;

  constructor(
    private readonly client: KafkaClient,
    private topic: Topic,
    private readonly producer: Producer,
    private readonly codec: KafkaSinkConfig['compression'],
  ) {}

  get spans(): Span[] {
    return [...this.queues.values()].flatMap(({ span }) => span ?? []);
  }

  /** Returns whether it is time to `flush`. */
  add(index: number, message: Message): boolean {
    if (sizeOf(message) > MAX_MESSAGE_BYTES)
      throw tooLarge(message, `the limit of ${MAX_MESSAGE_BYTES} bytes`, 'Shorten it, or filter it out.');
    const queue = this.queues.get(index);
    if (queue) queue.waiting.push(message);
    else this.queues.set(index, { index, waiting: [message], sequence: 0 });
    this.buffered += sizeOf(message) + MAX_RECORD_OVERHEAD;
    return this.buffered >= BUFFER_BYTES;
  }

  async flush(): Promise<void> {
    for (;;) {
      const flights = [...this.queues.values()]
        .filter(({ waiting }) => waiting.length > 0)
        .map((queue) => this.nextOf(queue));
      if (flights.length === 0) break;
      await this.client.retrying((isRepeat) => this.send(flights, isRepeat));
      for (const flight of flights) this.settle(flight);
    }
    this.buffered = 0;
  }

  private nextOf(queue: Queue): Flight {
    let bytes = 0;
    const over = queue.waiting.findIndex(
      (message) => (bytes += sizeOf(message) + MAX_RECORD_OVERHEAD) > this.batchBytes,
    );
    const messages = over < 0 ? queue.waiting : queue.waiting.slice(0, Math.max(1, over));
    const producer = {
      id: BigInt(this.producer.id),
      epoch: this.producer.epoch,
      sequence: queue.sequence,
      isTransactional: true,
    };
    const batch = encodeBatch(messages, { time: Date.now(), codec: this.codec, producer });
    return { queue, index: queue.index, count: messages.length, bytes: batch };
  }

  private async send(flights: readonly Flight[], isRepeat: boolean): Promise<void> {
    const { client } = this;
    const { name, id } = this.topic;
    if (isRepeat) this.topic = await freshTopic(client, name);
    if (this.topic.id !== id)
      throw new TidegateError('target_changed', `the topic ${name} was made anew during the run`, {
        hint: 'Run the job again.',
      });
    const open = flights
      .filter(({ answer }) => answer === undefined)
      .map((flight) => ({ ...flight, flight, topic: this.topic }));
    await askLeaders(client, open, async (leader, byTopic) => {
      const batches = byTopic.flatMap(([, own]) => own);
      const { responses } = await leader.answer(produce, { transactionalId: this.producer.name, topic: name, batches });
      const answers = responses.flatMap(({ partitionResponses }) => partitionResponses);
      for (const { flight } of batches) {
        const { errorCode = -1, baseOffset, errorMessage } = answers.find(({ index }) => index === flight.index) ?? {};
        if (!TOO_LARGE.has(errorCode)) client.check(errorCode, `to write to ${name}-${flight.index}`, errorMessage);
        flight.answer = errorCode === 0 ? Number(baseOffset) : 'too large';
      }
    });
  }

  private settle({ queue, count, answer }: Flight): void {
    const { name } = this.topic;
    if (typeof answer === 'number') {
      queue.waiting.splice(0, count);
      queue.sequence = (queue.sequence + count) % SEQUENCES;
      queue.span = { topic: name, index: queue.index, first: queue.span?.first ?? answer, last: answer + count - 1 };
      return;
    }
    const [first] = queue.waiting;
    if (count === 1 && first)
      throw tooLarge(
        first,
        `the topic ${name} takes`,
        "Raise the topic's max.message.bytes, set a compression, or shorten the message.",
      );
    // The topic's limit is on a batch, and is lower than usual.
    const refused = queue.waiting
      .slice(0, count)
      .reduce((sum, message) => sum + sizeOf(message) + MAX_RECORD_OVERHEAD, 0);
    this.batchBytes = Math.min(this.batchBytes, refused >> 1);
  }
}
