import { readTaskSettings } from '@tidegate/job/task';
import { expect, it } from 'vitest';
import { blankTask, chooseTable, edited } from '../src/wizard/model/defaults.ts';
import { TaskFile } from '../src/wizard/model/document.ts';
import { sourceTableOf } from '../src/wizard/model/names.ts';
import { chooseRerun, rerunOf, type RerunChoice } from '../src/wizard/model/reruns.ts';
import { cursorColumns, guessedKey, splitColumns, windowColumns } from '../src/wizard/model/suggestions.ts';
import { chooseTarget, suggestKeys } from '../src/wizard/model/target.ts';
import { setKey } from '../src/wizard/model/tracking.ts';
import { jobOf as wholeJobOf } from './jobs.ts';

const columns = (types) =>
  Object.entries<string>(types).map(([name, type]) => ({ name, type, comment: null, partition: false }));
const ORDERS = {
  kind: 'table',
  comment: null,
  rows: 1,
  bytes: 1,
  columns: columns({
    amount: 'decimal(10,2)',
    id: 'bigint(20) unsigned',
    updated_by: 'int(11)',
    note: 'varchar(9)',
    dt: 'date',
    created_at: 'datetime',
    modified: 'datetime(3)',
    ts: 'timestamp',
  }),
  key: ['id'],
  indexed: ['id', 'dt'],
  stamped: ['ts'],
};

const edit = (text: string, ...changes: ((file: TaskFile) => void)[]) =>
  changes.reduce((old, change) => edited(old, change, []), text);
const into = (type: string) => (file) => chooseTarget(file, { name: type, type }, 'ads', 'orders');
const by = (choice: RerunChoice) => (file) => chooseRerun(file, choice);
const from = (type: string, database = 'shop', table = 'orders') => {
  const [ref, facts] = [
    { datasource: type, database, table },
    { details: ORDERS, partitions: [] },
  ];
  const datasource = { name: type, type };
  return edit(
    blankTask('UTC'),
    (file) => chooseTable(file, { datasource, ref, facts, byPath: false, isNew: true }),
    into('clickhouse'),
  );
};

function jobOf(text: string) {
  const { sources, sinks } = wholeJobOf(text);
  return { source: sources[0]!.config as Record<string, unknown>, sink: sinks[0]!.config };
}

const WAYS = [
  { kind: 'all' },
  { kind: 'append', dating: undefined },
  { kind: 'window', column: 'created_at', days: 3 },
  { kind: 'incremental', cursor: 'ts', key: undefined },
  { kind: 'compare', key: ['id'] },
] satisfies RerunChoice[];

it('ranks columns by what the catalog, their names and their types say', () => {
  const names = (suggestions) => suggestions.map(({ name }) => name).join(' ');
  expect(names(cursorColumns(ORDERS))).toBe('ts modified created_at id dt amount updated_by');
  expect(names(splitColumns(ORDERS))).toMatch(/^id dt .* modified ts$/);
  expect(names(windowColumns(ORDERS))).toBe('created_at dt');
  const view = { columns: columns({ LRSJ: 'DATE', GXSJ: 'TIMESTAMP(6)', ACCIDENT_ID: 'NUMBER(10,0)' }) };
  expect([names(cursorColumns(view)), guessedKey(view, 'V_ACCIDENTS')]).toEqual([
    'GXSJ LRSJ ACCIDENT_ID',
    ['ACCIDENT_ID'],
  ]);
});

it('gives the same job for a way, whichever was chosen before it', () => {
  for (const way of WAYS) {
    const direct = edit(from('mysql'), by(way));
    expect(rerunOf(new TaskFile(direct).view)).toBe(way.kind);
    for (const before of [...WAYS, { kind: 'day', column: 'dt', columns: ['dt'] } satisfies RerunChoice]) {
      if (before.kind === 'day' && way.kind === 'append') continue;
      const text = edit(from('mysql'), by(before), by(way));
      expect([jobOf(text), readTaskSettings(text)], `${before.kind} to ${way.kind}`).toEqual([
        jobOf(direct),
        readTaskSettings(direct),
      ]);
    }
  }
});

it('reads and replaces the same days in a window', () => {
  const { source, sink } = jobOf(edit(from('mysql'), by(WAYS[2]!)));
  const days = { created_at: { from: '2026-03-07', to: '2026-03-11' } };
  expect([source['filter'], sink.scope]).toEqual([days, days]);
});

it('follows a cursor often and compares every night, where the target can', () => {
  const text = edit(from('mysql'), by(WAYS[3]!));
  expect(readTaskSettings(text)).toMatchObject({ interval: '5m', catchesUp: true, compare: { repair: true } });
  expect(jobOf(text).sink).toMatchObject({ mode: 'upsert', check_sql: [] });
  const toPostgres = edit(text, into('postgres'));
  expect([jobOf(toPostgres).sink.mode, readTaskSettings(toPostgres).compare]).toEqual(['upsert', undefined]);
  expect(rerunOf(new TaskFile(edit(text, into('hive'))).view)).toBeUndefined();
  const comparing = edit(text, by(WAYS[4]!), (file) => setKey(file, undefined));
  expect(readTaskSettings(comparing).tracking).toBe('compare');
});

it('writes keys to Redis with no mode, and gets one back for a table', () => {
  const text = edit(from('mysql'), by(WAYS[3]!), (file) => (into('redis')(file), suggestKeys(file, 'orders', ['id'])));
  expect(jobOf(text).sink).toMatchObject({ template: 'orders:{id}', data_type: 'hash' });
  expect(jobOf(edit(text, into('mysql'))).sink).toMatchObject({ mode: 'overwrite', scope: 'all' });
});

it.each([
  ['postgres', 'public', 'Orders', 'public."Orders"'],
  ['oracle', 'HR', 'emp', 'HR."emp"'],
  ['mysql', 'shop', 'Order lines', 'shop.`Order lines`'],
])('names a table as %s reads it', (type, database, table, written) => {
  const { view } = new TaskFile(from(type, database, table));
  expect([view.source.table, sourceTableOf(view)]).toEqual([written, { datasource: type, database, table }]);
});
