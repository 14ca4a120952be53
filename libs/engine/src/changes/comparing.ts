// Whether a run compares key ranges. `onlyChecks` reads the job as written, since it is asked before any source is opened.
import { compareSchema, type CompareOptions, type Job } from '@tidegate/job';
import * as z from 'zod';
import type { CompiledChain } from '../chain/compile.ts';

const trackedSchema = z.object({ incremental: z.unknown().optional(), compare: compareSchema.optional() });

/** Whether this run only compares that source with its targets, and so may write nothing to them. */
export function onlyChecks(job: Pick<Job, 'compare' | 'sources'>, sourceAt: number): boolean {
  const { incremental, compare } = trackedSchema.safeParse(job.sources[sourceAt]?.config).data ?? {};
  return job.compare === 'check' || (compare?.repair === false && (job.compare !== undefined || !incremental));
}

/** Set where this run compares key ranges, in place of reading every row or following a cursor. */
export function comparisonOf({ job }: { job: Job }, chain: CompiledChain): CompareOptions | undefined {
  const tracked = chain.nodes.flatMap(({ table }) => chain.descriptions.get(table)?.tracking ?? []);
  const options = tracked.find(({ compare, cursor }) => compare && (job.compare || !cursor))?.compare;
  const asked = options ?? (job.compare && compareSchema.parse({}));
  return asked && { ...asked, repair: asked.repair && job.compare !== 'check' };
}
