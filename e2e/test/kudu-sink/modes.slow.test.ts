import { connectors } from '@tidegate/connectors';
import { checkAgain, FolderJournal } from '@tidegate/engine';
import { newRunId, readJob } from '@tidegate/job';
import { describe, expect, test, vi } from 'vitest';
import { KuduTable } from '../../../libs/connectors/src/kudu/client/table.ts';
import { cappedAt, newContext } from '../conformance/context.ts';
import { sinkSuite } from '../conformance/sink-suite.ts';
import { load, newFolder, plan, run } from '../harness.ts';
import { newDatabase } from '../sql-sinks.ts';
import { publishedBy, rollBack, steppedRun } from '../stepped-run.ts';
import { catchUp, goodIn, Numbers, streamOf } from '../streams/numbers.ts';
import { ALL, column, describeKudu, ID_AND_V, newTarget } from './tables.ts';

const kuduSink = connectors.sinks.find(({ type }) => type === 'kudu')!;
const OLD = [
  [1, 0],
  [2, 0],
];
const ROWS = 'SELECT unnest([2, 3]) id, 7 v';
const BY_DAY = { columns: [column('id', 'int32'), column('day', 'int32'), column('v', 'int32')], key: ['id'] };
const DAYS = [
  [1, 1, 0],
  [2, 1, 0],
  [3, 2, 0],
  [4, null, 0],
];
const DAY_1 = { mode: 'overwrite', scope: { day: 1 } };

