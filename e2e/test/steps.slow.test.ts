import { connectors } from '@tidegate/connectors';
import { finishRun, missingInput, planRun, stageSplit, type Limits, type RunEvent } from '@tidegate/engine';
import type { RunReport } from '@tidegate/job';
import { describe, expect, test } from 'vitest';
import {
  APPENDED_ROWS,
  COUNT_DAY,
  DAY,
  LAYOUTS,
  NEW_ROWS,
  newDay,
  OLD_ROWS,
  ordersTable,
  OVERWRITE_DAY,
  rowsOf,
} from './fixtures.ts';
import { fileJob, newFolder, sql, workTables } from './harness.ts';
import { fenceAfter, steppedRun } from './stepped-run.ts';

const outcomeOf = ({ status, error, rows, checks, route }: RunReport) => ({ status, error, rows, checks, route });

test('the steps load a job, and may each be repeated', async () => {
  const table = await ordersTable();
  const sink = { ...OVERWRITE_DAY, check_sql: COUNT_DAY, post_sql: "SELECT 'p@ss'" };
  const run = await steppedRun(await fileJob(await newDay(), table, sink));
  const { job, options, nextWriter } = run;
  await run.stageAll();
  const events: RunEvent[] = [];
  const { outline, splits, finish } = await run.stageAll({ onEvent: (event) => events.push(event) });
  expect(JSON.stringify([outline, splits])).not.toContain('p@ss');
  expect((await finishRun(job, outline, splits.slice(1), options)).error?.message).toContain('must be staged once');

  const report = await finish();
  expect(report).toMatchObject({ status: 'succeeded', route: 'direct', rows: { read: 3, written: 3, rejected: 0 } });
  expect(outcomeOf(await finish())).toEqual(outcomeOf(report));
  expect(events).toContainEqual({ kind: 'statement', system: 'clickhouse', sql: "SELECT '***'" });
  expect(run.journal.saved.find((entry) => entry.publication?.state === 'confirmed')?.publication).toMatchObject({
    target: table,
    scope: `\`dt\` = '${DAY}'`,
    replacedRows: 2,
    keptUntil: expect.stringMatching(/Z$/),
    checks: report.checks,
  });
  expect((await planRun(job, options)).report.error?.code).toBe('publish_uncertain');

  await run.end();
  expect((await stageSplit(job, outline, splits[0]!.work, nextWriter, options)).staged).toBeUndefined();
  expect((await finish()).status).toBe('failed');
  expect([await rowsOf(table), await workTables(table)]).toEqual([NEW_ROWS, []]);
});

describe('stopped at each of its writes, and called again, finishRun', () => {
  test.each([
    ['publishes every sink once', COUNT_DAY, 'succeeded', 6, [APPENDED_ROWS, NEW_ROWS]],
    ['restores every sink', `select 0`, 'check_failed', 0, [OLD_ROWS, OLD_ROWS]],
  ])('%s', async (_, check_sql, status, written, rows) => {
    const tables = [await ordersTable(), await ordersTable(LAYOUTS['part of a partition'])] as const;
    const document = await fileJob(await newDay(), tables[0], { mode: 'append' });
    document.sinks.push(...(await fileJob('', tables[1], { ...OVERWRITE_DAY, check_sql })).sinks);
    const run = await steppedRun(document);
    const { finish } = await run.stageAll();

    // Each call gets one write further than the last, unless it has less left to do.
    let report: RunReport;
    for (let [times, states] = [0, '']; ; times++) {
      report = await finish({ fence: fenceAfter(times) });
      if (report.status !== 'cancelled') break;
      const reached = run.journal.saved.filter(({ publication }) => publication);
      const now = [...new Set(reached.map((entry) => entry.resource + entry.publication?.state))].join();
      if (now !== states && now.split(',').length > 1) times = 0;
      states = now;
    }
    expect(report).toMatchObject({ status, rows: { read: 3, written } });
    expect(report.checks.filter(({ name }) => name === 'rows' || name === 'check_sql')).toHaveLength(3);
    expect(outcomeOf(await finish())).toEqual(outcomeOf(report));
    await run.end();
    expect(await Promise.all(tables.map((table) => rowsOf(table)))).toEqual(rows);
    expect([...(await workTables(tables[0])), ...(await workTables(tables[1]))]).toEqual([]);
    for (const kept of await workTables(tables[1], true))
      expect(await sql(`SELECT count() FROM ads.${kept}`)).toEqual(['2']);
  });
});

test('a step has one source open at a time, with its own limits, and none while it waits for a lock', async () => {
  const tables = [await ordersTable(), await ordersTable()];
  const parts = await Promise.all(tables.map(async (table) => fileJob(await newDay(), table, OVERWRITE_DAY)));
  const run = await steppedRun({
    name: 'two',
    sources: parts.map(({ sources }, at) => ({ ...sources[0], name: `s${at}` })),
    sinks: parts.map(({ sinks }, at) => ({ ...sinks[0], from: `s${at}` })),
  });
  for (const source of run.job.sources) source.datasource = source.name;
  let open = 0;
  const [openBefore, checked] = [new Set<number>(), new Set<string>()];
  const file = connectors.sources.find(({ type }) => type === 'file')!;
  const counting: typeof file = {
    ...file,
    async open(config, context) {
      openBefore.add(open++);
      const source = await file.open(config, context);
      const close = source.close.bind(source);
      return Object.assign(source, { close: () => close().finally(() => open--) });
    },
  };
  const lock = run.journal.lock.bind(run.journal);
  run.journal.lock = (...args) => (openBefore.add(open), lock(...args));
  const limitsOf = (datasource: string): Limits => ({
    session: () => Promise.resolve(() => Promise.resolve()),
    spareSession: () => Promise.resolve(undefined),
    checkAddress() {},
    checkPath: () => void checked.add(datasource),
  });

  const { finish } = await run.stageAll({ connectors: { ...connectors, sources: [counting] }, limitsOf });
  expect((await finish()).rows).toEqual({ read: 6, written: 6, rejected: 0 });
  expect([[...openBefore], [...checked], open]).toEqual([[0], ['s0', 's1'], 0]);
  await run.end();
});

test('missingInput names what has not arrived', async () => {
  const missingIn = async (path: string) => {
    const { job, options } = await steppedRun(await fileJob(path, 'ads.unused'));
    return missingInput(job, options);
  };
  expect(await missingIn(`${newFolder()}/late`)).toContain('late');
  expect(await missingIn(await newDay())).toBeUndefined();
});
