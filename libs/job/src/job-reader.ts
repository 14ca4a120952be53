import type { DateTime } from 'luxon';
import * as z from 'zod';
import type { JobDocument, Path } from './document.ts';
import {
  jobSchema,
  type Job,
  type RawStep,
  type ServerStep,
  type StepDefinition,
  type StepDefinitions,
} from './job.ts';
import { ParameterError } from './parameter-error.ts';
import { fillParameters, sqlPlaceOf, type Place } from './parameters.ts';
import { validate } from './problems.ts';
import { readStream, withoutKeptRows } from './read-stream.ts';
import { writtenShape } from './schema-change.ts';
import { schemaPlaceOf } from './schema-place.ts';
import { secretsIn } from './secrets.ts';
import { nearestName, suggestName } from './suggest.ts';
import { readTableSet, type RawSteps, type StepReading, type TableNames } from './tables/read-table-set.ts';
import type { Steps } from './tables/table-set.ts';
import { evaluateTime } from './time-expression.ts';
import type { LazyParameters } from './time-parameters.ts';
import { Wiring } from './wiring.ts';

export interface BuiltIns {
  named: LazyParameters;
  /** What `$[...]` counts from. */
  scheduledTime(): DateTime;
}

export interface StepConnection {
  connection: unknown;
  datasource?: string;
}

const PARAMETERS_AS_FOLDER = /(?<=^|\/)(?:\$\{[^{}]*\})+(?=\/|$)/g;

const draftSchema = jobSchema.extend({ sinks: z.array(jobSchema.shape.sinks.element) });
const outlineSchema = z.looseObject({ timezone: z.unknown().optional(), params: jobSchema.shape.params });

/** The source that stands for a transform. With no `connection` of its own, it is set up like the first of its type. */
function asSource(step: RawStep, { type, own, inherited }: ServerStep, upstream: readonly RawStep[]): RawStep {
  const model = step['connection'] === undefined ? upstream.find((source) => source.type === type) : undefined;
  const options = [...own, ...inherited].flatMap((key): [string, unknown][] => {
    const value = step[key] ?? (inherited.includes(key) ? model?.[key] : undefined);
    return value === undefined ? [] : [[key, value]];
  });
  return { ...Object.fromEntries(options), type };
}

/** Fills a job's parameters and validates its steps. A file and a task differ in where values and connections come from. */
export abstract class JobReader {
  /** Every name that the job has looked up. */
  protected readonly referenced = new Set<string>();
  /** Where it names a built-in time. */
  protected readonly timesNamed: Path[] = [];
  /** A draft is only looked at, so it needs no sink. */
  protected isDraft = false;
  /** A file may be named by its path alone, with no connection. */
  protected opensPaths = true;
  private readonly document: JobDocument;
  private readonly given: Record<string, string>;
  private readonly used: Record<string, string> = {};
  private known = new Map<string, () => string>();
  private builtIns: BuiltIns | undefined;
  /** The type of the source on which the sink that is being read runs `check_sql.source`. */
  private checkedSource: string | undefined;
  private tableNames: TableNames | undefined;

  constructor(document: JobDocument, given: Record<string, string>) {
    this.document = document;
    this.given = given;
  }

  protected abstract builtInsIn(timezone: string): BuiltIns;
  protected abstract environmentVariable(name: string): string;
  protected abstract connectionOf(step: RawStep, path: Path, datasourceType?: string): StepConnection;
  /** How to supply a parameter that has no value. */
  protected abstract howToGive(name: string): string;

  read(definitions: StepDefinitions, defaultName: string): Job {
    const outline = this.validated(outlineSchema, this.document.value, []);
    const { sources: rawSources, transforms: rawTransforms, sinks: rawSinks, params, ...settings } = outline;
    this.declareParameters(params, outline.timezone);
    const filled = Object.entries(settings).map(([key, value]) => [key, this.fill(value, [key], 'text')]);
    const steps = { sources: rawSources, transforms: rawTransforms, sinks: rawSinks };
    const job = this.validated(this.isDraft ? draftSchema : jobSchema, { ...Object.fromEntries(filled), ...steps }, []);

    const tableSet = readTableSet(this.stepReading(definitions), job, definitions);
    const read = tableSet?.samples[0] ?? this.readSteps(job, definitions);
    const { timezone, verify, parallelism, retry } = job;
    const name = job.name ?? defaultName;
    const stream = readStream(job, read, definitions, (path, message, hint) => this.refuse(path, message, hint));
    const options = { name, timezone, verify, schemaDrift: job.schema_drift, parallelism, retry, stream };
    const sinks = stream ? withoutKeptRows(job, read.sinks) : read.sinks;
    return { ...options, parameters: this.used, ...read, sinks, ...(tableSet && { tableSet }) };
  }

