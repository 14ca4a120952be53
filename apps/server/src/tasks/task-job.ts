import { mayUse, mayUseFreeSql, type Direction, type Membership } from '@tidegate/access';
import { connectors } from '@tidegate/connectors';
import type { StepAccess } from '@tidegate/engine';
import { ANY_NAME, type Steps, type Job } from '@tidegate/job';
import {
  intervalLabel,
  readTaskJob,
  readTaskSettings,
  scheduledTimeOf,
  defaultInterval,
  parseInterval,
  type DraftPart,
  type Interval,
  type TaskSettings,
} from '@tidegate/job/task';
import type { Db } from '../database/database.ts';
import type { Datasource, Task, TaskVersion } from '../database/generated/client.ts';
import { forbidden } from '../http/errors.ts';
import { refuseUnstorable } from '../http/storable.ts';
import { launchMarkOf } from '../imports/launch-mark.ts';
import { membershipOf, WITH_GRANTS, WITH_USER } from '../tenants/membership.ts';

/** A task file, read as far as it can be without an interval. */
export interface Definition {
  text: string;
  settings: TaskSettings;
  part?: DraftPart | undefined;
}

/** What one run of a task is for. */
export interface Occasion {
  interval: Interval;
  scheduledAt: Date;
  given: Record<string, string>;
}

export function definitionOf(text: string, part?: DraftPart): Definition {
  const settings = readTaskSettings(text, part);
  refuseUnstorable(settings);
  return { text, settings, part };
}

export function versionOf(db: Db, taskId: string, number: number): Promise<TaskVersion> {
  return db.taskVersion.findUniqueOrThrow({ where: { taskId_number: { taskId, number } } });
}

export function occasionOf(
  settings: TaskSettings,
  date: string | undefined,
  given: Record<string, string> = {},
): Occasion {
  const interval = date === undefined ? defaultInterval(settings, new Date()) : parseInterval(settings, date);
  return { interval, scheduledAt: scheduledTimeOf(settings, interval), given };
}

/** By default the job holds no password, which is enough to judge it. */
export function jobOf(
  { text, settings, part }: Definition,
  { interval, scheduledAt, given }: Occasion,
  stored: readonly Datasource[],
  connectionOf = ({ connection }: Datasource): unknown => connection,
): Job {
  const datasources = new Map(
    stored.map((row) => [
      row.name,
      { type: row.type, connection: settings.datasources.includes(row.name) ? connectionOf(row) : undefined },
    ]),
  );
  const job = readTaskJob({ text, part, interval, scheduledAt, parameters: given, datasources }, connectors);
  if (job.stream) return job;
  // Tells one interval's append from another's, also where the job names no date.
  const launch = launchMarkOf(text);
  const label = launch ? (launch.load ?? scheduledAt.toISOString()) : intervalLabel(settings, interval);
  const pools = Object.fromEntries(stored.flatMap(({ name, pool }) => (pool === null ? [] : [[name, pool]])));
  return { ...job, pools, load: launch?.load, parameters: { ...job.parameters, interval: label } };
}

export type Reach = (StepAccess & { datasource: string; direction: Direction })[];

/** What each source and then each sink would touch. A step with no datasource touches nothing. */
export async function reachOf(job: Job): Promise<Reach> {
  if (!job.tableSet) return reachOfSteps(job);
  const samples = await Promise.all(job.tableSet.samples.map(reachOfSteps));
  // As patterns, which a grant covers only if it covers every name that they may match.
  return JSON.parse(JSON.stringify(samples.flat()).replaceAll(ANY_NAME, '*')) as Reach;
}

async function reachOfSteps({ sources, sinks }: Steps): Promise<Reach> {
  const reach: Reach = [];
  for (const { type, name, datasource, config, tables } of sources) {
    if (datasource === undefined) continue;
    const checks = sinks.filter((sink) => sink.sources[0] === name).flatMap((sink) => sink.config.check_sql);
    const queries = checks.flatMap((check) => (typeof check === 'string' ? [] : [check.source]));
    for (const connector of connectors.sources.filter((candidate) => candidate.type === type))
      reach.push({ datasource, direction: 'read', ...(await connector.access(config, queries, tables)) });
  }
  for (const { datasource, path } of sources.flatMap(({ schemaFile }) => schemaFile ?? [])) {
    for (const connector of connectors.sources.filter(({ type }) => type === 'file'))
      reach.push({ datasource, direction: 'read', ...(await connector.access({ connection: {}, path }, [])) });
  }
  for (const { type, datasource, config } of sinks) {
    if (datasource === undefined) continue;
    for (const connector of connectors.sinks.filter((candidate) => candidate.type === type))
      reach.push({ datasource, direction: 'write', ...(await connector.access(config)) });
  }
  return reach;
}

/** `who` begins the refusal: `you`, or the owner. */
export function requireGrants(member: Membership, who: string, reach: Reach): void {
  for (const { datasource, direction, reads, writes, freeSql } of reach) {
    if (!mayUse(member, datasource, direction))
      throw forbidden(
        `${who} may not ${direction} the datasource ${datasource}`,
        'Ask an admin of the tenant for a grant.',
      );
    // A sink's checks may read back the table that it loads.
    const othersRead = reads.filter(
      (read) => !writes.some(({ database, table }) => database === read.database && table === read.table),
    );
    for (const [verb, tables] of [
      ['write', writes],
      ['read', othersRead],
    ] as const) {
      const closed = tables.find(({ database }) => !mayUse(member, datasource, verb, database));
      if (closed)
        throw forbidden(
          `${who} may not ${verb} ${closed.database}.${closed.table} in the datasource ${datasource}`,
          `Ask an admin of the tenant for a grant to ${verb} ${closed.database}.`,
        );
    }
    if (freeSql.length > 0 && !mayUseFreeSql(member))
      throw forbidden(
        `${who} may not run free-form SQL, and ${freeSql[0]}`,
        'Write it with plain functions on granted tables, or ask an admin of the tenant for the free-form SQL grant.',
      );
  }
}

type Owned = Pick<Task, 'tenantId' | 'ownerId'>;

export async function ownerOf(db: Db, { tenantId, ownerId }: Owned): Promise<{ member: Membership; who: string }> {
  const owner = await db.member.findUniqueOrThrow({
    where: { tenantId_userId: { tenantId, userId: ownerId } },
    include: { ...WITH_GRANTS, ...WITH_USER },
  });
  return { member: membershipOf(owner), who: `the task's owner, ${owner.user.email},` };
}

/** A task runs with its owner's grants, whoever edits or starts it. */
export async function requireOwnersGrants(db: Db, task: Owned, reach: Reach): Promise<void> {
  const { member, who } = await ownerOf(db, task);
  requireGrants(member, who, reach);
}
