import * as z from 'zod';
import { readDocument, type JobDocument } from '../document.ts';
import { TidegateError } from '../errors.ts';
import { jobSchema } from '../job.ts';
import { countSchema, listOf, literalSchema, timezoneSchema } from '../options.ts';
import { validate } from '../problems.ts';
import { schemaPlaceOf } from '../schema-place.ts';
import { durationSchema } from '../sink-options.ts';
import { longestPause, parseCron, type Cron } from './cron.ts';
import { endsSchema, NAME, transformsSchema, upTo, type TaskStep, type TaskSteps } from './steps.ts';
import { followsInterval, trackingOf, type Tracking } from './tracking.ts';
import { INTERVAL_UNITS, lengthOf, unitOfCron, type IntervalUnit } from './unit.ts';

export const MAX_INTERVALS_PER_TICK = 1500;
const MAX_LISTED_NAMES = 50;
const MAX_DURATION_SECONDS = 7 * 86_400;

export interface TaskSchedule {
  cron: string;
  lag: number;
  missed: 'catch_up' | 'latest' | 'skip';
  deadline?: number | undefined;
  /** Not in the file. A weekly or monthly cron with no `interval` leaves the days between its ticks alone. */
  one_run_per_tick: boolean;
}

/** Durations are in seconds. */
export interface TaskSettings {
  name: string;
  description: string;
  timezone: string;
  interval: IntervalUnit;
  schedule?: TaskSchedule | undefined;
  check_again?: { cron: string; last: number } | undefined;
  compare?: { cron: string; repair: boolean } | undefined;
  /** Not in the file, but told from its sources. */
  tracking?: Tracking | undefined;
  /** It tracks changes and names no date, so any run loads all that the runs before it left out. */
  catchesUp: boolean;
  wait_for?: { partition: boolean; tasks: string[]; timeout: number } | undefined;
  /** Of a stream: how much may wait, and for how long, before it counts as lagging. */
  max_lag?: { rows?: number | undefined; megabytes?: number | undefined; time?: number | undefined } | undefined;
  queue: string;
  priority: number;
  timeout: number;
  alerts: string[];
  /** The names that the steps give as `connection`, each once. */
  datasources: string[];
  /** Those of them that sinks give. */
  sinkDatasources: string[];
}

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

const nameSchema = literalSchema
  .refine((name) => NAME.test(name), {
    error: 'is not a valid name',
    params: { hint: 'Use at most 100 letters, digits, dots, underscores and hyphens, and not only dots.' },
  })
  .refine((name) => !UUID.test(name), {
    error: 'a name cannot be a UUID',
    params: { hint: 'It would pass for an id. Add a word.' },
  });

const namesSchema = listOf(nameSchema)
  .refine((names) => names.length <= MAX_LISTED_NAMES, `expected at most ${MAX_LISTED_NAMES} names`)
  .transform((names) => [...new Set(names)])
  .default([]);

const periodSchema = durationSchema.refine(
  (seconds) => seconds > 0 && seconds <= MAX_DURATION_SECONDS,
  'expected a duration from 1s to 7d',
);

const cronSchema = z
  .string()
  .max(500)
  .superRefine((text, context) => {
    try {
      parseCron(text);
    } catch (error) {
      if (!(error instanceof TidegateError)) throw error;
      context.addIssue({ code: 'custom', message: error.message, params: { hint: error.hint } });
    }
  });

/** The job's own options may hold parameters, so they are checked once those are filled. */
const jobOptions = Object.fromEntries(Object.keys(jobSchema.shape).map((key) => [key, z.unknown().optional()]));

const taskSchema = z.strictObject({
  ...jobOptions,
  name: nameSchema,
  description: literalSchema.pipe(z.string().max(2000)).default(''),
  timezone: z
    .string()
    .refine((zone) => !zone.includes('$'), {
      error: 'cannot be a parameter in a task',
      params: { hint: 'Write a name such as Asia/Shanghai.' },
      abort: true,
    })
    .pipe(timezoneSchema)
    .default('UTC'),
  interval: z
    .custom<IntervalUnit>((value) => INTERVAL_UNITS.some((unit) => unit === value), {
      error: 'is not a unit that tiles the calendar',
      params: { hint: `Choose from: ${INTERVAL_UNITS.join(', ')}.` },
    })
    .optional(),
  schedule: z
    .strictObject({
      cron: cronSchema,
      lag: countSchema(0, 366).default(1),
      missed: z.enum(['catch_up', 'latest', 'skip']).default('catch_up'),
      deadline: periodSchema.optional(),
    })
    .optional(),
  check_again: z.strictObject({ cron: cronSchema, last: countSchema(1, MAX_INTERVALS_PER_TICK).default(1) }).optional(),
  compare: z.strictObject({ cron: cronSchema, repair: z.boolean().default(true) }).optional(),
  wait_for: z
    .strictObject({ partition: z.boolean().default(false), tasks: namesSchema, timeout: periodSchema.prefault('6h') })
    .optional(),
  max_lag: z
    .strictObject({ rows: countSchema(1, 10 ** 15), megabytes: countSchema(1, 10 ** 9), time: periodSchema })
    .partial()
    .refine((limits) => Object.keys(limits).length > 0, 'expected rows, megabytes or time')
    .optional(),
  queue: nameSchema.default('default'),
  priority: countSchema(-100, 100).default(0),
  timeout: periodSchema.prefault('6h'),
  alerts: namesSchema,
  params: jobSchema.shape.params,
  sources: endsSchema.min(1),
  transforms: transformsSchema,
  sinks: endsSchema.min(1),
});

