import { SINK, SOURCE, TaskFile, type Check, type TaskView } from './document.ts';
import { partsRead, picksOwnRows, skipsRows, unitOf } from './dates.ts';
import { dialectOf, isKeyed } from './dialect.ts';
import { isEndless } from './endless.ts';
import { followFolders, formatOfName, setFormat } from './files.ts';
import { stampsOf, targetOf } from './mapping.ts';
import { tableText, targetParts, type TableRef } from './names.ts';
import { CRONS, setUnit, suggestedDeadline } from './pace.ts';
import { datingIn, type TableFacts } from './partitions.ts';
import { chooseRerun, rerunOf } from './reruns.ts';
import { suggestedScope } from './scope.ts';
import { ownDdlOf, scriptOf, setPreSql, suggestedCount, suggestedDeletion, suggestedPair } from './sql.ts';
import { followEventTime, followRejects, followStream } from './stream.ts';
import type { Place } from './target.ts';
import { stopTracking } from './tracking.ts';

export function blankTask(timezone: string): string {
  const file = new TaskFile("name: ''");
  file.set(['timezone'], timezone);
  file.set(['interval'], '1d');
  file.set(['schedule', 'cron'], CRONS.daily);
  file.set(['schedule', 'deadline'], suggestedDeadline(CRONS.daily));
  file.set(['wait_for', 'partition'], false);
  return file.text;
}

function suggestedName({ sink, schedule }: TaskView, taken: readonly string[]): string {
  const table = (targetParts(sink).table || targetParts(sink).database)
    .replaceAll(/[^\p{L}\p{Nd}_-]+/gu, '-')
    .slice(0, 80);
  const pace = Object.entries(CRONS).find(([name, cron]) => name !== 'often' && cron === schedule?.cron)?.[0];
  const base =
    schedule && /^\d+ \d+ \* \* \*$/.test(schedule.cron) ? `${table}-daily` : pace ? `${table}-${pace}` : table;
  let name = base;
  for (let number = 2; taken.includes(name); number++) name = `${base}-${number}`;
  return table && name;
}

function setDatasource(file: TaskFile, { name, type }: Place): void {
  const { source } = file.view;
  // Transforms may know it by its name.
  if (source.type !== type) {
    stopTracking(file);
    file.set(SOURCE, { type, name: source.name });
  }
  file.set([...SOURCE, 'connection'], name);
}

/** `byPath` is for a connector that reads folders. */
export function chooseTable(
  file: TaskFile,
  choice: { datasource: Place; ref: TableRef; facts: TableFacts; byPath: boolean; isNew: boolean },
): void {
  const { ref, facts } = choice;
  const before = file.view;
  setDatasource(file, choice.datasource);
  for (const option of ['query', 'partition', 'filter', 'split', 'states', 'cluster'])
    file.set([...SOURCE, option], undefined);
  if (choice.byPath) {
    file.set([...SOURCE, 'path'], `${ref.database}/${ref.table}`);
    setFormat(file, 'source', facts.details.kind === 'empty' ? 'parquet' : facts.details.kind);
  } else file.set([...SOURCE, 'table'], tableText(ref.database, ref.table, choice.datasource));
  if (choice.isNew) {
    file.set([...SINK, 'columns'], undefined);
    setPreSql(file, { ddl: '' });
  }

  const dating = datingIn(choice.datasource, facts);
  if (before.sink.mode === 'append' && !isEndless(before.source)) chooseRerun(file, { kind: 'append', dating });
  else chooseRerun(file, dating ? { kind: 'day', dating } : { kind: 'all' });
}

export function chooseQuery(file: TaskFile, datasource: Place, query: string): void {
  setDatasource(file, datasource);
  // The query that a table becomes holds its filter.
  if (file.view.source.query === undefined) file.set([...SOURCE, 'filter'], undefined);
  for (const option of ['table', 'partition', 'cluster']) file.set([...SOURCE, option], undefined);
  file.set([...SOURCE, 'query'], query);
  file.set(['wait_for', 'partition'], undefined);
}

export function choosePath(file: TaskFile, datasource: Place, path: string): void {
  setDatasource(file, datasource);
  file.set([...SOURCE, 'path'], path);
  file.set([...SOURCE, 'partition'], undefined);
  const format = formatOfName(path);
  if (format ?? file.view.source['format'] === undefined) setFormat(file, 'source', format ?? 'parquet');
  file.set(['wait_for', 'partition'], undefined);
}

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** Where the rows of one run cannot be told, no mode is set: a guess of "all" would wipe the earlier days. */
function followSource(file: TaskFile, before: TaskView): void {
  const after = file.view;
  const readsTheSame = same(after.source, before.source) && same(partsRead(after), partsRead(before));
  if (readsTheSame && after.sink.type === before.sink.type) return;
  const [was, is] = [unitOf(partsRead(before)) ?? '1d', unitOf(partsRead(after)) ?? '1d'];
  const { interval } = after;
  if (was !== is && interval === before.interval && ((interval ?? '1d') === was || skipsRows(after, interval ?? '1d')))
    setUnit(file, is);
  else if (interval === undefined && after.schedule?.cron === CRONS.daily && partsRead(after).length > 0)
    setUnit(file, is);

  if (after.sink.mode !== before.sink.mode || !same(after.sink.scope, before.sink.scope)) return;
  const kind = rerunOf(before);
  if (kind === undefined && !(after.source.query ?? after.source.table ?? after.source.path)) return;
  const becomesQuery = !picksOwnRows(before) && picksOwnRows(after);
  const wasSuggested =
    (before.sink.scope !== undefined && same(before.sink.scope, suggestedScope(before))) ||
    (becomesQuery && (kind === 'day' || kind === 'all'));
  if (kind !== undefined && !wasSuggested) return;
  const scope = suggestedScope(after);
  const stamps = stampsOf(after.sink.columns);
  if (scope === 'all' && same(stamps, before.sink.scope))
    for (const name of Object.keys(stamps)) file.set([...SINK, 'columns', name], undefined);
  file.set([...SINK, 'mode'], scope && 'overwrite');
  file.set([...SINK, 'scope'], scope);
}

