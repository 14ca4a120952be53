import { Injectable } from '@nestjs/common';
import { hasTables, TidegateError } from '@tidegate/job';
import type { Caller } from '../auth/caller.ts';
import { Database } from '../database/database.ts';
import { withinAMinute } from '../http/time-limit.ts';
import { requirePlacement } from '../pools/placement.ts';
import { Drafts } from './drafts.ts';
import { findTask } from './find-task.ts';
import { currentDefinition } from './save-task.ts';
import { onlyTaskIn } from './task-files.ts';
import { definitionOf, jobOf, occasionOf, reachOf, requireGrants } from './task-job.ts';
import { planSchema, type Plan, type PlanOccasion } from './tasks.schemas.ts';

type Subject = { task: string } | { draft: string };
type PlanRequest = PlanOccasion & { keepGoing?: boolean | undefined };

@Injectable()
export class PlanService {
  constructor(
    private readonly database: Database,
    private readonly drafts: Drafts,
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
    const { tenantId } = caller;
    const { memories, ...admitted } = await this.database.inTenant(caller, async ({ db, audit }) => {
      const task = 'task' in subject ? await findTask(db, caller, subject.task, 'change Task') : undefined;
      const definition = task
        ? await currentDefinition(db, task)
        : definitionOf(onlyTaskIn('draft' in subject ? subject.draft : ''));
      const datasources = await db.datasource.findMany();
      const occasion = occasionOf(definition.settings, date, parameters);
      const job = jobOf(definition, occasion, datasources);
      requireGrants(caller.member, 'you', await reachOf(job));
      await requirePlacement(db, tenantId, job, definition.settings, datasources);
      // Planning runs a source's init_sql, so a draft's text is on record too.
      audit({
        action: 'task.planned',
        subject: { name: job.name },
        details: { parameters: job.parameters, draft: 'draft' in subject ? definition.text : undefined },
      });
      const memories =
        task && hasTables(job) ? await db.memory.findMany({ where: { taskId: task.id, kind: 'tables' } }) : [];
      return { tenantId, definition, occasion, datasources, memories };
    });
    return withinAMinute((signal) =>
      this.drafts.plan(admitted, { member: caller.member, memories, keepGoing }, signal),
    );
  }
}
