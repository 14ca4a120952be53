import { isScalar, type LogicalType, type ScalarType, TidegateError, typeName } from '@tidegate/job';
import type { Slot } from '../../files/segments/slot.ts';
import { BadRecord } from '../decoder.ts';
import type { Clock } from './clock.ts';
import { Keys, type OnUnknown } from './keys.ts';
import { momentReader } from './moments.ts';
import { exactWriter, floatWriter, type ScalarWriter } from './numbers.ts';
import { EACH, type Step } from './path.ts';
import { type Refuse, refuserOf, type Rule, type Rules } from './rules.ts';
import { ARRAY, MISSING, NULL, OBJECT, Tape } from './tape.ts';
import { booleanWriter, bytesWriter, textWriter } from './texts.ts';
import { timeWriter } from './times.ts';

/** Gives a slot one value. The token may be `MISSING`. */
export type ValueWriter = (tape: Tape, token: number, repetition: number) => void;

export interface Setting {
  rules: Rules;
  clock: Clock;
  hasNanos: boolean;
  cutsTimes: boolean;
  /** The formats that the job states, by path. They outrank those of `rules`. */
  timeFormats: Map<string, string>;
  /** For the keys of a struct's objects. `prefix` is its path and a dot. */
  onUnknown(prefix: string): OnUnknown;
}

/** A column, or a part of one. */
export interface Part {
  path: string;
  type: LogicalType;
  slot: Slot;
}

function scalarWriter(path: string, type: ScalarType, rule: Rule, setting: Setting): ScalarWriter {
  const refuse = refuserOf(path);
  switch (type.kind) {
    case 'boolean':
      return booleanWriter(refuse);
    case 'integer':
    case 'decimal':
      return exactWriter(type, rule, refuse);
    case 'float':
      return floatWriter(type.bits, rule, refuse);
    case 'string':
      return textWriter(rule, refuse);
    case 'binary':
      return bytesWriter(rule, refuse);
    default: {
      const stated = setting.timeFormats.get(path);
      const isLocal = stated === undefined && type.kind === 'timestamp';
      const read = momentReader(stated ?? rule.timeFormat, `time_formats.${path}`, refuse, isLocal);
      return timeWriter(type, rule, refuse, { ...setting, read });
    }
  }
}

function itemsWriter(slot: Slot, write: ValueWriter, refuse: Refuse): ValueWriter {
  return (tape, token, repetition) => {
    if (tape.kind(token) !== ARRAY) refuse(tape, token, 'is not an array');
    const [first, end] = [tape.inside(token), tape.next(token)];
    if (first === end) slot.empty(repetition);
    for (let item = first; item < end; item = tape.next(item))
      write(tape, item, item === first ? repetition : slot.repetition);
  };
}

function entriesWriter(slot: Slot, writeKey: ValueWriter, write: ValueWriter, refuse: Refuse): ValueWriter {
  const keys = slot.child(0).leaves[0]?.values;
  const seen = new Set<string | undefined>();
  return (tape, token, repetition) => {
    if (tape.kind(token) !== OBJECT) refuse(tape, token, 'is not an object');
    const [first, end] = [tape.inside(token), tape.next(token)];
    if (first === end) slot.empty(repetition);
    seen.clear();
    for (let key = first; key < end; key = tape.next(tape.inside(key))) {
      const [own, start, count] = [key === first ? repetition : slot.repetition, keys?.length, seen.size];
      writeKey(tape, key, own);
      // As it is stored, since "1" and "01" are the same number.
      if (seen.add(keys?.bytes.toString('latin1', start)).size === count)
        refuse(tape, token, `has the key ${tape.shown(key)} twice`);
      write(tape, tape.inside(key), own);
    }
  };
}

function structWriter(
  { path, slot }: Part,
  fields: readonly { name: string; type: LogicalType }[],
  setting: Setting,
): ValueWriter {
  const refuse = refuserOf(path);
  const names = fields.map(({ name }) => [name, ...(setting.rules.get(`${path}.${name}`)?.aliases ?? [])]);
  const keys = new Keys(names, setting.onUnknown(`${path}.`));
  const writers = fields.map(({ name, type }, at) =>
    valueWriter({ path: `${path}.${name}`, type, slot: slot.child(at) }, setting),
  );
  const isTuple = fields.every(({ name }, at) => name === String(at + 1));
  function itemsOf(tape: Tape, token: number): number[] {
    if (!isTuple || tape.kind(token) !== ARRAY) refuse(tape, token, 'is not an object');
    const items: number[] = [];
    for (let item = tape.inside(token); item < tape.next(token); item = tape.next(item)) items.push(item);
    return items.length === writers.length ? items : refuse(tape, token, `has not ${writers.length} items`);
  }
  return (tape, token, repetition) => {
    const found = tape.kind(token) === OBJECT ? keys.match(tape, token) : itemsOf(tape, token);
    for (let at = 0; at < writers.length; at++) (writers[at] as ValueWriter)(tape, found[at] as number, repetition);
  };
}

