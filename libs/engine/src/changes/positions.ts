// A position is a place in a log. Unlike other cursors it outlasts edits of the job, and tables that are made anew:
// the records before it may be gone, and a `start` such as `latest` would pass over those that wait.
import { isDeepStrictEqual } from 'node:util';
import { TidegateError } from '@tidegate/job';
import type { Cursor, SourceDescription } from '../contract/index.ts';
import type { CursorMemory } from '../journal/memory.ts';
import type { Run } from '../run/run-state.ts';
import type { Target, Workspace } from '../run/workspace.ts';
import type { Followed, Planned, Saved } from './saved-cursor.ts';

/** A job that ends, and that only overwrites, reads from `start` every time. */
export function withoutUnusedPosition(
  { job, targets }: Workspace,
  sourceAt: number,
  description: SourceDescription,
): SourceDescription {
  if (job.stream || !description.tracking?.cursor?.isPosition) return description;
  const name = job.sources[sourceAt]?.name ?? '';
  const adds = targets.some(
    ({ at, sink, options, readsRejects }) =>
      job.sinks[at]?.sources.includes(name) && !readsRejects && !sink.keepsNothing && options.mode !== 'overwrite',
  );
  return adds ? description : { ...description, tracking: { ...description.tracking, cursor: undefined } };
}

/** A sink, and what the job remembers of it. */
export interface Reader {
  load: Pick<Target, 'sink' | 'readsRejects'> & { plan: Pick<Planned['plan'], 'key' | 'incarnation'> };
  memory: CursorMemory | undefined;
}

const cursorOf = ({ value, detail }: Saved): Cursor => ({ value, detail });
const changedAt = ({ movedAt, savedAt }: Saved): string => movedAt ?? savedAt;

function refuseOtherLog({ load, memory }: Reader, { subject, start, label }: Followed): void {
  // A `start` that was in the job before says nothing about where to go on.
  const other = memory?.cursors.find(
    (own) => own.subject !== subject && own.value !== null && (start === undefined || own.start === start),
  );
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
  const savedBy = ({ memory }: Reader): Saved | undefined =>
    memory?.cursors.find(({ subject }) => subject === source.subject);
  // Jobs of one name may share a sink of rejects, which then says nothing of how far the rows have come.
  const ofRows = readers.filter(({ load }) => !load.readsRejects);
  const leaders = ofRows.length > 0 ? ofRows : readers;
  const [newest] = leaders
    .flatMap((own) => savedBy(own) ?? [])
    .toSorted((a, b) => changedAt(b).localeCompare(changedAt(a)));
  if (!newest) {
    if (!appendAgain) for (const reader of leaders) refuseOtherLog(reader, source);
    return undefined;
  }
  const place = newest.value ?? 'its start';
  for (const reader of readers) {
    const [own, { sink, plan }] = [savedBy(reader), reader.load];
    if (own && isDeepStrictEqual(cursorOf(own), cursorOf(newest))) {
      if (reader.memory?.incarnation !== plan.incarnation)
        recorder.note(
          `${sink.label} was made anew, and goes on from ${place}. \`tidegate cursor\` can move that back.`,
        );
    } else if (!own || newest.movedAt === undefined || !leaders.includes(reader)) {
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
