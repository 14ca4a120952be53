// Cursors that a sink commits together with its rows. They outlive the journal's, and may be ahead of them.
import { createHash } from 'node:crypto';
import * as z from 'zod';
import type { CompiledChain } from '../chain/compile.ts';
import type { Json, Transactions } from '../contract/index.ts';
import type { Journal } from '../journal/journal.ts';
import { cursorMemorySchema, type CursorMemory } from '../journal/memory.ts';
import { retrying } from '../run/retry.ts';
import type { Load, Run } from '../run/run-state.ts';
import type { Workspace } from '../run/workspace.ts';
import { followedInto, type Planned } from './saved-cursor.ts';

export interface Keeper {
  transactions: Transactions;
  /** The same for every run that reads the same rows for the same owner, and holds no server's address. */
  name: string;
}

/** The first transactional sink that follows a cursor keeps those of all the flow's sinks. */
export function keeperOf(
  workspace: Pick<Workspace, 'job' | 'targets'>,
  chain: CompiledChain,
  { owner = workspace.job.name }: Pick<Journal, 'owner'>,
): Keeper | undefined {
  for (const { sink, from } of workspace.targets) {
    if (!sink.transactions || !Object.hasOwn(chain.outputs, from)) continue;
    const subjects = followedInto(workspace, chain, { from, plan: { measures: [] } }).map(({ subject }) => subject);
    if (subjects.length === 0) continue;
    const name = createHash('sha256').update(JSON.stringify([owner, sink.label, subjects.toSorted()]));
    return { transactions: sink.transactions, name: name.digest('hex').slice(0, 32) };
  }
  return undefined;
}

export interface KeptCursors {
  /** As last committed. */
  position: Json;
  /** Has the loads' transaction commit this position with its rows. */
  carry(next: CursorMemory[]): void;
}

/** Undefined where no sink keeps cursors. */
export async function claimKept(
  run: Run,
  chain: CompiledChain,
  loads: readonly Load[],
): Promise<KeptCursors | undefined> {
  const keeper = keeperOf(run, chain, run.journal);
  if (!keeper) return undefined;
  const { position, claim } = await retrying(run.recorder, run.context.signal, () =>
    keeper.transactions.claim(keeper.name, run.job.stream !== undefined),
  );
  return {
    position,
    carry(next) {
      for (const load of loads) {
        if (!load.sink.transactions) continue;
        load.handle = load.sink.transactions.carrying(load.handle, claim, next);
        load.staging = load.sink.staging(load.handle);
      }
    },
  };
}

/** Of each cursor, the later of the journal's and the kept one. A reset counts as the journal's. */
export function withKept(own: CursorMemory | undefined, kept: Json, { sink, plan }: Planned): CursorMemory | undefined {
  const named = z
    .array(cursorMemorySchema)
    .parse(kept ?? [])
    .filter(({ target }) => target === sink.label);
  // A position outlives its target.
  const other = named.find(({ incarnation }) => incarnation === plan.incarnation) ?? named[0];
  const ownAt = (subject: string): string =>
    own?.cursors.find((cursor) => cursor.subject === subject)?.savedAt ?? own?.clearedAt?.[subject] ?? '';
  const later = other?.cursors.filter(({ subject, savedAt }) => savedAt > ownAt(subject)) ?? [];
  if (!other || later.length === 0) return own;
  const rest = own?.incarnation === other.incarnation ? own.cursors : [];
  const cursors = [...later, ...rest.filter(({ subject }) => !later.some((cursor) => cursor.subject === subject))];
  return { ...own, ...other, cursors };
}
