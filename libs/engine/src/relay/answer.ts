import { newRunId, secretsIn, TidegateError } from '@tidegate/job';
import {
  closeDuckDb,
  type Connectors,
  type Json,
  type Limits,
  type RunContext,
  type Spool,
} from '../contract/index.ts';
import { fencedLimits, FencedOut, stickyFence } from '../run/fence.ts';
import { asTidegateError, Recorder } from '../run/recorder.ts';
import { toJson } from '../run/to-json.ts';
import { createWorkFolder, removeWorkFolders } from '../run/work-folder.ts';
import { connectorOf } from '../run/workspace.ts';
import { CATALOG_ANSWERS } from './far-catalog.ts';
import { PROTOCOL, type Answers, type Call, type Reply, type SourceState } from './messages.ts';
import { noSpool } from './refusals.ts';
import { SOURCE_ANSWERS, type OpenedSource } from './source-answers.ts';

export interface AnswerOptions {
  connectors: Connectors;
  /** These three are the datasource's. */
  type: string;
  connection: unknown;
  limits: Limits | undefined;
  spool: Spool | undefined;
  workRoot: string;
  /** Abort it once nobody waits for the reply, or this worker must stop. */
  signal: AbortSignal;
  /** Throws once this process may no longer hold the datasource's sessions. */
  fence?(): void;
}

function answerIn<Opened>(answers: Answers<Opened>, opened: Opened, { method, args }: Call): Promise<unknown> {
  const answer = Object.hasOwn(answers, method) ? answers[method] : undefined;
  if (!answer) throw new Error(`there is no call named ${method}`);
  return answer(opened, ...(args as never[]));
}

async function askCatalog(call: Call, options: AnswerOptions, context: RunContext): Promise<unknown> {
  const type = connectorOf(options.connectors.datasources, options.type);
  const catalog = await type.open(type.schema.parse(options.connection), context);
  try {
    return await answerIn(CATALOG_ANSWERS, catalog, call);
  } finally {
    await Promise.allSettled([catalog.close()]);
  }
}

async function askSource(
  [call, state]: [Call, SourceState],
  { connectors, type, connection, spool }: AnswerOptions,
  plain: RunContext,
  recorder: Recorder,
): Promise<unknown> {
  if (!spool) throw noSpool("the source's pool");
  const { defined, typing } = state;
  const connector = connectorOf(connectors.sources, state.type);
  if ((connector.datasourceType ?? connector.type) !== type)
    throw new Error(`a ${state.type} source cannot read a ${type} datasource`);
  const context = { ...plain, ...state.context, recordLimits: () => Promise.resolve(typing?.limits ?? []) };
  const config = { ...state.options, connection: connectorOf(connectors.datasources, type).schema.parse(connection) };
  const source = await connector.open(config, context);
  try {
    source.typeBy?.(() => Promise.resolve(typing?.declared));
    if (defined) source.define?.(defined.queries, defined.sent);
    const opened: OpenedSource = { source, state, context, spool, mask: (text) => recorder.mask(text) };
    return await answerIn(SOURCE_ANSWERS, opened, call);
  } finally {
    await Promise.allSettled([source.close()]);
  }
}

async function answer(call: Call, options: AnswerOptions, recorder: Recorder): Promise<unknown> {
  if (call.protocol !== PROTOCOL) {
    throw new TidegateError('source_failed', "the source's pool runs another release of Tidegate", {
      hint: 'Upgrade the workers of every pool, and run the job again.',
    });
  }
  // By the run's id, `sweepWorkFolders` finds the rows that this process leaves on its disk if it is killed.
  const runId = call.source?.context.runId ?? newRunId();
  const fence = stickyFence(() => options.fence?.());
  const context: RunContext = {
    runId,
    timezone: 'UTC',
    verify: 'standard',
    signal: options.signal,
    limits: options.limits && fencedLimits(options.limits, fence),
    workFolder: await createWorkFolder(options.workRoot, runId),
    fence,
    statement: (system, sql) => recorder.statement(system, sql),
    note: (text) => recorder.note(text),
  };
  try {
    return await (call.source
      ? askSource([call, call.source], options, context, recorder)
      : askCatalog(call, options, context));
  } finally {
    await Promise.allSettled([closeDuckDb(context)]);
    await Promise.allSettled([removeWorkFolders(context.workFolder, [])]);
  }
}

/** That this worker stops is no cancellation of the run: another may take the call. */
function failureOf(thrown: unknown, signal: AbortSignal): TidegateError {
  if (!signal.aborted && !(thrown instanceof FencedOut)) return asTidegateError(thrown, undefined);
  return new TidegateError('worker_lost', "a worker of the source's pool stopped before it had answered", {
    hint: 'Run the job again.',
    transient: true,
  });
}

/**
 * Does one call of a `Relay` on the real datasource. It keeps nothing, so a call may be repeated, or run twice at once.
 * A failure is in the reply, with secrets masked; this never throws.
 */
export async function answerCall(request: Json, options: AnswerOptions): Promise<Json> {
  const reply: Reply = { events: [] };
  const secrets = secretsIn(options.connection);
  const recorder = new Recorder({ name: options.type, secrets }, (event) => reply.events.push(event));
  try {
    reply.result = await answer(request as unknown as Call, options, recorder);
  } catch (thrown) {
    const failure = failureOf(thrown, options.signal);
    const { code, message, hint } = recorder.masked(failure);
    reply.error = { code, message, hint, transient: failure.transient };
  }
  return toJson(reply);
}
