// What follows when a task becomes a stream or ceases to be one, and where its rejects go.
import { REJECTS } from '@tidegate/job';
import { RUN_SETTINGS } from '@tidegate/job/task';
import { dialectOf, isKeyed } from './dialect.ts';
import { REJECTS_SINK, SINK, SOURCE, type TaskFile, type TaskView } from './document.ts';
import { isEndless, readsRecords, textsOf } from './endless.ts';
import { isFiles } from './files.ts';
import { stampsOf } from './mapping.ts';
import { targetParts } from './names.ts';
import { CRONS, setUnit } from './pace.ts';
import { placeText, type Place } from './target.ts';

export type RejectsWay = 'keep' | 'fail' | 'skip';

export function followStream(file: TaskFile, before: TaskView): void {
  const { source, sink, interval } = file.view;
  if (isEndless(source)) {
    if (!isEndless(before.source)) {
      for (const setting of RUN_SETTINGS) file.set([setting], undefined);
      for (const name of Object.keys(stampsOf(sink.columns))) file.set([...SINK, 'columns', name], undefined);
      file.set([...SOURCE, 'partition'], undefined);
    }
    if (sink.type === undefined || isKeyed(sink) || sink.mode === 'append') return;
    if (sink.mode === 'upsert' && dialectOf(sink).modes.includes('upsert')) return;
    file.set([...SINK, 'mode'], 'append');
    file.set([...SINK, 'scope'], undefined);
  } else if (isEndless(before.source)) {
    for (const setting of ['stream', 'max_lag']) file.set([setting], undefined);
    file.set(['interval'], '1d');
    file.set(['schedule', 'cron'], CRONS.daily);
    setUnit(file, interval);
    // Each run of another source would add all its rows again.
    if (!readsRecords(source) && sink.mode === 'append') file.set([...SINK, 'mode'], undefined);
  }
}

/** Rejects have no key, so they go to a folder or to a table that needs none. */
export const takesRejects = (end: { type?: string | undefined }): boolean => !isKeyed(end) && !dialectOf(end).needsKey;

export function rejectsSink(place: Place, database: string, table: string): Record<string, string> {
  const text = placeText(place, database, table);
  const where: Record<string, string> = isFiles(place) ? { path: text, format: 'json' } : { table: text };
  return { type: place.type, connection: place.name, from: REJECTS, ...where, mode: 'append' };
}

/** Beside the target. */
export function suggestedRejects({ source, sink }: TaskView): Record<string, string> | undefined {
  const { type, connection: name, path } = sink;
  if (!readsRecords(source) || type === undefined || name === undefined || !takesRejects(sink)) return undefined;
  const { database, table } =
    path === undefined ? targetParts(sink) : { database: '', table: path.replace(/\/+$/, '') };
  return table ? rejectsSink({ name, type }, database, `${table}_rejects`) : undefined;
}

export const rejectsWayOf = ({ source, rejects }: TaskView): RejectsWay =>
  rejects ? 'keep' : source['bad_records'] === 'skip' ? 'skip' : 'fail';

/** `sink` goes with `keep`. */
export function chooseRejects(file: TaskFile, way: RejectsWay, sink?: Record<string, string>): void {
  file.set(REJECTS_SINK, way === 'keep' ? sink : undefined);
  file.set([...SOURCE, 'bad_records'], way === 'skip' ? way : undefined);
}

const sorted = (options: object | undefined): string =>
  JSON.stringify(Object.entries(options ?? {}).toSorted(([a], [b]) => a.localeCompare(b)));

/** A new task keeps its rejects, so that one bad record does not stop it. A saved one's stay where they are. */
export function followRejects(file: TaskFile, before: TaskView, isNew: boolean): void {
  const after = file.view;
  if (!readsRecords(after.source)) return readsRecords(before.source) ? file.set(REJECTS_SINK, undefined) : undefined;
  const [was, is] = [suggestedRejects(before), suggestedRejects(after)];
  const isAsSuggested = sorted(before.rejects) === sorted(was) && sorted(after.rejects) === sorted(was);
  if (isNew && isAsSuggested && sorted(was) !== sorted(is) && rejectsWayOf(after) !== 'skip')
    file.set(REJECTS_SINK, is);
}

/** The columns that are made of a record's time become the partitions of a folder or of a new Hive table. */
export function followEventTime(file: TaskFile, before: TaskView): void {
  const after = file.view;
  const [was = [], is = []] = [before, after].map(({ source }) => Object.keys(source.event_time?.columns ?? {}));
  if (was.length + is.length === 0 || !(isFiles(after.sink) || after.sink.type === 'hive')) return;
  const written = textsOf(after.sink['partition_by']).join();
  const hasMoved = after.sink.type !== before.sink.type;
  if (hasMoved ? written === '' : was.join() !== is.join() && written === was.join())
    file.set([...SINK, 'partition_by'], is.length > 0 ? is : undefined);
}
