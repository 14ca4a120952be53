// What waits behind an open transaction is in no window and no lag, so it has to be told.
import type { KafkaClient, Topic } from '../client/client.ts';
import { LATEST, listOffsets } from '../client/offsets.ts';
import { someOf } from './start.ts';
import { partitionsOf } from './survey.ts';

/** A producer's transaction times out after one minute by default. */
const LOOK_EVERY_MS = 120_000;

/** Where one begins in each partition that has any, such as `orders-0 from offset 12`. Asks once. */
export async function openTransactions(client: KafkaClient, topics: readonly Topic[]): Promise<string[]> {
  const partitions = partitionsOf(topics);
  // In this order, a record that comes between the two is not taken for one that is held back.
  const highest = await listOffsets(client, partitions, LATEST, 'uncommitted');
  const stable = await listOffsets(client, partitions, LATEST);
  return [...stable]
    .filter(([name, offset]) => offset < (highest.get(name) ?? 0))
    .map(([name, offset]) => `${name} from offset ${offset}`);
}

export const heldBackNote = (places: readonly string[]): string =>
  `An open transaction holds back ${someOf(places)}. If its producer is gone, see kafka-transactions.sh find-hanging.`;

/** For a stream, to which most open transactions are no news. Gives those that were open at its last look too. */
export function lastingAmong(look: () => Promise<string[]>): (now: number) => Promise<string[]> {
  let [lookedAt, before] = [-Infinity, new Set<string>()];
  return async (now) => {
    if (now - lookedAt < LOOK_EVERY_MS) return [];
    const open = await look();
    const lasting = open.filter((place) => before.has(place));
    [lookedAt, before] = [now, new Set(open)];
    return lasting;
  };
}
