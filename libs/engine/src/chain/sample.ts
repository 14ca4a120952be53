import type { Segment, Source } from '../contract/index.ts';
import type { Workspace } from '../run/workspace.ts';
import { Batch, type Loader } from './batch.ts';
import type { Chain, SourceNode } from './chain.ts';
import type { Compiling } from './compiler.ts';
import { passOver, readSource } from './gather.ts';
import { defineTables, describeNode } from './open-node.ts';
import { readColumns } from './readings.ts';

export const SAMPLE_ROWS = 1000;
const MAX_SAMPLED_SPLITS = 10;

class Enough extends Error {}

async function firstSegments(
  workspace: Workspace,
  source: Source,
  node: SourceNode,
  batch: Batch,
): Promise<{ kept: Segment[]; isWhole: boolean }> {
  const columns = readColumns(node);
  await source.describe();
  const { splits } = await source.plan(columns);
  const kept: Segment[] = [];
  let rows = 0;
  const take = async (segment: Segment): Promise<void> => {
    const own = await batch.keep(segment);
    kept.push(await batch.head(own, node.columns, SAMPLE_ROWS - rows));
    rows += own.rows;
    if (rows >= SAMPLE_ROWS) throw new Enough();
  };
  try {
    for (const split of splits.slice(0, MAX_SAMPLED_SPLITS))
      await readSource(workspace, source, split, { columns, emit: take, reject: passOver });
  } catch (error) {
    // A source may have wrapped the error.
    if (rows < SAMPLE_ROWS) throw error;
  }
  return { kept, isWhole: rows < SAMPLE_ROWS && splits.length <= MAX_SAMPLED_SPLITS };
}

/** Loads the first rows of each source, on a connection of its own. `onCut` hears of a source that has more. */
export function sampling(workspace: Workspace, chain: Pick<Chain, 'nodes'>, onCut: () => void): Loader {
  return async (node, batch) => {
    await batch.over(node.reads, '');
    await workspace.sources.release();
    const source = defineTables(await workspace.sources.openSample(node.sourceAt, SAMPLE_ROWS), node, chain, batch);
    try {
      const { kept, isWhole } = await firstSegments(workspace, source, node, batch);
      if (!isWhole) onCut();
      return kept;
    } finally {
      await source.discard(workspace.context.runId).finally(() => source.close());
    }
  };
}

/** For work that loads nothing: columns that depend on the data are told from a sample. */
export const compilingBySample = (workspace: Workspace): Compiling => ({
  describe: (node, nodes) => describeNode(workspace, node, { nodes }),
  survey(nodes, sql, tables) {
    const chain = { nodes };
    const note = (): void =>
      workspace.context.note(
        `Some columns are told from the first ${SAMPLE_ROWS} rows. A run looks at all rows, and may find more.`,
      );
    return Batch.with(workspace, chain, sampling(workspace, chain, note), (batch) => batch.query(sql, tables));
  },
});
