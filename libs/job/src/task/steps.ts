import * as z from 'zod';
import { TidegateError } from '../errors.ts';
import { stepSchema } from '../job.ts';
import { suggestName } from '../suggest.ts';

export const NAME = /^(?!\.+$)[\p{L}\p{M}\p{Nd}._-]{1,100}$/u;

/** They touch no file and no server. Any other source or sink, a new kind too, is reached only through a datasource. */
export const UNCONNECTED_TYPES: readonly string[] = ['fake', 'fakestream', 'stdout', 'assert'];

// The message never repeats the value, which may be a URL with a password.
const notADatasource = {
  error: 'must be the name of a datasource',
  params: { hint: 'Store the address and account as a datasource, and write its name here, with no parameter.' },
};

const taskStepSchema = stepSchema.extend({
  connection: z
    .custom<string | number>(
      (value) => (typeof value === 'string' || typeof value === 'number') && NAME.test(String(value)),
      notADatasource,
    )
    .transform(String)
    .optional(),
});

/** Sources or sinks. */
export const endsSchema = z.array(
  taskStepSchema.refine(({ type, connection }) => connection !== undefined || UNCONNECTED_TYPES.includes(type), {
    ...notADatasource,
    path: ['connection'],
  }),
);

export const transformsSchema = z.array(taskStepSchema).default([]);

export type TaskStep = z.output<typeof taskStepSchema>;
export type TaskSteps = Record<'sources' | 'transforms' | 'sinks', TaskStep[]>;

/** The transforms up to the step of this name. A source has none. */
export function upTo({ sources, transforms }: TaskSteps, step: string): TaskStep[] {
  const names = [
    ...sources.map(({ name }, at) => name ?? `source${at + 1}`),
    ...transforms.map(({ name }, at) => name ?? `transform${at + 1}`),
  ];
  if (names.includes(step)) return transforms.slice(0, Math.max(0, names.indexOf(step) + 1 - sources.length));
  throw new TidegateError('bad_usage', `no source or transform is named "${step}"`, { hint: suggestName(step, names) });
}
