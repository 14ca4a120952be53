import { isVolatile } from '../chain/chain.ts';
import { readSplit } from '../chain/read-chain.ts';
import { differingBuckets } from '../checks/compare-profiles.ts';
import { displayRow } from '../checks/display.ts';
import { segmentRowsIn } from '../checks/measure-segment.ts';
import { HASH_BUCKETS, type Profile } from '../contract/index.ts';
import type { Flow, Load, Run } from './run-state.ts';

const SAMPLES = 3;
const MAX_ROWS_COMPARED = 500_000;

/** Names a few rows that only one side holds, by reading the source again for the hash buckets that differ. */
export async function sampleDifferingRows(
  run: Run,
  flow: Flow,
  load: Load,
  expected: Profile,
  found: Profile,
): Promise<string> {
  if (isVolatile(flow.chain)) return 'the transforms would give other rows if they ran again';
  const affordable = Math.floor(MAX_ROWS_COMPARED / (1 + Math.max(expected.rows, found.rows) / HASH_BUCKETS));
  const buckets = differingBuckets(expected, found).slice(0, Math.min(2 * SAMPLES, affordable));
  if (buckets.length === 0) return 'the load is too large to look for the rows that differ';

  const surplus = new Map<string, number>();
  const tally = (rows: string[], step: number): void => {
    for (const row of rows) surplus.set(row, (surplus.get(row) ?? 0) + step);
  };
  for (const split of flow.splits.flatMap((own) => own.parts ?? own)) {
    await readSplit(run, flow.chain, split, {
      async emit(output, segment) {
        if (output === load.from) tally(await segmentRowsIn(segment, load.plan.measures, buckets, run.context), 1);
      },
    });
  }
  tally(await load.staging.rowsIn(buckets), -1);
  const samples = (sign: number): string =>
    [...surplus]
      .filter(([, count]) => count * sign > 0)
      .slice(0, SAMPLES)
      .map(([row]) => displayRow(load.plan.measures, row))
      .join(' ') || 'none found';
  return `only in the source: ${samples(1)}; only in staging: ${samples(-1)}`;
}
