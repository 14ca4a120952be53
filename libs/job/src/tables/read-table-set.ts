import type * as z from 'zod';
import type { Path } from '../document.ts';
import type { RawStep, StepDefinitions } from '../job.ts';
import { escapeParameters } from '../parameters.ts';
import { normalizeName, shortenName } from './names.ts';
import { fallbackSchema, perTableSchema, selectionSchema, targetSchema } from './options.ts';
import { matchesTable, patternSchema, type NamePattern, type TablePattern } from './patterns.ts';
import {
  ANY_NAME,
  type Steps,
  type TableChoice,
  type TableNaming,
  type TableRef,
  type TableSet,
  type TableSteps,
} from './table-set.ts';

export type RawSteps = Record<'sources' | 'transforms' | 'sinks', RawStep[]>;

/** The parameters that stand for a table's names, at a place in the job. */
export type TableNames = (path: Path) => Record<string, string>;

/** What this needs of the job's reader. */
export interface StepReading {
  fill(value: unknown, path: Path, names?: TableNames): unknown;
  validated<T>(schema: z.ZodType<T>, value: unknown, path: Path): T;
  refuse(path: Path, message: string, hint: string): never;
  readSteps(steps: RawSteps, names: TableNames): Steps;
}

interface Template {
  step: RawStep;
  overrides: { pattern: TablePattern; options: Record<string, unknown> }[];
  naming: TableNaming | undefined;
}

const SOURCE: Path = ['sources', 0];
/** An override changes single entries of these, and replaces any other option whole. */
const MERGED_OPTIONS = ['incremental', 'compare'];

const isMapping = (value: unknown): value is object => typeof value === 'object' && value !== null;

function overridden(base: object, changes: object, merged: readonly string[]): Record<string, unknown> {
  const old = new Map<string, unknown>(Object.entries(base));
  const all = Object.entries({ ...base, ...changes }).map(([key, value]: [string, unknown]): [string, unknown] => {
    const before = old.get(key);
    return [key, merged.includes(key) && isMapping(before) && isMapping(value) ? overridden(before, value, []) : value];
  });
  return Object.fromEntries(all.filter(([key, value]) => value !== null || !(key in changes)));
}

function optionsFor({ step, overrides }: Template, table: TableRef): RawStep {
  const own = overrides.filter(({ pattern }) => matchesTable(pattern, table));
  return own.reduce((all, { options }) => ({ ...overridden(all, options, MERGED_OPTIONS), type: step.type }), step);
}

const spelled = (naming: TableNaming, table: TableRef): Record<string, string> =>
  Object.fromEntries(Object.entries(naming.optionsOf(table)).map(([key, text]) => [key, escapeParameters(text)]));

const sampleName = ({ text, isQuoted }: NamePattern): string => (isQuoted ? text : text.replaceAll('*', ANY_NAME));
const sampleOf = ({ database, table }: TablePattern): TableRef => ({
  database: sampleName(database),
  table: sampleName(table),
});

class TableSetReader {
  private readonly reading: StepReading;
  private readonly transforms: RawStep[];
  private readonly source: Template;
  private readonly sourceNaming: TableNaming;
  private readonly sinks: Template[];

  constructor(reading: StepReading, source: RawStep, { transforms, sinks }: RawSteps, definitions: StepDefinitions) {
    this.reading = reading;
    this.transforms = transforms;
    this.source = this.templateOf(source, SOURCE, definitions.sources);
    this.sinks = sinks.map((sink, at) => this.templateOf(sink, ['sinks', at], definitions.sinks));
    const able = definitions.sources.filter(({ naming }) => naming).map(({ type }) => type);
    this.sourceNaming =
      this.source.naming ??
      reading.refuse(
        [...SOURCE, 'tables'],
        `a ${source.type} source cannot list tables`,
        `These types can: ${able.join(', ')}.`,
      );
  }

  /** Each override's own sample, so that its faults show before any run. */
  samplesOfOverrides(): TableRef[] {
    return [this.source, ...this.sinks].flatMap(({ overrides }) => overrides.map(({ pattern }) => sampleOf(pattern)));
  }

