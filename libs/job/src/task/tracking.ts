import { fillParameters } from '../parameters.ts';
import { perTableSchema } from '../tables/options.ts';
import { textsIn } from '../written-passwords.ts';
import { INTERVAL_PARAMETER } from './interval-parameters.ts';
import type { TaskStep } from './steps.ts';

/** How a task finds the rows that have changed. */
export const TRACKINGS = ['cursor', 'compare'] as const;
export type Tracking = (typeof TRACKINGS)[number];

/** Each value that the steps give an option, also for single tables. */
function valuesOf(steps: readonly TaskStep[], option: string): unknown[] {
  return steps
    .flatMap((step) => [step, ...Object.values(perTableSchema.safeParse(step['per_table']).data ?? {})])
    .flatMap((options) => options[option] ?? []);
}

/** Undefined for a task that reads all of its rows in each run. */
export function trackingOf(sources: readonly TaskStep[], sinks: readonly TaskStep[] = []): Tracking | undefined {
  // A log is read on from its position, unless its rows replace the last ones.
  if (valuesOf(sources, 'until').length > 0 && !sinks.some(({ mode }) => mode === 'overwrite')) return 'cursor';
  if (valuesOf(sources, 'incremental').length > 0) return 'cursor';
  return valuesOf(sources, 'compare').length > 0 ? 'compare' : undefined;
}

/** Whether a row that is read again may be added a second time. */
export const mayAppend = (sinks: readonly TaskStep[]): boolean =>
  sinks.some(({ mode }) => mode === undefined) ||
  valuesOf(sinks, 'mode').some((mode) => mode !== 'upsert' && mode !== 'overwrite');

/** Whether any text of a job changes with the run's interval. */
export function followsInterval(job: unknown): boolean {
  const values = { named: (name: string) => (INTERVAL_PARAMETER.test(name) ? '' : undefined), time: () => '' };
  const unchanged = { named: () => undefined, time: () => '$' };
  return textsIn(job).some((text) => fillParameters(text, 'text', values) !== fillParameters(text, 'text', unchanged));
}
