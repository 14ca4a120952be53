import { TidegateError } from '@tidegate/job';
import { expect, test } from 'vitest';
import { load, newFolder, run } from '../harness.ts';
import { newDatabase } from '../sql-sinks.ts';
import { streamOfLog } from '../streams/records.ts';
import { sync } from '../tables-harness.ts';
import { afterFirstWrite, spoilWrite } from './faults.ts';
import { ALL, column, describeKudu, ID_AND_V, newKuduDatabase, newTarget, scanned, valuesOf } from './tables.ts';

const BY_DAY = { columns: [column('id', 'int32'), column('day', 'int32'), column('name', 'string')], key: ['id'] };
const DAYS = [
  [1, 1, 'm'],
  [2, 1, 'm'],
];

describeKudu("the kudu sink's guards", () => {
  test.each([
    ['insert', { mode: 'append' }],
    ['upsert', { mode: 'upsert' }],
    ['delete', ALL],
  ] as const)('G1 %s: a row that is lost without a word fails the read-back', async (operation, sink) => {
    const target = await newTarget(ID_AND_V, [[1, 0]]);
    spoilWrite(target.table, operation, (rows) => rows.slice(1));
    const { error } = await run(await target.job('SELECT unnest([2, 3]) id, 7 v', sink));
    expect([error?.code, await target.rows(), await target.tables()]).toEqual([
      'check_failed',
      ['1 0'],
      [target.table],
    ]);
  });

  test('G1 a value that an append alters on the way fails the read-back, and its row is named', async () => {
    const target = await newTarget(ID_AND_V, [[1, 0]]);
    spoilWrite(target.table, 'insert', (rows) => rows.map(([id, v]) => [id, id === 3 ? 8 : v]));
    const { error, notes } = await run(await target.job('SELECT unnest([2, 3]) id, 7 v', { mode: 'append' }));
    expect([error?.code, await target.rows()]).toEqual(['check_failed', ['1 0', '3 8']]);
    expect(notes.join()).toMatch(/id = 3 holds other values than the run wrote, and is left/);
  });

  test('an overwrite does not delete a row that leaves its scope during the load', async () => {
    const target = await newTarget(BY_DAY, DAYS);
    afterFirstWrite(target.table, () => target.write('upsert', [1, 2, 'moved']));
    await load(await target.job("SELECT 3 id, 1 AS day, 'new' AS name", { mode: 'overwrite', scope: { day: 1 } }));
    expect(await target.rows()).toEqual(['1 2 "moved"', '3 1 "new"']);
  });

  test('a second try of an overwrite does not take a key that has left its scope since the first', async () => {
    const target = await newTarget(BY_DAY, DAYS);
    afterFirstWrite(target.table, async () => {
      await target.write('upsert', [3, 2, 'moved']);
      throw new TidegateError('sink_failed', 'the answer was lost', { hint: 'Try again.', transient: true });
    });
    const job = await target.job("SELECT unnest([2, 3]) id, 1 AS day, 'new' AS name", {
      mode: 'overwrite',
      scope: { day: 1 },
    });
    expect([(await run(job)).error?.code, await target.rows()]).toEqual([
      'outside_scope',
      ['1 1 "m"', '2 1 "m"', '3 2 "moved"'],
    ]);
  });

  test('a scope that no row can meet deletes nothing, and NULL is in no range', async () => {
    const target = await newTarget(BY_DAY, DAYS);
    const row = "SELECT 3 id, NULL::INT AS day, 'new' AS name";
    for (const scope of [{ day: '1.5' }, { day: 2 ** 32 + 1 }, { name: { from: 'z', to: 'a' } }, { name: '' }])
      await load(await target.job(`${row} LIMIT 0`, { mode: 'overwrite', scope, allow_empty: true }));
    const everyDay = { mode: 'overwrite', scope: { day: { from: -(2 ** 40), to: 2 ** 40 } } };
    expect((await run(await target.job(row, everyDay))).error?.code).toBe('outside_scope');
    expect(await target.rows()).toEqual(['1 1 "m"', '2 1 "m"']);
  });

  test('two instants that share a wall clock are one key', async () => {
    const target = await newTarget();
    const rows = "SELECT unnest(['2026-10-25 00:30:00Z', '2026-10-25 01:30:00Z'])::TIMESTAMPTZ AS seen";
    const { error } = await run(await target.job(rows, { mode: 'upsert', key: 'seen' }, { timezone: 'Europe/Berlin' }));
    expect([error?.message, await target.tables()]).toEqual([expect.stringContaining('with the same key'), []]);
  });

  test('U3 the last record of a key wins in a stream, unless another sink would lose the earlier', async () => {
    const { connection, table, rows } = await newTarget(ID_AND_V);
    const [source, sink] = [{ schema: { id: 'int', v: 'int' } }, { type: 'kudu', connection, table, mode: 'upsert' }];
    const updates = [1, 2, 3].map((v) => ({ id: v % 2, v }));
    const alone = await streamOfLog(source, [sink]);
    await alone.send(updates);
    await alone.stop();
    expect(await rows()).toEqual(['0 2', '1 3']);
    const archive = { type: 'file', path: newFolder(), format: 'parquet', mode: 'append' };
    const archived = await streamOfLog(source, [sink, archive]);
    await expect(archived.send(updates)).rejects.toThrow('is replaced by a later record');
  });

  test.each([
    [{ mode: 'upsert' }, { bare: ['2'], coded: ['"b"'] }],
    [{ mode: 'append', ignore_existing: true }, { bare: ['2'] }],
  ])('a table that is copied whole keeps the key of %j, if it has its columns', async (sink, expected) => {
    const db = await newDatabase('postgres', 'CREATE TABLE bare (id int)', 'CREATE TABLE coded (c text PRIMARY KEY)');
    const { connection, database } = await newKuduDatabase();
    const tables = Object.keys(expected).map((name) => `${db.name}.${name}`);
    const job = {
      name: database,
      sources: [
        { type: 'postgres', connection: db.connection, tables, incremental: { cursor: 'at' }, fallback: 'reload' },
      ],
      sinks: [{ type: 'kudu', connection, database, key: 'id', ...sink }],
    };
    for (const change of [
      "INSERT INTO bare VALUES (1); INSERT INTO coded VALUES ('a')",
      "UPDATE bare SET id = 2; UPDATE coded SET c = 'b'",
    ]) {
      for (const statement of change.split(';')) await db.ask(statement);
      expect((await sync(job)).error).toBeNull();
    }
    for (const [name, rows] of Object.entries(expected))
      expect((await scanned(connection, `impala::${database}.${name}`)).map(valuesOf)).toEqual(rows);
  });
});
