import { MAX_TYPE_DEPTH, type Field, type LogicalType } from '@tidegate/job';
import { badLine } from '../errors.ts';
import { partitionValue } from '../partitions.ts';
import { LineRows } from '../text/line-rows.ts';
import { NumberShape } from '../text/number-shape.ts';
import type { TextFile } from '../text/plain-bytes.ts';
import { BadValue } from '../text/text-rows.ts';
import type { DataFile, JsonFormat } from '../types.ts';
import { JsonNumber, type JsonValue } from './exact.ts';
import { caseTwins, JsonLines, type JsonRow } from './rows.ts';

const MAX_KEYS = 10_000;

/** `seenIn` numbers the last object that had the key. */
type Fields = Map<string, { name: string; shape: Shape; seenIn?: number }>;

/** All that was seen at one place. Undefined while that is only null. */
type Shape =
  | undefined
  | { kind: 'string' | 'boolean' }
  | { kind: 'number'; numbers: NumberShape }
  | { kind: 'array'; element: Shape }
  | { kind: 'struct'; fields: Fields };

const TEXT: Shape = { kind: 'string' };

/** As in Spark, values of different kinds make text. */
export class Shapes {
  readonly columns: Fields = new Map();
  private keys = 0;
  private objects = 0;

  addObject(fields: Fields, object: JsonRow['object'], depth: number): void {
    const number = this.objects++;
    object.forEach((value, name) => {
      let field = fields.get(name.toLowerCase());
      if (!field) {
        if (name === '') throw new BadValue('has an empty key, which cannot name a column');
        if (++this.keys > MAX_KEYS) throw new BadValue(`takes the number of different keys above ${MAX_KEYS}`);
        // A slice would keep all the text that it was cut from.
        field = { name: structuredClone(name), shape: undefined };
        fields.set(field.name.toLowerCase(), field);
      }
      if (field.seenIn === number) throw caseTwins(name);
      field.seenIn = number;
      field.shape = this.widened(field.shape, value, depth);
    });
  }

  private widened(shape: Shape, value: JsonValue, depth: number): Shape {
    if (value === null || shape === TEXT) return shape;
    if (typeof value === 'boolean') return shape && shape.kind !== 'boolean' ? TEXT : { kind: 'boolean' };
    if (value instanceof JsonNumber) {
      const own = shape ?? { kind: 'number', numbers: new NumberShape() };
      return own.kind === 'number' && own.numbers.add(value.text) ? own : TEXT;
    }
    if (typeof value === 'string' || depth >= MAX_TYPE_DEPTH) return TEXT;
    const own =
      shape ?? (Array.isArray(value) ? { kind: 'array', element: undefined } : { kind: 'struct', fields: new Map() });
    if (own.kind === 'array' && Array.isArray(value))
      for (const item of value) own.element = this.widened(own.element, item, depth + 1);
    else if (own.kind === 'struct' && value instanceof Map) this.addObject(own.fields, value, depth + 1);
    else return TEXT;
    return own;
  }
}

/** Undefined for objects that never had a key, which Spark leaves out. */
function typeOf(shape: Shape): LogicalType | undefined {
  if (shape?.kind === 'number') return shape.numbers.type(64);
  if (shape?.kind === 'array') {
    const element = typeOf(shape.element);
    return element && { kind: 'array', element };
  }
  if (shape?.kind !== 'struct') return { kind: shape?.kind ?? 'string' };
  const fields = fieldsOf(shape.fields);
  return fields.length > 0 ? { kind: 'struct', fields } : undefined;
}

export function fieldsOf(fields: Fields): Field[] {
  return [...fields.values()]
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap(({ name, shape }) => {
      const type = typeOf(shape);
      return type ? { name, type } : [];
    });
}

/** The columns of `maxRows` rows of every file, in the order of their names. */
export async function jsonColumns(
  files: (DataFile & TextFile)[],
  format: JsonFormat,
  maxRows: number,
): Promise<Field[]> {
  const shapes = new Shapes();
  for (const file of files) {
    let left = maxRows;
    for await (const rows of new LineRows(file, format, new JsonLines(file.path)).batches()) {
      for (const { line, object } of rows) {
        try {
          shapes.addObject(shapes.columns, object, 0);
        } catch (error) {
          if (!(error instanceof BadValue)) throw error;
          throw badLine(
            file.path,
            line,
            error.message,
            'Declare the columns with `schema`, and such an object as a map.',
          );
        }
      }
      if ((left -= rows.length) <= 0) break;
    }
  }
  return fieldsOf(shapes.columns).filter(({ name }) => partitionValue(files[0]?.partition ?? {}, name) === undefined);
}
