import { listOffsetsV5 } from '@platformatic/kafka';
import type { Broker } from './broker.ts';
import type { KafkaClient, Topic } from './client.ts';

export const EARLIEST = -2;
export const LATEST = -1;
const NOT_A_REPLICA = -1;

export interface Partition {
  topic: Topic;
  index: number;
}

export const nameOf = ({ topic, index }: Partition): string => `${topic.name}-${index}`;

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    (groups.get(key) ?? groups.set(key, []).get(key))?.push(item);
  }
  return groups;
}

/** Asks each leader about its own partitions, all at once. */
export async function askLeaders<Asked extends Partition>(
  client: KafkaClient,
  partitions: readonly Asked[],
  ask: (leader: Broker, byTopic: [string, Asked[]][]) => Promise<void>,
): Promise<void> {
  const led = groupBy(partitions, ({ topic, index }) => topic.partitions[index]?.leader);
  await Promise.all(
    [...led.values()].map(async (own) => {
      const [first] = own;
      if (first) await ask(client.leader(first.topic, first.index), [...groupBy(own, ({ topic }) => topic.name)]);
    }),
  );
}

/**
 * The first offset at or after a time, by `nameOf`; -1 where there is none. `LATEST` gives the last stable offset, or
 * with `uncommitted` the high watermark. It asks once.
 */
export async function listOffsets(
  client: KafkaClient,
  partitions: readonly Partition[],
  time: number,
  isolation: 'committed' | 'uncommitted' = 'committed',
): Promise<Map<string, number>> {
  const offsets = new Map<string, number>();
  await askLeaders(client, partitions, async (leader, byTopic) => {
    const asked = byTopic.map(([name, own]) => ({
      name,
      partitions: own.map(({ topic, index }) => ({
        partitionIndex: index,
        // With it, a broker that is no longer the leader says so.
        currentLeaderEpoch: topic.partitions[index]?.leaderEpoch ?? -1,
        timestamp: BigInt(time),
      })),
    }));
    const { topics } = await leader.answer(listOffsetsV5.api, NOT_A_REPLICA, isolation === 'committed' ? 1 : 0, asked);
    for (const { name, partitions: answers } of topics) {
      for (const { partitionIndex, errorCode, offset } of answers) {
        client.check(errorCode, `to list the offsets of ${name}-${partitionIndex}`);
        offsets.set(`${name}-${partitionIndex}`, Number(offset));
      }
    }
  });
  return offsets;
}