export const isTaskOnlyOption = (name: string): boolean =>
  Object.hasOwn(taskSchema.shape, name) && !Object.hasOwn(jobSchema.shape, name);

const draftSchema = taskSchema.extend({
  name: z
    .unknown()
    .optional()
    .transform(() => 'draft'),
  sinks: z
    .unknown()
    .optional()
    .transform((): TaskStep[] => []),
});

function isWeeklyOrSlower({ times, days, weekdays, eitherDay }: Cron): boolean {
  return times.length === 1 && !eitherDay && (days.length === 1 || weekdays.length === 1);
}

function readTiming(
  document: JobDocument,
  task: z.output<typeof taskSchema>,
): Pick<TaskSettings, 'interval' | 'schedule'> {
  if (!task.schedule) return { interval: task.interval ?? '1d', schedule: undefined };
  const cron = parseCron(task.schedule.cron);
  const interval = task.interval ?? unitOfCron(cron);
  const oneRun = task.interval === undefined && isWeeklyOrSlower(cron);
  const most = oneRun ? 1 : Math.ceil(longestPause(cron) / lengthOf(interval));
  if (most > MAX_INTERVALS_PER_TICK) {
    const message = `one tick would start ${most} runs of ${interval}, and the limit is ${MAX_INTERVALS_PER_TICK}`;
    throw document.refuse([
      { path: ['schedule', 'cron'], message, hint: 'Fire more often, or set a longer `interval`.' },
    ]);
  }
  return { interval, schedule: { ...task.schedule, one_run_per_tick: oneRun } };
}

function readTracking(
  document: JobDocument,
  { sources, transforms, sinks, params, compare, check_again }: z.output<typeof taskSchema>,
): Pick<TaskSettings, 'compare' | 'tracking' | 'catchesUp'> {
  const tracking = trackingOf(sources, sinks);
  if (compare && !tracking) {
    const hint = 'Give the source `incremental` or `compare`, or use check_again.';
    throw document.refuse([{ path: ['compare'], message: 'needs a source that tracks its changes', hint }]);
  }
  if (check_again && tracking) {
    const hint = 'Write compare: {cron, repair: false}, which checks the whole table.';
    throw document.refuse([{ path: ['check_again'], message: 'cannot check loads of changed rows', hint }]);
  }
  const catchesUp = tracking !== undefined && !followsInterval([params, sources, transforms, sinks]);
  return { compare, tracking, catchesUp };
}

function refuseForTables(document: JobDocument, { sources, wait_for, check_again }: z.output<typeof taskSchema>): void {
  if (!sources.some((source) => 'tables' in source)) return;
  const message = 'does not go with `tables`';
  if (wait_for?.partition)
    throw document.refuse([{ path: ['wait_for', 'partition'], message, hint: 'Wait for a task, or set `retry`.' }]);
  if (check_again)
    throw document.refuse([{ path: ['check_again'], message, hint: "Use `compare`, or check a table's own run." }]);
}

export interface TaskFile {
  settings: TaskSettings;
  params: Record<string, string>;
  steps: TaskSteps;
  /** The keys that the file has at its top. */
  keys: string[];
  /** The file without the keys that only a task has. */
  job: JobDocument;
}

/** The part of a task that gives one step's rows: by default the last one's. Its name and sinks are passed over. */
export interface DraftPart {
  step?: string | undefined;
}

export function readTaskFile(text: string, part?: DraftPart): TaskFile {
  const document = readDocument(text, 'task');
  const whole = validate(document, part ? draftSchema : taskSchema, document.value, []);
  const task = part?.step === undefined ? whole : { ...whole, transforms: upTo(whole, part.step) };
  const { name, description, timezone, check_again, wait_for, queue, priority, timeout, alerts, params } = task;
  if (wait_for?.tasks.includes(name)) {
    throw document.refuse([
      { path: ['wait_for', 'tasks'], message: 'a task cannot wait for itself', hint: `Remove "${name}".` },
    ]);
  }
  const { sources, transforms, sinks } = task;
  refuseForTables(document, task);
  const places = [...sources, ...sources.map((step) => schemaPlaceOf(step['avsc'])), ...transforms, ...sinks];
  const namesIn = (steps: typeof places): string[] => [
    ...new Set(steps.map((step) => step?.['connection']).filter((name) => typeof name === 'string')),
  ];
  const timing = readTiming(document, task);
  const value = Object.fromEntries(Object.entries(task).filter(([key]) => key in jobOptions));
  return {
    settings: {
      name,
      description,
      timezone,
      ...timing,
      check_again,
      ...readTracking(document, task),
      wait_for,
      max_lag: task.max_lag,
      queue,
      priority,
      timeout,
      alerts,
      datasources: namesIn(places),
      sinkDatasources: namesIn(sinks),
    },
    params,
    steps: { sources, transforms, sinks },
    keys: Object.keys(document.value ?? {}),
    job: { ...document, value },
  };
}

/** Reads what a task adds to a job. The steps' own options are checked by `readTaskJob`. */
export function readTaskSettings(text: string, part?: DraftPart): TaskSettings {
  return readTaskFile(text, part).settings;
}

/** As they are written, with their parameters not filled. */
export const readTaskSteps = (text: string): TaskSteps => readTaskFile(text).steps;
