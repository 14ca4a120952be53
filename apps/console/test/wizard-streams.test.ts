import { connectors } from '@tidegate/connectors';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import * as z from 'zod';
import { taskTextOf } from '../src/tables/new-task.ts';
import { blankTask, chooseTable, edited } from '../src/wizard/model/defaults.ts';
import { REJECTS_SINK, SOURCE, TaskFile } from '../src/wizard/model/document.ts';
import { sourceTableOf } from '../src/wizard/model/names.ts';
import { chooseRecords, renameColumn, schemaTypeOf, setColumnType, setEventTime } from '../src/wizard/model/records.ts';
import { stepsOf } from '../src/wizard/model/steps.ts';
import { chooseRejects } from '../src/wizard/model/stream.ts';
import { chooseTarget, suggestKeys } from '../src/wizard/model/target.ts';
import { jobOf } from './jobs.ts';

const edit = (text: string, ...changes: ((file: TaskFile) => void)[]) =>
  changes.reduce((old, change) => edited(old, change, []), text);
const place = (type: string) => ({ name: type, type });
const into = (type: string) => (file) => chooseTarget(file, place(type), 'ods', 'clicks');
const fromTopic = (file) => chooseRecords(file, place('kafka'), 'clicks', true);
const fromTable =
  (type: string, database = 'shop') =>
  (file) => {
    const facts = { details: { kind: 'table', comment: null, rows: 1, bytes: 1, columns: [] }, partitions: [] };
    const ref = { datasource: type, database, table: 'orders' };
    chooseTable(file, { datasource: place(type), ref, facts, byPath: false, isNew: true });
  };
const STREAM = edit(blankTask('UTC'), fromTopic, (file) => setColumnType(file, 'at', 'timestamp'), into('clickhouse'));

it.each([
  ['clickhouse', { table: 'ods.clicks' }, { table: 'ods.clicks_rejects' }],
  ['hive', { table: 'ods.clicks', partition_by: ['dt'] }, { table: 'ods.clicks_rejects' }],
  [
    'file',
    { path: 'ods/clicks', format: 'parquet', partition_by: ['dt'] },
    { path: 'ods/clicks_rejects', format: 'json' },
  ],
])('makes a stream into %s, with its rejects beside it', (type, sink, rejects) => {
  const text = edit(STREAM, (file) => setEventTime(file, 'at'), into(type));
  expect(parse(text).sinks).toEqual([
    { type, connection: type, mode: 'append', ...sink },
    { type, connection: type, mode: 'append', from: 'rejects', ...rejects },
  ]);
  expect(jobOf(text).stream).toMatchObject({ every: 30 });
  expect(stepsOf(new TaskFile(text).view)).toEqual(['source', 'transform', 'target', 'batches', 'review']);
});

it('turns a scheduled task into a stream, and back', () => {
  const scheduled = edit(blankTask('UTC'), fromTable('hive'), into('clickhouse'));
  const stream = edit(scheduled, fromTopic, (file) => file.set(['max_lag', 'time'], '5m'));
  expect(jobOf(stream).stream).toBeDefined();
  expect(parse(edit(stream, fromTable('hive')))).toEqual(parse(scheduled));
});

it('leaves rejects where they were put, and adds none once they are declined', () => {
  const own = edit(STREAM, (file) => file.set([...REJECTS_SINK, 'table'], 'ods.bad'), into('hive'));
  expect(parse(own).sinks[1]).toMatchObject({ type: 'clickhouse', table: 'ods.bad' });
  for (const way of ['skip', 'fail'] as const)
    expect(parse(edit(STREAM, (file) => chooseRejects(file, way), into('hive'))).sinks).toHaveLength(1);
});

