import type { DateTime } from 'luxon';
import type * as z from 'zod';
import type { JobDocument, Path } from './document.ts';
import { jobSchema } from './job.ts';
import { ParameterError } from './parameter-error.ts';
import { fillParameters, sqlPlaceOf, type Place } from './parameters.ts';
import { validate } from './problems.ts';
import { nearestName } from './suggest.ts';
import type { TableNames } from './tables/read-table-set.ts';
import { evaluateTime } from './time-expression.ts';
import type { LazyParameters } from './time-parameters.ts';

export interface BuiltIns {
  named: LazyParameters;
  /** What `$[...]` counts from. */
  scheduledTime(): DateTime;
}

/** Fills a job's parameters, and keeps track of those it used. A file and a task differ in where values come from. */
export abstract class ParameterFiller {
  /** Every name that the job has looked up. */
  protected readonly referenced = new Set<string>();
  /** Where it names a built-in time. */
  protected readonly timesNamed: Path[] = [];
  protected readonly document: JobDocument;
  private readonly given: Record<string, string>;
  protected readonly used: Record<string, string> = {};
  private known = new Map<string, () => string>();
  private builtIns: BuiltIns | undefined;
  /** The type of the source on which the sink that is being read runs `check_sql.source`. */
  protected checkedSource: string | undefined;
  protected tableNames: TableNames | undefined;

  constructor(document: JobDocument, given: Record<string, string>) {
    this.document = document;
    this.given = given;
  }

  protected abstract builtInsIn(timezone: string): BuiltIns;
  protected abstract environmentVariable(name: string): string;
  /** How to supply a parameter that has no value. */
  protected abstract howToGive(name: string): string;

  protected declareParameters(defaults: Record<string, string>, rawTimezone: unknown): void {
    const fixed = (values: Record<string, string>): [string, () => string][] =>
      Object.entries(values).map(([name, value]) => [name, () => value]);
    const given = fixed(this.given);
    this.known = new Map([...fixed(defaults), ...given]);
    const timezone = this.validated(jobSchema.shape.timezone, this.fill(rawTimezone, ['timezone'], 'text'), [
      'timezone',
    ]);
    this.builtIns = this.builtInsIn(timezone);
    const builtIn = Object.entries(this.builtIns.named);
    // A default may name a built-in or a given parameter, as in `dt: ${yesterday}`.
    this.known = new Map([...builtIn, ...given]);
    const wanted = Object.entries(defaults).filter(([name]) => !given.some(([other]) => other === name));
    const filled = wanted.map(([name, text]): [string, string] => [
      name,
      String(this.fill(text, ['params', name], 'text')),
    ]);
    this.known = new Map([...builtIn, ...fixed(Object.fromEntries(filled)), ...given]);
  }

  private lookUp(name: string, path: Path): string | undefined {
    if (name === 'table' && path[2] === 'check_sql' && path.at(-1) !== 'source') return undefined;
    const ofTable: Record<string, string> = path.includes('connection') ? {} : (this.tableNames?.(path) ?? {});
    if (Object.hasOwn(ofTable, name)) return ofTable[name];
    if (name.startsWith('env:')) return this.environmentVariable(name.slice(4));
    this.referenced.add(name);
    const value = this.known.get(name)?.();
    if (value !== undefined && this.known.get(name) === this.builtIns?.named[name]) this.timesNamed.push(path);
    if (value === undefined) {
      const nearest = nearestName(name, [...this.known.keys()]);
      throw new ParameterError(
        `\${${name}} has no value`,
        `${nearest ? `Did you mean \${${nearest}}? ` : ''}${this.howToGive(name)}, or give it a default under \`params\`.`,
      );
    }
    return this.recorded(name, value, path);
  }

  private timeOf(expression: string, path: Path): string {
    const placeholder = `$[${expression}]`;
    if (!this.builtIns) throw new ParameterError(`${placeholder} needs the time zone`, 'Write the name of a zone.');
    this.timesNamed.push(path);
    return this.recorded(placeholder, evaluateTime(expression, this.builtIns.scheduledTime()), path);
  }

  private recorded(name: string, value: string, path: Path): string {
    // What only picks an account or a default does not tell one load from another.
    if (path[0] !== 'params' && !path.includes('connection')) this.used[name] = value;
    return value;
  }

  protected fill(value: unknown, path: Path, place: Place): unknown {
    if (Array.isArray(value)) return value.map((item, at) => this.fill(item, [...path, at], place));
    if (typeof value === 'object' && value !== null) {
      const innerPlace = place === 'url' ? 'text' : place;
      return Object.fromEntries(
        Object.entries(value).map(([key, inner]) => [key, this.fill(inner, [...path, key], innerPlace)]),
      );
    }
    if (typeof value !== 'string') return value;
    try {
      const isForSource = path[2] === 'check_sql' && path.at(-1) === 'source';
      return fillParameters(value, isForSource ? sqlPlaceOf(this.checkedSource) : place, {
        named: (name) => this.lookUp(name, path),
        time: (expression) => this.timeOf(expression, path),
      });
    } catch (error) {
      if (error instanceof ParameterError) this.refuse(path, error.message, error.hint);
      throw error;
    }
  }

  protected validated<T>(schema: z.ZodType<T>, value: unknown, path: Path): T {
    return validate(this.document, schema, value, path);
  }

  protected refuse(path: Path, message: string, hint: string): never {
    throw this.document.refuse([{ path, message, hint }]);
  }
}
