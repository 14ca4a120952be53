import { duckFloatText, duckText } from '@tidegate/engine/contract';
import { type Field, isScalar, type LogicalType, TidegateError } from '@tidegate/job';
import type { Encoder } from './index.ts';
import { writeLines } from './line-file.ts';
import { columnOf, joined, literal, scalarText } from './text-sql.ts';

const quoted = (text: string): string => `to_json(${text})::VARCHAR`;

function object(fields: Field[], valueOf: (field: Field) => string, depth: number): string {
  const members = fields.map((field, at) => {
    const name = literal(`${at === 0 ? '{' : ','}${JSON.stringify(field.name)}:`);
    return `${name}, coalesce(${jsonText(valueOf(field), field.type, depth)}, 'null')`;
  });
  return `concat(${members.join(', ')}, '}')`;
}

/** A value of a piece as JSON, with every digit of a number. NULL stays NULL. */
export function jsonText(sql: string, type: LogicalType, depth = 0): string {
  const item = `item${depth}`;
  const inner = (part: string, own: LogicalType): string => `coalesce(${jsonText(part, own, depth + 1)}, 'null')`;
  const each = (list: string, body: string): string => joined(`list_transform(${list}, lambda ${item}: ${body})`, ',');
  const unlessNull = (text: string): string => `CASE WHEN ${sql} IS NOT NULL THEN ${text} END`;
  switch (type.kind) {
    case 'boolean':
    case 'integer':
    case 'decimal':
      return scalarText(sql, type);
    case 'float':
      return `CASE WHEN isfinite(${sql}) THEN ${duckFloatText(sql)} ELSE ${quoted(scalarText(sql, type))} END`;
    case 'array':
      return unlessNull(`'[' || ${each(sql, inner(item, type.element))} || ']'`);
    case 'map': {
      if (!isScalar(type.key))
        throw new TidegateError('unsupported', 'JSON has no map with nested keys', { hint: 'Use Parquet or ORC.' });
      const entry = `${quoted(scalarText(`${item}.key`, type.key))} || ':' || ${inner(`${item}.value`, type.value)}`;
      return unlessNull(`'{' || ${each(`map_entries(${sql})`, entry)} || '}'`);
    }
    case 'struct':
      return unlessNull(object(type.fields, ({ name }) => `struct_extract(${sql}, ${duckText(name)})`, depth));
    default:
      return quoted(scalarText(sql, type));
  }
}

/** The row of a piece's `fields`. */
export const jsonObject = (fields: Field[]): string => object(fields, columnOf, 0);

export const json: Encoder = {
  refuseUnfit: (fields) => void jsonObject(fields),
  encode: (rows, path) => writeLines(rows, { parts: [jsonObject(rows.fields)], line: 'part0' }, path),
};
