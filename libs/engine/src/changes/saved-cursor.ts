// Which of a target's saved cursors a run may go on from.
import { createHash } from 'node:crypto';
import { sqlTokens, TidegateError } from '@tidegate/job';
import { outputOf, upstreamOf } from '../chain/chain.ts';
import type { CompiledChain } from '../chain/compile.ts';
import type { Cursor, Tracking } from '../contract/index.ts';
import type { CursorMemory } from '../journal/memory.ts';
import { withTransforms } from '../run/append-guard.ts';
import type { Load, Run } from '../run/run-state.ts';

const DROPS_ROWS = /^(where|qualify|having|join)$/i;

export type Saved = CursorMemory['cursors'][number];
export type Followed = NonNullable<Tracking['cursor']> & { table: string; label: string };
export type Planned = Pick<Load, 'from' | 'sink' | 'readsRejects' | 'plan'>;

/** The sources with a cursor that a step's rows come from. */
export function followedBy(chain: CompiledChain, from: string): Followed[] {
  return upstreamOf(chain.nodes, [outputOf(chain, from).table]).flatMap(({ table }) => {
    const description = chain.descriptions.get(table);
    return description?.tracking?.cursor ? [{ ...description.tracking.cursor, table, label: description.label }] : [];
  });
}

/** Of the same source, a transform that filters keeps other rows, and a constant in the key makes other ones. */
export function followedInto(
  run: Pick<Run, 'job'>,
  chain: CompiledChain,
  load: { from: string; plan: Pick<Load['plan'], 'measures' | 'key'> },
): Followed[] {
  const { measures, key } = load.plan;
  const filters = upstreamOf(chain.nodes, [outputOf(chain, load.from).table]).some(
    (node) => node.kind === 'sql' && sqlTokens(node.sql).some(({ text }) => DROPS_ROWS.test(text)),
  );
  const constants = measures.filter(({ name, from }) => from === undefined && key?.includes(name));
  return followedBy(chain, load.from).map((source) => {
    if (source.isPosition) return source;
    const rows = [
      filters ? withTransforms(run, load, source.subject) : source.subject,
      constants.map(({ fill }) => fill),
    ];
    return { ...source, subject: createHash('sha256').update(JSON.stringify(rows)).digest('hex') };
  });
}

/** A `start` that was in the job before says nothing about where to go on. */
export const isNewStart = (start: string | undefined, saved: Saved): boolean =>
  start !== undefined && start !== saved.start;

export const loadedBy = ({ plan }: Planned): string[] => plan.measures.map(({ name }) => name);

export function stillHolding({ recorder }: Pick<Run, 'recorder'>, load: Planned, memory?: CursorMemory): Saved[] {
  const { plan, sink } = load;
  if (!memory?.cursors.some(({ value }) => value !== null)) return [];
  if (memory.incarnation === plan.incarnation && !plan.isEmpty) return memory.cursors;
  const positions = memory.cursors.filter(({ isPosition }) => isPosition);
  if (positions.length < memory.cursors.length)
    recorder.note(`${sink.label} was emptied or made anew, so its cursor starts over.`);
  return positions;
}

/** Undefined where the source is read from the beginning. */
export function cursorOf(
  run: Pick<Run, 'recorder' | 'appendAgain'>,
  load: Planned,
  saved: readonly Saved[],
  { subject, pool, start }: Followed,
  loaded = loadedBy(load),
): Cursor | undefined {
  const { plan, sink } = load;
  const own = saved.find((other) => other.subject === subject && other.pool === pool);
  const mayBeLoaded = !own && saved.some((other) => !isNewStart(start, other));
  if (plan.key === undefined && mayBeLoaded && !run.appendAgain) {
    throw new TidegateError(
      'repeated_append',
      `the job has appended to ${sink.label} before, from another server, table, query, filter or cursor column than now`,
      { hint: 'Say where to go on with a new incremental.start, or pass --append-again to add all the rows.' },
    );
  }
  const added = plan.key && own ? loaded.filter((name) => !own.loaded.includes(name)) : [];
  if (added.length === 0) return own && { value: own.value, detail: own.detail };
  run.recorder.note(`The cursor starts over, so that the older rows of ${sink.label} get ${added.join(', ')} too.`);
  return undefined;
}
