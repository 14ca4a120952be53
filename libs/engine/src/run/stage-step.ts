import pLimit from 'p-limit';
import { outputOf, type Chain } from '../chain/chain.ts';
import { readSplit, type SplitResult } from '../chain/read-chain.ts';
import type { Reading } from '../chain/readings.ts';
import { sumByTable, type RejectedByTable } from '../chain/rejects.ts';
import { profileSegment, profileSplit } from '../checks/source-profile.ts';
import { allFinished } from '../contract/all-finished.ts';
import {
  leavesOf,
  mergeProfiles,
  type Json,
  type Profile,
  type Segment,
  type Split,
  type StoredColumn,
} from '../contract/index.ts';
import type { Demand } from './flow-planner.ts';
import { retrying } from './retry.ts';
import type { Flow, Pinned, Run } from './run-state.ts';
import { itemAt } from './workspace.ts';

/** The one accepted attempt at a split, for the sink at `sinkAt`. */
export interface StagedSplit {
  sinkAt: number;
  receipt: Json;
  source: Profile;
  /** What went into the transforms. Only a flow's first load has them. */
  readings: Reading[];
  /** What the sources left out. Likewise. */
  rejected?: RejectedByTable;
}

type OnRows = (rows: number) => void;

function withoutWrittenFigures(segment: Segment): Segment {
  const columns = Object.entries(segment.columns).map(([name, stored]): [string, StoredColumn] => [
    name,
    'field' in stored ? { ...stored, figures: undefined } : stored,
  ]);
  return { ...segment, columns: Object.fromEntries(columns) };
}

interface Measuring {
  /** Takes each segment of the demand at `at` meanwhile. */
  write?: (at: number, segment: Segment) => Promise<void>;
  /** Text is read even where a Parquet footer states its figures. */
  readsAllText?: boolean;
}

/** Reads a split once, and returns its figures for each demand. */
export async function measureSplit(
  run: Run,
  chain: Chain,
  split: Split,
  demands: readonly Demand[],
  onRows: OnRows,
  { write, readsAllText = false }: Measuring,
): Promise<{ profiles: Profile[] } & Omit<SplitResult, 'stated'>> {
  if (split.parts) {
    const each: Awaited<ReturnType<typeof measureSplit>>[] = [];
    for (const part of split.parts)
      each.push(await measureSplit(run, chain, part, demands, onRows, { write, readsAllText }));
    const of = (at: number): Profile[] => each.map(({ profiles }) => itemAt(profiles, at));
    return {
      profiles: demands.map(({ measures }, at) => mergeProfiles(leavesOf(measures), of(at))),
      readings: each.flatMap(({ readings }) => readings),
      rejected: sumByTable(each.map(({ rejected }) => rejected)),
    };
  }
  const parts = demands.map((demand, at) => ({
    ...demand,
    at,
    columns: outputOf(chain, demand.from).columns,
    profiles: [] as Profile[],
  }));
  const emit = async (output: string, segment: Segment): Promise<void> => {
    const own = parts.filter(({ from }) => from === output);
    const measured = readsAllText ? withoutWrittenFigures(segment) : segment;
    // Writes come first, so that a value that does not fit is the error reported.
    const tasks = [
      ...own.flatMap(({ at }) => write?.(at, segment) ?? []),
      ...own.map(
        async ({ measures, columns, profiles }) =>
          void profiles.push(await profileSegment(measured, measures, columns, run.context)),
      ),
    ];
    await Promise.allSettled(tasks);
    for (const task of tasks) await task;
  };
  const { stated, readings, rejected } = await readSplit(run, chain, split, { emit, onRows });
  const profiles = parts.map(({ from, measures, columns, profiles: own }) => {
    const said = stated[from];
    if (!said) throw new Error(`nothing is stated of ${from}`);
    return profileSplit(said, own, measures, columns);
  });
  return { profiles, readings, rejected };
}

/** Works through splits side by side, with quick retries and progress. The first failure stops the run. */
export async function forEachSplit<F extends Pinned, T>(
  run: Run,
  inputs: readonly F[],
  attempt: (input: F, split: Split, onRows: OnRows) => Promise<T>,
): Promise<T[]> {
  const { context, recorder } = run;
  const work = inputs.flatMap((input) =>
    input.splits.map((split) => ({ input, split, weight: Math.max(1, split.weight) })),
  );
  const totalWeight = work.reduce((sum, { weight }) => sum + weight, 0);
  const limit = pLimit(run.parallelism);
  let [doneWeight, rowsSoFar] = [0, 0];

  const tasks = work.map(({ input, split, weight }) =>
    limit(async () => {
      let ownRows = 0;
      const addRows = (rows: number): void => {
        ownRows += rows;
        rowsSoFar += rows;
        recorder.progress(doneWeight / totalWeight, rowsSoFar);
      };
      const result = await retrying(recorder, context.signal, (retry) => {
        context.signal.throwIfAborted();
        context.fence?.();
        if (retry > 0) addRows(-ownRows);
        return attempt(input, split, addRows);
      });
      doneWeight += weight;
      addRows(0);
      return result;
    }),
  );
  try {
    return await Promise.all(tasks);
  } catch (error) {
    run.stop();
    await Promise.allSettled(tasks);
    throw error;
  }
}

/** Stages every split of the flows. `nextWriter` never gives a number twice in a run. */
export async function stage(
  run: Run,
  flows: readonly Flow[],
  nextWriter: () => Promise<number>,
): Promise<StagedSplit[]> {
  const staged = await forEachSplit(run, flows, async (flow, split, onRows) => {
    const attempt = await nextWriter();
    const writers = await allFinished(flow.loads.map(({ staging }) => staging.startSplit(attempt, split.stretch)));
    const demands = flow.loads.map(({ from, plan }) => ({ from, measures: plan.measures }));
    const { profiles, readings, rejected } = await measureSplit(run, flow.chain, split, demands, onRows, {
      write: (at, segment) => itemAt(writers, at).write(segment),
    });
    const receipts = await allFinished(writers.map((writer) => writer.finish()));
    return flow.loads.map((load, at) => ({
      sinkAt: load.at,
      receipt: itemAt(receipts, at),
      source: itemAt(profiles, at),
      readings: at === 0 ? readings : [],
      rejected: at === 0 ? rejected : undefined,
    }));
  });
  return staged.flat();
}
