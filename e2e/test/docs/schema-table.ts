import { durationSchema } from '@tidegate/job';
import * as z from 'zod';

export type Schema = z.core.JSONSchema.JSONSchema;

export const code = (value: unknown) => `\`${typeof value === 'string' ? value : JSON.stringify(value)}\``;

export function table(head: string[], rows: string[][]) {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(head), `|${'-|'.repeat(head.length)}`, ...rows.map(line)].join('\n');
}

/** As people write it. Zod leaves out the default of a value that it converts, so that is put back. */
export const writtenForm = (schema: z.ZodType): Schema =>
  z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      if (zodSchema instanceof z.ZodDefault) jsonSchema.default ??= zodSchema.def.defaultValue;
      if (zodSchema instanceof z.ZodPipe && zodSchema.in === durationSchema.in) jsonSchema.format = 'duration';
    },
  });

const asSchema = (value: unknown): Schema | undefined =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Schema) : undefined;

export const fieldsOf = (schema: Schema) => Object.entries(schema.properties ?? {}) as [string, Schema][];

function range({ type, minimum, maximum, exclusiveMinimum }: Schema) {
  const kind = type === 'integer' ? 'whole number' : 'number';
  const isBounded = (bound: unknown) => typeof bound === 'number' && Math.abs(bound) < Number.MAX_SAFE_INTEGER;
  const [least, most] = [minimum, maximum].map((bound) => isBounded(bound) && bound?.toLocaleString('en-US'));
  if (least && most) return `${least} to ${most}`;
  if (most) return `${exclusiveMinimum === 0 ? 'above 0, ' : ''}up to ${most}`;
  return least ? `${least} or more` : kind;
}

/** What may be written, in a few words. */
export function valuesOf(schema: Schema): string {
  if (schema.format === 'duration') return 'duration';
  if (schema.format === 'uri') return 'URL';
  const choices = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (choices) return choices.map(code).join(', ');
  const forms = schema.anyOf ?? schema.oneOf;
  if (forms) return [...new Set(forms.map((form) => valuesOf(form as Schema)))].join(' or ');
  const types = [schema.type].flat();
  if (types.includes('boolean') && !types.includes('number')) return '`true`, `false`';
  if (types.length > 1) return 'value';
  if (schema.type === 'integer' || schema.type === 'number') return range(schema);
  if (schema.type === 'array') return 'list';
  if (schema.properties) return code(`{${Object.keys(schema.properties).join(', ')}}`);
  if (schema.type === 'object') return 'map';
  return schema.type === 'string' ? 'text' : schema.type === 'null' ? '`null`' : 'value';
}

export function defaultOf(schema: Schema, isRequired: boolean) {
  if (schema.default === undefined) return isRequired ? 'required' : '';
  return ['""', '[]', '{}'].includes(JSON.stringify(schema.default)) ? '' : code(schema.default);
}

/** The object that holds an option's own fields, and how their names are joined to its name. */
export function innerOf(schema: Schema): { joint: string; object: Schema } | undefined {
  if (schema.properties) return { joint: '.', object: schema };
  const [item, entry] = [asSchema(schema.items), asSchema(schema.additionalProperties)];
  if (item?.properties) return { joint: '[].', object: item };
  return entry?.properties ? { joint: '.NAME.', object: entry } : undefined;
}
