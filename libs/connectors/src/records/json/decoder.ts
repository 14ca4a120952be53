import { duckLayout, mapStoredScalars, type RunContext, type StoredType } from '@tidegate/engine/contract';
import { type Column, TidegateError } from '@tidegate/job';
import type { RecordOptions } from '../config.ts';
import { BadRecord, type RowDecoder, type RowLayout, transcoderOf } from '../decoder.ts';
import { Clock } from './clock.ts';
import { type EventTime, eventTimeWriter } from './event-time.ts';
import { Keys } from './keys.ts';
import { momentReader, type MomentReader } from './moments.ts';
import { EACH, parsePath, type Step } from './path.ts';
import { refuserOf, type Rule, type Rules, typesByPath } from './rules.ts';
import { MISSING, OBJECT, Tape } from './tape.ts';
import { isInNanos } from './times.ts';
import { pathWriter, type Setting, stepper, unwrapped, type ValueWriter } from './values.ts';

const NOTED_KEYS = 10;

/** How one split's records are read. */
export interface JsonPlan {
  /** Those that keys may fill, wanted or not. */
  known: readonly Column[];
  rules: Rules;
  /** Columns that the target fills by a default that cannot be had here. */
  selfFilled: readonly string[];
  unknownKeys: 'ignore' | 'note' | 'reject';
  /** In seconds. The same for every reading of a batch. */
  now: number;
}

export const stepsOf = ({ fields = {} }: RecordOptions, name: string): Step[] =>
  Object.hasOwn(fields, name) ? parsePath(fields[name] ?? '', `fields.${name}`) : [name];

function storedTypeOf({ type }: Column, hasNanos: boolean): StoredType {
  const { own } = duckLayout([{ name: 'own', type }]);
  const precisions = [...typesByPath([{ name: '', type }]).values()].flatMap((part) =>
    part.kind === 'timestamp' || part.kind === 'instant' ? [isInNanos(part, hasNanos) ? 9 : 6] : [],
  );
  return mapStoredScalars((own as { type: StoredType }).type, (scalar) =>
    scalar.kind === 'timestamp' || scalar.kind === 'instant'
      ? { ...scalar, precision: precisions.shift() ?? 6 }
      : scalar,
  );
}

function timeOfEvent(
  options: RecordOptions,
  eventTime: EventTime,
  plan: JsonPlan,
  setting: Setting,
): { steps: Step[]; rule: Rule; read: MomentReader } {
  const { field } = eventTime;
  const steps = field.startsWith('$') ? parsePath(field, 'event_time.field') : stepsOf(options, field);
  // Where the field fills a column, it is read as that is.
  const column = plan.known.find(({ name }) => stepsOf(options, name).every((step, at) => step === steps[at]));
  const path = column ? [column.name, ...steps.slice(stepsOf(options, column.name).length)].join('.') : field;
  const rule = plan.rules.get(path) ?? {};
  const stated = eventTime.format ?? setting.timeFormats.get(path);
  const isLocal = stated === undefined && typesByPath(plan.known).get(path)?.kind === 'timestamp';
  const read = momentReader(stated ?? rule.timeFormat, 'event_time.format', refuserOf(field), isLocal);
  return { steps, rule, read };
}

function eventWriter(
  [step, ...rest]: readonly Step[],
  field: string,
  write: (tape: Tape, token: number) => void,
): ValueWriter {
  if (step === undefined) return write;
  if (step === EACH)
    throw new TidegateError('bad_job', 'event_time.field: a record has one time', { hint: 'Write [0] for [*].' });
  const [take, inner] = [stepper(step, field), eventWriter(rest, field, write)];
  return (tape, token) => inner(tape, take(tape, token), 0);
}