describeKudu('the kudu sink', () => {
  describe('conforms', () =>
    sinkSuite(kuduSink, {
      declaresKey: true,
      async target() {
        const { connection, table, rows, leftovers } = await newTarget(
          { columns: [column('id', 'int8')], key: ['id'] },
          [[1]],
        );
        return { options: { connection, table }, ids: rows, leftovers };
      },
    }));

  test('U1 an append of a key that is there writes nothing, unless it may pass over it', async () => {
    const target = await newTarget(ID_AND_V, OLD);
    expect((await run(await target.job(ROWS, { mode: 'append' }))).error?.message).toContain(
      'already has a row with id = 2',
    );
    expect(await target.rows()).toEqual(['1 0', '2 0']);
    const job = await target.job(ROWS, { mode: 'append', ignore_existing: true });
    expect((await load(job)).notes.join()).toContain('1 of the rows are passed over');
    expect((await run(job)).error?.code).toBe('repeated_append');
    expect([await target.rows(), await target.tables()]).toEqual([['1 0', '2 0', '3 7'], [target.table]]);
  });

  test('U4 an upsert sends NULLs and keeps unmapped columns, which an overwrite resets', async () => {
    const others = [column('kept', 'string'), column('given', 'string', { default: 'default', isNullable: false })];
    const target = await newTarget({ columns: [...ID_AND_V.columns, ...others], key: ['id'] }, [[5, 7, 'a', 'b']]);
    const rows = 'SELECT unnest([5, 6]) id, NULL::INT v';
    await load(await target.job(rows, { mode: 'upsert' }));
    expect(await target.rows()).toEqual(['5 NULL "a" "b"', '6 NULL NULL "default"']);
    await load(await target.job(rows, ALL));
    expect(await target.rows()).toEqual(['5 NULL NULL "default"', '6 NULL NULL "default"']);
  });

  test('an overwrite never touches a row outside its scope', async () => {
    const target = await newTarget(BY_DAY, DAYS);
    const before = await target.rows();
    for (const [rows, message] of [
      ['SELECT 5 id, 2 AS day, 7 v', 'a row with day = 2, outside the scope'],
      ['SELECT 5 id, NULL::INT AS day, 7 v', 'a row with day = NULL, outside the scope'],
      ['SELECT 3 id, 1 AS day, 7 v', 'with id = 3 lies outside the scope'],
      ['SELECT 4 id, 1 AS day, 7 v', 'with id = 4 lies outside the scope'],
    ]) {
      const { error } = await run(await target.job(rows, DAY_1));
      expect(error).toMatchObject({ code: 'outside_scope', message: expect.stringContaining(message) });
    }
    expect((await run(await target.job('SELECT 5 id, 7 v', DAY_1))).error?.message).toContain('does not fill');
    expect((await run(await target.job(`${ROWS}, 1 AS day LIMIT 0`, DAY_1))).error?.code).toBe('empty_source');
    expect(await target.rows()).toEqual(before);

    await load(await target.job('SELECT unnest([2, 5]) id, 7 v', { ...DAY_1, columns: { day: { value: 1 } } }));
    expect(await target.rows()).toEqual(['2 1 7', '3 2 0', '4 NULL 0', '5 1 7']);
    const cleared = { mode: 'overwrite', allow_empty: true };
    await load(await target.job(`${ROWS}, 1 AS day LIMIT 0`, { ...cleared, scope: { day: null } }));
    await load(await target.job(`${ROWS}, 1 AS day LIMIT 0`, { ...cleared, scope: { day: { from: 2, to: 9 } } }));
    expect([await target.rows(), await target.leftovers()]).toEqual([['2 1 7', '5 1 7'], []]);
  });

  test('an overwrite is rolled back, with its unmapped columns and bytes that are not UTF-8', async () => {
    const columns = [...BY_DAY.columns, column('text', 'string')];
    const target = await newTarget(
      { columns, key: ['id'] },
      DAYS.map((row) => [...row, Buffer.of(0xff, 0)]),
    );
    const before = await target.rows();
    const job = await target.job('SELECT unnest([2, 5]) id, 1 AS day, 7 v', DAY_1);
    const first = await publishedBy(job);
    expect([first.record.replacedRows, await target.kept()]).toEqual([2, [expect.any(String)]]);
    const second = await publishedBy(await target.job('SELECT 9 id, 1 AS day, 9 v', DAY_1));
    expect((await rollBack(job, first, second)).error?.message).toContain('has replaced some of the same rows');
    expect((await rollBack(job, second)).error).toBeNull();

    await target.write('upsert', [1, 3, 3]);
    expect((await rollBack(job, first)).error?.message).toContain('id = 1 now belongs to a row outside its scope');
    await target.write('delete', [1]);
    expect((await rollBack(job, first)).error).toBeNull();
    expect([await target.rows(), await target.tables()]).toEqual([before, [target.table]]);
  });

  test('replaced rows go once they expire, or at once', async () => {
    const target = await newTarget(ID_AND_V, OLD);
    await load(await target.job(ROWS, { ...ALL, keep_replaced: '1h' }));
    expect(await target.kept()).toHaveLength(1);
    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 7200_000);
    await load(await target.job(ROWS, { ...ALL, keep_replaced: 0 })).finally(() => clock.mockRestore());
    expect(await target.tables()).toEqual([target.table]);
  });

  test('G1 checking again finds a value that has changed in the scope', async () => {
    const target = await newTarget(BY_DAY, DAYS);
    const job = await target.job(`SELECT unnest([1, 5]) id, 1 AS day, 7 v`, DAY_1);
    const { record } = await publishedBy(job);
    const read = readJob({ text: JSON.stringify(job), fileName: 'job.json' }, connectors);
    const options = {
      connectors,
      journal: new FolderJournal(newFolder()),
      workRoot: newFolder(),
      runId: newRunId(),
      scopes: [record.scope],
    };
    await target.write('upsert', [3, 2, 8]);
    expect((await checkAgain(read, options)).status).toBe('succeeded');
    await target.write('upsert', [5, 1, 8]);
    expect((await checkAgain(read, options)).status).toBe('check_failed');
  });

  test('columns are renamed, filled, left out and added', async () => {
    const db = await newDatabase('postgres', 'CREATE TABLE t (v int, n int PRIMARY KEY, hidden int[])');
    const target = await newTarget();
    const columns = { id: { from: 'n' }, v: { if_null: 9 }, hidden: { omit: true }, origin: { value: 'x' } };
    const sources = [{ type: 'postgres', connection: db.connection, table: 't' }];
    const job = await target.job('SELECT 1', { mode: 'upsert', columns }, { sources });
    await db.ask("INSERT INTO t VALUES (NULL, 1, '{1}')");
    await load(job);
    await db.ask('ALTER TABLE t ADD added text');
    await db.ask("INSERT INTO t VALUES (3, 2, '{1}', 'new')");
    await load(job);
    expect(await target.rows()).toEqual(['1 9 "x" NULL', '2 3 "x" "new"']);
    await db.ask('ALTER TABLE t ALTER v TYPE bigint');
    expect(JSON.stringify(await load(job))).toContain('cannot change the type');
    await db.ask('UPDATE t SET v = 2147483648');
    expect((await run(job)).error?.code).toBe('value_does_not_fit');
  });

  test("follows a cursor, by the source's primary key", async () => {
    const db = await newDatabase('postgres', 'CREATE TABLE t (v int, at int NOT NULL, id int PRIMARY KEY)');
    const target = await newTarget();
    const source = {
      type: 'postgres',
      connection: db.connection,
      table: 't',
      incremental: { cursor: 'at', lookback: 0 },
    };
    const job = { ...(await target.job('SELECT 1', { mode: 'upsert' })), sources: [source] };
    await db.ask('INSERT INTO t VALUES (0, 1, 1), (0, 2, 2), (0, 3, 4)');
    await load(job);
    await db.ask('UPDATE t SET v = NULL, at = 9 WHERE id = 2');
    expect((await load(job)).rows.read).toBeLessThan(3);
    expect(await target.rows()).toEqual(['1 0 1', '2 NULL 9', '4 0 3']);
    const other = await newTarget({
      ...ID_AND_V,
      columns: [column('id', 'int32'), column('at', 'int32', { isNullable: false }), column('v', 'int32')],
      key: ['id', 'at'],
    });
    const refused = await run({ ...(await other.job('SELECT 1', { mode: 'upsert' })), sources: [source] });
    expect(refused.error?.message).toContain("the primary key [id, at], and the source's is [id]");
  });

  test('a small upsert asks for its own keys only, and a large one for lists of them', async () => {
    const target = await newTarget();
    const rows = (where: string, v: number) =>
      `SELECT (n % 300)::VARCHAR a, n // 300 b, ${v} v FROM range(60000) t(n) WHERE ${where}`;
    await load(await target.job(rows('true', 0), { mode: 'append', key: ['a', 'b'] }));
    const table = await target.client.openTable(target.table);
    await expect.poll(async () => (await table.statistics()).rows, { timeout: 60_000 }).toBe(60_000n);
    const scans = vi.spyOn(KuduTable.prototype, 'scan');
    const listSizes = async (where: string, v: number) => {
      scans.mockClear();
      await load(await target.job(rows(where, v), { mode: 'upsert' }));
      const own = scans.mock.calls
        .map(([, options]) => options)
        .filter(({ columns, limit }) => columns.includes('a') && !limit);
      return own.map(({ predicates = [] }) =>
        Math.max(...predicates.map((one) => ('oneOf' in one ? one.oneOf.length : Infinity))),
      );
    };
    expect(await listSizes('n IN (0, 301, 59999)', 1)).toEqual(Array.from({ length: 6 }, () => 1));
    expect(await listSizes('n % 7 = 3', 2)).toHaveLength(8);
    scans.mockRestore();
    const ends = (await target.rows()).map((row) => row.at(-1));
    expect(['0', '1', '2'].map((v) => ends.filter((end) => end === v).length)).toEqual([51_426, 3, 8571]);
  });

  test.each(['append', 'upsert'])('a stream in mode %s loads each record once', async (mode) => {
    const { connection, table, rows, tables } = await newTarget();
    const numbers = new Numbers(45);
    const { reports } = await catchUp(numbers, streamOf([{ type: 'kudu', connection, table, mode, key: 'n' }]));
    expect(reports.map((report) => report.rows.written).slice(0, 3)).toEqual([18, 18, 5]);
    expect([await rows(), await tables()]).toEqual([goodIn(0, 45).map(String).toSorted(), [table]]);
  });

  test('the catalog hides work tables', async () => {
    const target = await newTarget(ID_AND_V, OLD);
    await load(await target.job(ROWS, ALL));
    const kudu = connectors.datasources.find(({ type }) => type === 'kudu')!;
    const catalog = await kudu.open(kudu.schema.parse(target.connection), newContext());
    const listed = await catalog.tables(target.table.slice('impala::'.length, -2)).finally(() => catalog.close());
    expect([listed, (await target.kept()).length]).toEqual([['t'], 1]);
  });

  test('two runs that both find the table missing load the same one', async () => {
    const target = await newTarget();
    const runs = [];
    for (const id of [1, 2]) {
      const stepped = await steppedRun(
        await target.job(`SELECT ${id} id`, { mode: 'overwrite', scope: { id }, key: 'id' }),
      );
      runs.push({ stepped, staged: await stepped.stageAll() });
    }
    for (const { stepped, staged } of runs) {
      expect((await staged.finish()).error).toBeNull();
      await stepped.end();
    }
    expect([await target.rows(), await target.tables()]).toEqual([['1', '2'], [target.table]]);
  });

  test('the plan states the guarantee and writes nothing', async () => {
    const target = await newTarget();
    const preview = JSON.stringify(await plan(await target.job(ROWS, { ...ALL, key: 'id' })));
    expect(preview).toContain('Readers see a mix of old and new rows during the load');
    expect(preview).toContain('PARTITION BY HASH (id) PARTITIONS 4');
    expect(await target.tables()).toEqual([]);
  });

  test('declares its columns by the names that fill them, in one session', async () => {
    const others = [column('v', 'string', { isNullable: false }), column('c', 'int32'), column('o', 'int32')];
    const { connection, table } = await newTarget({ columns: [column('id', 'int32'), ...others], key: ['id'] });
    const columns = { id: { from: 'n' }, v: { if_null: '' }, c: { value: 1 }, o: { omit: true } };
    const { limits, sessions } = cappedAt(1);
    const config = kuduSink.schema.parse({ connection, table, mode: 'upsert', columns });
    const declared = await (await kuduSink.open(config, { ...newContext(), limits })).declaredColumns?.();
    expect(declared?.map(({ name, isRequired, maxBytes }) => [name, Boolean(isRequired), maxBytes])).toEqual([
      ['n', true, undefined],
      ['v', false, 65_536],
    ]);
    expect(sessions).toEqual({ open: 0, most: 1 });
  });
});
