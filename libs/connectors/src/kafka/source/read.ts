import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Limits } from '@tidegate/engine/contract';
import type { RawRecord } from '../../records/record.ts';
import { decodeRecords } from '../batch/decode.ts';
import type { KafkaClient } from '../client/client.ts';
import { damaged, Fetcher, type Lot } from './fetcher.ts';
import type { Range } from './shares.ts';

/** So many ranges have their first fetch under way, which hides the round trips of small partitions. */
const RANGES_AHEAD = 4;
/** Records are handed on in small lots, which die young. */
const LOT_BYTES = 256 * 1024;

/** Takes the next records of a range. `bytes` is their size in Kafka, once inflated. False ends that range. */
export type Take = (range: Range, records: RawRecord[], bytes: number) => Promise<boolean> | boolean;

/** Returns the count that the batches' headers state, and whether more is wanted. */
async function handOn(range: Range, { batches }: Lot, take: Take): Promise<[number, boolean]> {
  let [count, bytes] = [0, 0];
  let records: RawRecord[] = [];
  for (const batch of batches) {
    try {
      const decoded = decodeRecords(batch, range.from, range.to, records);
      count += batch.count - decoded.outside;
      bytes += batch.count === 0 ? 0 : decoded.bytes * (1 - decoded.outside / batch.count);
    } catch (error) {
      throw damaged(error, range);
    }
    if (bytes < LOT_BYTES && batch !== batches.at(-1)) continue;
    if (!(await take(range, records, bytes))) return [count, false];
    [records, bytes] = [[], 0];
  }
  return [count, true];
}

/** Reads the committed records of ranges, in order, and returns how many the batches' own headers state. */
export async function readRanges(
  client: KafkaClient,
  limits: Limits | undefined,
  ranges: readonly Range[],
  take: Take,
): Promise<number> {
  const done = new AbortController();
  const abort = (): void => done.abort(client.signal?.reason);
  client.signal?.throwIfAborted();
  client.signal?.addEventListener('abort', abort);
  setMaxListeners(0, done.signal);
  const fetcher = new Fetcher(client.under(done.signal), limits);
  const inFlight = new Set<Promise<unknown>>();
  const fetch = (range: Range, offset: number): Promise<Lot> => {
    const lot = fetcher.fetch(range, offset);
    const settled: Promise<unknown> = Promise.allSettled([lot]).then(() => inFlight.delete(settled));
    inFlight.add(settled);
    return lot;
  };
  try {
    const ahead = ranges.slice(0, RANGES_AHEAD).map((range) => fetch(range, range.from));
    let total = 0;
    for (const [at, range] of ranges.entries()) {
      const later = ranges[at + RANGES_AHEAD];
      if (later) ahead.push(fetch(later, later.from));
      for (let coming = ahead.shift(); coming;) {
        const lot: Lot = await coming;
        coming = lot.next < range.to ? fetch(range, lot.next) : undefined;
        // Lets that request leave before the decoding holds this thread.
        if (coming) await nextTurn();
        const [count, wantsMore] = await handOn(range, lot, take);
        total += count;
        if (!wantsMore) break;
      }
    }
    await fetcher.confirm(ranges);
    return total;
  } finally {
    client.signal?.removeEventListener('abort', abort);
    done.abort();
    await Promise.all(inFlight);
  }
}
