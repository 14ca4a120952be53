import type { AbortedTransaction } from '../client/fetch.ts';
import type { RawRecord } from '../../records/record.ts';
import { type Batch, decodeRecords } from './decode.ts';

const ABORT = 0;

function isAbortMarker(batch: Batch): boolean {
  const markers: RawRecord[] = [];
  decodeRecords(batch, 0, Infinity, markers);
  // The key is a version and a type, of two bytes each. Compaction may leave the batch empty.
  const key = markers[0]?.key;
  return key?.[2] === 0 && key[3] === ABORT;
}

/**
 * Tells whether each batch of one fetch, in order, holds committed data. `aborted` is that fetch's list, which also
 * names the transactions that began before it.
 */
export function committedFilter(aborted: readonly AbortedTransaction[]): (batch: Batch) => boolean {
  const ahead = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const aborting = new Set<bigint>();
  return (batch) => {
    if (batch.producerId === undefined) return !batch.isControl;
    for (let next = ahead.at(-1); next && next.firstOffset <= batch.lastOffset; next = ahead.at(-1)) {
      aborting.add(next.producerId);
      ahead.pop();
    }
    if (!batch.isControl) return !aborting.has(batch.producerId);
    if (aborting.has(batch.producerId) && isAbortMarker(batch)) aborting.delete(batch.producerId);
    return false;
  };
}
