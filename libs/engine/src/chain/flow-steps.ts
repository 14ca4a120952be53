import type { Job } from '@tidegate/job';
import type { Connectors } from '../contract/index.ts';

/** The names of some steps, with those of all the steps that they may read. */
export function lineageOf({ transforms }: Pick<Job, 'transforms'>, names: readonly string[]): Set<string> {
  const lineage = new Set(names);
  for (const { name, tables } of transforms.toReversed())
    if (lineage.has(name)) for (const read of Object.values(tables)) lineage.add(read);
  return lineage;
}

/** The job's sinks by flow, as their places among the sinks. Sinks that share a source share one reading of it. Those of rejects come last. */
export function sinksByFlow({ sources, sinks }: Job): number[][] {
  let flows = sources.map(({ name }) => [name]);
  for (const sink of sinks) {
    const joined = flows.filter((flow) => flow.some((name) => sink.sources.includes(name)));
    flows = flows.flatMap((flow) => (flow === joined[0] ? [joined.flat()] : joined.includes(flow) ? [] : [flow]));
  }
  return flows
    .map((flow) => sinks.flatMap((sink, at) => (sink.sources.some((name) => flow.includes(name)) ? [at] : [])))
    .map((flow) => flow.toSorted((a, b) => Number(!!sinks[a]?.readsRejects) - Number(!!sinks[b]?.readsRejects)))
    .filter((flow) => flow.length > 0);
}

/** What reads this source's segments with DuckDB, if anything does. */
export function whatNeedsParquet(job: Job, connectors: Connectors, source: string): string | undefined {
  if (job.verify === 'full') return '`verify: full`';
  const sinks = job.sinks.filter(({ sources }) => sources.includes(source));
  const flow = sinksByFlow(job).find((places) =>
    job.sinks.some((sink, at) => places.includes(at) && sinks.includes(sink)),
  );
  const names = lineageOf(
    job,
    job.sinks.filter((_, at) => flow?.includes(at)).map(({ from }) => from),
  );
  const computing = job.transforms.find(
    ({ name, type }) => names.has(name) && connectors.transforms.some((own) => own.type === type && 'compile' in own),
  );
  if (computing) return `the ${computing.type} step`;
  const reading = sinks.find(({ type }) =>
    connectors.sinks.some((own) => own.type === type && own.capabilities.needsParquet),
  );
  return reading && `the ${reading.type} sink`;
}
