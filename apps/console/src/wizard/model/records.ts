// The columns that a source of records makes of its JSON.
import { SOURCE, type TaskFile, type TaskView } from './document.ts';
import { topicOf } from './endless.ts';
import type { Place } from './target.ts';
import { stopTracking } from './tracking.ts';

export type Typing = 'schema' | 'avsc' | 'table';

const BY_COLUMN = ['schema', 'fields', 'time_formats'] as const;
const OF_JSON = [...BY_COLUMN, 'avsc', 'finer_times', 'unknown_keys', 'event_time'];

export const typingOf = ({ source }: TaskView): Typing =>
  source.schema ? 'schema' : source['avsc'] === undefined ? 'table' : 'avsc';

export function setTyping(file: TaskFile, typing: Typing): void {
  for (const option of ['schema', 'avsc']) if (option !== typing) file.set([...SOURCE, option], undefined);
}

export function setRecordFormat(file: TaskFile, format: string): void {
  if (format !== 'json') for (const option of OF_JSON) file.set([...SOURCE, option], undefined);
  file.set([...SOURCE, 'format'], format);
}

/** A socket has no `topic`. With `isNew`, what was said of another topic's records goes. */
export function chooseRecords(file: TaskFile, { name, type }: Place, topic: string | undefined, isNew: boolean): void {
  const { source } = file.view;
  if (source.type !== type) {
    stopTracking(file);
    file.set(SOURCE, { type, name: source.name });
  }
  file.set([...SOURCE, 'connection'], name);
  if (topic !== undefined) {
    file.set([...SOURCE, 'topic'], topic);
    file.set([...SOURCE, 'topic_pattern'], undefined);
  }
  if (isNew && topic !== topicOf(source)) {
    for (const option of OF_JSON) file.set([...SOURCE, option], undefined);
    file.set(['sinks', 0, 'columns'], undefined);
  }
  if (source.type !== type) file.set([...SOURCE, 'format'], topic === undefined ? 'lines' : 'json');
}

const HIVE_NAMES = new Map(
  Object.entries({
    int32: 'int',
    int64: 'bigint',
    uint64: 'decimal(20,0)',
    float64: 'double',
    instant: 'timestamp_ltz',
  }),
);

/** A preview's type as `schema` spells it. An object with keys that it cannot spell is kept as its JSON. */
export const schemaTypeOf = (type: string): string =>
  /^[\w<>,:()]+$/.test(type) ? type.replaceAll(/\b\w+\b(?!:)/g, (word) => HIVE_NAMES.get(word) ?? word) : 'string';

/** The column keeps its place, and goes on reading the key that it read. */
export function renameColumn(file: TaskFile, from: string, to: string): void {
  const { source } = file.view;
  if (!to || Object.hasOwn(source.schema ?? {}, to)) return;
  const key = /^[a-z_]\w*$/i.test(from) ? `$.${from}` : `$['${from.replaceAll(/['\\]/g, '\\$&')}']`;
  const options = { ...source, fields: { [from]: key, ...source.fields } };
  for (const option of BY_COLUMN) {
    const entries = Object.entries(options[option] ?? {}).map(([name, value]) => [name === from ? to : name, value]);
    if (entries.length > 0) file.set([...SOURCE, option], Object.fromEntries(entries));
  }
  if (source.event_time?.field === from) file.set([...SOURCE, 'event_time', 'field'], to);
}

export function removeColumn(file: TaskFile, name: string): void {
  for (const option of BY_COLUMN) file.set([...SOURCE, option, name], undefined);
  if (file.view.source.event_time?.field === name) file.set([...SOURCE, 'event_time'], undefined);
}

export const isTimeColumn = (type: string): boolean => /^(timestamp|date)/i.test(type);

export function setColumnType(file: TaskFile, name: string, type: string): void {
  const was = file.view.source.schema?.[name] ?? '';
  file.set([...SOURCE, 'schema', name], type);
  if (isTimeColumn(was) && !isTimeColumn(type)) file.set([...SOURCE, 'time_formats', name], undefined);
}

export const PARTITIONS = { day: { dt: 'yyyy-MM-dd' }, hour: { dt: 'yyyy-MM-dd', hour: 'HH' } } as const;

export function setEventTime(file: TaskFile, field: string): void {
  if (!field) return file.set([...SOURCE, 'event_time'], undefined);
  const columns = file.view.source.event_time?.columns ?? PARTITIONS.day;
  file.set([...SOURCE, 'event_time', 'field'], field);
  file.set([...SOURCE, 'event_time', 'columns'], columns);
}
