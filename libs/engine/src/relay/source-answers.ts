// What a worker of the source's pool does for each call. The source is opened afresh for every one.
import { createHash, randomUUID } from 'node:crypto';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { TidegateError, type Column, type Field } from '@tidegate/job';
import type {
  Comparable,
  Cursor,
  KeyCut,
  Measure,
  Narrowing,
  RunContext,
  Segment,
  SentTable,
  Source,
  SourceDescription,
  Split,
  SplitPlan,
  Spool,
  Stated,
} from '../contract/index.ts';
import type { Answers, SourceState } from './messages.ts';
import { getSegment, putSegment, type Spooled } from './spooled.ts';

export interface OpenedSource {
  source: Source;
  state: SourceState;
  context: RunContext;
  spool: Spool;
  mask(text: string): string;
}

/** The rows of a `SentTable` that a plan cannot do without. */
export interface Wanted {
  table: string;
  selectList: string;
  columns: Field[];
}

export type SpooledOutput = Spooled & { isReject: boolean };

/** What a run's plan rests on. The route tells whether the journal has heard of scratch data. */
const gistOf = ({ columns, route, key, tracking, checkpoint }: SourceDescription): string =>
  createHash('sha256')
    .update(JSON.stringify([columns, route, key, tracking, checkpoint]))
    .digest('hex');

/** Brings the source to where an earlier call's `describe` left it. */
async function describeAgain({ source, state }: OpenedSource): Promise<void> {
  if (state.described === undefined) return;
  const description = await source.describe();
  if (gistOf(description) === state.described) return;
  throw new TidegateError('source_changed', `${description.label} changed while the run was being planned`, {
    hint: 'Run the job again.',
  });
}

function present<T>(part: T | undefined): T {
  if (part === undefined) throw new Error('the source lacks a part that it has in the calling pool');
  return part;
}

async function comparableOf(opened: OpenedSource): Promise<Comparable> {
  await describeAgain(opened);
  return present(opened.source.comparable?.());
}

/** The rows of a sent table are computed by the caller, so a plan that lacks some ends by asking for them. */
async function plan(
  opened: OpenedSource,
  columns: Column[],
  narrowing: Narrowing,
  given: [table: string, rows: Spooled][],
): Promise<SplitPlan | { wanted: Wanted }> {
  const { source, state, context, spool } = opened;
  let wanted: Wanted | undefined;
  const writerOf =
    (table: string): SentTable['write'] =>
    async (selectList, stored) => {
      const rows = new Map(given).get(table);
      if (rows) return getSegment(spool, rows, context.workFolder, context.signal);
      wanted = { table, selectList, columns: stored };
      throw new Error(`the rows of ${table} have not been sent`);
    };
  if (state.defined) {
    const sent = state.defined.sent.map((table) => ({ ...table, write: writerOf(table.name) }));
    source.define?.(state.defined.queries, sent);
  }
  await describeAgain(opened);
  try {
    return await source.plan(columns, narrowing);
  } catch (error) {
    if (wanted) return { wanted };
    throw error;
  }
}

/** A sample ends as soon as it has enough rows, and then states nothing. */
async function read(
  { source, context, spool }: OpenedSource,
  split: Split,
  request: { columns: Column[]; takesRejects: boolean; spoolFolder: string },
): Promise<{ outputs: SpooledOutput[]; stated?: Stated }> {
  const outputs: SpooledOutput[] = [];
  const ownFolder = `${request.spoolFolder}/${randomUUID()}`;
  let rows = 0;
  const hasEnough = (): boolean => rows >= (context.sampleRows ?? Infinity);
  const taker = (isReject: boolean) => async (segment: Segment) => {
    outputs.push({ ...(await putSegment(spool, ownFolder, segment, context)), isReject });
    if (!isReject) rows += segment.rows;
    if (hasEnough()) throw new Error('the sample has enough rows');
  };
  try {
    const stated = await source.read(split, {
      columns: request.columns,
      folder: await mkdtemp(join(context.workFolder, 'split-')),
      emit: taker(false),
      reject: request.takesRejects ? taker(true) : undefined,
    });
    context.signal.throwIfAborted();
    return { outputs, stated };
  } catch (error) {
    if (hasEnough()) return { outputs };
    // The caller may have cleaned up long ago.
    await Promise.allSettled([spool.remove(ownFolder)]);
    throw error;
  }
}

export const SOURCE_ANSWERS = {
  plan,
  read,
  check: ({ source }) => source.check(),
  missing: ({ source }) => source.missing(),
  discard: ({ source }, runId: string) => source.discard(runId),
  query: ({ source }, sql: string) => present(source.query?.(sql)),
  acknowledge: ({ source }, cursor: Cursor) => present(source.acknowledge?.(cursor)),
  async describe(opened) {
    const { source } = opened;
    const description = await source.describe();
    return {
      description: { ...description, statements: description.statements.map((sql) => opened.mask(sql)) },
      gist: gistOf(description),
      asQuery: source.asQuery?.(),
      isFiltered: source.comparable?.().isFiltered,
    };
  },
  async obstacles(opened, measures: readonly Measure[]) {
    const comparable = await comparableOf(opened);
    return measures.map((measure) => comparable.obstacle(measure) ?? null);
  },
  extent: async (opened, key: readonly Measure[]) => (await comparableOf(opened)).extent(key),
  sums: async (opened, key: readonly Measure[], cut: KeyCut, measures: readonly Measure[]) => [
    ...(await (await comparableOf(opened)).sums(key, cut, measures)),
  ],
} satisfies Answers<OpenedSource>;
