import { allFinished, type Profile, type Segment, type Split } from '../contract/index.ts';
import type { Workspace } from '../run/workspace.ts';
import { Batch, sandboxFor, type Loader } from './batch.ts';
import {
  inputsOf,
  needsAllRows,
  rowOutputsOf,
  runsSql,
  timesRead,
  type Chain,
  type Parts,
  type SourceNode,
} from './chain.ts';
import { gathering, readSource } from './gather.ts';
import { pickProfile, pickSegment } from './picks.ts';
import { measureKept, readColumns, together, type Reading } from './readings.ts';
import { Rejects, type RejectedByTable } from './rejects.ts';

export interface SplitHandlers {
  /** Takes a segment of the output with this name, one at a time for each. */
  emit(output: string, segment: Segment): Promise<void>;
  /** Hears of rows that have been read from a source. */
  onRows?: (rows: number) => void;
}

export interface SplitResult {
  /** By output: what its source, or the SQL that wrote it, states of the emitted rows. */
  stated: Record<string, Profile>;
  /** Empty where no SQL runs. */
  readings: Reading[];
  rejected: RejectedByTable;
}

type RowsResult = Omit<SplitResult, 'rejected'>;

async function readPlain(
  workspace: Workspace,
  chain: Chain,
  split: Split,
  handlers: SplitHandlers,
  rejects: Rejects,
): Promise<RowsResult> {
  const [input] = inputsOf(chain);
  if (!input) throw new Error('a flow has a source');
  const outputs = rowOutputsOf(chain).map(([name, { picks = [] }]) => ({ name, picks }));
  const source = await workspace.sources.get(input.sourceAt);
  const profile = await readSource(workspace, source, split, {
    columns: input.columns,
    async emit(segment) {
      await allFinished(outputs.map(({ name, picks }) => handlers.emit(name, pickSegment(segment, picks))));
      handlers.onRows?.(segment.rows);
    },
    reject: rejects.takerOf(input.table),
  });
  rejects.count(input.table, profile);
  const stated = outputs.map(({ name, picks }) => [name, pickProfile(profile, input.columns, picks)] as const);
  return { stated: Object.fromEntries(stated), readings: [] };
}

/** Computes a batch's outputs, and adds their rows to `stated`. */
async function emitOutputs(
  batch: Batch,
  chain: Chain,
  stated: SplitResult['stated'],
  handlers: SplitHandlers,
): Promise<void> {
  const outputs = rowOutputsOf(chain);
  for (const { table, kind } of chain.nodes) {
    // Computed twice, a step might pick other rows the second time.
    const isShared = kind === 'sql' && timesRead(chain, table) > 1;
    if (isShared || outputs.some(([, output]) => output.table === table)) await batch.write(table);
  }
  await allFinished(
    outputs.map(async ([name, { table, columns, files }]) => {
      const whole = await batch.write(table);
      stated[name] = { rows: (stated[name]?.rows ?? 0) + whole.rows, leaves: {} };
      await batch.cut(whole, columns, files, (segment) => handlers.emit(name, segment));
    }),
  );
}

async function readThroughSql(
  workspace: Workspace,
  chain: Chain,
  { parts }: Parts,
  handlers: SplitHandlers,
  rejects: Rejects,
): Promise<RowsResult> {
  // It starts while the first rows are fetched.
  sandboxFor(workspace, chain);
  const stated = Object.fromEntries(Object.keys(chain.outputs).map((name) => [name, { rows: 0, leaves: {} }]));
  const readings: Reading[] = [];
  const splitsOf = (node: SourceNode): Split[] =>
    parts.filter(({ table }) => table === node.table).map(({ split }) => split);
  if (needsAllRows(chain)) {
    const load = gathering(workspace, chain, splitsOf, { readings, rejects, onRows: handlers.onRows });
    await Batch.with(workspace, chain, load, (batch) => emitOutputs(batch, chain, stated, handlers));
    return { stated, readings };
  }
  for (const node of inputsOf(chain)) {
    for (const split of splitsOf(node)) {
      const found: Profile[] = [];
      const transform = async (segment: Segment): Promise<void> => {
        const load: Loader = async (asked, batch) => {
          if (asked.table !== node.table) return [];
          const kept = await batch.keep(segment);
          found.push(await measureKept(node, kept, workspace.context));
          return [kept];
        };
        await Batch.with(workspace, chain, load, (batch) => emitOutputs(batch, chain, stated, handlers));
        handlers.onRows?.(segment.rows);
      };
      const source = await workspace.sources.get(node.sourceAt);
      const request = { columns: readColumns(node), emit: transform, reject: rejects.takerOf(node.table) };
      const said = await readSource(workspace, source, split, request);
      rejects.count(node.table, said);
      readings.push({ table: node.table, stated: said, found: together(node, found) });
    }
  }
  return { stated, readings };
}

/** Reads one split of a flow, and emits each output's rows. */
export async function readSplit(
  workspace: Workspace,
  chain: Chain,
  split: Split,
  handlers: SplitHandlers,
): Promise<SplitResult> {
  const rejects = new Rejects(chain, (output, segment) => handlers.emit(output, segment));
  const { stated, readings } = await (runsSql(chain)
    ? readThroughSql(workspace, chain, split.spec as unknown as Parts, handlers, rejects)
    : readPlain(workspace, chain, split, handlers, rejects));
  return { stated: { ...stated, ...rejects.stated() }, readings, rejected: rejects.byTable };
}
