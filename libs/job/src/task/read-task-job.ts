import type { Path } from '../document.ts';
import { TidegateError } from '../errors.ts';
import { JobReader, type StepConnection } from '../job-reader.ts';
import type { BuiltIns } from '../parameter-filler.ts';
import type { Job, RawStep, StepDefinitions } from '../job.ts';
import { ParameterError } from '../parameter-error.ts';
import { fillParameters } from '../parameters.ts';
import { suggestName } from '../suggest.ts';
import { timeIn } from '../time-parameters.ts';
import { intervalParameters } from './interval-parameters.ts';
import type { Interval } from './intervals.ts';
import { readTaskFile, type DraftPart, type TaskFile } from './settings.ts';
import { refuseWrongKind } from './streaming.ts';
import { UNCONNECTED_TYPES } from './steps.ts';

export interface TaskJobInput {
  text: string;
  /** Reads only this much of a draft. */
  part?: DraftPart | undefined;
  interval: Interval;
  scheduledAt: Date;
  /** Given with the run. They outrank the task's `params`, and cannot name a built-in. */
  parameters?: Record<string, string> | undefined;
  /** By name. */
  datasources: ReadonlyMap<string, { type: string; connection: unknown }>;
}

class TaskReader extends JobReader {
  private readonly input: TaskJobInput;
  private readonly file: TaskFile;
  private readonly builtIn: Map<string, string>;

  constructor(input: TaskJobInput, file: TaskFile) {
    super(file.job, input.parameters ?? {});
    this.input = input;
    this.file = file;
    this.opensPaths = false;
    this.isDraft = input.part !== undefined;
    this.builtIn = new Map(Object.entries(intervalParameters(file.settings, input.interval, input.scheduledAt)));
  }

  readTask(definitions: StepDefinitions): Job {
    const given = Object.keys(this.input.parameters ?? {});
    const overridden = given.find((name) => this.builtIn.has(name));
    if (overridden !== undefined) {
      throw new TidegateError(
        'bad_usage',
        `The parameter "${overridden}" comes from the run's interval, and cannot be given.`,
        {
          hint: 'Give the date of the run instead, or backfill a range.',
        },
      );
    }
    this.refuseFixedBuiltIns();
    const job = this.read(definitions, this.file.settings.name);
    if (!this.isDraft) refuseWrongKind(this.file, job);
    const unused = given.find((name) => !this.referenced.has(name));
    if (unused !== undefined && !this.isDraft) {
      const own = [...this.referenced].filter((name) => !this.builtIn.has(name));
      throw new TidegateError('bad_usage', `The task does not use the parameter "${unused.slice(0, 100)}".`, {
        hint: own.length > 0 ? suggestName(unused, own) : 'It takes no parameters. Leave this one out.',
      });
    }
    return job;
  }

  /** With `dt: 2026-01-01` left over from a job file, every interval would load that day. */
  private refuseFixedBuiltIns(): void {
    for (const [name, text] of Object.entries(this.file.params)) {
      if (!this.builtIn.has(name)) continue;
      const blanked = fillParameters(text, 'text', {
        named: (other) => (this.builtIn.has(other) ? '' : undefined),
        time: () => '',
      });
      if (blanked === text) {
        this.refuse(
          ['params', name],
          'is built in, and this default does not follow the interval',
          'Remove it, rename it, or make it from a built-in such as ${dt_compact}.',
        );
      }
    }
  }

  protected builtInsIn(timezone: string): BuiltIns {
    const named = Object.fromEntries([...this.builtIn].map(([name, value]) => [name, () => value]));
    return { named, scheduledTime: timeIn(timezone, this.input.scheduledAt) };
  }

  protected environmentVariable(): never {
    throw new ParameterError(
      "a task cannot read the server's environment",
      'Keep accounts and passwords in the datasource, and other values under `params`.',
    );
  }

  protected howToGive(): string {
    return 'Give it as a parameter of the run';
  }

  protected connectionOf(step: RawStep, path: Path, wanted = step.type): StepConnection {
    const name = step['connection'];
    if (UNCONNECTED_TYPES.includes(step.type))
      return name === undefined
        ? { connection: undefined }
        : this.refuse(path, `a ${step.type} step has no datasource`, 'Remove it.');
    if (typeof name !== 'string') return this.refuse(path, 'is required', `Name a ${wanted} datasource.`);
    const stored = this.input.datasources.get(name);
    if (stored?.type === wanted) return { connection: stored.connection, datasource: name };
    const fitting = [...this.input.datasources].filter(([, { type }]) => type === wanted).map(([other]) => other);
    return this.refuse(
      path,
      stored ? `"${name}" is a ${stored.type} datasource, not a ${wanted} one` : `no datasource is named "${name}"`,
      fitting.length > 0 ? suggestName(name, fitting) : `Name a ${wanted} datasource, or add one.`,
    );
  }
}

/** The job that one run of a task carries out. */
export function readTaskJob(input: TaskJobInput, definitions: StepDefinitions): Job {
  return new TaskReader(input, readTaskFile(input.text, input.part)).readTask(definitions);
}
