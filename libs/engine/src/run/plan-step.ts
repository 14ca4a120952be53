import { TidegateError } from '@tidegate/job';
import { allMeasured } from '../chain/chain.ts';
import type { CompiledChain } from '../chain/compile.ts';
import { describeFor } from '../chain/describe.ts';
import { comparisonOf, onlyChecks } from '../changes/comparing.ts';
import { compareRanges, type Repair } from '../changes/compare.ts';
import { Cursors } from '../changes/cursors.ts';
import { refuseWindowAsWhole } from '../changes/window-as-whole.ts';
import type { Sink, Source, Split } from '../contract/index.ts';
import { Drift } from '../drift/drift.ts';
import {
  checkpointKeys,
  inputKey,
  isGuardedAppend,
  isKnownByContent,
  parameterKeys,
  refuseRepeatedAppend,
  wasJustRecovered,
  withTransforms,
} from './append-guard.ts';
import { FlowPlanner, willTouch } from './flow-planner.ts';
import { recoverTargets } from './recovery.ts';
import { retrying } from './retry.ts';
import { targetsByFlow, type Flow, type Load, type Run } from './run-state.ts';
import type { Target } from './workspace.ts';

/** Removes what a killed try at this same run has made. */
export async function discardEarlierTry({ job, journal, context, sources, targets }: Run): Promise<void> {
  const discard = async (resource: Source | Sink): Promise<void> => {
    const entry = await journal.entryOf(context.runId, resource.identity);
    if (!entry) return;
    if (entry.publication) {
      throw new TidegateError('publish_uncertain', `run ${context.runId} cannot plan again: it has begun to publish`, {
        hint: 'Let it finish, or start another run.',
      });
    }
    context.fence?.();
    await resource.discard(context.runId);
  };
  for (const { sink } of targets) await discard(sink);
  for (const at of job.sources.keys()) await discard(await sources.get(at));
}

function withStretches(splits: readonly Split[]): Split[] {
  const totals = new Map<string | undefined, number>();
  const placed = splits.map((split) => {
    const from = totals.get(split.group) ?? 0;
    const to = from + Math.max(1, split.weight);
    totals.set(split.group, to);
    return { split, from, to };
  });
  return placed.map(({ split, from, to }) => {
    const total = totals.get(split.group) ?? to;
    return { ...split, stretch: { from: from / total, to: to / total } };
  });
}

/** One transaction has one writer. It is begun even for no rows, since it may carry a cursor. */
function splitsFor(loads: readonly Load[], splits: Split[]): Split[] {
  if (splits.length === 1 || !loads.some(({ sink }) => sink.transactions)) return splits;
  return [
    { label: 'all rows', weight: splits.reduce((sum, { weight }) => sum + weight, 0), spec: null, parts: splits },
  ];
}

async function beginLoads(
  run: Run,
  chain: CompiledChain,
  targets: readonly Target[],
  repair?: Repair,
): Promise<Load[]> {
  const loads: Load[] = [];
  for (const target of targets) {
    const { sink } = target;
    const own = repair?.targets.get(target);
    const description = describeFor(chain, target);
    await willTouch(run, sink);
    const { plan, handle } = await retrying(run.recorder, run.context.signal, () =>
      sink.begin(description, own?.ranges),
    );
    if (plan.skipped) continue;
    const [staging, marks] = [sink.staging(handle), own ? [own.mark] : []];
    loads.push({ ...target, plan, handle, staging, marks, appendKeys: [], repair: own?.stakes });
  }
  return loads;
}

interface Described {
  targets: readonly Target[];
  planner: FlowPlanner;
  compiled: CompiledChain;
}

async function planFlow(run: Run, { targets, planner, compiled }: Described): Promise<Flow> {
  await planner.resume(compiled);
  const comparison = comparisonOf(run, compiled);
  if (!comparison) for (const own of targets) refuseWindowAsWhole(run, compiled, own, own.options.mode === 'overwrite');
  const repair = comparison && (await compareRanges(run, compiled, targets, comparison));
  let loads = repair?.targets.size === 0 ? [] : await beginLoads(run, compiled, targets, repair);
  const cursors = repair ? undefined : await Cursors.recall(run, compiled, loads);
  for (const load of loads.filter(isGuardedAppend))
    load.appendKeys.push(...(checkpointKeys(compiled, load) ?? parameterKeys(run, load)));
  const refuseRepeats = async (): Promise<void> => {
    loads = loads.filter((load) => !wasJustRecovered(run, load));
    for (const load of loads) await refuseRepeatedAppend(run, load);
  };
  await refuseRepeats();
  if (loads.length === 0) return { chain: { nodes: [], outputs: {} }, splits: [], rows: {}, loads };

  const demands = loads.map(({ from, plan }) => ({ from, measures: plan.measures }));
  const pinned = await planner.pin(compiled, demands, (repair ?? cursors)?.narrowings);
  const { fingerprint, splits, chain, rows } = pinned;
  const reached = cursors?.moveTo(pinned.cursors);
  for (const load of loads) {
    if (isGuardedAppend(load) && fingerprint !== undefined && splits.length > 0)
      load.appendKeys.push(inputKey(load, withTransforms(run, load, fingerprint)));
  }
  await refuseRepeats();
  return {
    chain: loads.some(isKnownByContent) ? allMeasured(chain) : chain,
    rows,
    splits: loads.length === 0 ? [] : withStretches(splitsFor(loads, splits)),
    loads,
    reached,
  };
}

export async function planFlows(run: Run): Promise<Flow[]> {
  if (run.job.stream && !run.batch) {
    throw new TidegateError('bad_usage', `${run.job.name} is a stream, which cannot be run once`, {
      hint: 'Start it as a stream, or give its source an end, such as `until: caught_up`.',
    });
  }
  await recoverTargets({ ...run, targets: run.targets.filter(({ sourceAt }) => !onlyChecks(run.job, sourceAt)) });
  const drift = await Drift.recall(run);
  const described: Described[] = [];
  for (const targets of targetsByFlow(run)) {
    const planner = new FlowPlanner(run, targets);
    described.push({ targets, planner, compiled: await drift.see(targets, planner.describe()) });
  }
  await drift.settle();
  const flows: Flow[] = [];
  for (const flow of described) flows.push(await planFlow(run, flow));
  for (const load of flows.flatMap(({ loads }) => loads)) load.marks.push(...drift.marksOf(load));
  return flows;
}
