import type { Limits } from '@tidegate/engine/contract';
import type { RawRecord } from '../../records/record.ts';
import type { KafkaClient } from '../client/client.ts';
import type { Partition } from '../client/offsets.ts';
import { readRanges } from './read.ts';
import type { Range } from './shares.ts';
import { epochOf, type Log } from './survey.ts';

const MAX_SAMPLED_LOGS = 16;
const MAX_SAMPLE_BYTES = 16 * 2 ** 20;
/** Markers, aborted records and compaction may leave the last offsets empty, so a look goes this much further back. */
const WIDENINGS = [1, 4, 64, 1024];
export const USUAL_RECORD_BYTES = 256;

export const rangeOf = (log: Partition, from: number, to: number, bytesEach = USUAL_RECORD_BYTES): Range => ({
  topic: log.topic.name,
  topicId: log.topic.id,
  partition: log.index,
  epoch: epochOf(log),
  from,
  to,
  bytes: (to - from) * bytesEach,
});

/** About so many offsets at one end of the fullest logs. */
export function endRanges(logs: readonly Log[], count: number, side: 'oldest' | 'newest'): Range[] {
  const chosen = logs
    .filter(({ first, end }) => end > first)
    .sort((a, b) => b.end - b.first - (a.end - a.first))
    .slice(0, MAX_SAMPLED_LOGS);
  const each = Math.ceil(count / chosen.length);
  return chosen.map((log) =>
    side === 'oldest'
      ? rangeOf(log, log.first, Math.min(log.end, log.first + each))
      : rangeOf(log, Math.max(log.first, log.end - each), log.end),
  );
}

const offsetsIn = (ranges: readonly Range[]): number => ranges.reduce((sum, { from, to }) => sum + to - from, 0);

export interface Sampled extends RawRecord {
  partition: number;
}

/** Up to `count` records from one end of the logs, in bounded memory. */
export async function sampleRecords(
  client: KafkaClient,
  limits: Limits | undefined,
  logs: readonly Log[],
  count: number,
  side: 'oldest' | 'newest',
): Promise<Sampled[]> {
  let found: Sampled[] = [];
  for (const widening of WIDENINGS) {
    const ranges = endRanges(logs, count * widening, side);
    let room = MAX_SAMPLE_BYTES;
    found = [];
    await readRanges(client, limits, ranges, ({ partition }, records, bytes) => {
      if (room > 0) for (const record of records.slice(0, 4 * count)) found.push({ ...record, partition });
      room -= bytes;
      return room > 0 && found.length < 4 * count;
    });
    const isAll = offsetsIn(ranges) === offsetsIn(endRanges(logs, Infinity, side));
    if (found.length >= count || room <= 0 || isAll) break;
  }
  return side === 'oldest' ? found.slice(0, count) : found.slice(-count);
}
