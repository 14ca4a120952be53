import { Injectable } from '@nestjs/common';
import { failureOfTables, type SchemaChange } from '@tidegate/job';
import { raiseAlert } from '../alerts/raise.ts';
import { SYSTEM } from '../audit/actor.ts';
import { Database, type Db, type Work } from '../database/database.ts';
import type { Prisma, Run } from '../database/generated/client.ts';
import { stored } from '../database/text.ts';
import { CANCELLED, endRun } from '../runs/end-run.ts';
import { findingColumns, findingsOf } from '../runs/findings.ts';
import { appendLog, failureLines } from '../runs/log-lines.ts';
import type { Failure } from '../runs/run-view.ts';
import { ACTIVE } from '../runs/status.ts';
import { leftOutOf, standingOfTables, tablesOf } from './table-runs.ts';

/** A parent's row is read for every list, so it keeps only so many of its tables' findings and failures. */
const MAX_SUMMED = 100;
const RERUN = 'Rerun the failed tables, which leaves the others alone.';

const isOverdue = ({ tablesUntil }: Run): boolean => tablesUntil !== null && tablesUntil <= new Date();

async function stopTables({ db, signal }: Work, { id: parentId }: Run): Promise<void> {
  await db.run.updateMany({
    where: { parentId, status: 'queued' },
    data: { status: 'cancelled', isCancelled: true, error: JSON.stringify(CANCELLED), finishedAt: new Date() },
  });
  const stopped = await db.run.updateManyAndReturn({
    where: { parentId, status: 'running', isCancelled: false },
    data: { isCancelled: true },
    select: { id: true },
  });
  for (const { id } of stopped) signal(`stop ${id}`);
  signal(`run ${parentId}`);
}

async function sumsOf(db: Db, parent: Run): Promise<Prisma.RunUpdateInput> {
  const { rows } = await standingOfTables(db, parent);
  const children = await db.run.findMany({
    where: { parentId: parent.id },
    select: { route: true, cursors: true, comparisons: true },
    orderBy: { tableName: 'asc' },
  });
  const findings = children.map(findingsOf);
  const comparisons = findings.flatMap((own) => own.comparisons).toSorted((a, b) => b.differing - a.differing);
  return {
    rowsRead: rows?.read,
    rowsWritten: rows?.written,
    rowsRejected: rows?.rejected,
    route: children.find(({ route }) => route !== null)?.route,
    ...findingColumns({
      cursors: findings.flatMap(({ cursors }) => cursors).slice(0, MAX_SUMMED),
      comparisons: comparisons.slice(0, MAX_SUMMED),
    }),
  };
}

async function vanishedIn(db: Db, run: Run): Promise<string[]> {
  return (await leftOutOf(db, run)).filter(({ status }) => status === 'vanished').map(({ table }) => table);
}

/** A lost right looks the same as a dropped table, and the run succeeds, so someone must hear of it once. */
async function newlyVanished(db: Db, run: Run): Promise<string[]> {
  const vanished = await vanishedIn(db, run);
  if (vanished.length === 0) return [];
  const { id, taskId } = run;
  const before = await db.run.findFirst({
    where: { taskId, id: { lt: id }, tablesAtOnce: { not: null }, tableName: null, onlyFailed: false },
    orderBy: [{ taskId: 'desc' }, { id: 'desc' }],
  });
  const known = new Set(before ? await vanishedIn(db, before) : []);
  return vanished.filter((table) => !known.has(table));
}

async function conclude(work: Work, parent: Run): Promise<void> {
  const { db } = work;
  const tables = await tablesOf(db, parent);
  const failures = tables.flatMap(({ table, status, error }) =>
    error && status !== 'cancelled' ? [failureLines(error, ({ message }) => `${table}: ${message}`)] : [],
  );
  await appendLog(db, parent, failures.slice(0, MAX_SUMMED).flat());
  const run = await db.run.update({ where: { id: parent.id }, data: await sumsOf(db, parent) });

  const changes = await db.schemaChange.findMany({
    where: { run: { parentId: run.id }, isRepeated: false },
    orderBy: { id: 'asc' },
    take: MAX_SUMMED,
  });
  const cancelled = tables.filter(({ status }) => status === 'cancelled').length;
  const timedOut: Failure = {
    code: 'timed_out',
    message: `the run took longer than the task's timeout, with ${cancelled} tables not done`,
    hint: `Raise the timeout or the parallelism. ${RERUN}`,
  };
  const isCutShort = cancelled > 0 && !run.isCancelled && isOverdue(run);
  const ended = await endRun(work, run, isCutShort ? timedOut : failureOfTables(tables, RERUN));
  const vanished = await newlyVanished(db, run);
  if (changes.length + vanished.length > 0)
    await raiseAlert(work, ended, 'schema', {
      changes: changes.map(({ change }) => stored<SchemaChange>(change)),
      vanished,
    });
}

/** Looks after runs whose tables are at work. All that it needs is in Postgres, so any scheduler may do it. */
@Injectable()
export class Parents {
  constructor(private readonly database: Database) {}

  /** Stops the tables of a run that is cancelled or out of time, and ends a run whose tables have all ended. */
  async tend(): Promise<void> {
    const due = await this.database.system.$queryRaw<Pick<Run, 'id'>[]>`
      SELECT id FROM "Run" AS parent WHERE status = 'running' AND "tablesAtOnce" IS NOT NULL
        AND ("isCancelled" OR "tablesUntil" <= now()
          OR NOT EXISTS (SELECT FROM "Run" WHERE "parentId" = parent.id AND status IN ('queued', 'running')))`;
    for (const { id } of due) {
      await this.database.asSystem(SYSTEM, async (work) => {
        const { db } = work;
        const locked = await db.$executeRaw`
          SELECT FROM "Run" WHERE id = ${id}::uuid AND status = 'running' FOR NO KEY UPDATE SKIP LOCKED`;
        if (locked === 0) return;
        const parent = await db.run.findUniqueOrThrow({ where: { id } });
        if (parent.isCancelled || isOverdue(parent)) await stopTables(work, parent);
        if ((await db.run.count({ where: { parentId: id, status: { in: ACTIVE } } })) === 0)
          await conclude(work, parent);
      });
    }
  }
}
