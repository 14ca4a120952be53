// Positions lie in one compacted partition, each under the transactional id that writes it.
import type { Json } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import * as z from 'zod';
import type { Batch } from '../batch/decode.ts';
import type { KafkaClient } from '../client/client.ts';
import { EARLIEST, LATEST } from '../client/offsets.ts';
import { POSITIONS_TOPIC } from './config.ts';
import { batchesOf, endingOf, epochOf, offsetOf, recordsOf } from './log.ts';
import { addPartitions, type Producer } from './producer.ts';
import { Sender, type Span } from './sender.ts';
import { createTopic, findTopic, freshTopic, topicSetting } from './topics.ts';

const PLACE = { topic: POSITIONS_TOPIC, index: 0 };
/** The log stays at a few megabytes, however many batches have passed. */
const SETTINGS = {
  'cleanup.policy': 'compact',
  'segment.bytes': String(4 * 2 ** 20),
  'max.message.bytes': String(4 * 2 ** 20),
  'min.cleanable.dirty.ratio': '0.1',
  'delete.retention.ms': '600000',
};
const [FIRST_WINDOW, MAX_WINDOW] = [16, 16_384];
const PLAIN_BYTES = 8192;

const valueSchema = z.object({ runId: z.string(), position: z.json() });

export interface Kept {
  /** -1 where there is none. */
  offset: number;
  position: Json;
}
export const NOTHING_KEPT: Kept = { offset: -1, position: null };

const textOf = (bytes: Uint8Array | null | undefined): string => Buffer.from(bytes ?? []).toString();

function valueIn(bytes: Uint8Array | null): z.output<typeof valueSchema> | undefined {
  try {
    return valueSchema.parse(JSON.parse(textOf(bytes)));
  } catch {
    return undefined;
  }
}

export async function preparePositions(client: KafkaClient): Promise<void> {
  if (!(await findTopic(client, POSITIONS_TOPIC))) await createTopic(client, POSITIONS_TOPIC, 1, SETTINGS);
  const policy = await topicSetting(client, POSITIONS_TOPIC, 'cleanup.policy');
  if (policy === 'compact') return;
  throw new TidegateError(
    'target_changed',
    `the topic ${POSITIONS_TOPIC} has cleanup.policy=${policy}, so it would forget positions`,
    {
      hint: 'Set its cleanup.policy to compact.',
    },
  );
}

/** It reads backwards and judges the markers itself, so that no open transaction of another producer holds it up. */
export async function lastCommitted(client: KafkaClient, name: string): Promise<Kept> {
  const start = await offsetOf(client, PLACE, EARLIEST, 'uncommitted');
  const nextEndings = new Map<Batch['producerId'], string>();
  let to = await offsetOf(client, PLACE, LATEST, 'uncommitted');
  for (let width = FIRST_WINDOW; to > start; width = Math.min(4 * width, MAX_WINDOW)) {
    const from = Math.max(start, to - width);
    const seen: { producerId: Batch['producerId']; offset: number; ending?: string; value?: Uint8Array | null }[] = [];
    for await (const batch of batchesOf(client, PLACE, from, to)) {
      const { producerId, baseOffset: offset, isControl } = batch;
      const own = isControl ? undefined : recordsOf(batch).find(({ key }) => textOf(key) === name);
      if (own || isControl) seen.push({ producerId, offset, ending: endingOf(batch), value: own?.value });
    }
    for (const { producerId, offset, ending, value } of seen.toReversed()) {
      if (ending) nextEndings.set(producerId, ending);
      // An operator's tombstone is part of no transaction.
      if (value === null) return NOTHING_KEPT;
      if (value === undefined || nextEndings.get(producerId) !== 'committed') continue;
      const kept = valueIn(value);
      if (kept) return { offset, position: kept.position };
      throw new TidegateError('bad_data', `the position at offset ${offset} of ${POSITIONS_TOPIC} cannot be read`, {
        hint: `If a newer Tidegate wrote it, use that version. A tombstone for the key ${name} removes it.`,
      });
    }
    to = from;
  }
  return NOTHING_KEPT;
}

export async function writePosition(
  client: KafkaClient,
  producer: Producer,
  runId: string,
  position: Json,
): Promise<Span[]> {
  const value = Buffer.from(JSON.stringify({ runId, position }));
  await addPartitions(client, producer, POSITIONS_TOPIC, [PLACE.index]);
  const topic = await client.retrying(() => freshTopic(client, POSITIONS_TOPIC));
  const sender = new Sender(client, topic, producer, value.length > PLAIN_BYTES ? 'gzip' : 'none');
  sender.add(PLACE.index, { key: Buffer.from(producer.name), value });
  await sender.flush();
  return sender.spans;
}

/** The producers of a run whose transactions may still be open. Each wrote its position before any row. */
export async function producersOf(client: KafkaClient, runId: string): Promise<Producer[]> {
  if (!(await findTopic(client, POSITIONS_TOPIC))) return [];
  const from = await offsetOf(client, PLACE, LATEST, 'committed');
  const producers: Producer[] = [];
  for await (const batch of batchesOf(client, PLACE, from, await offsetOf(client, PLACE, LATEST, 'uncommitted'))) {
    const [record] = batch.isControl ? [] : recordsOf(batch);
    if (record && valueIn(record.value)?.runId === runId)
      producers.push({ name: textOf(record.key), id: String(batch.producerId), epoch: epochOf(batch) });
  }
  return producers;
}
