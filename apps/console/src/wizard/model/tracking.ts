// A source that gives only its changes: by a cursor, or by comparing key ranges.
import { dialectOf, isKeyed } from './dialect.ts';
import { SINK, SOURCE, type TaskFile, type TaskView } from './document.ts';
import { CRONS, setUnit } from './pace.ts';

/** After the day's other loads, which start at 02:00. */
export const NIGHTLY = '30 3 * * *';

/** `key` is absent where the table's own will do. */
export type TrackingChoice = { key: string[] | undefined } & (
  | { kind: 'incremental'; cursor: string | undefined }
  | { kind: 'compare' }
);

export const trackingIn = ({ source }: TaskView): TrackingChoice['kind'] | undefined =>
  source.incremental ? 'incremental' : source.compare && 'compare';

export const statedKeyOf = ({ source }: TaskView): string[] | undefined =>
  source.incremental?.key ?? source.compare?.key;

/** An upsert that went with it leaves the mode open. */
export function stopTracking(file: TaskFile): void {
  const { view } = file;
  if (view.sink.mode === 'upsert')
    for (const option of isKeyed(view.sink) || dialectOf(view.sink).needsKey ? ['mode'] : ['mode', 'key'])
      file.set([...SINK, option], undefined);
  if (!trackingIn(view)) return;
  for (const option of ['incremental', 'compare']) file.set([...SOURCE, option], undefined);
  file.set(['compare'], undefined);
  setUnit(file, '1d');
}

/** A cursor sees no deletes, so it starts out with a comparison every night where one can be made. */
export function startTracking(file: TaskFile, { kind, ...options }: TrackingChoice): void {
  stopTracking(file);
  file.set([...SOURCE, kind], options);
  file.set([...SINK, 'mode'], 'upsert');
  file.set([...SINK, 'scope'], undefined);
  file.set(['check_again'], undefined);
  const { source, sink, schedule } = file.view;
  if (kind === 'compare') return;
  if (schedule?.cron === CRONS.daily) setUnit(file, '5m');
  if (dialectOf(sink).compares && !source.filter) file.set(['compare'], { cron: NIGHTLY, repair: true });
}

/** An empty `compare` still says something, so it is written whole. */
export function setKey(file: TaskFile, key: string[] | undefined): void {
  const { incremental, compare } = file.view.source;
  if (incremental) file.set([...SOURCE, 'incremental', 'key'], key);
  if (compare) file.set([...SOURCE, 'compare'], { ...compare, key });
}
