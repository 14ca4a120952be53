import { TidegateError } from '@tidegate/job';
import type { CompiledChain } from '../chain/compile.ts';
import type { Journal } from '../journal/journal.ts';
import type { CursorMemory } from '../journal/memory.ts';
import type { Workspace } from '../run/workspace.ts';
import { comparisonOf } from './comparing.ts';
import { cursorKey, readCursors } from './cursor-memory.ts';
import { keeperOf, withKept } from './kept-cursors.ts';
import { sharedPosition, type Reader } from './positions.ts';
import {
  cursorOf,
  followedBy,
  followedInto,
  loadedBy,
  stillHolding,
  type Followed,
  type Planned,
} from './saved-cursor.ts';

/** Finds a sink's cursors in the journal, among those of other parameters and of other jobs with the same name. */
export interface CursorNames {
  resource: string;
  subjects: string[];
  /** Where a sink keeps later cursors than the journal's: both together. */
  later?: CursorMemory;
}

/** A refusal is only told, since `tidegate cursor` plans the job in order to mend it. */
async function previewPosition(
  { job, recorder, targets }: Workspace,
  chain: CompiledChain,
  [own, source]: [Reader, Followed],
  journal: Pick<Journal, 'recall'> | undefined,
): Promise<string> {
  const readers = [own];
  for (const { sink, from, options, readsRejects } of targets) {
    if (sink === own.load.sink || sink.keepsNothing || !Object.hasOwn(chain.outputs, from)) continue;
    if (!followedBy(chain, from).some(({ table }) => table === source.table)) continue;
    const memory = readCursors((await journal?.recall(cursorKey(job, sink))) ?? null);
    const plan = { incarnation: memory?.incarnation ?? '', key: options.mode === 'upsert' ? [] : undefined };
    readers.push({ memory, load: { sink, readsRejects, plan } });
  }
  try {
    const value = sharedPosition({ recorder, appendAgain: false }, readers, source)?.value;
    return `Follows its position in ${source.label}, from ${value ?? source.start ?? 'the start'}.`;
  } catch (error) {
    if (!(error instanceof TidegateError)) throw error;
    return `A run would stop: ${error.message}. ${error.hint}`;
  }
}

/** Which rows a run would read for a sink, as sentences. `gained` are the columns that it would add to the table. */
export async function previewChanges(
  workspace: Workspace,
  chain: CompiledChain,
  load: Planned,
  { journal, gained }: { journal?: Pick<Journal, 'recall' | 'owner'>; gained: string[] },
): Promise<{ reading: string[]; cursors?: CursorNames }> {
  const { job, recorder } = workspace;
  const { sink, plan } = load;
  const comparison = comparisonOf(workspace, chain);
  if (comparison?.repair === false)
    return { reading: ['Only compares the key ranges with the source, and writes nothing.'] };
  if (comparison) {
    const deleting = `Rows that the source lacks are deleted, up to ${comparison.max_deleted} of a large table.`;
    return { reading: [`Compares the key ranges with the source, and reloads only those that differ. ${deleting}`] };
  }
  const sources = followedInto(workspace, chain, load);
  if (sources.length === 0 || sink.keepsNothing || plan.measures.length === 0) return { reading: [] };
  const remembered = readCursors((await journal?.recall(cursorKey(job, sink))) ?? null);
  const keeper = journal && keeperOf(workspace, chain, journal);
  const memory = withKept(remembered, (await keeper?.transactions.recall(keeper.name)) ?? null, load);
  const saved = stillHolding(workspace, load, memory);
  const sentences = sources.map(async (source) => {
    if (source.isPosition) return previewPosition(workspace, chain, [{ load, memory }, source], journal);
    const value = cursorOf({ recorder, appendAgain: false }, load, saved, source, [
      ...loadedBy(load),
      ...gained,
    ])?.value;
    const follows = `Follows the cursor ${source.column} of ${source.label}`;
    if (!value) return `${follows}. A first run reads from ${source.start ?? 'the beginning'}.`;
    return `${follows}, from ${value}${plan.key ? ', less the look-back' : ''}.`;
  });
  const reading = await Promise.all(sentences);
  const subjects = sources.map(({ subject }) => subject);
  // The position in another log can be forgotten, where it stands in the way of this one.
  if (sources.some(({ isPosition }) => isPosition) && !saved.some(({ subject }) => subjects.includes(subject)))
    subjects.push(...saved.map(({ subject }) => subject));
  return { reading, cursors: { resource: sink.identity, subjects, ...(memory !== remembered && { later: memory }) } };
}