/** What the target cannot do goes, and the choice of what a run does is open again. */
function followTarget(file: TaskFile): void {
  const { sink } = file.view;
  if (sink.type === undefined) return;
  const { modes, compares } = dialectOf(sink);
  if (isKeyed(sink) || (sink.mode === 'upsert' && !modes.includes('upsert'))) stopTracking(file);
  if (isKeyed(sink)) for (const option of ['mode', 'scope']) file.set([...SINK, option], undefined);
  if (!compares) file.set(['compare'], undefined);
}

function followDeadline(file: TaskFile, { schedule: before }: TaskView): void {
  const cron = file.view.schedule?.cron;
  if (cron !== undefined && cron !== before?.cron && before?.deadline === suggestedDeadline(before?.cron))
    file.set(['schedule', 'deadline'], suggestedDeadline(cron));
}

function followRenames(file: TaskFile, { sink: before }: TaskView): void {
  const { scope, columns } = file.view.sink;
  if (typeof scope !== 'object' || same(columns, before.columns)) return;
  const renamed = (name: string): string =>
    columns[name] ? name : (targetOf(columns, before.columns[name]?.from ?? name) ?? name);
  file.set(
    [...SINK, 'scope'],
    Object.fromEntries(Object.entries(scope).map(([name, value]) => [renamed(name), value])),
  );
}

function followPreSql(file: TaskFile, before: TaskView): void {
  const after = file.view;
  const [was, is] = [suggestedDeletion(before), suggestedDeletion(after)];
  const script = scriptOf(after);
  if (was !== undefined && was !== is && script === scriptOf(before)) {
    const parts = script.split(';');
    const followed = parts.flatMap((part) =>
      part.trim() === was ? (is === undefined ? [] : part.replace(was, () => is)) : part,
    );
    if (followed.join(';') !== script) setPreSql(file, { script: followed.join(';').trim() });
  }
  const ddl = ownDdlOf(after);
  if (ddl && after.sink.table && after.sink.table !== before.sink.table)
    setPreSql(file, { ddl: ddl.replace(/(exists\s+)[^(]+/i, (_, start: string) => `${start}${after.sink.table} `) });
}

function followChecks(file: TaskFile, before: TaskView, isNew: boolean): void {
  const after = file.view;
  // While pre_sql says what is replaced, there is no scope to follow.
  if (after.sink.mode === 'overwrite' && !after.sink.scope) return;
  const [was, is] = [suggestedCount(before), suggestedCount(after)];
  const [oldPair, pair] = [suggestedPair(before), suggestedPair(after)];
  const checks = after.sink.check_sql.flatMap((check): Check[] => {
    if (typeof check === 'string') return check === was ? (is === undefined ? [] : [is]) : [check];
    return [check.source === oldPair.source && check.target === oldPair.target ? { ...check, ...pair } : check];
  });
  if ((isNew || before.sink.mode === undefined) && was === undefined && is !== undefined && checks.length === 0)
    checks.push(is);
  if (!same(checks, after.sink.check_sql)) file.setList([...SINK, 'check_sql'], checks);
}

/**
 * Makes a form's change, and keeps right whatever still reads as it was suggested. `taken` holds the other tasks'
 * names, and is given only for a new task, whose name follows too.
 */
export function edited(text: string, change: (file: TaskFile) => void, taken?: readonly string[]): string {
  const file = new TaskFile(text);
  const [before, unchanged] = [file.view, file.text];
  change(file);
  if (file.text === unchanged) return text;
  if (!file.shown) return file.text;
  if (!isEndless(file.view.source)) followSource(file, before);
  followTarget(file);
  followStream(file, before);
  followDeadline(file, before);
  followRenames(file, before);
  followFolders(file, before);
  followEventTime(file, before);
  followRejects(file, before, taken !== undefined);
  followPreSql(file, before);
  followChecks(file, before, taken !== undefined);
  if (taken && file.view.name === before.name && before.name === suggestedName(before, taken))
    file.set(['name'], suggestedName(file.view, taken));
  return file.text;
}