it('keeps all that has no form through an edit of a saved stream', () => {
  const saved = `name: clicks
max_lag: { megabytes: 5 } # ask before raising
sources:
  - { type: kafka, connection: kafka, topic: [ a, b* ], format: json, start: { offsets: { a-0: 7 } }, metadata: { at: offset } }
sinks:
  - { type: kudu, connection: kudu, table: t, mode: upsert, key: at, hash: { buckets: 2 } }
  - { type: kafka, connection: kafka, from: rejects, topic: dead }
`;
  expect(edited(saved, (file) => file.set(['stream', 'every'], '5s'))).toBe(`${saved}stream:\n  every: 5s\n`);
});

it.each([
  'sources: [{type: tail, connection: logs, path: a.log}]',
  'sources: [{type: kafka}]\nsinks: [{type: hive}, {type: file}]',
  'sources: [{type: kafka}]\nsinks: [{type: file, from: rejects}, {type: hive}]',
])('leaves this stream to the YAML view: %s', (text) => {
  const { shown, isStream } = new TaskFile(text);
  expect({ shown, isStream }).toEqual({ shown: undefined, isStream: true });
});

it('reads the same key into a column that is renamed', () => {
  const timed = edit(
    STREAM,
    (file) => file.set([...SOURCE, 'time_formats', 'at'], 'epoch_millis'),
    (file) => setEventTime(file, 'at'),
  );
  const [source] = parse(
    edit(
      timed,
      (file) => renameColumn(file, 'at', 'seen'),
      (file) => renameColumn(file, 'seen', 'time'),
    ),
  ).sources;
  expect([source.schema, source.fields, source.time_formats, source.event_time.field]).toEqual([
    { time: 'timestamp' },
    { time: '$.at' },
    { time: 'epoch_millis' },
    'time',
  ]);
});

it("spells a preview's types as a schema takes them", () => {
  expect(['int64', 'array<struct<int64:float64,n:int64>>', 'struct<unit price:int64>'].map(schemaTypeOf)).toEqual([
    'bigint',
    'array<struct<int64:double,n:bigint>>',
    'string',
  ]);
});

it('names the tables of Kudu, and a topic, as their connectors do', () => {
  const toKudu = edit(blankTask('UTC'), fromTable('impala'), into('kudu'));
  expect(jobOf(toKudu).sinks[0].config).toMatchObject({ table: 'impala::ods.clicks', scope: 'all' });
  for (const database of ['shop', '(kudu)'])
    expect(sourceTableOf(new TaskFile(edit(toKudu, fromTable('kudu', database))).view)).toEqual({
      datasource: 'kudu',
      database,
      table: 'orders',
    });
  const toKafka = edit(toKudu, (file) => (into('kafka')(file), suggestKeys(file, 'clicks')));
  expect(parse(toKafka).sinks).toEqual([{ type: 'kafka', connection: 'kafka', topic: 'clicks' }]);
});

it('gives whole databases a template and keys in Kudu', () => {
  const kudu = {
    names: 'impala::${database}.${table}',
    key: ['id'],
    ownKeys: [{ tables: 'shop.lines', key: ['id', 'n'] }],
  };
  const form = {
    name: 'all',
    timezone: 'UTC',
    cron: undefined,
    tables: ['shop.*'],
    exclude: [],
    database: 'unused',
    table: 'unused',
    way: 'whole' as const,
    cursor: '',
    fallback: '',
    repairs: false,
  };
  const text = taskTextOf({ ...form, source: place('impala'), sink: place('kudu'), kudu });
  expect(parse(text).sinks[0]).toMatchObject({
    table: kudu.names,
    key: ['id'],
    per_table: { 'shop.lines': { key: ['id', 'n'] } },
  });
  expect(jobOf(text).tableSet).toBeDefined();
});

it('has a form for every sink, also where its schema ends in a transform', () => {
  for (const { type, schema } of connectors.sinks.filter((sink) => ['kafka', 'kudu'].includes(sink.type)))
    expect(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }).required).toContain(
      type === 'kafka' ? 'topic' : 'table',
    );
});