export function jsonDecoder(
  options: RecordOptions,
  plan: JsonPlan,
  wanted: readonly Column[],
  layout: RowLayout,
  context: Pick<RunContext, 'timezone' | 'note'>,
): RowDecoder {
  const { event_time: eventTime } = options;
  const unread = new Set<string>();
  const setting: Setting = {
    rules: plan.rules,
    clock: new Clock(context.timezone),
    hasNanos: layout.hasNanos,
    cutsTimes: options.finer_times === 'cut',
    timeFormats: new Map(Object.entries(options.time_formats ?? {})),
    onUnknown: (prefix) => (tape, key, isNew) => {
      if (plan.unknownKeys === 'reject')
        throw new BadRecord(
          `has the key "${prefix}${tape.shown(key).slice(1)}, which fills no column; see unknown_keys`,
        );
      if (isNew && unread.size < NOTED_KEYS) unread.add(prefix + tape.shown(key).slice(1, -1));
    },
  };

  // The top level is searched once for all columns.
  const keys: string[][] = [];
  let readsAll = false;
  function placeOf([first]: readonly Step[], name: string): number | undefined {
    readsAll ||= first === undefined;
    if (typeof first !== 'string') return undefined;
    const place = keys.findIndex(([own]) => own === first);
    const aliases = first === name ? (plan.rules.get(name)?.aliases ?? []) : [];
    return place >= 0 ? place : keys.push([first, ...aliases]) - 1;
  }
  for (const { name } of plan.known) placeOf(stepsOf(options, name), name);
  const places: number[] = [];
  const writers: ValueWriter[] = [];
  function add(steps: Step[], name: string, writerOf: (rest: Step[]) => ValueWriter): void {
    const place = placeOf(steps, name);
    places.push(place ?? MISSING);
    writers.push(writerOf(place === undefined ? steps : steps.slice(1)));
  }

  const made = Object.keys(eventTime?.columns ?? {});
  for (const column of wanted.filter(({ name }) => !made.includes(name))) {
    const { name, type } = column;
    const part = { path: name, type, slot: layout.add(name, storedTypeOf(column, layout.hasNanos)) };
    add(stepsOf(options, name), name, (rest) => pathWriter(rest, part, setting));
  }
  for (const name of plan.selfFilled.filter((own) => !wanted.some((column) => column.name === own))) {
    const problem = `has "${name}", which the table is left to fill; name it under \`fields\` to load it`;
    add([name], name, () => (tape, token) => {
      if (token !== MISSING && tape.text(token) !== 'null') throw new BadRecord(problem);
    });
  }
  if (eventTime) {
    const slots = made.map(
      (name) => wanted.find((column) => column.name === name) && layout.add(name, { kind: 'string' }),
    );
    const { steps, rule, read } = timeOfEvent(options, eventTime, plan, setting);
    const write = eventTimeWriter(eventTime, slots, { read, clock: setting.clock, now: plan.now });
    const writeInner = (tape: Tape, token: number): void => write(tape, unwrapped(tape, token, rule.branches));
    add(steps, eventTime.field, (rest) => eventWriter(rest, eventTime.field, writeInner));
  }

  const top = new Keys(keys, readsAll || plan.unknownKeys === 'ignore' ? undefined : setting.onUnknown(''));
  const transcode = transcoderOf(options.encoding);
  const tape = new Tape();
  return {
    write(value) {
      if (value === null) throw new BadRecord('is a tombstone, with no value');
      tape.read(transcode ? transcode(value) : value);
      if (tape.kind(0) !== OBJECT) throw new BadRecord(`is ${tape.shown(0)}, and not an object`);
      const found = top.match(tape, 0);
      for (let at = 0; at < writers.length; at++) {
        const place = places[at] as number;
        (writers[at] as ValueWriter)(tape, place === MISSING ? 0 : (found[place] as number), 0);
      }
    },
    end() {
      if (plan.unknownKeys !== 'note' || unread.size === 0) return;
      const names = [...unread].toSorted().join(', ');
      context.note(`These keys fill no column: ${names}. Add them, or set unknown_keys: ignore or reject.`);
    },
  };
}
