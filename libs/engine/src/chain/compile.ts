import { TidegateError } from '@tidegate/job';
import { refuseCaseTwins } from '../checks/segment-select.ts';
import { REJECT_COLUMNS, type SourceDescription } from '../contract/index.ts';
import type { Workspace } from '../run/workspace.ts';
import { upstreamOf, type Chain, type Output } from './chain.ts';
import { Compiler, type Compiling, type JobStep } from './compiler.ts';
import { lineageOf } from './flow-steps.ts';

export interface CompiledChain extends Chain {
  /** By table. */
  descriptions: Map<string, SourceDescription>;
  /** By a sink's place: its step as schema drift has left it. See `describeFor`. */
  agreed: Map<number, SourceDescription>;
}

/** The console finds the step by the start of the message. */
function inStep({ name, type }: JobStep, at: number, error: unknown): unknown {
  if (!(error instanceof TidegateError) || !['bad_job', 'unsupported'].includes(error.code)) return error;
  const named = name === `transform${at + 1}` ? type : `${type} ${name}`;
  return new TidegateError(error.code, `transforms[${at}] (${named}): ${error.message}`, {
    hint: error.hint,
    cause: error,
  });
}

/** Describes the sources of the wanted steps, and turns their transforms into SQL. `asFiles` go to sinks of files. */
export async function compileChain(
  workspace: Workspace,
  wanted: readonly { name: string; asFiles?: boolean }[],
  compiling: Compiling,
): Promise<CompiledChain> {
  const { job } = workspace;
  const compiler = new Compiler(workspace, compiling);
  const rejects = job.sinks.filter(
    ({ from, readsRejects }) => readsRejects && wanted.some(({ name }) => name === from),
  );
  const names = wanted.map(({ name }) => name).filter((name) => !rejects.some(({ from }) => from === name));
  const lineage = lineageOf(job, [...names, ...rejects.flatMap(({ sources }) => sources)]);
  for (const [at, { name, tables }] of job.sources.entries())
    if (lineage.has(name) && !tables) await compiler.addSource(name, at);
  for (const [at, step] of job.transforms.entries())
    if (lineage.has(step.name))
      await compiler.addTransform(step).catch((error: unknown) => Promise.reject(inStep(step, at, error)));

  const ends = names.map((name) => ({ name, ...compiler.get(name) }));
  const sources = new Set(ends.map(({ picked }) => picked?.source));
  const isPlain = sources.size === 1 && !sources.has(undefined);
  const outputs = ends.map(({ name, node, picked, files }): [string, Output] => [
    name,
    picked && isPlain
      ? { table: picked.source.table, columns: node.columns, picks: picked.picks }
      : {
          table: node.table,
          columns: node.columns.map((column) => ({ name: column.name, type: column.type })),
          files: wanted.some((end) => end.name === name && end.asFiles) ? files : undefined,
        },
  ]);
  for (const {
    from,
    sources: [source],
  } of rejects)
    outputs.push([from, { table: compiler.get(source).node.table, columns: [...REJECT_COLUMNS], isRejects: true }]);
  const nodes = upstreamOf(
    compiler.nodes,
    outputs.map(([, { table }]) => table),
  );
  if (!isPlain) for (const { columns } of nodes) refuseCaseTwins(columns);
  return { nodes, outputs: Object.fromEntries(outputs), descriptions: compiler.descriptions, agreed: new Map() };
}
