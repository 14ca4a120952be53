import { INPUT_TABLE, TidegateError, type Job } from '@tidegate/job';
import {
  allFinished,
  type Connectors,
  type DeclaredColumn,
  type RecordLimits,
  type Transform,
} from '../contract/index.ts';
import type { Target } from './workspace.ts';

type Picking = (columns: DeclaredColumn[]) => DeclaredColumn[] | undefined;

/** The columns that a step lets through under their own names. Undefined if it needs others, or renames any. */
function passedBy(
  transform: Extract<Transform, { pick: unknown }>,
  config: unknown,
  columns: DeclaredColumn[],
): ReturnType<Picking> {
  try {
    const picked = transform.pick(config, columns);
    if (picked.some(({ name, from }) => name.toLowerCase() !== from.toLowerCase())) return undefined;
    // As the step spells them, which is how the records do.
    return picked.flatMap(({ name, from }) =>
      columns.filter((own) => own.name === from).map((own) => ({ ...own, name })),
    );
  } catch (error) {
    if (error instanceof TidegateError) return undefined;
    throw error;
  }
}

/** Undefined unless the step `from` is the source, or only picks some of its columns. */
function pickingOf(job: Job, connectors: Connectors, source: string, from: string): Picking | undefined {
  if (from === source) return (columns) => columns;
  const step = job.transforms.find(({ name }) => name === from);
  const transform = connectors.transforms.find(({ type }) => type === step?.type);
  if (!step || !transform || !('pick' in transform) || step.tables[INPUT_TABLE] !== source) return undefined;
  return (columns) => passedBy(transform, step.config, columns);
}

/** Those of the one table that takes a source's values as they are. */
export async function declaredColumnsFor(
  job: Job,
  connectors: Connectors,
  source: string,
  targets: readonly Target[],
): Promise<DeclaredColumn[] | undefined> {
  const answers = await allFinished(
    targets.map(async ({ from, sink }) => {
      const picking = pickingOf(job, connectors, source, from);
      const columns = picking && (await sink.declaredColumns?.());
      return columns && picking(columns);
    }),
  );
  const [only, other] = answers.filter((columns) => columns !== undefined);
  return other ? undefined : only;
}

/** Any step may pass a time on, but after one a name may mean another column. */
export function recordLimitsFor(job: Job, source: string, targets: readonly Target[]): Promise<RecordLimits[]> {
  const keeping = targets.filter(({ readsRejects, at }) => !readsRejects && job.sinks[at]?.sources.includes(source));
  return allFinished(
    keeping.map(async ({ from, sink }) => {
      const limits = (await sink.recordLimits?.()) ?? {};
      return from === source ? limits : { timeDigits: limits.timeDigits };
    }),
  );
}