  read(choice: TableChoice): TableSteps {
    const { database, table, reloads } = choice;
    const names: TableNames = ([side, at]) => {
      const own = { source_database: database, source_table: table };
      if (side !== 'sinks') return own;
      const naming = this.sinks[Number(at)]?.naming;
      return { ...own, database: normalizeName(database, naming), table: normalizeName(table, naming) };
    };
    const { fallback, ...options } = optionsFor(this.source, choice);
    const place = spelled(this.sourceNaming, choice);
    const rival = [...Object.keys(place), 'query'].find((key) => key in options);
    if (rival) this.reading.refuse([...SOURCE, rival], 'does not go with `tables`', 'Remove one of them.');
    const untracked = reloads ? { incremental: null, compare: null } : {};
    const source = { ...overridden(options, untracked, []), ...place, type: options.type };
    const sinks = this.sinks.map((sink, at) => this.sinkFor(sink, ['sinks', at], choice, names));
    const steps = { sources: [source], transforms: this.transforms, sinks: sinks.map(({ step }) => step) };
    return {
      steps: this.reading.readSteps(steps, names),
      fallback: this.filled(fallbackSchema, fallback, [...SOURCE, 'fallback']),
      targets: sinks.map(({ ref, takesOver }) => ({ ref, takesOver })),
    };
  }

  private filled<T>(schema: z.ZodType<T>, value: unknown, path: Path, names?: TableNames): T {
    return this.reading.validated(schema, this.reading.fill(value, path, names), path);
  }

  private templateOf(
    { per_table: written, ...step }: RawStep,
    stepPath: Path,
    definitions: StepDefinitions['sources'],
  ): Template {
    const path = [...stepPath, 'per_table'];
    const overrides = Object.entries(this.reading.validated(perTableSchema, written, path)).map(([key, options]) => ({
      pattern: this.filled(patternSchema, key, [...path, key]),
      options,
    }));
    return { step, overrides, naming: definitions.find(({ type }) => type === step.type)?.naming };
  }

  private sinkFor(
    template: Template,
    path: Path,
    choice: TableChoice,
    names: TableNames,
  ): TableSteps['targets'][number] & { step: RawStep } {
    const { database, take_over, ...options } = optionsFor(template, choice);
    const { naming } = template;
    const dropped = [...(naming?.keyed?.notInOverwrite ?? []), ...(naming?.keyed && !choice.lacksKey ? [] : ['key'])];
    const whole = {
      mode: 'overwrite',
      scope: options['scope'] ?? 'all',
      ...Object.fromEntries(dropped.map((option) => [option, null])),
    };
    const isReplaced = choice.reloads && 'mode' in options && options['mode'] !== 'overwrite';
    const step = { ...overridden(options, isReplaced ? whole : {}, []), type: options.type };
    const target = this.filled(targetSchema, { database, table: options['table'], take_over }, path, names);
    if (target.database === undefined) {
      if (naming && target.table === undefined)
        this.reading.refuse([...path, 'database'], 'is required with `tables`', 'Name the database to load them into.');
      return { step, ref: undefined, takesOver: target.take_over };
    }
    if (!naming) {
      const hint = 'Remove it. Other options may hold ${database} and ${table}.';
      return this.reading.refuse([...path, 'database'], `a ${step.type} sink has no databases`, hint);
    }
    const table = target.table ?? normalizeName(choice.table, naming);
    const ref = { database: shortenName(target.database, naming), table: shortenName(table, naming) };
    return { step: { ...step, ...spelled(naming, ref) }, ref, takesOver: target.take_over };
  }
}

/** Undefined unless a source has `tables`. */
export function readTableSet(reading: StepReading, raw: RawSteps, definitions: StepDefinitions): TableSet | undefined {
  const at = raw.sources.findIndex((step) => 'tables' in step);
  const written = raw.sources[at];
  if (!written) return undefined;
  if (raw.sources.length > 1) {
    const hint = 'List all its patterns in one source, and give another server a job of its own.';
    reading.refuse(['sources', at, 'tables'], 'a job with `tables` has only one source', hint);
  }
  const { tables, exclude, views, ...source } = written;
  const selection = reading.validated(selectionSchema, reading.fill({ tables, exclude, views }, SOURCE), SOURCE);
  const reader = new TableSetReader(reading, source, raw, definitions);
  const samples = selection.tables.map((pattern) => reader.read(sampleOf(pattern)).steps);
  for (const table of reader.samplesOfOverrides()) reader.read(table);
  return {
    patterns: selection.tables,
    exclude: selection.exclude,
    views: selection.views,
    samples,
    read: (table) => reader.read(table),
  };
}
