import type { KafkaClient, Topic } from '../client/client.ts';
import { epochEnds } from '../client/epochs.ts';
import { askLeaders, EARLIEST, LATEST, listOffsets, nameOf, type Partition } from '../client/offsets.ts';
import type { TopicPosition } from './position.ts';

/** What a partition holds, from `first` up to `end`. */
export interface Log extends Partition {
  first: number;
  /** The last stable offset: no transaction before it is still open. */
  end: number;
}

export const partitionsOf = (topics: readonly Topic[]): Partition[] =>
  topics.flatMap((topic) => topic.partitions.map((_, index) => ({ topic, index })));

export const epochOf = ({ topic, index }: Partition): number => topic.partitions[index]?.leaderEpoch ?? -1;

/** Asks once. */
export async function surveyLogs(client: KafkaClient, topics: readonly Topic[]): Promise<Log[]> {
  const partitions = partitionsOf(topics);
  const firsts = await listOffsets(client, partitions, EARLIEST);
  const ends = await listOffsets(client, partitions, LATEST);
  return partitions.map((partition) => {
    const first = firsts.get(nameOf(partition)) ?? 0;
    return { ...partition, first, end: Math.max(first, ends.get(nameOf(partition)) ?? 0) };
  });
}

export function isRemade(topic: Topic, known: Pick<TopicPosition, 'id' | 'offsets'>): boolean {
  if (topic.id !== undefined && known.id !== undefined) return topic.id !== known.id;
  return topic.partitions.length < known.offsets.length;
}

/** An offset that a partition had reached under the leader of that epoch. */
export interface Reached extends Partition {
  offset: number;
  epoch: number;
}

/**
 * The partitions, by `nameOf`, that have since lost records before that offset, and where the loss begins. A leader
 * that was behind, or has lost its disk, gives those offsets to other records.
 */
export async function findDivergence(client: KafkaClient, reached: readonly Reached[]): Promise<Map<string, number>> {
  const diverged = new Map<string, number>();
  const underNewLeader = reached.filter((own) => own.epoch >= 0 && own.epoch < epochOf(own));
  const offsets = new Map(underNewLeader.map((own) => [nameOf(own), own.offset]));
  await askLeaders(client, underNewLeader, async (leader, byTopic) => {
    const asked = byTopic.map(([name, own]) => ({
      name,
      partitions: own.map((it) => ({ index: it.index, currentEpoch: epochOf(it), epoch: it.epoch })),
    }));
    for (const { topic, index, errorCode, endOffset } of await leader.answer(epochEnds, asked)) {
      const name = `${topic}-${index}`;
      client.check(errorCode, `to tell the history of ${name}`);
      if (endOffset >= 0 && endOffset < (offsets.get(name) ?? 0)) diverged.set(name, endOffset);
    }
  });
  return diverged;
}
