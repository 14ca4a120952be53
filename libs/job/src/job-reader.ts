import * as z from 'zod';
import type { Path } from './document.ts';
import {
  jobSchema,
  type Job,
  type RawStep,
  type ServerStep,
  type StepDefinition,
  type StepDefinitions,
} from './job.ts';
import { ParameterFiller } from './parameter-filler.ts';
import { sqlPlaceOf } from './parameters.ts';
import { readStream, withoutKeptRows } from './read-stream.ts';
import { writtenShape } from './schema-change.ts';
import { schemaPlaceOf } from './schema-place.ts';
import { secretsIn } from './secrets.ts';
import { suggestName } from './suggest.ts';
import { readTableSet, type RawSteps, type StepReading, type TableNames } from './tables/read-table-set.ts';
import type { Steps } from './tables/table-set.ts';
import { Wiring } from './wiring.ts';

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

/** Validates a job's steps. A file and a task differ in where their connections come from. */
export abstract class JobReader extends ParameterFiller {
  /** A draft is only looked at, so it needs no sink. */
  protected isDraft = false;
  /** A file may be named by its path alone, with no connection. */
  protected opensPaths = true;

  protected abstract connectionOf(step: RawStep, path: Path, datasourceType?: string): StepConnection;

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
}
