import { type DeclaredColumn, findByName, type RecordLimits, type RunContext } from '@tidegate/engine/contract';
import { type Column, suggestName, TidegateError, typeName } from '@tidegate/job';
import { parseHiveType } from '../../files/hive-type.ts';
import { Slot } from '../../files/segments/slot.ts';
import { loadAvsc } from '../avsc/load.ts';
import { declarationOfAvsc, timeFormatOf } from '../avsc/schema.ts';
import type { RecordOptions } from '../config.ts';
import type { ValueFormat } from '../decoder.ts';
import { isRawTarget, RAW_MESSAGE } from '../lines.ts';
import type { ColumnHints } from '../record.ts';
import { jsonDecoder, type JsonPlan } from './decoder.ts';
import { inferredColumns, objectsOf, valueAt } from './infer.ts';
import { type Declaration, type Rules, typesByPath } from './rules.ts';
import { declarationOfTarget, heldTo, heldToSinks } from './target.ts';

type Typing = Declaration & { selfFilled?: string[]; isInferred?: boolean; fields?: RecordOptions['fields'] };

function refuse(message: string, hint: string): never {
  throw new TidegateError('bad_job', message, { hint });
}

/** A column that the target fills in its own way is loaded only if `fields` names it, or the records have it. */
async function typingByTarget(
  options: RecordOptions,
  target: DeclaredColumn[],
  { sample }: ColumnHints,
): Promise<Typing> {
  const doubtful = target.filter(
    ({ name, isSelfFilled }) => isSelfFilled && !Object.hasOwn(options.fields ?? {}, name),
  );
  const objects = doubtful.length > 0 ? objectsOf((await sample?.()) ?? [], options.encoding) : [];
  const left = doubtful.filter(({ name }) => objects.every((object) => valueAt(object, [name]) === null));
  const { columns, rules } = declarationOfTarget(target);
  return {
    columns: columns.filter(({ name }) => !findByName(left, name)),
    rules,
    selfFilled: left.map(({ name }) => name),
  };
}

async function typingOf(options: RecordOptions, context: RunContext, hints: ColumnHints): Promise<Typing> {
  const { schema, avsc, event_time, metadata } = options;
  const added = Object.keys({ ...event_time?.columns, ...metadata }).map((name) => ({ name }));
  const declared = await hints.target?.();
  const target =
    declared && !isRawTarget(declared) ? declared.filter(({ name }) => !findByName(added, name)) : undefined;
  if (schema) {
    const columns = Object.entries(schema).map(([name, type]) => ({ name, type: parseHiveType(type) }));
    return heldTo({ columns, rules: new Map() }, target ?? []);
  }
  if (avsc !== undefined) return heldTo(declarationOfAvsc(await loadAvsc(avsc, context)), target ?? []);
  if (target) return typingByTarget(options, target, hints);
  if (context.stream?.keepsRows || !hints.sample) {
    refuse(
      'the JSON records need declared columns, since types that are inferred would change from batch to batch',
      'Give the source a `schema` or an `avsc`, or load a table that exists with no step in between.',
    );
  }
  const objects = objectsOf(await hints.sample(), options.encoding);
  // A stream that only shows its rows starts before its first record is there.
  if (objects.length === 0 && context.stream?.isTransformed === false && !options.fields)
    return {
      columns: [{ name: RAW_MESSAGE, type: { kind: 'string' } }],
      rules: new Map(),
      fields: { [RAW_MESSAGE]: '$' },
    };
  return { columns: inferredColumns(options, objects), rules: new Map(), isInferred: true };
}

function refuseStrayNames({ fields = {}, time_formats = {} }: RecordOptions, columns: readonly Column[]): void {
  const names = columns.map(({ name }) => name);
  const stray = Object.keys(fields).find((name) => !names.includes(name));
  if (stray !== undefined) refuse(`fields.${stray}: there is no such column`, suggestName(stray, names));
  const times = [...typesByPath(columns)].flatMap(([path, { kind }]) =>
    ['date', 'timestamp', 'instant'].includes(kind) ? [path] : [],
  );
  const other = Object.keys(time_formats).find((path) => !times.includes(path));
  if (other === undefined) return;
  const hint = times.length > 0 ? suggestName(other, times) : 'Declare it as a timestamp, or use event_time.format.';
  refuse(`time_formats.${other}: there is no such date or time`, hint);
}

/** The schema may have changed since `wanted` were planned. A rule for another type does not apply. */
function rulesFor(wanted: readonly Column[], { columns, rules }: Declaration, isAvro: boolean): Rules {
  const [now, own] = [typesByPath(columns), new Map(rules)];
  for (const [path, type] of typesByPath(wanted)) {
    const declared = now.get(path);
    const isNested = declared?.kind === type.kind && ['array', 'map', 'struct'].includes(type.kind);
    if (declared ? !isNested && typeName(declared) !== typeName(type) : !rules.has(path))
      own.set(path, isAvro ? { timeFormat: timeFormatOf(type) } : {});
  }
  return own;
}

export async function jsonFormat(
  options: RecordOptions,
  context: RunContext,
  hints: ColumnHints,
  sinks: readonly RecordLimits[],
): Promise<ValueFormat> {
  if (options.encoding === 'binary') refuse('encoding: JSON is text', 'Name its encoding, or use `format: lines`.');
  const typing = await typingOf(options, context, hints);
  if (!typing.fields) refuseStrayNames(options, typing.columns);
  const made = Object.keys(options.event_time?.columns ?? {}).map((name): Column => ({
    name,
    type: { kind: 'string' },
  }));
  const now = Math.floor(Date.now() / 1000);
  const format: ValueFormat = {
    columns: [...typing.columns, ...made],
    decoder(wanted, layout) {
      const plan: JsonPlan = {
        known: typing.columns,
        rules: heldToSinks(rulesFor(wanted, typing, !options.schema && options.avsc !== undefined), wanted, sinks),
        selfFilled: typing.selfFilled ?? [],
        unknownKeys: options.unknown_keys ?? (options.fields ? 'ignore' : typing.isInferred ? 'reject' : 'note'),
        now,
      };
      return jsonDecoder({ ...options, fields: typing.fields ?? options.fields }, plan, wanted, layout, context);
    },
  };
  // What is wrong with a path or a pattern shows in the plan, and not only at the first record.
  format.decoder(format.columns, { hasNanos: false, add: (name, type) => new Slot(name, type) });
  return format;
}
