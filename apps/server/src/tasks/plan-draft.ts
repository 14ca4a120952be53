import type { Membership } from '@tidegate/access';
import { previewJob, previewTables, type Json, type LookOptions, type MemoryKey } from '@tidegate/engine';
import { hasTables, typeName, type Job } from '@tidegate/job';
import type { Memory } from '../database/generated/client.ts';
import { stored } from '../database/text.ts';
import { withinGrants } from '../tables/spread.ts';
import { planSchema, type Plan } from './tasks.schemas.ts';

/** Each takes a session, and a plan has a minute. */
const MAX_TABLES_ASKED = 300;

export interface PlanAim {
  /** Each table that a pattern finds is held to this member's grants. */
  member: Membership;
  memories: Pick<Memory, 'resource' | 'value'>[];
  keepGoing: boolean | undefined;
}

export async function planDraft(job: Job, { member, memories, keepGoing }: PlanAim, given: LookOptions): Promise<Plan> {
  const options = { ...given, keepsGoing: keepGoing };
  const recall = ({ resource }: MemoryKey): Promise<Json> =>
    Promise.resolve(stored(memories.find((row) => row.resource === resource)?.value ?? 'null'));
  const { sources, ...preview } = await (hasTables(job)
    ? previewTables(
        job,
        { ...options, ...withinGrants(member, 'you', job), journal: { recall }, maxAsked: MAX_TABLES_ASKED },
        1,
      )
    : previewJob(job, options));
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
