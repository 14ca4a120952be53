import type { SchemaChange } from '@tidegate/job';
import type { CompiledChain } from '../chain/compile.ts';
import { lineageOf } from '../chain/flow-steps.ts';
import type { Json } from '../contract/index.ts';
import type { Journal } from '../journal/journal.ts';
import type { MemoryKey } from '../journal/memory.ts';
import { retrying } from '../run/retry.ts';
import { toJson } from '../run/to-json.ts';
import type { Target, Workspace } from '../run/workspace.ts';
import { differencesOf, judge, type Verdict } from './judge.ts';
import { schemaMemorySchema, type SchemaMemory, type Snapshot } from './memory.ts';
import { asAgreed, declaresColumns, sightOf, type Sight } from './snapshot.ts';

/** For each target. A job that reads another table every day would otherwise gather them for ever. */
const MAX_SNAPSHOTS = 32;

/** One sink's columns, beside what the job remembers of them. */
export class Watch {
  readonly key: MemoryKey;
  readonly target: Target;
  /** As the journal gave it. */
  recalled: Json = null;
  memory: SchemaMemory | undefined;
  /** Set once the flow is described, unless there is nothing to watch. */
  seen: { chain: CompiledChain; sight: Sight; verdict: Verdict } | undefined;
  private readonly workspace: Workspace;

  constructor(workspace: Workspace, target: Target) {
    this.workspace = workspace;
    this.target = target;
    this.key = { kind: 'schema', job: workspace.job.name, resource: target.sink.identity };
  }

  get changes(): SchemaChange[] {
    return this.seen?.verdict.changes ?? [];
  }

  /** What was last loaded from the very same tables. */
  get own(): Snapshot | undefined {
    return this.memory?.snapshots.find(({ subject }) => subject === this.seen?.sight.snapshot.subject);
  }

  async recall(journal: Pick<Journal, 'recall'>): Promise<void> {
    this.recalled = await journal.recall(this.key);
    this.memory = this.recalled === null ? undefined : schemaMemorySchema.parse(this.recalled);
  }

  async see(chain: CompiledChain): Promise<void> {
    const sight = await sightOf(this.workspace, chain, this.target);
    this.seen = sight && { chain, sight, verdict: { changes: [], next: sight.snapshot, alterations: [] } };
    await this.judge('plan');
  }

  /** The table is looked at only if something differs. */
  async judge(act: 'plan' | 'apply'): Promise<void> {
    const { seen, target, workspace } = this;
    const before = this.own ?? this.memory?.snapshots[0];
    if (!seen || !before) return;
    const { sink, options } = target;
    const differs = differencesOf(before, seen.sight).differences.length > 0;
    const known = { job: workspace.job, sink: sink.label, rules: options.columns, before, sight: seen.sight };
    seen.verdict = await retrying(workspace.recorder, workspace.context.signal, async () =>
      judge({ ...known, table: differs && sink.evolve ? ((await sink.evolve()) ?? 'missing') : 'fixed' }, act),
    );
  }

  /** Sets what the sink is told, and gives the columns left out: until the table `isAltered`, also those it is to gain. */
  tellChain(isAltered: boolean): string[] {
    if (!this.seen) return [];
    const { next, alterations } = this.seen.verdict;
    const awaited = isAltered ? [] : alterations.filter(({ isNew }) => isNew).map(({ column }) => column);
    const leftOut = [...next.leftOut, ...awaited];
    this.seen.chain.agreed.set(this.target.at, asAgreed(this.seen.sight.description, { ...next, leftOut }));
    return leftOut;
  }

  /** The memory, with this snapshot as its newest. */
  holding(snapshot: Snapshot, reported?: SchemaMemory['reported']): Json {
    const others = this.memory?.snapshots.filter(({ subject }) => subject !== snapshot.subject) ?? [];
    const snapshots = [snapshot, ...others].slice(0, MAX_SNAPSHOTS);
    return toJson({ target: this.target.sink.label, snapshots, reported } satisfies SchemaMemory);
  }
}

/** One for each sink that keeps the rows of a source which declares its columns. */
export async function recallWatches(workspace: Workspace, journal: Pick<Journal, 'recall'>): Promise<Watch[]> {
  const { job, connectors, targets } = workspace;
  const declaring = job.sources.filter((source) => declaresColumns(connectors, source)).map(({ name }) => name);
  const watches = targets
    .filter(({ sink, from }) => !sink.keepsNothing && declaring.some((name) => lineageOf(job, [from]).has(name)))
    .map((target) => new Watch(workspace, target));
  for (const watch of watches) await watch.recall(journal);
  return watches;
}

/** For work that only looks: tells the chain how its sinks see it, with their tables as they are. */
export async function lookAtDrift(
  watches: readonly Watch[],
  chain: CompiledChain,
  targets: readonly Target[],
): Promise<void> {
  for (const watch of watches.filter(({ target }) => targets.includes(target))) {
    await watch.see(chain);
    watch.tellChain(false);
  }
}
