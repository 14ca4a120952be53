import type { SourceDescription } from '../contract/index.ts';
import { needsAllRows, outputOf, upstreamOf, type SourceNode } from './chain.ts';
import type { CompiledChain } from './compile.ts';

export function descriptionOf(
  { descriptions }: CompiledChain,
  { table }: Pick<SourceNode, 'table'>,
): SourceDescription {
  const description = descriptions.get(table);
  if (!description) throw new Error(`${table} is no source`);
  return description;
}

/** How the rows of a step that a sink reads come about. To the sink, they are a source like any other. */
export function describeOutput(chain: CompiledChain, name: string): SourceDescription {
  const { table, columns, picks, isRejects } = outputOf(chain, name);
  if (isRejects) {
    const { label, route } = descriptionOf(chain, { table });
    const routeReason = 'They are set aside while the rows are read.';
    return { label: `the rejects of ${label}`, columns, route, routeReason, statements: [] };
  }
  if (picks) {
    const description = descriptionOf(chain, { table });
    const key = description.key?.map((column) => picks.find(({ from }) => from === column)?.name);
    return { ...description, columns, key: key?.every((column) => column !== undefined) ? key : undefined };
  }

  const nodes = upstreamOf(chain.nodes, [table]);
  const sources = nodes.filter((node) => node.kind === 'source').map((node) => descriptionOf(chain, node));
  const sizes = sources.flatMap(({ size }) => size ?? []);
  const how = needsAllRows(chain)
    ? 'The transforms need all rows at once, so one worker gathers them and DuckDB runs the chain there.'
    : 'The transforms work row by row, so DuckDB runs them on each split.';
  const onTheWay = sources.filter(({ route }) => route !== 'direct').map(({ routeReason }) => routeReason);
  return {
    label: `${[...new Set(sources.map(({ label }) => label))].join(' and ') || name}, transformed`,
    columns,
    route: sources.find(({ route }) => route === 'cluster' || route === 'rows')?.route ?? 'columnar',
    routeReason: [...new Set(onTheWay), how].join(' '),
    statements: [
      ...sources.flatMap(({ statements }) => statements),
      ...nodes.flatMap((node) =>
        node.kind === 'sql' ? [`-- ${node.table}: ${JSON.stringify(node.name)}\n${node.sql}`] : [],
      ),
    ],
    ...(sizes.length > 0 && {
      size: sizes.reduce((sum, size) => ({ files: sum.files + size.files, bytes: sum.bytes + size.bytes })),
    }),
  };
}

/** What one sink is told of the step that it reads. */
export const describeFor = (chain: CompiledChain, { at, from }: { at: number; from: string }): SourceDescription =>
  chain.agreed.get(at) ?? describeOutput(chain, from);
