import type { Limits } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { inSession } from '../../shared/limits.ts';
import { committedFilter } from '../batch/committed.ts';
import { BadBatch, type Batch, batchesIn } from '../batch/decode.ts';
import type { KafkaClient, Topic } from '../client/client.ts';
import { KafkaError } from '../client/errors.ts';
import { fetchCommitted } from '../client/fetch.ts';
import { EARLIEST, listOffsets } from '../client/offsets.ts';
import type { Range } from './shares.ts';
import { epochOf, findDivergence } from './survey.ts';

const MIN_FETCH_BYTES = 32 * 1024;
const MAX_FETCH_BYTES = 2 * 2 ** 20;

/** What one fetch gave of a range. */
export interface Lot {
  /** Those of committed data. The first and last may reach outside the range. */
  batches: Batch[];
  /** Where the next fetch begins. */
  next: number;
}

const changed = (problem: string): TidegateError =>
  new TidegateError('source_changed', `${problem} while it was being read.`, {
    hint: 'Nothing of this run is published. Run the job again: it will say how to go on.',
  });

export function damaged(error: unknown, { topic, partition }: Range): unknown {
  if (!(error instanceof BadBatch)) return error;
  return new TidegateError(
    'bad_data',
    `The batch at offset ${error.offset} of ${topic}-${partition} ${error.message}.`,
    {
      hint: 'If it cannot be restored from another replica, set `start` or reset the cursor to an offset after it.',
    },
  );
}

/** Fetches ranges from whichever broker leads them. */
export class Fetcher {
  private readonly topics = new Map<string, Promise<Topic | undefined>>();

  constructor(
    private readonly client: KafkaClient,
    private readonly limits: Limits | undefined,
  ) {}

  /** Rides out restarts and changes of leader, and always gets past `offset`. */
  fetch(range: Range, offset: number): Promise<Lot> {
    return this.asking(async (isRepeat) => {
      const topic = await this.topicOf(range, isRepeat);
      try {
        return await this.fetchOnce(topic, range, offset);
      } catch (error) {
        if (!(error instanceof KafkaError && error.id === 'OFFSET_OUT_OF_RANGE')) throw damaged(error, range);
        const name = `${topic.name}-${range.partition}`;
        const first = (await listOffsets(this.client, [{ topic, index: range.partition }], EARLIEST)).get(name) ?? 0;
        throw changed(
          offset < first ? `${name} lost offsets ${offset} to ${first - 1} to retention` : `${name} was cut back`,
        );
      }
    });
  }

  /** Throws unless the logs are still those in which the ranges were pinned. */
  confirm(ranges: readonly Range[]): Promise<void> {
    return this.asking(async () => {
      const { topics } = await this.client.metadata([...new Set(ranges.map(({ topic }) => topic))]);
      const reached = ranges.map((range) => {
        const topic = sameTopic(topics.get(range.topic), range);
        return { topic, index: range.partition, offset: range.to, epoch: range.epoch };
      });
      // A request names each partition once. Its last range reaches furthest.
      const furthest = new Map(reached.map((own) => [`${own.topic.name}-${own.index}`, own]));
      const [diverged] = (await findDivergence(this.client, [...furthest.values()])).keys();
      if (diverged !== undefined) throw changed(`${diverged} was cut back`);
    });
  }

  private asking<T>(work: (isRepeat: boolean) => Promise<T>): Promise<T> {
    return this.client.retrying((isRepeat) => inSession(this.limits, this.client.signal, () => work(isRepeat)));
  }

  private async topicOf(range: Range, afresh: boolean): Promise<Topic> {
    const name = range.topic;
    if (afresh || !this.topics.has(name))
      this.topics.set(
        name,
        this.client.metadata([name]).then(({ topics }) => topics.get(name)),
      );
    return sameTopic(await this.topics.get(name), range);
  }

  private async fetchOnce(topic: Topic, range: Range, offset: number): Promise<Lot> {
    const { partition, from, to } = range;
    const expected = Math.ceil((1.25 * range.bytes * (to - offset)) / (to - from));
    const fetched = await this.client.leader(topic, partition).answer(fetchCommitted, {
      topic: topic.name,
      partition,
      leaderEpoch: epochOf({ topic, index: partition }),
      offset,
      maxBytes: Math.min(MAX_FETCH_BYTES, MIN_FETCH_BYTES + expected),
    });
    this.client.check(fetched.errorCode, `to read ${topic.name}-${partition}`);
    const isCommitted = committedFilter(fetched.aborted);
    const lot: Lot = { batches: [], next: offset };
    let bytes = 0;
    for (const batch of batchesIn(fetched.batches)) {
      if (isCommitted(batch) && batch.baseOffset < to && batch.lastOffset >= lot.next) lot.batches.push(batch);
      lot.next = Math.max(lot.next, batch.lastOffset + 1);
      bytes += batch.bytes.length;
      if (lot.next >= to || bytes >= MAX_FETCH_BYTES) break;
    }
    if (lot.next > offset) return lot;
    // A new leader may not yet know how far the log is stable, and a quota holds answers back.
    throw new TidegateError('source_failed', `Kafka gave nothing at offset ${offset} of ${topic.name}-${partition}.`, {
      hint: 'Check that the partition has enough replicas in sync, and the quotas of the user.',
      transient: true,
    });
  }
}

function sameTopic(topic: Topic | undefined, { topic: name, topicId }: Range): Topic {
  if (topic && (topic.id ?? topicId) === (topicId ?? topic.id)) return topic;
  throw changed(`The topic ${name} was deleted`);
}
