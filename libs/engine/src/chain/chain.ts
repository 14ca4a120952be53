// What planning makes of a flow's sources and transforms. It is plain JSON.
import type { Column, Field } from '@tidegate/job';
import type { NamedQuery, PickedColumn, Split } from '../contract/index.ts';

interface Node {
  /** Its quoted name in the chain's SQL. */
  table: string;
  columns: Column[];
  /** The tables that it is made from. */
  reads: string[];
}

/** A source, or a step that a source's server runs. */
export interface SourceNode extends Node {
  kind: 'source';
  sourceAt: number;
  label: string;
  /** The tables of its query that the same server can compute. */
  queries: NamedQuery[];
  /** The others, which are sent there. A source with any is read only once they have been computed. */
  sent: { name: string; table: string }[];
  /** Its values are measured as they are read, and not only counted. */
  isMeasured: boolean;
}

export interface SqlNode extends Node {
  kind: 'sql';
  name: string;
  sql: string;
  needsAllRows: boolean;
  rowByRowIn?: string[];
  isVolatile: boolean;
}

export type ChainNode = SourceNode | SqlNode;

/** What a sink's `from` names. */
export interface Output {
  table: string;
  columns: Field[];
  /** Set where no SQL runs: the columns of the flow's only source that it consists of. */
  picks?: PickedColumn[];
  files?: number;
  /** It is not the rows of the source `table`, but its rejects. */
  isRejects?: boolean;
}

export interface Chain {
  /** Each after those that it reads. */
  nodes: readonly ChainNode[];
  outputs: Record<string, Output>;
}

/** The `spec` of a split whose rows go through SQL: one split of one source, or all splits of all. */
export interface Parts {
  parts: { table: string; split: Split }[];
}

/** The sources that are pinned when the run is planned. */
export const inputsOf = ({ nodes }: Pick<Chain, 'nodes'>): SourceNode[] =>
  nodes.filter((node): node is SourceNode => node.kind === 'source' && node.sent.length === 0);

export const runsSql = ({ outputs }: Chain): boolean =>
  Object.values(outputs).some(({ picks, isRejects }) => !picks && !isRejects);

/** The outputs that hold rows, by name. */
export const rowOutputsOf = ({ outputs }: Chain): [string, Output][] =>
  Object.entries(outputs).filter(([, { isRejects }]) => !isRejects);

export const isVolatile = ({ nodes }: Chain): boolean => nodes.some((node) => node.kind === 'sql' && node.isVolatile);

export const needsAllRows = ({ nodes, outputs }: Chain): boolean =>
  nodes.some((node) => (node.kind === 'sql' ? node.needsAllRows : node.sent.length > 0)) ||
  Object.values(outputs).some(({ files }) => files !== undefined);

/** How often the chain reads a table. A query that joins it to itself counts twice. */
export const timesRead = ({ nodes }: Chain, table: string): number =>
  nodes.reduce(
    (sum, node) =>
      sum +
      (node.kind === 'sql' ? node.sql.split(table).length - 1 : node.reads.filter((read) => read === table).length),
    0,
  );

/** The same chain, with the values of every source measured. */
export const allMeasured = ({ nodes, outputs }: Chain): Chain => ({
  nodes: nodes.map((node) => (node.kind === 'source' ? { ...node, isMeasured: true } : node)),
  outputs,
});

export function nodeOf({ nodes }: Pick<Chain, 'nodes'>, table: string): ChainNode {
  const node = nodes.find((candidate) => candidate.table === table);
  if (!node) throw new Error(`the chain has no table ${table}`);
  return node;
}

export function outputOf({ outputs }: Chain, name: string): Output {
  const output = outputs[name];
  if (!output) throw new Error('the plan was made for another job');
  return output;
}

/** These tables' nodes, and all that they are made from. */
export function upstreamOf(nodes: readonly ChainNode[], tables: readonly string[]): ChainNode[] {
  const wanted = new Set(tables);
  for (const node of nodes.toReversed()) if (wanted.has(node.table)) for (const read of node.reads) wanted.add(read);
  return nodes.filter(({ table }) => wanted.has(table));
}
