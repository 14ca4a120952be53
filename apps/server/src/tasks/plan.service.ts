import { tmpdir } from 'node:os';
import { Injectable } from '@nestjs/common';
import { connectors } from '@tidegate/connectors';
import { previewJob, previewTables, type Json, type MemoryKey } from '@tidegate/engine';
import { hasTables, TidegateError, typeName } from '@tidegate/job';
import type { Caller } from '../auth/caller.ts';
import { Database } from '../database/database.ts';
import { stored } from '../database/text.ts';
import { Connections } from '../datasources/connections.ts';
import { withinAMinute } from '../http/time-limit.ts';
import { withinGrants } from '../tables/spread.ts';
import { findTask } from './find-task.ts';
import { currentDefinition } from './save-task.ts';
import { onlyTaskIn } from './task-files.ts';
import { definitionOf, jobOf, occasionOf, reachOf, requireGrants } from './task-job.ts';
import { planSchema, type Plan, type PlanOccasion } from './tasks.schemas.ts';

/** Each takes a session, and a plan has a minute. */
const MAX_TABLES_ASKED = 300;

type Subject = { task: string } | { draft: string };
type PlanRequest = PlanOccasion & { keepGoing?: boolean | undefined };

@Injectable()
export class PlanService {
  constructor(
    private readonly database: Database,
    private readonly connections: Connections,
  ) {}

  /** Plans a stored task or a draft against the real source and target, and writes to neither. */
  async preview(caller: Caller, subject: Subject, request: PlanRequest): Promise<Plan> {
    try {
      return await this.plan(caller, subject, request);
    } catch (problem) {
      if (!request.keepGoing || !(problem instanceof TidegateError)) throw problem;
      return planSchema.parse({ parameters: {}, notes: [], sources: [], problem });
    }
  }

  private async plan(caller: Caller, subject: Subject, { date, parameters, keepGoing }: PlanRequest): Promise<Plan> {
    const { job, datasources, memories } = await this.database.inTenant(caller, async ({ db, audit }) => {
      const task = 'task' in subject ? await findTask(db, caller, subject.task, 'change Task') : undefined;
      const definition = task
        ? await currentDefinition(db, task)
        : definitionOf(onlyTaskIn('draft' in subject ? subject.draft : ''));
      const datasources = await db.datasource.findMany();
      const job = jobOf(definition, occasionOf(definition.settings, date, parameters), datasources, (row) =>
        this.connections.withPassword(row),
      );
      requireGrants(caller.member, 'you', await reachOf(job));
      // Planning runs a source's init_sql, so a draft's text is on record too.
      audit({
        action: 'task.planned',
        subject: { name: job.name },
        details: { parameters: job.parameters, draft: 'draft' in subject ? definition.text : undefined },
      });
      const memories =
        task && hasTables(job) ? await db.memory.findMany({ where: { taskId: task.id, kind: 'tables' } }) : [];
      return { job, datasources, memories };
    });
    const limitsOf = this.connections.limitsByName(datasources);
    const { sources, ...preview } = await withinAMinute((signal) => {
      const options = { connectors, workRoot: tmpdir(), signal, limitsOf, keepsGoing: keepGoing };
      if (!hasTables(job)) return previewJob(job, options);
      const recall = ({ resource }: MemoryKey): Promise<Json> =>
        Promise.resolve(stored(memories.find((row) => row.resource === resource)?.value ?? 'null'));
      return previewTables(
        job,
        { ...options, ...withinGrants(caller.member, 'you', job), journal: { recall }, maxAsked: MAX_TABLES_ASKED },
        1,
      );
    });
    return planSchema.parse({
      ...preview,
      isStream: job.stream !== undefined,
      problem: sources.flatMap(({ sinks }) => sinks).find(({ problem }) => problem)?.problem,
      sources: sources.map((source) => ({
        ...source,
        columns: source.columns.map(({ name, type }) => ({ name, type: typeName(type) })),
      })),
    });
  }
}
