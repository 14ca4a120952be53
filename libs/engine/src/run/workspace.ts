import { setMaxListeners } from 'node:events';
import { availableParallelism } from 'node:os';
import { TidegateError, type Job, type SinkOptions } from '@tidegate/job';
import { whatNeedsParquet } from '../chain/flow-steps.ts';
import type { Sandbox } from '../chain/sandbox.ts';
import { Sandboxes } from '../chain/sandboxes.ts';
import { closeDuckDb, type Connectors, type RunContext, type Sink, type Spool } from '../contract/index.ts';
import { openFarSource } from '../relay/far-source.ts';
import type { StreamBatch } from '../stream/options.ts';
import { declaredColumnsFor, recordLimitsFor } from './declared-columns.ts';
import { fencedLimits, stickyFence } from './fence.ts';
import type { StepOptions } from './options.ts';
import type { Recorder } from './recorder.ts';
import { refuseSeveralTransactions, refuseSharedTable } from './sink-clashes.ts';
import { Sources } from './sources.ts';
import { createWorkFolder, removeWorkFolders } from './work-folder.ts';

/** Each split in flight costs the sink its size in memory, several times over. */
export const DEFAULT_PARALLELISM = Math.min(4, Math.max(2, availableParallelism()));

/** One of the job's sinks. `at` is its place among them, and `sourceAt` that of its first source. */
export interface Target {
  at: number;
  sourceAt: number;
  /** The step that it reads. */
  from: string;
  readsRejects: boolean;
  filePerSegment: boolean;
  sink: Sink;
  options: SinkOptions;
}

/** What one process holds while it works for a run. */
export interface Workspace {
  job: Job;
  connectors: Connectors;
  /** How many splits are read at once. */
  parallelism: number;
  startedAt: Date;
  context: RunContext;
  recorder: Recorder;
  sources: Sources;
  targets: Target[];
  /** Set where a source is in another pool. */
  spool?: Spool;
  /** Where transforms run, on so many threads for each query. It starts at the first call. */
  sandbox(threads: number): Sandbox;
  /** Aborts the context's signal. */
  stop(): void;
  /** Runs whose local files are no longer needed. */
  endedRuns: string[];
  /** Set where the run is one of a stream's. */
  batch?: StreamBatch;
}

export type WorkspaceOptions = Omit<StepOptions, 'journal'> & {
  /** Spares a process that takes all the steps from signing in again for each. */
  keepsSourcesOpen?: boolean;
  batch?: StreamBatch;
};

export function connectorOf<T extends { type: string }>(connectors: readonly T[], type: string): T {
  const connector = connectors.find((candidate) => candidate.type === type);
  if (!connector) throw new Error(`the job was read with other connectors: there is no ${type}`);
  return connector;
}

export function itemAt<T>(items: readonly T[], at: number): T {
  const item = items[at];
  if (item === undefined) throw new Error('the plan was made for another job');
  return item;
}

/** Opens a private folder and the job's connectors for `work`, and closes them whatever happens. */
export async function withWorkspace<T>(
  job: Job,
  options: WorkspaceOptions,
  recorder: Recorder,
  work: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  if (job.tableSet) {
    throw new TidegateError('unsupported', 'this works on one table, and the source has `tables`', {
      hint: 'Try it with `table` in place of `tables`.',
    });
  }
  const { connectors, runId, workRoot, batch } = options;
  const failure = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, failure.signal]) : failure.signal;
  setMaxListeners(0, signal);
  const fence = stickyFence(() => options.fence?.());
  const context: RunContext = {
    runId,
    signal,
    timezone: job.timezone,
    verify: job.verify,
    stream: job.stream && { keepsRows: true, isTransformed: job.transforms.length > 0 },
    workFolder: await createWorkFolder(workRoot, runId),
    fence,
    statement: (system, sql) => recorder.statement(system, sql),
    note: (text) => recorder.note(text),
    print: (text) => recorder.print(text),
  };
  const contextOf = (datasource: string | undefined): RunContext => {
    const limits = datasource === undefined ? undefined : options.limitsOf?.(datasource);
    return limits ? { ...context, limits: fencedLimits(limits, fence) } : context;
  };
  const targets: Target[] = [];
  const relays = job.sources.map(({ datasource }) =>
    datasource === undefined ? undefined : options.relayOf?.(datasource),
  );
  const sources = new Sources(async (at, sampleRows) => {
    const step = itemAt(job.sources, at);
    const { type, name, config, datasource, schemaFile } = step;
    const needsParquet = sampleRows === undefined ? whatNeedsParquet(job, connectors, name) : 'a preview';
    const keepsRows = sampleRows === undefined && targets.some((own) => !own.readsRejects && !own.sink.keepsNothing);
    const stream = context.stream && { ...context.stream, keepsRows };
    const recordLimits = (): ReturnType<typeof recordLimitsFor> => recordLimitsFor(job, name, targets);
    const own = { ...contextOf(datasource ?? schemaFile?.datasource), needsParquet, sampleRows, stream, recordLimits };
    const [connector, relay] = [connectorOf(connectors.sources, type), relays[at]];
    const source = relay
      ? await openFarSource(relay, connector, step, own)
      : await (batch?.sourceAt === at ? batch.feed.open(own) : connector.open(config, own));
    source.typeBy?.(() => declaredColumnsFor(job, connectors, name, targets));
    return source;
  }, options.keepsSourcesOpen ?? false);
  const endedRuns: string[] = [];
  const parallelism = job.parallelism ?? DEFAULT_PARALLELISM;
  const sandboxes = batch?.sandboxes ?? new Sandboxes(context);
  const giveBack = sandboxes.cancelBy(signal);
  try {
    for (const [at, step] of job.sinks.entries()) {
      const connector = connectorOf(connectors.sinks, step.type);
      targets.push({
        at,
        sourceAt: job.sources.findIndex(({ name }) => name === step.sources[0]),
        from: step.from,
        readsRejects: step.readsRejects ?? false,
        filePerSegment: connector.capabilities.filePerSegment ?? false,
        sink: await connector.open(step.config, { ...contextOf(step.datasource), position: at }),
        options: step.config,
      });
    }
    refuseSharedTable(targets);
    refuseSeveralTransactions(job, targets);
    return await work({
      job,
      connectors,
      parallelism,
      startedAt: new Date(),
      context,
      recorder,
      sources,
      targets,
      spool: relays.find((relay) => relay)?.spool,
      endedRuns,
      batch,
      sandbox: (threads) => sandboxes.get(threads),
      stop: () => failure.abort(),
    });
  } finally {
    giveBack();
    const others = [...targets.map(({ sink }) => sink), ...(batch ? [] : [sandboxes])].map((own) => own.close());
    await Promise.allSettled([sources.close(), closeDuckDb(context), ...others]);
    await Promise.allSettled([removeWorkFolders(context.workFolder, endedRuns)]);
  }
}
