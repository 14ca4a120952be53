import type { CompareOptions, Incremental, Job } from '@tidegate/job';
import type { SourceDescription } from '../contract/index.ts';

interface Tracked {
  incremental?: Incremental;
  compare?: CompareOptions;
}

const trackedBy = ({ sources }: Job): Tracked => (sources[0]?.config ?? {}) as Tracked;
const upsertsOf = ({ sinks }: Job): Job['sinks'] => sinks.filter(({ config }) => config.mode === 'upsert');

export function tracksChanges(job: Job): boolean {
  const { incremental, compare } = trackedBy(job);
  return incremental !== undefined || compare !== undefined;
}

export const makesDemands = (job: Job): boolean => tracksChanges(job) || upsertsOf(job).length > 0;

export const appendsByCursor = (job: Job): boolean =>
  trackedBy(job).incremental !== undefined && job.sinks.some(({ config }) => config.mode === 'append');

const missingIn = ({ columns }: SourceDescription, names: readonly string[]): string | undefined =>
  names.find((wanted) => !columns.some(({ name }) => name.toLowerCase() === wanted.toLowerCase()));

/** A sink's key is in the target's names, so it tells nothing where steps or rules may have changed them. */
const upsertKeysOf = (job: Job): string[] =>
  upsertsOf(job).flatMap(({ config }) =>
    job.transforms.length === 0 && Object.keys(config.columns).length === 0 ? (config.key ?? []) : [],
  );

export const lacksUpsertKey = (job: Job, description: SourceDescription): boolean =>
  missingIn(description, upsertKeysOf(job)) !== undefined;

/** What the job needs and the table lacks, to follow "it has": `no column updated_at`. */
export function lackOf(job: Job, description: SourceDescription): string | undefined {
  const { incremental, compare } = trackedBy(job);
  const stated = incremental?.key ?? compare?.key;
  const missing = missingIn(description, [incremental?.cursor ?? [], stated ?? [], upsertKeysOf(job)].flat());
  if (missing !== undefined) return `no column ${missing}`;
  const needsKey = compare !== undefined || upsertsOf(job).some(({ config }) => config.key === undefined);
  return needsKey && !stated && !description.key?.length ? 'no primary key' : undefined;
}
