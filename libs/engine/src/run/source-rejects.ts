import { sumOfRejected } from '../chain/rejects.ts';
import type { Pinned, Run } from './run-state.ts';
import type { StagedSplit } from './stage-step.ts';

type Read = Pick<StagedSplit, 'rejected'>;

/** They count as read and as rejected, once, however many sinks take them. */
export function reportRejects({ recorder }: Run, splits: readonly Read[]): void {
  const { count, first } = sumOfRejected(splits.flatMap(({ rejected = {} }) => Object.values(rejected)));
  if (count === 0) return;
  const { report } = recorder;
  report.rows.read += count;
  report.rows.rejected += count;
  report.rejects = first.map((own) => ({
    ...own,
    origin: recorder.mask(own.origin),
    reason: recorder.mask(own.reason),
  }));
}

/** A server's own count is of records, of which the rejects are no rows. */
export function lessRejects<P extends Pinned>(pinned: P, splits: readonly Read[]): P {
  const rows = Object.entries(pinned.rows).map(([table, records]): [string, number | undefined] => [
    table,
    records === undefined ? undefined : records - sumOfRejected(splits.map(({ rejected }) => rejected?.[table])).count,
  ]);
  return { ...pinned, rows: Object.fromEntries(rows) };
}
