import {
  defaultInterval,
  intervalAt,
  intervalLabel,
  intervalsBetween,
  intervalsOfTick,
  type Interval,
  type TaskSettings,
} from '@tidegate/job/task';
import type { Db } from '../database/database.ts';
import type { Task } from '../database/generated/client.ts';
import { coveredStarts, lastCatchUp, LONGEST_INTERVAL_MS } from '../runs/coverage.ts';
import { WHOLE_TABLE } from '../runs/publications.ts';
import { refuseIfStream } from '../streams/find-stream.ts';
import { currentDefinition } from '../tasks/save-task.ts';
import { versionOf } from '../tasks/task-job.ts';
import { stateOf, type Evidence } from './interval-state.ts';
import type { IntervalState, Range, Standing } from './overview.schemas.ts';

/** A day of minutes fits. */
const MAX_INTERVALS = 1500;

/** Nothing from this instant on should have been loaded yet. */
function dueUntil({ nextTickAt }: Task, settings: TaskSettings): Date {
  const { end } = defaultInterval(settings, new Date());
  const next = nextTickAt && intervalsOfTick(settings, nextTickAt)[0];
  return next && next.start < end ? next.start : end;
}

/** Nothing is missing from before the task was created, unless a run has reached back further. */
async function expectedSince(db: Db, { id }: Task): Promise<Date> {
  const { createdAt } = await versionOf(db, id, 1);
  const first = await db.run.findFirst({ where: { taskId: id }, orderBy: { intervalStart: 'asc' } });
  return first && first.intervalStart < createdAt ? first.intervalStart : createdAt;
}

/** The last run of each sort for each interval, however often that was loaded. The last to end comes first. */
function evidenceWithin(db: Db, { id }: Task, { start, end }: Interval): Promise<Evidence[]> {
  return db.$queryRaw<Evidence[]>`
    SELECT run.*, rows.* FROM (
      SELECT DISTINCT ON ("intervalStart", "intervalEnd", kind, status, "rolledBack", "subjectId")
        id, kind, status, "rolledBack", "intervalStart", "intervalEnd", "rowsWritten", "startedAt", "finishedAt", "catchesUp",
        CASE WHEN kind <> 'load' THEN "subjectId" END AS "subjectId"
      FROM "Run" WHERE "taskId" = ${id}::uuid AND "tableName" IS NULL AND kind::text NOT IN ('compare', 'repair') AND "intervalEnd" > ${start}
        AND "intervalStart" > ${new Date(start.getTime() - LONGEST_INTERVAL_MS)} AND "intervalStart" < ${end}
      ORDER BY "intervalStart", "intervalEnd", kind, status, "rolledBack", "subjectId", "finishedAt" DESC
    ) AS run, LATERAL (
      SELECT count(*) > 0 AS "hasRows", coalesce(bool_or("isReplaced"), false) AS "isReplaced",
        coalesce(bool_or("isReplaced" AND "nextSnapshotBy" IS DISTINCT FROM ${id}::uuid), false) AS "isWiped"
      FROM (
        SELECT NOT run."catchesUp" AND EXISTS (
          SELECT FROM "Publication" AS later
          WHERE later.resource = own.resource AND later."scopeHash" IN (own."scopeHash", ${WHOLE_TABLE})
            AND later.number > own.number AND later."rolledBackBy" IS NULL) AS "isReplaced",
          CASE WHEN own."scopeHash" IN (${WHOLE_TABLE}) THEN (
            SELECT (SELECT "taskId" FROM "Run" AS next WHERE next.id = later."runId") FROM "Publication" AS later
            WHERE later.resource = own.resource AND later."scopeHash" = own."scopeHash"
              AND later.number > own.number AND later."rolledBackBy" IS NULL
            ORDER BY later.number LIMIT 1) END AS "nextSnapshotBy"
        FROM "Publication" AS own WHERE own."runId" = run.id AND own."rolledBackBy" IS NULL
      ) AS published
    ) AS rows
    ORDER BY "finishedAt" DESC, id DESC`;
}

export async function intervalStates(db: Db, task: Task, { from, to }: Range): Promise<IntervalState[]> {
  refuseIfStream(task, 'intervals');
  const { settings } = await currentDefinition(db, task);
  const intervals = intervalsBetween(settings, from, to, MAX_INTERVALS);
  const [first, last] = [intervals[0], intervals.at(-1)];
  if (!first || !last) return [];
  const byStart = new Map(intervals.map(({ start, end }) => [start.getTime(), { end, runs: [] as Evidence[] }]));
  // Runs from before the task's unit or zone was changed.
  const misfits: Evidence[] = [];
  for (const run of await evidenceWithin(db, task, { start: first.start, end: last.end })) {
    const slot = byStart.get(run.intervalStart.getTime());
    (slot?.end.getTime() === run.intervalEnd.getTime() ? slot.runs : misfits).push(run);
  }
  const covered = misfits.length > 0 ? await coveredStarts(db, task, intervals) : new Set<number>();
  const due = dueUntil(task, settings);
  const since = await expectedSince(db, task);
  const catchUp = settings.catchesUp ? await lastCatchUp(db, task.id) : undefined;
  return intervals.map(({ start, end }): IntervalState => {
    const blank = start >= due ? 'not_due' : end <= since ? 'before_first' : 'missing';
    const own = {
      label: intervalLabel(settings, { start, end }),
      ...stateOf(byStart.get(start.getTime())?.runs ?? [], blank),
    };
    if (own.rows !== null || own.state === 'running' || own.state === 'queued') return own;
    if (catchUp && end <= catchUp.startedAt && own.state !== 'before_first')
      return { ...own, state: 'matched', note: 'caught_up', runId: own.runId ?? catchUp.id };
    if (!covered.has(start.getTime())) return own;
    const others = misfits.filter((run) => run.intervalStart < end && run.intervalEnd > start);
    const { state, runId } = stateOf(others, blank);
    return { ...own, state, runId, note: 'other_unit' };
  });
}

export async function standingOf(db: Db, task: Task): Promise<Standing> {
  const { settings } = await currentDefinition(db, task);
  const backfills = await db.$queryRaw<Standing['backfills']>`
    SELECT "backfillId" AS id, min("interval") AS "from", max("interval") AS "to", count(*)::int AS runs,
      count(*) FILTER (WHERE "finishedAt" IS NULL)::int AS "left"
    FROM "Run" WHERE "backfillId" IN (
      SELECT "backfillId" FROM "Run" WHERE "taskId" = ${task.id}::uuid AND status IN ('waiting', 'queued', 'running'))
    GROUP BY 1 ORDER BY 2`;
  return {
    isDeleted: task.liveName === null,
    latest: intervalLabel(settings, defaultInterval(settings, new Date())),
    firstNotDue: intervalLabel(settings, intervalAt(settings, dueUntil(task, settings))),
    backfills,
  };
}
