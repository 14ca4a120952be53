// A position is a place in a log. Unlike other cursors it outlasts edits of the job, and tables that are made anew:
// the records before it may be gone, and a `start` such as `latest` would pass over those that wait.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { endlessSources, TidegateError } from '@tidegate/job';
import type { Cursor, SourceDescription } from '../contract/index.ts';
import type { CursorMemory } from '../journal/memory.ts';
import type { Run } from '../run/run-state.ts';
import type { Target, Workspace } from '../run/workspace.ts';
import { isNewStart, type Followed, type Planned, type Saved } from './saved-cursor.ts';

const MAX_PARTINGS = 20;

/** A job that ends and only overwrites reads from `start` every time, as a stream does a log that it looks rows up in. */
export function withoutUnusedPosition(
  { job, connectors, targets }: Workspace,
  sourceAt: number,
  description: SourceDescription,
): SourceDescription {
  if (!description.tracking?.cursor?.isPosition) return description;
  const name = job.sources[sourceAt]?.name ?? '';
  const adds = targets.some(
    ({ at, sink, options, readsRejects }) =>
      job.sinks[at]?.sources.includes(name) && !readsRejects && !sink.keepsNothing && options.mode !== 'overwrite',
  );
  const isUsed = job.stream ? endlessSources(job, connectors).includes(sourceAt) : adds;
  return isUsed ? description : { ...description, tracking: { ...description.tracking, cursor: undefined } };
}

/** A sink, and what the job remembers of it. */
export interface Reader {
  load: Pick<Target, 'sink' | 'readsRejects'> & { plan: Pick<Planned['plan'], 'key' | 'incarnation'> };
  memory: CursorMemory | undefined;
}

const cursorOf = ({ value, detail }: Saved): Cursor => ({ value, detail });
const changedAt = ({ movedAt, savedAt }: Saved): string => movedAt ?? savedAt;
const savedBy = ({ memory }: Reader, source: Followed): Saved | undefined =>
  memory?.cursors.find(({ subject }) => subject === source.subject);

/** Jobs of one name may share a sink of rejects, which then says nothing of how far the rows have come. */
function leadersOf(readers: readonly Reader[]): readonly Reader[] {
  const ofRows = readers.filter(({ load }) => !load.readsRejects);
  return ofRows.length > 0 ? ofRows : readers;
}

const newestOf = (readers: readonly Reader[], source: Followed): Saved | undefined =>
  leadersOf(readers)
    .flatMap((own) => savedBy(own, source) ?? [])
    .toSorted((a, b) => changedAt(b).localeCompare(changedAt(a)))[0];

/** Only a source could order two positions, so each says which others it has come from. */
export function descentOf(readers: readonly Reader[], source: Followed): Pick<Saved, 'sinks' | 'partings'> {
  const identities = leadersOf(readers).map(({ load }) => load.sink.identity);
  const sinks = createHash('sha256').update(JSON.stringify(identities.toSorted())).digest('hex').slice(0, 16);
  const from = newestOf(readers, source);
  if (!from || from.movedAt !== undefined) return { sinks };
  const partings = [...(from.partings ?? []), ...(from.sinks === sinks ? [] : [from.savedAt])];
  return { sinks, partings: partings.slice(-MAX_PARTINGS) };
}

/** A position that was saved earlier may yet lie further on, if its sink was loaded without the others. */
function refuseIfApart({ sink }: Reader['load'], own: Saved, newest: Saved, { label }: Followed): void {
  if (own.sinks === newest.sinks || newest.partings?.includes(own.savedAt)) return;
  const places = [own, newest].map(({ value }) => value ?? 'its start').join(' and ');
  throw new TidegateError('bad_job', `${sink.label} and other sinks of ${label} were loaded apart, up to ${places}`, {
    hint: 'One of them could get records twice. Move them all to the further place with `tidegate cursor --to`, or keep them in jobs of their own.',
  });
}

function refuseOtherLog({ load, memory }: Reader, { subject, start, label }: Followed): void {
  const other = memory?.cursors.find((own) => own.subject !== subject && own.value !== null && !isNewStart(start, own));
  if (!other || load.plan.key !== undefined) return;
  throw new TidegateError(
    'repeated_append',
    `the job has appended to ${load.sink.label} from ${other.source}, and cannot tell that ${label} holds other records`,
    {
      hint: 'Say where to begin with a new `start`. To begin at `start` as it is, forget the old position with `tidegate cursor --reset`.',
    },
  );
}

/** Where all of a source's sinks go on. Undefined for its `start`. */
export function sharedPosition(
  { recorder, appendAgain }: Pick<Run, 'recorder' | 'appendAgain'>,
  readers: readonly Reader[],
  source: Followed,
): Cursor | undefined {
  const [leaders, newest] = [leadersOf(readers), newestOf(readers, source)];
  if (!newest) {
    if (!appendAgain) for (const reader of leaders) refuseOtherLog(reader, source);
    return undefined;
  }
  const place = newest.value ?? 'its start';
  for (const reader of readers) {
    const [own, { sink, plan }] = [savedBy(reader, source), reader.load];
    if (own && isDeepStrictEqual(cursorOf(own), cursorOf(newest))) {
      if (reader.memory?.incarnation !== plan.incarnation)
        recorder.note(
          `${sink.label} was made anew, and goes on from ${place}. \`tidegate cursor\` can move that back.`,
        );
    } else if (!own || newest.movedAt === undefined || !leaders.includes(reader)) {
      if (own && plan.key === undefined && leaders.includes(reader)) refuseIfApart(reader.load, own, newest, source);
      recorder.note(`${sink.label} joins the other sinks at ${place}, without the records before it.`);
    } else if (plan.key === undefined) {
      throw new TidegateError('bad_job', `only some sinks of ${source.label} were moved to ${place}`, {
        hint: `${sink.label} could get records twice. Move them all with \`tidegate cursor --to\`, without --target.`,
        // A stream may have looked between two steps of one reset.
        transient: true,
      });
    }
  }
  return newest.value === null && newest.detail === undefined ? undefined : cursorOf(newest);
}
