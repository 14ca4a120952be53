import { messageOf, type Route } from '@tidegate/job';
import { Batch } from '../chain/batch.ts';
import { inputsOf, needsAllRows, outputOf, runsSql, type Chain, type Parts, type SourceNode } from '../chain/chain.ts';
import { compileChain, type CompiledChain } from '../chain/compile.ts';
import type { Compiling } from '../chain/compiler.ts';
import { describeOutput } from '../chain/describe.ts';
import { gathering } from '../chain/gather.ts';
import { describeNode, openNode } from '../chain/open-node.ts';
import { readColumns } from '../chain/readings.ts';
import {
  allFinished,
  type Cursor,
  type Json,
  type Measure,
  type Narrowing,
  type Sink,
  type Source,
  type Split,
  type SplitPlan,
} from '../contract/index.ts';
import { retrying } from './retry.ts';
import { requireQueries, type Pinned, type Run } from './run-state.ts';
import type { Target } from './workspace.ts';

/** What one sink measures of the step that it reads. */
export interface Demand {
  from: string;
  measures: readonly Measure[];
}

export const wantedBy = (targets: readonly Target[]): { name: string; asFiles: boolean }[] =>
  targets.map(({ from, filePerSegment }) => ({ name: from, asFiles: filePerSegment }));

/** The journal hears of a place before anything is written there. */
export function willTouch({ journal, context }: Run, resource: Source | Sink): Promise<void> {
  return journal.save({ runId: context.runId, resource: resource.identity });
}

async function discardAbandonedScratch({ journal, recorder }: Run, source: Source): Promise<void> {
  for (const { runId } of await journal.abandoned(source.identity)) {
    try {
      await source.discard(runId);
      await journal.remove(runId, source.identity);
    } catch (error) {
      recorder.note(`The scratch data of run ${runId} could not be removed: ${messageOf(error)}`);
    }
  }
}

/** Where no SQL runs, only the columns that are loaded are read. */
export function narrowed(chain: Chain, demands: readonly Demand[]): Chain {
  const { nodes, outputs } = chain;
  if (runsSql(chain)) return { nodes, outputs };
  const needed = new Set(
    demands.flatMap(({ from, measures }) =>
      (outputOf(chain, from).picks ?? [])
        .filter(({ name }) => measures.some((measure) => measure.from === name))
        .map((pick) => pick.from),
    ),
  );
  return {
    nodes: nodes.map((node) => ({ ...node, columns: node.columns.filter(({ name }) => needed.has(name)) })),
    outputs,
  };
}

function throughSql(chain: Chain, parts: Parts['parts']): Split[] {
  const specOf = (own: Parts['parts']): Json => ({ parts: own }) as unknown as Json;
  if (!needsAllRows(chain)) return parts.map((part) => ({ ...part.split, spec: specOf([part]) }));
  return [{ label: 'all rows', weight: parts.reduce((sum, { split }) => sum + split.weight, 0), spec: specOf(parts) }];
}

/** Describes and pins the sources of the sinks that share a reading. */
export class FlowPlanner {
  private readonly run: Run;
  private readonly targets: readonly Target[];
  private readonly routes = new Map<number, Route>();
  private readonly described = new Set<Source>();
  private readonly pinned = new Map<string, SplitPlan>();

  constructor(run: Run, targets: readonly Target[]) {
    this.run = run;
    this.targets = targets;
  }

  /** Meanwhile the sinks sign in. */
  async describe(): Promise<CompiledChain> {
    const { run, targets } = this;
    const compiling: Compiling = {
      describe: async (node, nodes) => {
        const source = await run.sources.get(node.sourceAt);
        requireQueries(source, node.sourceAt, targets);
        const described = await this.retrying(() => describeNode(run, node, { nodes }));
        this.described.add(source);
        this.routes.set(node.sourceAt, described.description.route);
        await discardAbandonedScratch(run, source);
        if (node.sent.length > 0) await willTouch(run, source);
        return described;
      },
      survey: (nodes, sql, tables) => {
        const load = gathering(run, { nodes }, async (node) => (await this.pinNode(node, readColumns(node))).splits);
        return Batch.with(run, { nodes }, load, (batch) => batch.query(sql, tables));
      },
    };
    const [, chain] = await allFinished([
      allFinished(targets.map(({ sink }) => this.retrying(() => sink.check()))),
      compileChain(run, wantedBy(targets), compiling),
    ]);
    for (const { from, readsRejects } of targets) if (!readsRejects) this.reportRoute(describeOutput(chain, from));
    for (const node of chain.nodes)
      if (node.kind === 'sql') run.context.statement('duckdb', `-- ${node.table}\n${node.sql}`);
    return chain;
  }

  /** A flow's only source is described again if it was closed meanwhile, for another flow's or for a wait. */
  async resume(chain: Chain): Promise<void> {
    const [node, other] = chain.nodes.filter((own) => own.kind === 'source');
    if (!node || other || this.described.has(await this.run.sources.get(node.sourceAt))) return;
    await this.retrying(() => describeNode(this.run, node, chain));
  }

  /** `fingerprint` is that of all the sources together. Narrowings and cursors are by table. */
  async pin(
    compiled: Chain,
    demands: readonly Demand[],
    narrowings?: ReadonlyMap<string, Narrowing>,
  ): Promise<Pinned & Pick<SplitPlan, 'fingerprint'> & { cursors: Map<string, Cursor | undefined> }> {
    const chain = narrowed(compiled, demands);
    const plans: (SplitPlan & { table: string })[] = [];
    for (const node of inputsOf(chain))
      plans.push({
        table: node.table,
        ...(await this.pinNode(node, runsSql(chain) ? readColumns(node) : node.columns, narrowings?.get(node.table))),
      });
    const parts = plans.flatMap(({ table, splits }) => splits.map((split) => ({ table, split })));
    // A step on a server may read any table there.
    const isKnown = plans.length === chain.nodes.filter(({ kind }) => kind === 'source').length;
    const fingerprints = plans.map(({ fingerprint }) => fingerprint);
    return {
      chain,
      splits: runsSql(chain) ? throughSql(chain, parts) : parts.map(({ split }) => split),
      rows: Object.fromEntries(plans.map(({ table, rows }) => [table, rows])),
      cursors: new Map(plans.map(({ table, cursor }) => [table, cursor])),
      fingerprint: isKnown && !fingerprints.includes(undefined) ? fingerprints.join() : undefined,
    };
  }

  private async pinNode(node: SourceNode, columns: SourceNode['columns'], narrowing?: Narrowing): Promise<SplitPlan> {
    const { run } = this;
    const known = this.pinned.get(node.table);
    if (known && !narrowing) return known;
    const source = await openNode(run, node, { nodes: [] });
    if (this.routes.get(node.sourceAt) === 'cluster') await willTouch(run, source);
    const plan = await this.retrying(() => {
      run.context.fence?.();
      return source.plan(columns, narrowing);
    });
    if (plan.fallback) this.reportRoute(plan.fallback);
    this.pinned.set(node.table, plan);
    return plan;
  }

  private reportRoute({ route, routeReason }: { route: Route; routeReason: string }): void {
    Object.assign(this.run.recorder.report, { route, routeReason });
  }

  private retrying<T>(step: () => Promise<T>): Promise<T> {
    return retrying(this.run.recorder, this.run.context.signal, step);
  }
}
