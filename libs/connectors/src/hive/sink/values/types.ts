import { duckName, duckType, fixedOffsetSeconds, type StoredType } from '@tidegate/engine/contract';
import { type Field, isScalar, type LogicalType, type ScalarType, typeName } from '@tidegate/job';
import { sameName } from '../../sql-text.ts';

/** No value of the one type can become the other. The message ends a sentence. */
export class NoConversion extends Error {}

export const STRING = { kind: 'string' } as const;

export const isText = ({ kind }: LogicalType): boolean => kind === 'string' || kind === 'binary';
export const isTime = ({ kind }: LogicalType): boolean => kind === 'date' || kind === 'timestamp' || kind === 'instant';

/** A tuple without names is matched by position. */
export function counterpart(fields: Field[], others: Field[], at: number): Field | undefined {
  const isUnnamed = [fields, others].some((list) => list.every(({ name }) => /^\d+$/.test(name)));
  return isUnnamed ? others[at] : others.find(({ name }) => sameName(name, fields[at]?.name ?? ''));
}

function measuredScalar(from: ScalarType, to: ScalarType, zone: string): ScalarType {
  if (isText(to)) return from;
  if (isText(from)) return to;
  if (isTime(from) !== isTime(to) && !(from.kind === 'date' && to.kind === 'integer'))
    throw new NoConversion('of times and numbers, only a date converts, to an integer written yyyyMMdd');
  if (to.kind === 'float') return from.kind === 'float' && from.bits < to.bits ? from : to;
  if (from.kind === 'float' || to.kind === 'boolean') return to;
  // Where clocks go back, two instants become one wall clock.
  return from.kind === 'instant' && fixedOffsetSeconds(zone) === undefined ? { ...from, kind: 'timestamp' } : from;
}

/** The type in which a column is measured, in the shape of the source's. Throws `NoConversion`. */
export function measuredType(from: LogicalType, to: LogicalType, zone: string): LogicalType {
  if (isScalar(from) && isScalar(to)) return measuredScalar(from, to, zone);
  if (from.kind === 'array' && to.kind === 'array')
    return { kind: 'array', element: measuredType(from.element, to.element, zone) };
  if (from.kind === 'map' && to.kind === 'map')
    return { kind: 'map', key: measuredType(from.key, to.key, zone), value: measuredType(from.value, to.value, zone) };
  if (from.kind === 'struct' && to.kind === 'struct') {
    const fields = from.fields.map(({ name, type }, at) => {
      const field = counterpart(from.fields, to.fields, at);
      if (!field) throw new NoConversion(`the struct has no field "${name}"`);
      return { name, type: measuredType(type, field.type, zone) };
    });
    return { kind: 'struct', fields };
  }
  const unsupported = [from, to].find(({ kind }) => kind === 'unsupported');
  throw new NoConversion(unsupported ? `${typeName(unsupported)} is not supported` : 'their shapes differ');
}

/** The timestamps, by `Leaf.path`, that a file holds in nanoseconds. The others are in microseconds. */
export type FinePaths = readonly string[];

/** How the engine is to read a value that was written as `type`, so as to measure it as `measured`. */
export function writtenType(type: LogicalType, measured: LogicalType, path: string, fine: FinePaths): StoredType {
  const inner = (own: LogicalType, other: LogicalType, step: string): StoredType =>
    writtenType(own, other, path + step, fine);
  if (type.kind === 'array' && measured.kind === 'array')
    return { kind: 'array', element: inner(type.element, measured.element, '[]') };
  if (type.kind === 'map' && measured.kind === 'map')
    return {
      kind: 'map',
      key: inner(type.key, measured.key, '{key}'),
      value: inner(type.value, measured.value, '{value}'),
    };
  if (type.kind === 'struct' && measured.kind === 'struct') {
    const fields = type.fields.flatMap(({ name, type: own }, at) => {
      const field = counterpart(type.fields, measured.fields, at);
      return field ? [{ field: name, name: field.name, type: inner(own, field.type, `.${name}`) }] : [];
    });
    return { kind: 'struct', fields };
  }
  // What is declared as text is printed and parsed, which takes a day to its midnight, or yyyyMMdd to its day.
  if (!isScalar(type) || (!isText(type) && (type.kind === 'date') !== (measured.kind === 'date'))) return STRING;
  return type.kind === 'timestamp' ? { kind: 'timestamp', precision: fine.includes(path) ? 9 : 6 } : type;
}

/** The DuckDB type that makes the Parquet which Hive reads as `type`. */
export function fileType(type: LogicalType, path: string, fine: FinePaths): string {
  const inner = (own: LogicalType, step: string): string => fileType(own, path + step, fine);
  switch (type.kind) {
    case 'array':
      return `${inner(type.element, '[]')}[]`;
    case 'map':
      return `MAP(${inner(type.key, '{key}')}, ${inner(type.value, '{value}')})`;
    case 'struct':
      return `STRUCT(${type.fields.map((field) => `${duckName(field.name)} ${inner(field.type, `.${field.name}`)}`).join(', ')})`;
    case 'unsupported':
      throw new NoConversion(`${type.name} is not supported`);
    case 'decimal':
      // Only its widest decimals does DuckDB write as fixed-length bytes, the layout that every Hive reads.
      return duckType({ ...type, precision: 38 });
    default:
      return fine.includes(path) ? 'TIMESTAMP_NS' : duckType(type);
  }
}
