import type { RunReport } from '@tidegate/job';
import type { Json, Split } from '../contract/index.ts';
import type { Flow, Load, Run } from './run-state.ts';
import { toJson } from './to-json.ts';
import { itemAt } from './workspace.ts';

/** A planned run as plain JSON, with no secret in it. */
export interface RunPlan {
  outline: Json;
  splits: { label: string; weight: number; work: Json }[];
}

export interface Outline {
  flows: (Omit<Flow, 'splits' | 'loads'> & {
    loads: (Pick<Load, 'at' | 'plan' | 'handle' | 'appendKeys'> & Partial<Pick<Load, 'marks' | 'repair'>>)[];
  })[];
  splitCount: number;
  recovered: Run['recovered'];
  report: Pick<RunReport, 'route' | 'routeReason' | 'rows' | 'checks' | 'cursors' | 'comparisons' | 'drift'>;
}

export interface Work {
  /** Its place among all the run's splits. */
  at: number;
  flowAt: number;
  split: Split;
}

export function toRunPlan({ recovered, recorder }: Run, flows: readonly Flow[]): RunPlan {
  const { route, routeReason, rows, checks, cursors, comparisons, drift } = recorder.report;
  const works = flows.flatMap(({ splits }, flowAt) => splits.map((split) => ({ flowAt, split })));
  const outline: Outline = {
    flows: flows.map(({ chain, rows: stated, loads, reached }) => ({
      chain,
      reached,
      rows: stated,
      loads: loads.map(({ at, handle, appendKeys, marks, repair, plan: { measures, replaces, incarnation, key } }) => ({
        at,
        handle,
        appendKeys,
        marks,
        repair,
        plan: { measures, replaces, incarnation, key },
      })),
    })),
    splitCount: works.length,
    recovered,
    report: {
      route,
      routeReason: routeReason && recorder.mask(routeReason),
      rows,
      checks,
      cursors,
      comparisons,
      drift,
    },
  };
  return {
    outline: toJson(outline),
    splits: works.map((work, at) => ({
      label: recorder.mask(work.split.label),
      weight: work.split.weight,
      work: toJson({ ...work, at } satisfies Work),
    })),
  };
}

/** The planned flows in this process, with these of their splits. */
export function flowsOf({ targets }: Run, outline: Outline, works: readonly Work[]): Flow[] {
  return outline.flows.map((flow, at) => ({
    ...flow,
    splits: works.filter(({ flowAt }) => flowAt === at).map(({ split }) => split),
    loads: flow.loads.map((load) => {
      const target = itemAt(targets, load.at);
      return { ...target, marks: [], ...load, staging: target.sink.staging(load.handle) };
    }),
  }));
}
