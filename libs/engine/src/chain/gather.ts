import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Profile, ReadRequest, Segment, Source, Split, Stated } from '../contract/index.ts';
import { retrying } from '../run/retry.ts';
import type { Workspace } from '../run/workspace.ts';
import type { Batch, Loader } from './batch.ts';
import type { Chain, SourceNode } from './chain.ts';
import { openNode } from './open-node.ts';
import { measureKept, readColumns, together, type Reading } from './readings.ts';
import type { Rejects } from './rejects.ts';

interface Listeners {
  onRows?: (rows: number) => void;
  /** Without it the rows are only looked at, and rejects are passed over. */
  rejects?: Rejects;
}

/** For a reading that loads nothing, and that a bad record must therefore not stop. */
export const passOver = (): Promise<void> => Promise.resolve();

export async function readSource(
  { context }: Workspace,
  source: Source,
  split: Split,
  request: Omit<ReadRequest, 'folder'>,
): Promise<Stated> {
  const folder = await mkdtemp(join(context.workFolder, 'split-'));
  try {
    return await source.read(split, { ...request, folder });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Reads all of a source's splits into a batch, side by side. */
async function gatherSplits(
  workspace: Workspace,
  batch: Batch,
  node: SourceNode,
  splits: readonly Split[],
  { onRows, rejects }: Listeners,
): Promise<{ segments: Segment[]; readings: Reading[] }> {
  const { context, recorder, parallelism } = workspace;
  const source = await workspace.sources.get(node.sourceAt);
  const limit = pLimit({ concurrency: parallelism, rejectOnClear: true });
  const takeRejects = rejects ? rejects.takerOf(node.table) : passOver;
  const gatherOne = async (split: Split): Promise<{ kept: Segment[]; rejected: Segment[]; reading: Reading }> => {
    context.signal.throwIfAborted();
    const [kept, rejected, found]: [Segment[], Segment[], Profile[]] = [[], [], []];
    const stated = await readSource(workspace, source, split, {
      columns: readColumns(node),
      async emit(segment) {
        const own = await batch.keep(segment);
        kept.push(own);
        found.push(await measureKept(node, own, context));
      },
      // Held back, since this split may be read again.
      reject: takeRejects && (async (segment) => void rejected.push(await batch.keep(segment))),
    });
    onRows?.(stated.rows);
    return { kept, rejected, reading: { table: node.table, stated, found: together(node, found) } };
  };
  const tasks = splits.map((split) => limit(() => retrying(recorder, context.signal, () => gatherOne(split))));
  try {
    const parts = await Promise.all(tasks);
    for (const { rejected, reading } of parts) {
      for (const segment of rejected) await takeRejects?.(segment);
      rejects?.count(node.table, reading.stated);
    }
    return { segments: parts.flatMap(({ kept }) => kept), readings: parts.map(({ reading }) => reading) };
  } finally {
    limit.clearQueue();
    await Promise.allSettled(tasks);
  }
}

/** Loads sources whole: a pinned one by `splitsOf`, and a step on a server by sending its tables and running it. */
export function gathering(
  workspace: Workspace,
  chain: Pick<Chain, 'nodes'>,
  splitsOf: (node: SourceNode) => Promise<Split[]> | Split[],
  { readings = [], ...listeners }: { readings?: Reading[] } & Listeners = {},
): Loader {
  return async (node, batch) => {
    if (node.sent.length === 0) {
      const gathered = await gatherSplits(workspace, batch, node, await splitsOf(node), listeners);
      for (const reading of gathered.readings) readings.push(reading);
      return gathered.segments;
    }
    // Their sources must be done with before this one is opened.
    await batch.over(node.reads, '');
    const source = await openNode(workspace, node, chain, batch);
    workspace.context.fence?.();
    await source.describe();
    const { splits, rows } = await source.plan(readColumns(node));
    const gathered = await gatherSplits(workspace, batch, node, splits, {});
    const [stated, found] = (['stated', 'found'] as const).map((side) =>
      together(
        node,
        gathered.readings.map((reading) => reading[side]),
      ),
    ) as [Profile, Profile];
    readings.push({ table: node.table, stated: { ...stated, rows: rows ?? stated.rows }, found });
    return gathered.segments;
  };
}
