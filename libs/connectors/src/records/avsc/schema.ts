// Turns an Avro schema into columns, and into rules for the JSON that fills them.
import { type Field, type LogicalType, MAX_TYPE_DEPTH, messageOf, TidegateError, typeName } from '@tidegate/job';
import { avroScalar } from '../../files/avro/scalars.ts';
import { exactJson, JsonNumber, jsonText, type JsonValue } from '../../files/json/exact.ts';
import type { Declaration, Rule, Rules } from '../json/rules.ts';
import type { AvscText } from './load.ts';

type Definition = Map<string, JsonValue>;

/** A part of a schema, at one place. */
interface Part {
  type: LogicalType;
  rule: Rule;
  /** What Avro's JSON encoding calls it in a union. */
  names: string[];
  /** Respells a default as a record would have it. */
  spell(value: JsonValue): JsonValue;
}

const MAX_PARTS = 20_000;
const NAMED = ['record', 'error', 'enum', 'fixed'];
const UNITS: Record<number, string> = { 3: 'epoch_millis', 6: 'epoch_micros', 9: 'epoch_nanos' };

/** How Avro counts a date or a time. */
export function timeFormatOf(type: LogicalType): string | undefined {
  if (type.kind === 'date') return 'epoch_days';
  return type.kind === 'timestamp' || type.kind === 'instant' ? UNITS[type.precision] : undefined;
}

const textIn = (definition: Definition, key: string): string | undefined => {
  const value = definition.get(key);
  return value instanceof JsonNumber ? value.text : typeof value === 'string' ? value : undefined;
};

function listIn(definition: Definition, key: string): JsonValue[] {
  const value = definition.get(key) ?? [];
  if (Array.isArray(value)) return value;
  throw new Error(`its \`${key}\` is not a list`);
}

const textsIn = (definition: Definition, key: string): string[] =>
  listIn(definition, key).filter((item) => typeof item === 'string');

/** A default has a character for each byte. A decimal's bytes are its unscaled value. */
function spellBytes(type: LogicalType, value: JsonValue): JsonValue {
  if (typeof value !== 'string') return value;
  const bytes = Buffer.from(value, 'latin1');
  if (type.kind !== 'decimal') return bytes.toString('base64');
  return `${BigInt.asIntN(8 * bytes.length, BigInt(`0x0${bytes.toString('hex')}`))}e-${type.scale}`;
}

function scalarPart(kind: string, definition: Definition): Omit<Part, 'names'> {
  const size = kind === 'fixed' ? Number(textIn(definition, 'size')) : undefined;
  const [logicalType, precision, scale] = ['logicalType', 'precision', 'scale'].map((key) => textIn(definition, key));
  const isUuid = logicalType === 'uuid';
  const stored = avroScalar({ type: isUuid ? 'string' : kind, logicalType, precision, scale, size }, false)?.type;
  if (!stored) throw new Error('a decimal has 1 to 38 digits, and a scale no larger than that');
  const type: LogicalType = stored.kind === 'string' ? { kind: 'string' } : stored;
  const rule: Rule = { timeFormat: timeFormatOf(type) };
  if (kind === 'enum') rule.choices = textsIn(definition, 'symbols');
  if (type.kind === 'binary' && size !== undefined) rule.minBytes = rule.maxBytes = size;
  const isBytes = !isUuid && (kind === 'bytes' || kind === 'fixed');
  return { type, rule, spell: (value) => (isBytes ? spellBytes(type, value) : value) };
}

/** Numbers of several types take the widest, as in Spark. Any other mixture is kept as text. */
function commonType(types: LogicalType[]): LogicalType {
  const names = types.map(typeName);
  if (names.every((name) => name === 'int32' || name === 'int64')) return { kind: 'integer', bits: 64, signed: true };
  return names.every((name) => /^(int|float)/.test(name)) ? { kind: 'float', bits: 64 } : { kind: 'string' };
}

class SchemaReader {
  readonly rules: Rules = new Map();
  readonly #named = new Map<string, { definition: Definition; namespace: string }>();
  #parts = 0;