  private readSteps(job: RawSteps, definitions: StepDefinitions): Steps {
    const wiring = new Wiring((path, message, hint) => this.refuse(path, message, hint));
    const sources: Job['sources'] = job.sources.map((step, at) => {
      const path = ['sources', at];
      const definition = this.definitionOf(step, path, definitions.sources);
      const read = this.readStep(step, path, definition);
      const name = wiring.addSource(step, at, definition.hasRejects);
      return { type: step.type, name, written: writtenShape(step), ...read };
    });
    const transforms: Job['transforms'] = job.transforms.map((step, at) => {
      const path = ['transforms', at];
      const definition = this.definitionOf(step, path, definitions.transforms);
      const config = this.validated(definition.schema, this.optionsOf(step, path, definition), path);
      const wired = { type: step.type, ...wiring.addTransform(step, at, definition.tablesOf?.(config)), config };
      const server = definition.serverOf?.(config);
      if (!server) return wired;
      const upstream = job.sources.filter((_, sourceAt) => wiring.sourcesOf(wired.name).includes(sourceAt));
      const source = asSource(step, server, upstream);
      const read = this.readStep(source, path, this.definitionOf(source, path, definitions.sources));
      sources.push({
        type: source.type,
        name: wired.name,
        tables: Object.keys(wired.tables),
        written: writtenShape(step),
        ...read,
      });
      return { ...wired, sourceAt: sources.length - 1 };
    });
    const sinks = job.sinks.map((step, at) => {
      const path = ['sinks', at];
      const wired = wiring.addSink(step, at);
      this.checkedSource = sources.find(({ name }) => name === wired.sources[0])?.type;
      this.refuseEmptyFolder(step['path'], [...path, 'path']);
      return {
        type: step.type,
        ...wired,
        ...this.readStep(step, path, this.definitionOf(step, path, definitions.sinks)),
      };
    });
    if (!this.isDraft) wiring.refuseUnread();
    return { sources, transforms, sinks, secrets: secretsIn([sources, sinks]) };
  }

  private stepReading(definitions: StepDefinitions): StepReading {
    const naming = <T>(names: TableNames | undefined, read: () => T): T => {
      this.tableNames = names;
      return read();
    };
    return {
      fill: (value, path, names) => naming(names, () => this.fill(value, path, 'text')),
      readSteps: (steps, names) => naming(names, () => this.readSteps(steps, definitions)),
      validated: (schema, value, path) => this.validated(schema, value, path),
      refuse: (path, message, hint) => this.refuse(path, message, hint),
    };
  }

  private declareParameters(defaults: Record<string, string>, rawTimezone: unknown): void {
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

  /** Without one of its names, a sink's path is that of another folder, which an overwrite would clear. */
  private refuseEmptyFolder(written: unknown, path: Path): void {
    const names = typeof written === 'string' ? (written.match(PARAMETERS_AS_FOLDER) ?? []) : [];
    const empty = names.find((name) => this.fill(name, path, 'text') === '');
    if (empty) this.refuse(path, `${empty} is empty, so the files would go to another folder`, 'Give it a value.');
  }

  private definitionOf<T extends { type: string }>({ type }: RawStep, path: Path, definitions: readonly T[]): T {
    const definition = definitions.find((candidate) => candidate.type === type);
    if (definition) return definition;
    const types = definitions.map((candidate) => candidate.type);
    return this.refuse([...path, 'type'], `"${type}" is not among the ${String(path[0])}`, suggestName(type, types));
  }

  /** A step's own options, with their parameters filled. */
  private optionsOf(
    step: Record<string, unknown>,
    path: Path,
    { type, sqlOptions }: StepDefinition,
  ): Record<string, unknown> {
    const { type: _type, name: _name, from: _from, ...options } = step;
    const filled = Object.entries(options).map(([key, value]): [string, unknown] => [
      key,
      this.fill(value, [...path, key], sqlOptions.includes(key) ? sqlPlaceOf(type) : 'text'),
    ]);
    return Object.fromEntries(filled);
  }

  private readStep<Config>(
    step: RawStep,
    path: Path,
    definition: StepDefinition<Config>,
  ): Pick<Job['sources'][number], 'datasource' | 'schemaFile'> & { config: Config } {
    const { connection: _written, ...rest } = step;
    const { connection, ...stored } = this.connectionOf(step, [...path, 'connection'], definition.datasourceType);
    const options = this.optionsOf(rest, path, definition);
    if (connection !== undefined) options['connection'] = connection;
    const place = schemaPlaceOf(options['avsc']);
    const named = schemaPlaceOf(step['avsc'])?.['connection'];
    if (!place || (named === undefined && this.opensPaths))
      return { ...stored, config: this.validated(definition.schema, options, path) };
    const file = this.connectionOf({ type: 'file', connection: named }, [...path, 'avsc', 'connection']);
    const config = this.validated(
      definition.schema,
      { ...options, avsc: { ...place, connection: file.connection } },
      path,
    );
    const { datasource } = file;
    return { ...stored, config, ...(datasource && { schemaFile: { datasource, path: String(place['path']) } }) };
  }

  private validated<T>(schema: z.ZodType<T>, value: unknown, path: Path): T {
    return validate(this.document, schema, value, path);
  }

  protected refuse(path: Path, message: string, hint: string): never {
    throw this.document.refuse([{ path, message, hint }]);
  }
}
