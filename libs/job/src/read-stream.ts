import type * as z from 'zod';
import type { Job, jobSchema, StepDefinitions } from './job.ts';
import { streamOptionsOf, type StreamOptions } from './stream.ts';
import type { Refuse } from './wiring.ts';

/** The places, among a job's sources, of those that never end. */
export const endlessSources = (
  { sources }: Pick<Job, 'sources'>,
  definitions: Pick<StepDefinitions, 'sources'>,
): number[] =>
  sources.flatMap(({ type, config }, at) =>
    definitions.sources.find((definition) => definition.type === type)?.isEndless?.(config) ? [at] : [],
  );

/** Undefined for a job that ends. Refuses what a series of batches cannot do. */
export function readStream(
  written: z.output<typeof jobSchema>,
  steps: Pick<Job, 'sources' | 'sinks'>,
  definitions: StepDefinitions,
  refuse: Refuse,
): StreamOptions | undefined {
  const [first, second] = endlessSources(steps, definitions);
  if (first === undefined) {
    if (written.stream)
      refuse(['stream'], 'every source of this job ends, so it is no stream', 'Remove it, or read an endless source.');
    return undefined;
  }
  if (second !== undefined)
    refuse(['sources', second], 'a stream reads only one endless source', 'Give each its own job.');
  for (const [at, source] of written.sources.entries()) {
    const option = ['tables', 'incremental', 'compare'].find((key) => source[key] !== undefined);
    if (option)
      refuse(['sources', at, option], `a stream cannot have \`${option}\``, 'Load that source in a job of its own.');
  }
  const endless = steps.sources[first]?.name ?? '';
  for (const [at, { sources, config }] of steps.sinks.entries()) {
    if (!sources.includes(endless)) {
      const message = `this sink does not read ${endless}, so every batch would give it the same rows`;
      refuse(['sinks', at], message, 'Load it in a job of its own.');
    }
    // A sink that keeps nothing has a mode that nobody wrote.
    if (config.mode === 'overwrite' && written.sinks[at]?.['mode'] !== undefined)
      refuse(
        ['sinks', at, 'mode'],
        'a stream cannot overwrite: each batch would replace the last',
        'Use append or upsert.',
      );
  }
  return streamOptionsOf(written.stream);
}

/** No batch can be rolled back, and each would leave a table of the rows that it replaced. */
export const withoutKeptRows = (written: z.output<typeof jobSchema>, sinks: Job['sinks']): Job['sinks'] =>
  sinks.map((sink, at) =>
    written.sinks[at]?.['keep_replaced'] === undefined
      ? { ...sink, config: { ...sink.config, keep_replaced: 0 } }
      : sink,
  );
