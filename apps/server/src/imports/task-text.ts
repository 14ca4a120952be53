import { connectors } from '@tidegate/connectors';
import { MAX_JOB_BYTES, passwordsIn, textsIn } from '@tidegate/job';
import { jobYaml, type NativeJob } from '@tidegate/seatunnel';
import { badRequest } from '../http/errors.ts';

export const isEndless = ({ sources }: NativeJob): boolean =>
  Array.isArray(sources) &&
  sources.some((step) => connectors.sources.find(({ type }) => type === step.type)?.isEndless?.(step));

/** `job` names datasources, in place of connections. */
export function taskText(settings: Record<string, string>, job: NativeJob): string {
  if (JSON.stringify(job).length > MAX_JOB_BYTES) throw badRequest('the job is larger than 1 MB', 'Split it up.');
  if (textsIn(job).some((text) => passwordsIn(text).length > 0))
    throw badRequest(
      "its SQL holds a password, and a task's text is not secret",
      'Keep that account on the server that runs the SQL; in ClickHouse, as a named collection.',
    );
  return jobYaml({ ...settings, ...job });
}