/** For a value that is there and is not null. */
function presentWriter(part: Part, rule: Rule, setting: Setting): ValueWriter {
  const { path, type, slot } = part;
  const inner = (step: string, own: LogicalType, at: number): ValueWriter =>
    valueWriter({ path: path + step, type: own, slot: slot.child(at) }, setting);
  if (type.kind === 'array') return itemsWriter(slot, inner('[]', type.element, 0), refuserOf(path));
  if (type.kind === 'struct') return structWriter(part, type.fields, setting);
  if (type.kind === 'map' && isScalar(type.key))
    return entriesWriter(slot, inner('{key}', type.key, 0), inner('{value}', type.value, 1), refuserOf(path));
  if (!isScalar(type)) {
    throw new TidegateError('unsupported', `${path} is ${typeName(type)}, which JSON cannot fill`, {
      hint: 'Declare it as a string, which keeps the JSON as it is written.',
    });
  }
  const write = scalarWriter(path, type, rule, setting);
  return (tape, token, repetition) => write(slot.value(repetition), tape, token);
}

/** The value inside `{"string": "x"}`, where the key is one of `branches`. Otherwise the token itself. */
export function unwrapped(tape: Tape, token: number, branches: readonly string[] | undefined): number {
  if (!branches || token === MISSING || tape.kind(token) !== OBJECT) return token;
  const [key, end] = [tape.inside(token), tape.next(token)];
  const isWrapped = key < end && tape.next(tape.inside(key)) === end && branches.includes(tape.text(key));
  return isWrapped ? tape.inside(key) : token;
}

function withAbsence({ path, slot }: Part, rule: Rule, write: ValueWriter, fallBack: ValueWriter = write): ValueWriter {
  const { isRequired, fallback, branches } = rule;
  const spare = fallback === undefined ? undefined : new Tape().read(Buffer.from(fallback));
  return (tape, token, repetition) => {
    if (token !== MISSING && tape.kind(token) !== NULL) write(tape, unwrapped(tape, token, branches), repetition);
    else if (token === MISSING && spare && spare.kind(0) !== NULL) fallBack(spare, 0, repetition);
    else if (!isRequired) slot.null(repetition);
    else throw new BadRecord(`${token === MISSING ? 'lacks' : 'has null in'} "${path}", which must have a value`);
  };
}

export function valueWriter(part: Part, setting: Setting): ValueWriter {
  const rule = setting.rules.get(part.path) ?? {};
  const { path, type, slot } = part;
  const writeAny = withAbsence(part, rule, presentWriter(part, rule, setting));
  if (!isScalar(type)) return writeAny;
  // Nearly every value takes this shorter way.
  const write = scalarWriter(path, type, rule, setting);
  return (tape, token, repetition) => {
    const kind = token === MISSING ? NULL : tape.kind(token);
    if (kind === NULL || kind === OBJECT) writeAny(tape, token, repetition);
    else write(slot.value(repetition), tape, token);
  };
}

/** Takes one step that is not `EACH`. */
export function stepper(step: string | number, path: string): (tape: Tape, token: number) => number {
  const keys = typeof step === 'string' ? new Keys([[step]]) : undefined;
  return (tape, token) => {
    if (token === MISSING || tape.kind(token) === NULL) return MISSING;
    if (tape.kind(token) !== (keys ? OBJECT : ARRAY))
      throw new BadRecord(
        `has ${tape.shown(token)} on the way to "${path}", which is not an ${keys ? 'object' : 'array'}`,
      );
    if (keys) return keys.match(tape, token)[0] as number;
    let item = tape.inside(token);
    for (let left = Number(step); left > 0 && item < tape.next(token); left--) item = tape.next(item);
    return item < tape.next(token) ? item : MISSING;
  };
}

/** Writes what lies some steps below a token. Each `EACH` makes an array. */
export function pathWriter([step, ...rest]: readonly Step[], part: Part, setting: Setting): ValueWriter {
  const { path, type, slot } = part;
  if (step === undefined) return valueWriter(part, setting);
  if (step !== EACH) {
    const [take, write] = [stepper(step, path), pathWriter(rest, part, setting)];
    return (tape, token, repetition) => write(tape, take(tape, token), repetition);
  }
  if (type.kind !== 'array') {
    throw new TidegateError('bad_job', `fields: [*] gives an array, and ${path} is ${typeName(type)}`, {
      hint: `Declare it as array<${typeName(type)}>. For a row of each item, add a sql step with explode.`,
    });
  }
  const write = pathWriter(rest, { path: `${path}[]`, type: type.element, slot: slot.child(0) }, setting);
  const rule = setting.rules.get(path) ?? {};
  return withAbsence(part, rule, itemsWriter(slot, write, refuserOf(path)), presentWriter(part, rule, setting));
}
