import type { Job } from '@tidegate/job';
import { intervalLabel } from '@tidegate/job/task';
import { withoutAddress } from '../audit/actor.ts';
import type { Db, Work } from '../database/database.ts';
import type { Datasource, Prisma, Run, Task } from '../database/generated/client.ts';
import { sha256 } from '../database/text.ts';
import { conflict } from '../http/errors.ts';
import { HELD_NOTE, heldTask, refuseIfHeld } from '../restores/held.ts';
import {
  definitionOf,
  jobOf,
  reachOf,
  versionOf,
  type Definition,
  type Occasion,
  type Reach,
} from '../tasks/task-job.ts';
import { COMPARISON_KINDS } from './kinds.ts';
import { appendLog } from './log-lines.ts';
import { ACTIVE } from './status.ts';

export const MAX_ACTIVE_RUNS = 50_000;

export type RunDraft = Omit<Prisma.RunCreateManyInput, 'startedBy'>;

/** A version of a task, with what is needed to make its jobs. */
export interface Blueprint {
  task: Task;
  version: number;
  definition: Definition;
  datasources: Datasource[];
}

export function datasourcesOf(db: Db, tenantId: string, { settings }: Definition): Promise<Datasource[]> {
  return db.datasource.findMany({ where: { tenantId, name: { in: settings.datasources } } });
}

export async function blueprintOf(db: Db, task: Task, version = task.version): Promise<Blueprint> {
  const definition = definitionOf((await versionOf(db, task.id, version)).definition);
  return { task, version, definition, datasources: await datasourcesOf(db, task.tenantId, definition) };
}

/** Equal for runs that replace the same rows of the same table. The table's lock is what makes all the others safe. */
function scopeKeysOf({ sinks, parameters }: Job, reach: Reach): string[] {
  const stored = sinks.filter(({ datasource }) => datasource !== undefined);
  return reach
    .filter(({ direction }) => direction === 'write')
    .map(({ datasource, writes: [table] }, at) => {
      const config = stored[at]?.config;
      const { mode, scope, pre_sql } = config ?? {};
      // Grants see only the top of a path, which may go on to name the run's date.
      const place = config && 'path' in config ? config.path : table;
      const rows = mode === 'append' ? parameters['interval'] : (scope ?? pre_sql);
      return sha256(JSON.stringify([datasource, place, rows])).slice(0, 32);
    });
}

/** A load as far as the task's settings tell. `describeLoad` completes it. */
export function bareLoad(
  { task, version, definition: { settings } }: Blueprint,
  { interval, scheduledAt, given }: Occasion,
): RunDraft & Pick<Run, 'scopeKeys'> {
  const isWaiting =
    settings.wait_for !== undefined && (settings.wait_for.partition || settings.wait_for.tasks.length > 0);
  return {
    tenantId: task.tenantId,
    taskId: task.id,
    taskName: task.name,
    version,
    scheduledAt,
    given,
    kind: 'load',
    trigger: 'manual',
    status: isWaiting ? 'waiting' : 'queued',
    interval: intervalLabel(settings, interval),
    intervalStart: interval.start,
    intervalEnd: interval.end,
    parameters: {},
    queue: settings.queue,
    priority: settings.priority,
    tracking: settings.tracking,
    catchesUp: settings.catchesUp,
    // Each run starts from where the last one left the table, so they all take turns.
    scopeKeys: settings.tracking ? [task.id] : [],
  };
}

/** Throws if the task cannot be read with these parameters. */
export async function describeLoad(
  blueprint: Blueprint,
  occasion: Occasion,
): Promise<{ draft: RunDraft; reach: Reach }> {
  const job = jobOf(blueprint.definition, occasion, blueprint.datasources);
  const reach = await reachOf(job);
  const { interval: _, ...parameters } = job.parameters;
  const bare = bareLoad(blueprint, occasion);
  // Which tables a pattern writes is not known yet, so the runs of such a task all take turns.
  const scopeKeys = job.tableSet ? [blueprint.task.id] : [...bare.scopeKeys, ...scopeKeysOf(job, reach)];
  return { draft: { ...bare, parameters, scopeKeys }, reach };
}

/** What turns the draft of a load into that of a comparison. */
export function comparing({ task, definition }: Blueprint, how: NonNullable<Job['compare']>): Partial<RunDraft> {
  if (definition.settings.tracking) return { kind: COMPARISON_KINDS[how], status: 'queued' };
  throw conflict(
    `${task.name} reads all of its rows in each run, and has no key ranges to compare`,
    'Check one of its runs again, or give its source `incremental` or `compare`.',
  );
}

/** A check or a rollback of a load. It has the load's version and parameters, and takes turns with loads of its scope. */
export function followUp(kind: 'check' | 'rollback', load: Run, { queue }: Task): RunDraft {
  const { tenantId, taskId, taskName, version, interval, intervalStart, intervalEnd, scheduledAt, scopeKeys } = load;
  return {
    tenantId,
    taskId,
    taskName,
    version,
    interval,
    intervalStart,
    intervalEnd,
    scheduledAt,
    scopeKeys,
    kind,
    queue,
    given: load.given as Prisma.InputJsonObject,
    parameters: load.parameters as Prisma.InputJsonObject,
    subjectId: load.id,
    tableName: load.tableName,
    table: load.table,
    tracking: load.tracking,
    trigger: 'manual',
    status: 'queued',
    priority: 0,
  };
}

export async function requireRoom(db: Db, tenantId: string, more: number): Promise<void> {
  if ((await db.run.count({ where: { tenantId, status: { in: ACTIVE }, parentId: null } })) + more <= MAX_ACTIVE_RUNS)
    return;
  throw conflict(
    `a tenant may have at most ${MAX_ACTIVE_RUNS} runs that have not ended`,
    'Wait for some, or cancel them.',
    'too_many_runs',
  );
}

/** The drafts are of one task. A tick that has its run already is passed over. */
export async function startRuns({ db, actor, audit, signal }: Work, drafts: readonly RunDraft[]): Promise<Run[]> {
  const held = await heldTask(db, drafts[0]?.taskId);
  // Ticks queue up, so that no interval is left out.
  if (held && actor.kind !== 'schedule') refuseIfHeld(held);
  const data = drafts.map((draft) => ({ ...draft, startedBy: withoutAddress(actor) }));
  const runs = await db.run.createManyAndReturn({ data, skipDuplicates: true });
  for (const {
    id,
    tenantId,
    taskName,
    kind,
    trigger,
    version,
    interval,
    parameters,
    subjectId,
    backfillId,
    appendAgain,
  } of runs) {
    const details = { kind, trigger, version, interval, parameters, subjectId, backfillId, appendAgain };
    audit({ tenantId, action: 'run.triggered', subject: { id, name: taskName }, details });
  }
  if (held) for (const run of runs) await appendLog(db, run, [HELD_NOTE]);
  signal('dispatch');
  return runs;
}
