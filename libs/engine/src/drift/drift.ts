import { isDeepStrictEqual } from 'node:util';
import { TidegateError, type SchemaChange } from '@tidegate/job';
import type { CompiledChain } from '../chain/compile.ts';
import { onlyChecks } from '../changes/comparing.ts';
import type { Mark } from '../journal/memory.ts';
import { withLocks } from '../run/locks.ts';
import { recoverSinks } from '../run/recovery.ts';
import { toJson } from '../run/to-json.ts';
import type { Run } from '../run/run-state.ts';
import type { Target } from '../run/workspace.ts';
import { brokenTransform } from './broken-transform.ts';
import type { Snapshot } from './memory.ts';
import { asStopped, idOf, isStopping, noteOn, stopError } from './stop.ts';
import { recallWatches, type Watch } from './watch.ts';

const isSame = (a: unknown, b: unknown): boolean => isDeepStrictEqual(toJson(a ?? null), toJson(b ?? null));
const columnsIn = (snapshot: Snapshot | undefined): unknown =>
  snapshot?.sources.map(({ columns, key }) => [columns, key]);

/** Settles what has changed in a run's sources, before anything is written to any of its sinks. */
export class Drift {
  private readonly run: Run;
  private readonly watches: Watch[];

  private constructor(run: Run, watches: Watch[]) {
    this.run = run;
    this.watches = watches;
  }

  /** Before the sources are described, so that what a later run remembers cannot pass for their past. */
  static async recall(run: Run): Promise<Drift> {
    return new Drift(run, await recallWatches(run, run.journal));
  }

  async see(targets: readonly Target[], describing: Promise<CompiledChain>): Promise<CompiledChain> {
    const watches = this.watches.filter(({ target }) => targets.includes(target));
    const chain = await describing.catch(async (error: unknown) => {
      const broken = await brokenTransform(this.run, watches, error);
      if (!broken) throw error;
      await this.reportStop(broken.watch, broken.snapshot, broken.changes);
      throw broken.error;
    });
    for (const watch of watches) await watch.see(chain);
    return chain;
  }

  /** Stops the run, or alters the tables and gives each chain what its sinks are to be told. */
  async settle(): Promise<void> {
    const { run, watches } = this;
    const isCheck = ({ target }: Watch): boolean => onlyChecks(run.job, target.sourceAt);
    const changed = watches.filter(({ changes }) => changes.length > 0);
    const altered = changed.filter((watch) => !isCheck(watch));
    if (altered.length === 0) await this.refuse(changed);
    else {
      const sinks = altered.map(({ target }) => target.sink);
      await withLocks(run, sinks, run.context.signal, async () => {
        // A half-done swap cannot be finished once its table is altered.
        await recoverSinks(run, sinks);
        for (const watch of altered) await this.refresh(watch);
        await this.refuse(changed);
        for (const watch of altered) await this.apply(watch);
      });
    }
    for (const watch of watches) {
      const { target, memory } = watch;
      if (memory?.reported?.runId === run.context.runId) this.report(memory.reported.changes);
      const leftOut = watch.tellChain(!isCheck(watch)).join(', ');
      if (leftOut) run.recorder.note(`${target.sink.label} has no column for ${leftOut}, which this run leaves out.`);
    }
  }

  /** Columns that there was nothing to say about are remembered once they are loaded. */
  marksOf({ at }: Target): Mark[] {
    const watch = this.watches.find(({ target }) => target.at === at);
    if (!watch?.seen || isSame(watch.own, watch.seen.verdict.next)) return [];
    return [{ key: watch.key, before: watch.recalled, after: watch.holding(watch.seen.verdict.next) }];
  }

  /** Under the lock. Another run may have settled the same change meanwhile, or a later one. */
  private async refresh(watch: Watch): Promise<void> {
    const known = [watch.own, watch.seen?.sight.snapshot].map(columnsIn);
    await watch.recall(this.run.journal);
    if (known.some((columns) => isSame(columns, columnsIn(watch.own)))) return watch.judge('plan');
    throw new TidegateError(
      'overtaken',
      `another run has loaded other columns into ${watch.target.sink.label} meanwhile`,
      {
        hint: 'Nothing was written. Run the job again.',
      },
    );
  }

  private async apply(watch: Watch): Promise<void> {
    const { journal, context } = this.run;
    if (watch.seen?.verdict.alterations.length) await watch.judge('apply');
    await this.refuse([watch]);
    const { seen, changes } = watch;
    if (!seen || changes.length === 0) return;
    // At once, and not with the rows: the table stays altered whatever becomes of this run.
    await journal.remember(watch.key, watch.holding(seen.verdict.next, { runId: context.runId, changes }));
    this.report(changes);
    await watch.recall(journal);
  }

  private async refuse(watches: readonly Watch[]): Promise<void> {
    if (!watches.some(({ changes }) => isStopping(changes))) return;
    for (const watch of watches) await this.reportStop(watch, watch.own, asStopped(watch.changes));
    throw stopError(watches.flatMap(({ changes }) => changes));
  }

  private async reportStop(watch: Watch, snapshot: Snapshot | undefined, changes: SchemaChange[]): Promise<void> {
    const { journal, context } = this.run;
    const earlier = watch.memory?.reported?.runId === context.runId ? [] : (snapshot?.stopped ?? []);
    this.report(changes.map((change) => (earlier.includes(idOf(change)) ? { ...change, repeated: true } : change)));
    const stopped = changes.map(idOf);
    if (!snapshot || isSame(stopped, earlier) || !isSame(await journal.recall(watch.key), watch.recalled)) return;
    await journal.remember(watch.key, watch.holding({ ...snapshot, stopped }, { runId: context.runId, changes: [] }));
  }

  private report(changes: readonly SchemaChange[]): void {
    const { recorder } = this.run;
    for (const change of changes) {
      const masked = change.detail === undefined ? change : { ...change, detail: recorder.mask(change.detail) };
      const others = recorder.report.drift?.filter((own) => own.sink !== change.sink || idOf(own) !== idOf(change));
      recorder.report.drift = [...(others ?? []), masked];
      if (change.outcome !== 'stopped' && change.outcome !== 'waiting') recorder.note(noteOn(change));
    }
  }
}
