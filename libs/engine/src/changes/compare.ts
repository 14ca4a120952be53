import { TidegateError, type CompareOptions } from '@tidegate/job';
import type { SourceNode } from '../chain/chain.ts';
import type { CompiledChain } from '../chain/compile.ts';
import { compared, notChecked } from '../checks/compare-profiles.ts';
import {
  allFinished,
  type Comparable,
  type KeyCut,
  type KeyRanges,
  type Measure,
  type Narrowing,
} from '../contract/index.ts';
import type { Mark } from '../journal/memory.ts';
import { retrying } from '../run/retry.ts';
import type { Run } from '../run/run-state.ts';
import type { Target } from '../run/workspace.ts';
import { cursorMark } from './cursor-memory.ts';
import { chooseCut, differenceOf, type Difference } from './key-cut.ts';
import { refuseMassDeletion, type Stakes } from './mass-deletion.ts';
import { comparableSource, pairWith, refuseIncomparable, type Pair } from './pairing.ts';

/** A longer list would not fit a statement, and saves little over reading everything. */
const MAX_RELOADED_RANGES = 2048;
const EVERY_KEY: Omit<KeyRanges, 'key'> = { cut: { kind: 'hash', count: 1 }, numbers: ['0'] };

/** What a comparison leaves to do. A target without `ranges` is missing, and is loaded as usual. */
export interface Repair {
  /** By table. */
  narrowings: Map<string, Narrowing>;
  targets: Map<Target, { ranges?: KeyRanges; stakes?: Stakes; mark: Mark }>;
}

/** Differences that are about to be repaired are no failed check. */
function record({ recorder }: Run, { target, unhashed }: Pair, found: Difference, repairs: boolean): void {
  const { ranges, numbers, sourceRows, targetRows } = found;
  const sink = target.sink.label;
  (recorder.report.comparisons ??= []).push({ sink, ranges, differing: numbers.length, sourceRows, targetRows });
  const findings = [
    compared('rows', String(sourceRows), String(targetRows)),
    compared('equal key ranges', String(ranges), String(ranges - numbers.length)),
  ];
  if (!repairs) recorder.checks(sink, findings);
  recorder.checks(
    sink,
    unhashed.map(({ name, reason }) => notChecked(`range hashes of ${name}`, reason)),
  );
}

async function differences(run: Run, source: Comparable, pairs: readonly Pair[]): Promise<[KeyCut, Difference[]]> {
  const ask = <T>(work: () => Promise<T>): Promise<T> => retrying(run.recorder, run.context.signal, work);
  const extents = pairs.flatMap(({ table, key }) => [source, table].map((side) => ask(() => side.extent(key))));
  const cut = chooseCut(await allFinished(extents));
  const found = pairs.map(async ({ table, key, measures }) => {
    const sides = [ask(() => source.sums(key, cut, measures)), ask(() => table.sums(key, cut, measures))] as const;
    return differenceOf(...(await allFinished(sides)));
  });
  return [cut, await allFinished(found)];
}

function sourceKeyOf(pairs: readonly Pair[]): Measure[] {
  const hashedAs = (key: Measure[]): string => JSON.stringify(key.map(({ from, type, fill }) => [from, type, fill]));
  const [key = [], ...others] = pairs.map((pair) => pair.key);
  if (others.every((other) => hashedAs(other) === hashedAs(key))) return key;
  throw new TidegateError('bad_job', 'compare reads its source once, but the sinks have different keys', {
    hint: 'Give them one key, or each a job of its own.',
  });
}

interface Outcome {
  pair: Pair;
  difference: Difference;
}

/** Pairs the source with each target that exists. Every target gets its mark. */
async function pairTargets(
  run: Run,
  chain: CompiledChain,
  [node, source]: [SourceNode, Comparable],
  targets: readonly Target[],
  mayBeMissing: boolean,
): Promise<{ pairs: Pair[]; marked: Repair['targets'] }> {
  const marked: Repair['targets'] = new Map();
  const pairs: Pair[] = [];
  const keeping = targets.filter(({ sink }) => !sink.keepsNothing);
  for (const target of keeping.length > 0 ? keeping : targets) {
    refuseIncomparable(target, node, source);
    marked.set(target, { mark: await cursorMark(run, target) });
    const pair = await pairWith(run, chain, source, target);
    if (pair) pairs.push(pair);
    else if (!mayBeMissing)
      throw new TidegateError('not_found', `${target.sink.label} does not exist`, { hint: 'Run the job to load it.' });
  }
  return { pairs, marked };
}

function refuseDifferences(outcomes: readonly Outcome[], source: string): void {
  const first = outcomes.find(({ difference }) => difference.numbers.length > 0);
  if (!first) return;
  const { ranges, numbers } = first.difference;
  throw new TidegateError(
    'check_failed',
    `${numbers.length} of the ${ranges} key ranges of ${first.pair.target.sink.label} differ from ${source}`,
    { hint: 'Nothing was changed. A compare with `repair: true` reloads them.' },
  );
}

/** What reloading these ranges, or with none the whole table, puts at risk. Refuses if that is too much. */
function stakesOf({ pair, difference }: Outcome, numbers: string[] | undefined, options: CompareOptions): Stakes {
  const { sourceRows, targetRows, surplus, target } = difference;
  const replaced = numbers?.reduce((rows, at) => rows + (target.get(at)?.rows ?? 0), 0) ?? targetRows;
  const stakes = { targetRows, keptRows: targetRows - replaced, maxDeleted: options.max_deleted };
  refuseMassDeletion(pair.target, stakes, sourceRows, surplus);
  return stakes;
}

/** Hashes the key ranges of the source and of each target. As a check alone, it throws if any differ. */
export async function compareRanges(
  run: Run,
  chain: CompiledChain,
  targets: readonly Target[],
  options: CompareOptions,
): Promise<Repair> {
  const [node, source] = await comparableSource(run, chain);
  const { pairs, marked } = await pairTargets(run, chain, [node, source], targets, options.repair);
  const narrowings = new Map<string, Narrowing>();
  if (pairs.length === 0) return { narrowings, targets: marked };

  const key = sourceKeyOf(pairs);
  const [cut, found] = await differences(run, source, pairs);
  const numbers = [...new Set(found.flatMap((own) => own.numbers))];
  const isNew = found.some(({ sourceRows, targetRows }) => sourceRows > 0 && targetRows === 0);
  const reloadsAll = pairs.length < marked.size || numbers.length > MAX_RELOADED_RANGES || isNew;
  const repairs = options.repair && (reloadsAll || numbers.length > 0);
  const outcomes = pairs.flatMap((pair, at) => (found[at] ? [{ pair, difference: found[at] }] : []));
  for (const { pair, difference } of outcomes) record(run, pair, difference, repairs);
  if (!repairs) {
    refuseDifferences(outcomes, node.label);
    return { narrowings, targets: new Map() };
  }

  const reloaded = reloadsAll ? EVERY_KEY : { cut, numbers };
  for (const outcome of outcomes) {
    const { target, key: ownKey } = outcome.pair;
    const stakes = stakesOf(outcome, reloadsAll ? undefined : numbers, options);
    const own = marked.get(target);
    if (own) marked.set(target, { ...own, stakes, ranges: { ...reloaded, key: ownKey } });
  }
  if (!reloadsAll) narrowings.set(node.table, { ranges: { ...reloaded, key } });
  return { narrowings, targets: marked };
}
