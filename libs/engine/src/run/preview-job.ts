import { newRunId, type Job, type StreamOptions, type TidegateError } from '@tidegate/job';
import { compileChain, type CompiledChain } from '../chain/compile.ts';
import { describeFor, describeOutput } from '../chain/describe.ts';
import { compilingBySample } from '../chain/sample.ts';
import { comparisonOf, onlyChecks } from '../changes/comparing.ts';
import { previewChanges, type CursorNames } from '../changes/preview.ts';
import { refuseWindowAsWhole } from '../changes/window-as-whole.ts';
import { allFinished } from '../contract/all-finished.ts';
import type { SinkPlan, SourceDescription } from '../contract/index.ts';
import { alterationsOf, previewDrift, type DriftPreview } from '../drift/preview.ts';
import { lookAtDrift, recallWatches, type Watch } from '../drift/watch.ts';
import type { Journal } from '../journal/journal.ts';
import { spoolFolderOf } from '../relay/spooled.ts';
import { guaranteeOf } from '../stream/guarantee.ts';
import { wantedBy } from './flow-planner.ts';
import type { StepOptions } from './options.ts';
import { asTidegateError, Recorder } from './recorder.ts';
import { requireQueries, targetsByFlow } from './run-state.ts';
import { withWorkspace, type Workspace } from './workspace.ts';

interface SinkPreview extends Omit<SinkPlan, 'measures' | 'incarnation'> {
  label: string;
  cursors?: CursorNames;
  /** Why it has no plan. Set only with `keepsGoing`. */
  problem?: TidegateError;
}

export interface Preview extends DriftPreview {
  job: string;
  parameters: Record<string, string>;
  /** How a stream is cut into batches. */
  stream?: StreamOptions;
  /** One for each source or transform that a sink reads. */
  sources: (SourceDescription & { sinks: SinkPreview[] })[];
  notes: string[];
}

export type LookOptions = Pick<StepOptions, 'connectors' | 'workRoot' | 'signal' | 'limitsOf' | 'relayOf'>;

export interface PreviewOptions extends LookOptions {
  /** A sink that cannot be planned gives its problem, so that the source's columns are still known. */
  keepsGoing?: boolean;
  /** Without it, the job is planned as one that has never run. */
  journal?: Pick<Journal, 'recall'>;
}

/** For work that writes nothing, and so needs no journal. It throws only `TidegateError`, with secrets masked. */
export async function look<T>(job: Job, options: LookOptions, work: (workspace: Workspace) => Promise<T>): Promise<T> {
  const recorder = new Recorder(job);
  try {
    const runId = newRunId();
    return await withWorkspace(job, { ...options, runId }, recorder, (workspace) =>
      work(workspace).finally(() => Promise.allSettled([workspace.spool?.remove(spoolFolderOf(runId))])),
    );
  } catch (thrown) {
    throw recorder.masked(asTidegateError(thrown, options.signal));
  }
}

async function previewOutput(
  workspace: Workspace,
  [chain, name]: [CompiledChain, string],
  watches: readonly Watch[],
  { keepsGoing, signal, journal }: PreviewOptions,
): Promise<Preview['sources'][number]> {
  const mask = (text: string): string => workspace.recorder.mask(text);
  const description = describeOutput(chain, name);
  const targets = workspace.targets.filter(({ from }) => from === name);
  const sinks = targets.map(async (target): Promise<SinkPreview> => {
    const { sink } = target;
    const { label } = sink;
    const altered = alterationsOf(watches, target);
    try {
      const plan = await sink.describe(describeFor(chain, target));
      const { columns, replaces, key, effect, statements, creates, clockZone } = plan;
      const gained = altered.columns.map((column) => column.target);
      const { reading, cursors } = await previewChanges(workspace, chain, { ...target, plan }, { journal, gained });
      if (onlyChecks(workspace.job, target.sourceAt))
        return { label, columns, replaces: false, key, clockZone, effect: reading, statements: [] };
      const texts = {
        effect: [...reading, ...effect, ...(workspace.job.stream ? [guaranteeOf(sink, plan)] : [])].map(mask),
        statements: [...altered.statements, ...statements].map(mask),
        creates: creates && mask(creates),
      };
      return { label, columns: [...columns, ...altered.columns], replaces, key, clockZone, cursors, ...texts };
    } catch (thrown) {
      // The table is not yet what the run would make it.
      const isEarly = altered.statements.length > 0 || previewDrift(watches).stop !== undefined;
      if (!(keepsGoing || isEarly) || signal?.aborted) throw thrown;
      const problem = workspace.recorder.masked(asTidegateError(thrown, signal));
      const effect = isEarly
        ? [`The rest can be planned only once the table is altered: for now, ${problem.message}.`]
        : [];
      return { label, replaces: false, effect, ...altered, ...(!isEarly && { problem }) };
    }
  });
  return { ...description, statements: description.statements.map(mask), sinks: await allFinished(sinks) };
}

/** Plans a job against the real source and target, and writes to neither. */
export function previewJob(job: Job, options: PreviewOptions): Promise<Preview> {
  return look(job, options, async (workspace) => {
    const sources: Preview['sources'] = [];
    const watches = options.journal ? await recallWatches(workspace, options.journal) : [];
    for (const targets of targetsByFlow(workspace)) {
      const sampled = compilingBySample(workspace);
      const [, chain] = await allFinished([
        allFinished(targets.map(({ sink }) => sink.check())),
        compileChain(workspace, wantedBy(targets), {
          ...sampled,
          async describe(node, nodes) {
            requireQueries(await workspace.sources.get(node.sourceAt), node.sourceAt, targets);
            return sampled.describe(node, nodes);
          },
        }),
      ]);
      if (!comparisonOf(workspace, chain) && !options.keepsGoing)
        for (const own of targets) refuseWindowAsWhole(workspace, chain, own, own.options.mode === 'overwrite');
      await lookAtDrift(watches, chain, targets);
      for (const name of Object.keys(chain.outputs))
        sources.push(await previewOutput(workspace, [chain, name], watches, options));
    }
    return {
      job: job.name,
      parameters: job.parameters,
      stream: job.stream,
      sources,
      notes: workspace.recorder.report.notes,
      ...previewDrift(watches),
    };
  });
}

/** The first input that has not arrived yet, if any. */
export function missingInput(job: Job, options: LookOptions): Promise<string | undefined> {
  return look(job, options, async ({ sources, recorder }) => {
    for (const [at, { tables }] of job.sources.entries()) {
      if (tables) continue;
      const missing = await (await sources.get(at)).missing();
      if (missing !== undefined) return recorder.mask(missing);
    }
    return undefined;
  });
}
