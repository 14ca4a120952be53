import { SINK_SQL_OPTIONS, sinkOptionsSchema } from '@tidegate/job';
import { dialectOf, isKeyed } from './dialect.ts';
import { SINK, type TaskFile, type TaskView } from './document.ts';
import { isFiles } from './files.ts';
import { mostCommon, sameName, tableText, targetText } from './names.ts';
import { ownDdlOf, setPreSql } from './sql.ts';

export interface Place {
  name: string;
  type: string;
}

/** Where a new task writes until its author says otherwise. */
export interface Home extends Place {
  database: string;
  /** The tables there that tasks write, and the source if it is there. */
  taken: readonly string[];
}

/** Data usually goes to another kind of system, and then to where the reader's other tasks write. */
export function suggestedPlace<P extends Place>(
  sinks: readonly P[],
  used: readonly string[],
  source?: Place,
): P | undefined {
  const likely = sinks.filter((sink) => !isKeyed(sink) && (!isFiles(sink) || sink.name === mostCommon(used)));
  const choices = [
    likely.filter(({ type }) => type !== source?.type),
    likely.filter(({ name }) => name !== source?.name),
    likely,
    sinks.filter((sink) => !isKeyed(sink)),
  ];
  const places = choices.find(({ length }) => length > 0) ?? [];
  const usual = mostCommon(used.filter((name) => places.some((place) => place.name === name)));
  const ofType = (wanted: string): P | undefined => places.find(({ type }) => type === wanted);
  // With no habit to go by, the warehouse is a less likely target, and an application's database the least.
  const paired = source?.type === 'impala' ? ofType('kudu') : undefined;
  return places.find(({ name }) => name === usual) ?? paired ?? ofType('clickhouse') ?? ofType('hive') ?? places[0];
}

/** Where the reader's other tasks write, else the source's namesake, else one that sounds like reports. */
export function suggestedDatabase(open: readonly string[], used: readonly string[], source = ''): string | undefined {
  return (
    mostCommon(used.filter((name) => open.includes(name))) ??
    open.find((name) => name === source) ??
    open.find((name) => /(^|_)(ads|dm|mart|reports?|analytics)(_|$)/i.test(name)) ??
    open.find((name) => name !== 'default') ??
    open[0]
  );
}

/** The source's name, numbered if another task writes that table. */
export function suggestedTable(home: Home, source: string): string {
  const isTaken = (table: string): boolean => home.taken.some((other) => sameName(other, table));
  const { folded, unquoted = folded } = dialectOf(home);
  const base = unquoted(source.replaceAll(/[^\p{L}\d_]/gu, '_'));
  let table = base;
  for (let number = 2; isTaken(table); number++) table = `${base}_${number}`;
  return table;
}

/** Files go to a folder of their own, apart from what is read. `open` are the folders that exist and may be written. */
export function suggestedFolder(
  open: readonly string[],
  used: readonly string[],
  mayWrite: (folder: string) => boolean,
): string {
  return mostCommon(used.filter(mayWrite)) ?? (mayWrite('export') ? undefined : open[0]) ?? 'export';
}

export const placeText = (place: Place, database: string, table: string): string =>
  isFiles(place) ? [database, table].filter(Boolean).join('/') : tableText(database, table, place);

export function chooseTarget(file: TaskFile, place: Place, database: string, table: string): void {
  const { name, type } = place;
  const { sink } = file.view;
  if (sink.type !== undefined && sink.type !== type) {
    // The other system would refuse them, and its form does not show them.
    for (const option of Object.keys(sink))
      if (
        !['type', 'name', 'from', 'connection', ...(isFiles(place) || isKeyed(place) ? [] : ['table'])].includes(
          option,
        ) &&
        !Object.hasOwn(sinkOptionsSchema.shape, option)
      )
        file.set([...SINK, option], undefined);
    // In another system a key means something else, or nothing.
    if (isKeyed(sink) || place.type === 'kafka' || (dialectOf(sink).needsKey && sink.mode !== 'upsert'))
      file.set([...SINK, 'key'], undefined);
    if (ownDdlOf(file.view) !== undefined) dropOwnDdl(file);
    if (!dialectOf(place).hasSql) for (const option of SINK_SQL_OPTIONS) file.set([...SINK, option], undefined);
  }
  file.set([...SINK, 'type'], type);
  file.set([...SINK, 'connection'], name);
  if (isKeyed(place)) return file.set([...SINK, 'keep_replaced'], undefined);
  file.set([...SINK, isFiles(place) ? 'path' : 'table'], placeText(place, database, table) || undefined);
  if (isFiles(place) && !isFiles(sink)) file.set([...SINK, 'format'], 'parquet');
}

/** A hash for each row, named by its key; or in Kafka, a topic. */
export function suggestKeys(file: TaskFile, prefix: string, key: readonly string[] = ['id']): void {
  if (file.view.sink.type === 'kafka')
    return file.set([...SINK, 'topic'], prefix.replaceAll(/[^\w.-]/g, '_') || undefined);
  file.set([...SINK, 'key'], [prefix, ...key.map((column) => `{${column}}`)].join(':'));
  file.set([...SINK, 'data_type'], 'hash');
}

/** A suggested table has no bitmap or sketch, so the encodings go too. */
export function dropOwnDdl(file: TaskFile): void {
  setPreSql(file, { ddl: '' });
  for (const [name, { encoding }] of Object.entries(file.view.sink.columns))
    if (encoding) file.set([...SINK, 'columns', name, 'encoding'], undefined);
}

/** Whether rows are at stake that the `saved` task left alone. `deletes` is for an append whose `pre_sql` does. */
export function startsReplacing(saved: TaskView | undefined, { sink }: TaskView, deletes = false): boolean {
  if (isKeyed(sink) || (sink.mode !== 'overwrite' && sink.mode !== 'upsert' && !deletes)) return false;
  if (!saved || targetText(saved.sink) !== targetText(sink) || saved.sink.connection !== sink.connection) return true;
  if (sink.scope === 'all') return saved.sink.scope !== 'all';
  return saved.sink.mode === 'append' && saved.sink.pre_sql.length === 0;
}
