import type { Run } from '@tidegate/client';
import { isKeyed } from './dialect.ts';
import type { TaskView } from './document.ts';
import { isEndless } from './endless.ts';

export const STEPS = ['source', 'transform', 'target', 'reruns', 'schedule', 'batches', 'review'] as const;
export type Step = (typeof STEPS)[number];

/** A stream has batches in place of reruns and a schedule. */
export function stepsOf(view: TaskView | undefined): Step[] {
  const absent: Step[] = view && isEndless(view.source) ? ['reruns', 'schedule'] : ['batches'];
  return STEPS.filter((step) => !absent.includes(step));
}

/** Where Back and Next lead. They pass over the transforms of a task that has none. */
export function stepBeside(step: Step, by: -1 | 1, view: TaskView | undefined): Step | undefined {
  const steps = stepsOf(view).filter((other) => other !== 'transform' || other === step || view?.transforms.length);
  return steps[steps.indexOf(step) + by];
}

export const lacksMode = ({ source, sink }: TaskView): boolean =>
  sink.mode === undefined && !isKeyed(sink) && !isEndless(source);

/** No way leads past the choice of what a run replaces while it is open. */
export function reachedStep(asked: Step, view: TaskView | undefined): Step {
  if (view && lacksMode(view) && STEPS.indexOf(asked) > STEPS.indexOf('reruns')) return 'reruns';
  return stepsOf(view).includes(asked) ? asked : 'source';
}

/** Where the editor opens after a run went wrong. */
export function stepToMend({ status, error }: Pick<Run, 'status'> & Partial<Pick<Run, 'error'>>): Step {
  if (error?.message.startsWith('transforms[')) return 'transform';
  return status === 'check_failed' ? 'reruns' : 'target';
}
