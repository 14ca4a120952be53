import { rm } from 'node:fs/promises';
import type { Column, Job } from '@tidegate/job';
import type {
  Comparable,
  NamedQuery,
  Narrowing,
  ReadRequest,
  Relay,
  RunContext,
  SentTable,
  Source,
  SourceConnector,
  SourceDescription,
  Split,
  SplitPlan,
  Spool,
  Stated,
} from '../contract/index.ts';
import { askPool } from './ask.ts';
import type { ArgumentsOf, ResultOf, SourceState } from './messages.ts';
import { endlessAfar, noSpool, schemaFileAfar } from './refusals.ts';
import type { SOURCE_ANSWERS } from './source-answers.ts';
import { getSegment, putSegment, withSpoolFolder, type Spooled } from './spooled.ts';

type Known = typeof SOURCE_ANSWERS;

const TYPED_CALLS = new Set<keyof Known>(['describe', 'plan', 'read']);
const UNCANCELLED_CALLS = new Set<keyof Known>(['discard', 'acknowledge']);

/** The near half of a source: it remembers what the source was told, and sends that with each call. */
class FarCalls {
  described: ResultOf<Known['describe']> | undefined;
  defined: { queries: readonly NamedQuery[]; sent: readonly SentTable[] } | undefined;
  target: Parameters<NonNullable<Source['typeBy']>>[0] | undefined;
  private typing: SourceState['typing'];
  private mayHaveScratch = false;

  constructor(
    private readonly relay: Relay,
    private readonly spool: Spool,
    private readonly step: Pick<SourceState, 'type' | 'options'>,
    private readonly context: RunContext,
  ) {}

  async ask<Method extends keyof Known>(
    method: Method,
    ...args: ArgumentsOf<Known[Method]>
  ): Promise<ResultOf<Known[Method]>> {
    const { context, defined } = this;
    const { runId, timezone, verify, needsParquet, sampleRows, stream } = context;
    if (this.target && TYPED_CALLS.has(method))
      this.typing ??= { declared: await this.target(), limits: await context.recordLimits?.() };
    const source: SourceState = {
      ...this.step,
      context: { runId, timezone, verify, needsParquet, sampleRows, stream },
      described: this.described?.gist,
      defined: defined && { ...defined, sent: defined.sent.map(({ name, columns }) => ({ name, columns })) },
      typing: this.typing,
    };
    const signal = UNCANCELLED_CALLS.has(method) ? undefined : context.signal;
    return askPool(this.relay, { method, args, source }, context, signal);
  }

  async describe(): Promise<SourceDescription> {
    this.described = await this.ask('describe');
    return this.described.description;
  }

  async plan(columns: Column[], narrowing: Narrowing = {}): Promise<SplitPlan> {
    const { spool, context } = this;
    const given: [string, Spooled][] = [];
    const route = this.described?.description.route;
    this.mayHaveScratch ||= route === undefined || route === 'cluster' || Boolean(this.defined?.sent.length);
    const planWith = async (folder?: string): Promise<SplitPlan> => {
      const answer = await this.ask('plan', columns, narrowing, given);
      if (!('wanted' in answer)) return answer;
      const { table, selectList, columns: stored } = answer.wanted;
      const write = this.defined?.sent.find(({ name }) => name === table)?.write;
      if (!write || folder === undefined) throw new Error(`${table} has no rows to send`);
      const segment = await write(selectList, stored);
      given.push([table, await putSegment(spool, folder, segment, context)]);
      await rm(segment.path);
      return planWith(folder);
    };
    return this.defined?.sent.length ? withSpoolFolder(spool, context.runId, planWith) : planWith();
  }

  read(split: Split, request: ReadRequest): Promise<Stated> {
    const { spool, context } = this;
    return withSpoolFolder(spool, context.runId, async (spoolFolder) => {
      const takesRejects = request.reject !== undefined;
      const { outputs, stated } = await this.ask('read', split, {
        columns: request.columns,
        takesRejects,
        spoolFolder,
      });
      for (const output of outputs) {
        const segment = await getSegment(spool, output, request.folder, context.signal);
        await (output.isReject ? request.reject?.(segment) : request.emit(segment));
        await rm(segment.path, { force: true });
      }
      if (!stated) throw new Error('more rows are wanted than the sample has');
      return stated;
    });
  }

  /** A source that is opened afresh cannot know that a sample wrote nothing, and would search the server for it. */
  async discard(runId: string): Promise<void> {
    if (this.context.sampleRows === undefined || this.mayHaveScratch) await this.ask('discard', runId);
  }

  comparable(): Comparable {
    const obstacles = new Map<string, string | null | undefined>();
    return {
      isFiltered: this.described?.isFiltered,
      consider: async (measures) => {
        const found = await this.ask('obstacles', measures);
        for (const [at, measure] of measures.entries()) obstacles.set(JSON.stringify(measure), found[at]);
      },
      obstacle(measure) {
        const obstacle = obstacles.get(JSON.stringify(measure));
        if (obstacle === undefined) throw new Error(`the column ${measure.name} has not been considered`);
        return obstacle ?? undefined;
      },
      extent: (key) => this.ask('extent', key),
      sums: async (...args) => new Map(await this.ask('sums', ...args)),
    };
  }
}

/** Stands in for a source that only another pool can reach. */
export async function openFarSource(
  relay: Relay,
  connector: SourceConnector,
  step: Job['sources'][number],
  context: RunContext,
): Promise<Source> {
  if (connector.isEndless?.(step.config)) throw endlessAfar(step, relay);
  if (step.schemaFile) throw schemaFileAfar(step, relay);
  if (!relay.spool) throw noSpool('this process');
  // Opening connects to nothing, and shows what the source is called and what it can do.
  const twin = await connector.open(step.config, context);
  await twin.close();
  const { connection: _, ...options } = step.config as { connection?: unknown };
  const far = new FarCalls(relay, relay.spool, { type: step.type, options }, context);
  // Two networks may have the same private address.
  const inPool = (name: string): string => `${name} in the pool ${relay.pool}`;
  return {
    identity: inPool(twin.identity),
    session: twin.session && inPool(twin.session),
    check: () => far.ask('check'),
    describe: () => far.describe(),
    missing: () => far.ask('missing'),
    plan: (columns, narrowing) => far.plan(columns, narrowing),
    read: (split, request) => far.read(split, request),
    discard: (runId) => far.discard(runId),
    close: () => Promise.resolve(),
    typeBy: twin.typeBy && ((target) => void (far.target = target)),
    comparable: twin.comparable && (() => far.comparable()),
    acknowledge: twin.acknowledge && ((cursor) => far.ask('acknowledge', cursor)),
    query: twin.query && ((sql) => far.ask('query', sql)),
    asQuery: twin.asQuery && (() => far.described?.asQuery),
    define: twin.define && ((queries, sent) => void (far.defined = { queries, sent })),
  };
}