  /** Notes the rules of all that lies at and below `path`. */
  read(written: JsonValue | undefined, path: string, namespace: string, depth: number): Part {
    if (depth > MAX_TYPE_DEPTH || ++this.#parts > MAX_PARTS)
      throw new Error(`it has a type that holds itself, or more than ${MAX_TYPE_DEPTH} levels or ${MAX_PARTS} parts`);
    const branches = Array.isArray(written) ? written : [written];
    if (branches.some(Array.isArray)) throw new Error('it has a union inside a union');
    const isNull = (branch?: JsonValue): boolean => (branch instanceof Map ? branch.get('type') : branch) === 'null';
    const members = branches
      .filter((branch) => !isNull(branch))
      .map((own) => this.#member(own, path, namespace, depth));
    const [only] = members;
    const type = commonType(members.length > 0 ? members.map((member) => member.type) : [{ kind: 'string' }]);
    const part = only && members.length === 1 ? only : { type, rule: {}, names: [], spell: (own: JsonValue) => own };
    const rule: Rule = { ...part.rule, isRequired: members.length === branches.length };
    // A struct or a map may have such a key of its own.
    const isOwnKey = (name: string): boolean =>
      part.type.kind === 'struct'
        ? part.type.fields.some((field) => field.name.toLowerCase() === name.toLowerCase())
        : part.type.kind === 'map';
    if (Array.isArray(written)) rule.branches = members.flatMap(({ names }) => names).filter((name) => !isOwnKey(name));
    this.rules.set(path, rule);
    return { ...part, rule };
  }

  #member(written: JsonValue | undefined, path: string, namespace: string, depth: number): Part {
    const definition = written instanceof Map ? written : new Map([['type', written ?? null]]);
    const kind = definition.get('type');
    if (kind instanceof Map || Array.isArray(kind)) return this.read(kind, path, namespace, depth + 1);
    if (typeof kind !== 'string') throw new Error(`${path || 'it'} has no type`);
    const known = this.#named.get(`${namespace}.${kind}`) ?? this.#named.get(kind.includes('.') ? kind : `.${kind}`);
    if (known) return this.#member(known.definition, path, known.namespace, depth);

    const name = NAMED.includes(kind) ? (textIn(definition, 'name') ?? kind) : kind;
    const fullName = name.includes('.') ? name : `${textIn(definition, 'namespace') ?? namespace}.${name}`;
    if (name !== kind) this.#named.set(fullName, { definition, namespace });
    const names = [name === kind ? kind : fullName.replace(/^\./, '')];
    if (kind === 'record' || kind === 'error')
      return { ...this.#record(definition, path, fullName.slice(0, fullName.lastIndexOf('.')), depth), names };
    if (kind === 'array') {
      const item = this.read(definition.get('items'), `${path}[]`, namespace, depth + 1);
      const spell = (value: JsonValue): JsonValue =>
        Array.isArray(value) ? value.map((own) => item.spell(own)) : value;
      return { type: { kind, element: item.type }, rule: {}, names, spell };
    }
    if (kind !== 'map') return { ...scalarPart(kind, definition), names };
    const item = this.read(definition.get('values'), `${path}{value}`, namespace, depth + 1);
    const spell = (value: JsonValue): JsonValue =>
      value instanceof Map ? new Map([...value].map(([key, own]) => [key, item.spell(own)])) : value;
    return { type: { kind, key: { kind: 'string' }, value: item.type }, rule: {}, names, spell };
  }

  #record(definition: Definition, path: string, namespace: string, depth: number): Omit<Part, 'names'> {
    const parts = new Map<string, Part>();
    for (const field of listIn(definition, 'fields')) {
      const name = field instanceof Map ? textIn(field, 'name') : undefined;
      if (!(field instanceof Map) || !name) throw new Error('a field has no name');
      if (parts.has(name)) throw new Error(`it has the field ${name} twice`);
      const part = this.read(field.get('type'), path === '' ? name : `${path}.${name}`, namespace, depth + 1);
      part.rule.aliases = textsIn(field, 'aliases');
      if (field.has('default')) part.rule.fallback = jsonText(part.spell(field.get('default') ?? null));
      parts.set(name, part);
    }
    if (parts.size === 0) throw new Error(`${path || 'it'} has no fields`);
    const fields = [...parts].map(([name, { type }]): Field => ({ name, type }));
    const spell = (value: JsonValue): JsonValue =>
      value instanceof Map ? new Map([...value].map(([key, own]) => [key, parts.get(key)?.spell(own) ?? own])) : value;
    return { type: { kind: 'struct', fields }, rule: {}, spell };
  }
}

/** The row is a record, or the last of a list of them, as when a file first defines the types that it uses. */
export function declarationOfAvsc({ label, text }: AvscText): Declaration {
  try {
    try {
      JSON.parse(text);
    } catch {
      // The parser's message would quote the file, which may be any that the path can reach.
      throw new Error('it is not JSON');
    }
    const [reader, root] = [new SchemaReader(), exactJson(text)];
    const { type } = (Array.isArray(root) ? root : [root]).map((own) => reader.read(own, '', '', -1)).at(-1) ?? {};
    if (type?.kind !== 'struct') throw new Error('it is not a record');
    return { columns: type.fields, rules: reader.rules };
  } catch (cause) {
    throw new TidegateError('bad_job', `avsc: cannot use ${label}: ${messageOf(cause)}`, {
      hint: 'Give an Avro schema of the type `record`, with a field for each column.',
      cause,
    });
  }
}
