import { TidegateError } from '@tidegate/job';
import { outputOf, runsSql, type SourceNode } from '../chain/chain.ts';
import type { CompiledChain } from '../chain/compile.ts';
import { describeFor } from '../chain/describe.ts';
import { findByName, type Comparable, type ComparableTable, type Measure } from '../contract/index.ts';
import { retrying } from '../run/retry.ts';
import type { Run } from '../run/run-state.ts';
import type { Target } from '../run/workspace.ts';

/** A target that exists, with what is hashed of it. Each `from` is a column of the source itself. */
export interface Pair {
  target: Target;
  table: ComparableTable;
  key: Measure[];
  measures: Measure[];
  /** The columns that one side cannot hash, each with the reason. */
  unhashed: { name: string; reason: string }[];
}

function refuse(message: string, hint: string): never {
  throw new TidegateError('bad_job', message, { hint });
}

export async function comparableSource(run: Run, chain: CompiledChain): Promise<[SourceNode, Comparable]> {
  const [node] = chain.nodes;
  if (node?.kind !== 'source' || runsSql(chain)) {
    refuse(
      'compare hashes the rows on their own server, so no transform may compute others',
      "Compute them in the source's query.",
    );
  }
  const source = (await run.sources.get(node.sourceAt)).comparable?.();
  if (!source) refuse(`${node.label} cannot hash its rows`, 'compare works with MySQL, Postgres and Oracle sources.');
  return [node, source];
}

export function refuseIncomparable({ sink, options }: Target, { label }: SourceNode, source: Comparable): void {
  if (!sink.comparable) refuse(`${sink.label} cannot hash its rows`, 'compare works with ClickHouse sinks.');
  if (options.mode === 'append')
    refuse(`compare cannot tell which rows of ${sink.label} were appended`, 'Use mode: upsert.');
  if (options.mode === 'upsert' && source.isFiltered) {
    refuse(
      `compare would delete every row of ${sink.label} that the filter of ${label} leaves out`,
      'Remove the filter, or use mode: overwrite with the scope that the source fills.',
    );
  }
}

/** Undefined where the table is missing. */
export async function pairWith(
  { recorder, context }: Run,
  chain: CompiledChain,
  source: Comparable,
  target: Target,
): Promise<Pair | undefined> {
  const { sink, from } = target;
  const description = describeFor(chain, target);
  const table = await retrying(recorder, context.signal, async () => sink.comparable?.(description));
  if (!table) return undefined;
  const { picks = [] } = outputOf(chain, from);
  const loaded = table.measures.flatMap((measure) =>
    picks.filter(({ name }) => name === measure.from).map((pick) => ({ ...measure, from: pick.from })),
  );
  const byOutput = (name: string): string | undefined => table.measures.find((own) => own.from === name)?.name;
  const names = table.key ?? description.key?.map((name) => byOutput(name) ?? name);
  if (!names) refuse(`compare needs a key, and ${description.label} declares none`, 'Name one: compare: {key: id}.');
  await retrying(recorder, context.signal, async () => source.consider?.(loaded));
  const obstacleOf = (measure: Measure): string | undefined =>
    measure.unchecked ?? source.obstacle(measure) ?? table.obstacle(measure);
  const key = names.map((name) => {
    const measure = findByName(loaded, name);
    const obstacle = measure ? obstacleOf(measure) : 'the source does not fill it';
    if (measure && obstacle === undefined) return measure;
    return refuse(`compare cannot go by ${name} of ${sink.label}: ${obstacle}`, 'Choose another key.');
  });
  const unhashed = loaded.flatMap((measure) => {
    const reason = obstacleOf(measure);
    return reason === undefined ? [] : [{ name: measure.name, reason }];
  });
  return { target, table, key, unhashed, measures: loaded.filter((measure) => obstacleOf(measure) === undefined) };
}
