import * as z from 'zod';
import { readDocument, type JobDocument, type Path } from './document.ts';
import { JobReader, type StepConnection } from './job-reader.ts';
import type { BuiltIns } from './parameter-filler.ts';
import type { Job, RawStep, StepDefinitions } from './job.ts';
import { ParameterError } from './parameter-error.ts';
import { validate } from './problems.ts';
import { suggestName } from './suggest.ts';
import { isTaskOnlyOption } from './task/settings.ts';
import { dayParameters, givenScheduledTime, systemParameters, timeIn } from './time-parameters.ts';

export interface JobInput {
  text: string;
  fileName: string;
  /** Given with `-i`. They outrank the job's `params`. */
  parameters?: Record<string, string>;
  /** What `${env:NAME}` may read. */
  environment?: Record<string, string | undefined>;
  /** By datasource name, or by type for steps that name none. */
  connections?: Record<string, unknown>;
  now?: Date;
}

class JobFileReader extends JobReader {
  private readonly input: Omit<JobInput, 'text'>;

  constructor(document: JobDocument, input: Omit<JobInput, 'text'>) {
    super(document, input.parameters ?? {});
    this.input = input;
  }

  /** A stream would keep its first day for ever, and a restart would take a sink of another day for a new one. */
  override read(definitions: StepDefinitions, defaultName: string): Job {
    const job = super.read(definitions, defaultName);
    const path = this.timesNamed.find(([section, , option]) => section !== 'sources' || option !== 'start');
    if (!job.stream || !path) return job;
    return this.refuse(
      path,
      'names the date or time of the run, which in a stream would never move on',
      "Take dates from the records, with the source's `event_time`, or from current_date() in a sql step.",
    );
  }

  protected builtInsIn(timezone: string): BuiltIns {
    const clock = timeIn(timezone, this.input.now ?? new Date());
    const scheduledTime: BuiltIns['scheduledTime'] = () =>
      givenScheduledTime(this.input.parameters ?? {}, timezone) ?? clock();
    return { named: { ...dayParameters(clock), ...systemParameters(scheduledTime) }, scheduledTime };
  }

  protected environmentVariable(name: string): string {
    const value = this.input.environment?.[name];
    if (value !== undefined) return value;
    throw new ParameterError(`the environment variable ${name} is not set`, 'Set it, or write the value here.');
  }

  protected howToGive(name: string): string {
    return `Pass it with -i ${name}=VALUE`;
  }

  protected connectionOf(step: RawStep, path: Path): StepConnection {
    const connections = new Map(Object.entries(this.input.connections ?? {}));
    const written = this.fill(step['connection'], path, 'url');
    if (written === undefined) return { connection: this.fill(connections.get(step.type), path, 'url') };
    if (typeof written !== 'string' || !/^[\w.-]+$/.test(written)) return { connection: written };
    if (connections.has(written)) return { connection: this.fill(connections.get(written), path, 'url') };
    const hint =
      connections.size > 0 ? suggestName(written, [...connections.keys()]) : 'Write a URL, or pass --connections FILE.';
    return this.refuse(path, `no connection is named "${written}"`, hint);
  }
}

function refuseTask(document: JobDocument): void {
  const option = Object.keys(document.value ?? {}).find(isTaskOnlyOption);
  if (option === undefined) return;
  const hint = 'Save the file on a server with `tidegate apply`, or remove the option to run it here.';
  throw document.refuse([{ path: [option], message: "is an option of a server's task", hint }]);
}

/** Reads a YAML or JSON job, fills its parameters and validates each step with its connector's schema. */
export function readJob(input: JobInput, definitions: StepDefinitions): Job {
  const document = readDocument(input.text, input.fileName);
  refuseTask(document);
  return readJobDocument(document, input, definitions);
}

/** The same for a job that was made from another kind of file, whose `document` knows the lines. */
export function readJobDocument(
  document: JobDocument,
  input: Omit<JobInput, 'text'>,
  definitions: StepDefinitions,
): Job {
  return new JobFileReader(document, input).read(definitions, input.fileName.replace(/^.*[/\\]/, ''));
}

/** Reads the file behind `--connections`. */
export function readConnections(text: string, fileName: string): Record<string, unknown> {
  const document = readDocument(text, fileName);
  const schema = z.record(z.string(), z.unknown(), { error: 'expected names, each with a URL or an object' });
  return validate(document, schema, document.value, []);
}
