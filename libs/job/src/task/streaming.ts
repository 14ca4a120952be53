import type { Path } from '../document.ts';
import type { Job } from '../job.ts';
import type { TaskFile } from './settings.ts';
import { followsInterval } from './tracking.ts';

/** The settings of runs, which a stream does not have. */
export const RUN_SETTINGS: readonly string[] = [
  'schedule',
  'interval',
  'wait_for',
  'check_again',
  'compare',
  'queue',
  'priority',
  'timeout',
];

/** Only the job tells whether a task is a stream, so only then can its settings be held to that. */
export function refuseWrongKind({ job: document, keys, settings, params, steps }: TaskFile, { stream }: Job): void {
  const refuse = (path: Path, message: string, hint: string): never => {
    throw document.refuse([{ path, message, hint }]);
  };
  const { max_lag: limit } = settings;
  if (!stream) {
    if (limit) refuse(['max_lag'], 'is for streams, and the sources of this task end', 'Use schedule.deadline.');
    return;
  }
  const misplaced = keys.find((key) => RUN_SETTINGS.includes(key));
  if (misplaced !== undefined)
    refuse(
      [misplaced],
      'does not go with a stream, which runs from its start until it is stopped',
      'Remove it, or make the source end, as with `until: caught_up`.',
    );
  if (limit?.time !== undefined && limit.time <= stream.every)
    refuse(['max_lag', 'time'], `any record may wait ${stream.every} s for its batch`, 'Allow more than stream.every.');
  for (const [section, part] of Object.entries({ params, ...steps }))
    if (followsInterval(part))
      refuse(
        [section],
        'names a date or time of the run, and a stream has no runs',
        "Take dates from the records, with the source's `event_time`.",
      );
}
