import { isDeepStrictEqual } from 'node:util';
import { TidegateError } from '@tidegate/job';
import { nodeOf } from '../chain/chain.ts';
import type { CompiledChain } from '../chain/compile.ts';
import type { Cursor, CursorWindow, Narrowing } from '../contract/index.ts';
import { timeAfter, type CursorMemory, type Mark } from '../journal/memory.ts';
import type { Load, Reached, Run } from '../run/run-state.ts';
import { cursorMark, readCursors } from './cursor-memory.ts';
import { claimKept, withKept, type KeptCursors } from './kept-cursors.ts';
import { keepAddress } from './old-address.ts';
import { descentOf, sharedPosition } from './positions.ts';
import { cursorOf, followedInto, loadedBy, stillHolding, type Followed, type Saved } from './saved-cursor.ts';
import { refuseWindowAsWhole } from './window-as-whole.ts';

/** For each target. A job whose parameters change its query every day would otherwise gather them for ever. */
const MAX_CURSORS = 1000;

interface Follower {
  load: Load;
  mark: Mark;
  memory: CursorMemory | undefined;
  /** Those that still hold for the table. */
  saved: Saved[];
  sources: Followed[];
}

function windowOf(run: Run, followers: readonly Follower[], source: Followed): CursorWindow {
  const mayRepeat = followers.every(({ load }) => load.plan.key !== undefined);
  if (source.isPosition) {
    const after = followers.length > 0 ? sharedPosition(run, followers, source) : run.batch?.after;
    const { batch } = run;
    if (after || !batch?.origin) return { after, mayRepeat, limit: batch?.limit };
    // A position that outlives the journal holds only from its commit on, which should not wait for a full batch.
    batch.isOpening = followers.some(({ load }) => load.sink.transactions);
    return { after: batch.origin, mayRepeat, limit: batch.isOpening ? { rows: 0, bytes: 0 } : batch.limit };
  }
  const cursors = followers.flatMap(({ load, saved, sources }) =>
    sources.filter(({ table }) => table === source.table).map((own) => cursorOf(run, load, saved, own)),
  );
  if (cursors.every((cursor) => isDeepStrictEqual(cursor, cursors[0]))) return { after: cursors[0], mayRepeat };
  if (mayRepeat) return { mayRepeat };
  throw new TidegateError('bad_job', `the sinks of ${source.label} have not all been loaded up to the same place`, {
    hint: 'An append cannot take rows twice. Reset the cursors to one value, or load the new sink in a job of its own.',
  });
}

/** The windows in which one flow reads its incremental sources. */
export class Cursors {
  /** By table. */
  readonly narrowings = new Map<string, Narrowing>();
  private readonly run: Run;
  private readonly chain: CompiledChain;
  private readonly kept: KeptCursors | undefined;
  private readonly followers: Follower[] = [];
  private readonly sources = new Map<string, Followed>();

  private constructor(run: Run, chain: CompiledChain, kept: KeptCursors | undefined) {
    this.run = run;
    this.chain = chain;
    this.kept = kept;
  }

  /** Gives each load that follows a cursor its mark. */
  static async recall(run: Run, chain: CompiledChain, loads: readonly Load[]): Promise<Cursors> {
    const cursors = new Cursors(run, chain, await claimKept(run, chain, loads));
    for (const load of loads) {
      const sources = followedInto(run, chain, load);
      for (const source of sources) cursors.sources.set(source.table, source);
      if (sources.length === 0 || load.sink.keepsNothing) continue;
      refuseWindowAsWhole(run, chain, load, load.plan.replaces);
      const mark = await cursorMark(run, load);
      load.marks.push(mark);
      const memory = withKept(readCursors(mark.before), cursors.kept?.position ?? null, load);
      cursors.followers.push({ load, mark, memory, sources, saved: stillHolding(run, load, memory) });
    }
    for (const [table, source] of cursors.sources) {
      const followers = cursors.followersOf(table);
      const ofRows = followers.filter(({ load }) => !load.readsRejects);
      const isNew = ofRows.every(({ memory }) => !memory);
      for (const { load } of ofRows) await keepAddress(run, load, source, isNew);
      cursors.narrowings.set(table, { window: windowOf(run, followers, source) });
    }
    return cursors;
  }

  /** `reached` has each window's upper bound, by table. The marks take effect once the rows are confirmed. */
  moveTo(reached: ReadonlyMap<string, Cursor | undefined>): Reached[] {
    const { recorder, context, batch } = this.run;
    const savedAt = timeAfter(this.followers.map(({ memory }) => memory));
    const position: CursorMemory[] = [];
    const endOf = (table: string): Cursor => {
      const cursor = reached.get(table);
      if (!cursor) throw new Error('an incremental source did not say where its window ends');
      return cursor;
    };
    for (const { load, mark, memory, saved, sources } of this.followers) {
      const moved = sources.map((source) => {
        const { subject, pool, label, column, start, table, isPosition } = source;
        const ofPosition = isPosition && { isPosition, ...descentOf(this.followersOf(table), source) };
        return {
          subject,
          ...(pool !== undefined && { pool }),
          source: label,
          column,
          start,
          ...endOf(table),
          loaded: loadedBy(load),
          savedAt,
          ...ofPosition,
        };
      });
      const others = saved.filter((own) => !moved.some(({ subject }) => subject === own.subject));
      const own = { target: load.sink.label, incarnation: load.plan.incarnation, version: context.runId };
      const cleared = Object.entries(memory?.clearedAt ?? {}).filter(
        ([old]) => !moved.some((it) => it.subject === old),
      );
      mark.after = {
        ...own,
        cursors: [...moved, ...others].slice(0, MAX_CURSORS),
        ...(cleared.length > 0 && { clearedAt: Object.fromEntries(cleared.slice(-MAX_CURSORS)) }),
      } satisfies CursorMemory;
      position.push({ ...own, cursors: moved });
    }
    this.kept?.carry(position);
    for (const { table, label, column } of this.sources.values()) {
      const from = this.narrowings.get(table)?.window?.after?.value ?? null;
      (recorder.report.cursors ??= []).push({ source: label, column, from, to: endOf(table).value });
    }
    return [...this.sources.values()].flatMap(({ table }) => {
      const node = nodeOf(this.chain, table);
      const isKept = this.followersOf(table).length > 0;
      return node.kind === 'source' && (isKept || batch) ? [{ sourceAt: node.sourceAt, cursor: endOf(table) }] : [];
    });
  }

  private followersOf(table: string): Follower[] {
    return this.followers.filter(({ sources }) => sources.some((own) => own.table === table));
  }
}
