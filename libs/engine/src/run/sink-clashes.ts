import { TidegateError, type Job } from '@tidegate/job';
import { sinksByFlow } from '../chain/flow-steps.ts';
import type { Target } from './workspace.ts';

export function refuseSharedTable(targets: readonly Target[]): void {
  const twice = targets.find(
    ({ sink, at }) => targets.findIndex((other) => other.sink.identity === sink.identity) < at,
  );
  if (twice) {
    throw new TidegateError('bad_job', `two sinks write to ${twice.sink.label}`, {
      hint: 'Use one sink for the table, or one job for each load.',
    });
  }
}

/** Of two transactions, one could be committed for good and the other fail. */
export function refuseSeveralTransactions(job: Job, targets: readonly Target[]): void {
  const [first, ...rest] = targets.filter(({ sink }) => sink.transactions);
  if (!first) return;
  const flow = sinksByFlow(job).find((places) => places.includes(first.at));
  const apart = rest.find(
    ({ sink, at }) => sink.transactions?.session !== first.sink.transactions?.session || !flow?.includes(at),
  );
  if (!apart) return;
  throw new TidegateError('unsupported', `${first.sink.label} and ${apart.sink.label} cannot share one transaction`, {
    hint: 'Give them the same connection and source, or use one job for each.',
  });
}
