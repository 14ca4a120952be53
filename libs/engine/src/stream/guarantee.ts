import type { Sink, SinkPlan } from '../contract/index.ts';

/** What a stream promises of one sink, as a sentence. */
export function guaranteeOf({ keepsNothing, transactions }: Sink, { key }: Pick<SinkPlan, 'key'>): string {
  if (keepsNothing) return 'It keeps no position, so it may get a batch again after a failure or a restart.';
  if (transactions) return 'Exactly once: the position is committed in the same transaction as each batch.';
  const how = 'the position is saved with the decision to publish, and a restart finishes that decision.';
  return `${key ? 'Each batch is merged by key, in order' : 'Exactly once'}: ${how}`;
}
