export { nextTick } from './cron.ts';
export { intervalParameters } from './interval-parameters.ts';
export { intervalLabel, intervalsBetween, parseInterval } from './interval-text.ts';
export { defaultInterval, intervalAt, type Interval } from './intervals.ts';
export { readTaskJob, type TaskJobInput } from './read-task-job.ts';
export {
  MAX_INTERVALS_PER_TICK,
  readTaskSettings,
  readTaskSteps,
  type DraftPart,
  type TaskSchedule,
  type TaskSettings,
  isTaskOnlyOption,
} from './settings.ts';
export { UNCONNECTED_TYPES, type TaskStep, type TaskSteps } from './steps.ts';
export { RUN_SETTINGS } from './streaming.ts';
export { intervalsOfTick, scheduledTimeOf } from './ticks.ts';
export { mayAppend, TRACKINGS, trackingOf, type Tracking } from './tracking.ts';
export { INTERVAL_UNITS, type IntervalUnit } from './unit.ts';
