import { withoutUnusedPosition } from '../changes/positions.ts';
import type { Source, SourceDescription } from '../contract/index.ts';
import type { Workspace } from '../run/workspace.ts';
import type { Batch } from './batch.ts';
import type { Described } from './compiler.ts';
import { nodeOf, type Chain, type SourceNode } from './chain.ts';

type Opened = Pick<SourceNode, 'sourceAt' | 'queries' | 'sent'>;

/** Tells a source what its query's tables are. Without a batch, those to be sent have columns but no rows. */
export function defineTables(
  source: Source,
  { queries, sent }: Opened,
  chain: Pick<Chain, 'nodes'>,
  batch?: Batch,
): Source {
  if (queries.length + sent.length === 0) return source;
  if (!source.define) throw new Error('a step was given to a source that runs no SQL');
  source.define(
    queries,
    sent.map(({ name, table }) => ({
      name,
      columns: nodeOf(chain, table).columns,
      write:
        batch &&
        (async (list, columns) => batch.copy(await batch.over([table], `SELECT ${list} FROM ${table}`), columns)),
    })),
  );
  return source;
}

export async function openNode(
  { sources }: Workspace,
  node: Opened,
  chain: Pick<Chain, 'nodes'>,
  batch?: Batch,
): Promise<Source> {
  return defineTables(await sources.get(node.sourceAt), node, chain, batch);
}

/** In another pool the same address may be another server, of whose rows the cursor says nothing. */
function inItsPool({ job }: Workspace, sourceAt: number, description: SourceDescription): SourceDescription {
  const [, pool] = Object.entries(job.pools ?? {}).find(([name]) => name === job.sources[sourceAt]?.datasource) ?? [];
  const { tracking } = description;
  if (pool === undefined || !tracking?.cursor || tracking.cursor.isPosition) return description;
  return { ...description, tracking: { ...tracking, cursor: { ...tracking.cursor, pool } } };
}

export async function describeNode(
  workspace: Workspace,
  node: Opened,
  chain: Pick<Chain, 'nodes'>,
): Promise<Described> {
  const source = await openNode(workspace, node, chain);
  const given = withoutUnusedPosition(workspace, node.sourceAt, await source.describe());
  const description = inItsPool(workspace, node.sourceAt, given);
  const [session, sql] = [source.session, source.asQuery?.()];
  return { description, asQuery: session === undefined || sql === undefined ? undefined : { session, sql } };
}
