import { type Column, type LogicalType, TidegateError } from '@tidegate/job';
import { exactJson, type JsonValue } from '../../files/json/exact.ts';
import { fieldsOf, Shapes } from '../../files/json/infer.ts';
import { BadValue } from '../../files/text/text-rows.ts';
import type { RecordOptions } from '../config.ts';
import { BadRecord, bufferOf, transcoderOf } from '../decoder.ts';
import type { RawRecord } from '../record.ts';
import { MAX_RECORD_BYTES } from '../rejects.ts';
import { stepsOf } from './decoder.ts';
import { EACH, type Step } from './path.ts';
import { OBJECT, Tape } from './tape.ts';

type JsonObject = Map<string, JsonValue>;

/** The records that are objects. The others are rejected when they are read. */
export function objectsOf(records: readonly RawRecord[], encoding: string | undefined): JsonObject[] {
  const [tape, transcode] = [new Tape(), transcoderOf(encoding)];
  return records.flatMap(({ value }) => {
    if (!value || value.length > MAX_RECORD_BYTES) return [];
    try {
      const { bytes } = tape.read(transcode?.(bufferOf(value)) ?? bufferOf(value));
      return tape.kind(0) === OBJECT ? [exactJson(bytes.toString('utf8', tape.start(0))) as JsonObject] : [];
    } catch (error) {
      if (error instanceof BadRecord || error instanceof BadValue) return [];
      throw error;
    }
  });
}

export function valueAt(value: JsonValue | undefined, [step, ...rest]: readonly Step[]): JsonValue {
  if (step === undefined) return value ?? null;
  if (typeof step === 'string') {
    if (!(value instanceof Map)) return null;
    const key = value.has(step) ? step : [...value.keys()].find((own) => own.toLowerCase() === step.toLowerCase());
    return valueAt(key === undefined ? null : value.get(key), rest);
  }
  if (!Array.isArray(value)) return null;
  return step === EACH ? value.map((item) => valueAt(item, rest)) : valueAt(value[step], rest);
}

/** As the `file` source infers them. With `fields`, those are the only columns. */
export function inferredColumns(options: RecordOptions, objects: readonly JsonObject[]): Column[] {
  const { fields, time_formats: times = {} } = options;
  const paths = Object.keys(fields ?? {}).map((name) => ({ name, steps: stepsOf(options, name) }));
  const shapes = new Shapes();
  for (const object of objects) {
    const picked = fields ? new Map(paths.map(({ name, steps }) => [name, valueAt(object, steps)])) : object;
    try {
      shapes.addObject(shapes.columns, picked, 0);
    } catch (error) {
      if (!(error instanceof BadValue)) throw error;
    }
  }
  const found = fieldsOf(shapes.columns);
  if (found.length === 0 && !fields) {
    throw new TidegateError(
      'empty_source',
      'The columns cannot be inferred, as no JSON object with keys has come yet.',
      {
        hint: 'Declare them with `schema` or `avsc`, or read text with `format: lines`.',
      },
    );
  }
  const unseen = (steps: readonly Step[]): LogicalType =>
    steps
      .filter((step) => step === EACH)
      .reduce<LogicalType>((element) => ({ kind: 'array', element }), { kind: 'string' });
  const typeOf = ({ name, steps }: (typeof paths)[number]): LogicalType => {
    const type = found.find((column) => column.name === name)?.type;
    return type && (type.kind === 'array' || !steps.includes(EACH)) ? type : unseen(steps);
  };
  return (fields ? paths.map((path) => ({ name: path.name, type: typeOf(path) })) : found).map((column) =>
    Object.hasOwn(times, column.name) ? { ...column, type: { kind: 'instant', precision: 9 } } : column,
  );
}
