// Which columns make a message's key and value. They are typed and spelled as the file sink's JSON has them.
import { findByName, type PlannedColumn, type RunContext } from '@tidegate/engine/contract';
import { isScalar, suggestName, TidegateError, typeName, type Column, type Field } from '@tidegate/job';
import { planFileColumns, type Columns } from '../../files/sink/columns.ts';
import { jsonObject } from '../../files/sink/formats/json.ts';
import { isText } from '../../hive/sink/values/types.ts';
import type { KafkaSinkConfig } from './config.ts';

/** The column that sources of lines give. */
export const RAW_MESSAGE = 'raw_message';

export interface Shape {
  columns: Columns;
  key: Field[];
  /** The column that is the whole value. Without one, the value is a JSON object of all columns. */
  line?: Field;
}

function refuse(message: string, hint: string): never {
  throw new TidegateError('bad_job', message, { hint });
}

/** A key of one scalar is its text. Any other is a JSON object. */
export function plainKeyOf({ key: [first, other] }: Shape): Field | undefined {
  return first && !other && isScalar(first.type) ? first : undefined;
}

function lineOf(fields: Field[], key: Field[], format: KafkaSinkConfig['format']): Field | undefined {
  if (format === 'json') return undefined;
  const values = fields.length === 1 ? fields : fields.filter((field) => !key.includes(field));
  const [only] = values.length === 1 ? values.filter(({ type }) => isText(type)) : [];
  if (format === undefined) {
    if (only?.name === RAW_MESSAGE) return only;
    if (!fields.some(({ name, type }) => name === RAW_MESSAGE && type.kind === 'binary')) return undefined;
    refuse(`the rows have ${RAW_MESSAGE} and other columns, so the sink needs a \`format\``, 'Set format: json.');
  }
  const found = values.map(({ name, type }) => `${name} (${typeName(type)})`).join(', ') || 'none';
  return (
    only ??
    refuse(
      `lines takes one column of text or bytes beside those of the key, and the rows have ${found}`,
      'Join them into one string in a transform, omit the others under `columns`, or use json.',
    )
  );
}

export async function planShape(
  source: readonly Column[],
  config: KafkaSinkConfig,
  label: string,
  context: RunContext,
): Promise<{ shape: Shape; shown: PlannedColumn[] }> {
  const asFile = { columns: config.columns, format: 'json' as const, partition_by: [], keep_partition_columns: false };
  const { shown, ...columns } = await planFileColumns({ context, label }, asFile, source);
  const { fields } = columns;
  const names = fields.map(({ name }) => name);
  const key = config.message_key.map(
    (name) =>
      findByName(fields, name) ?? refuse(`message_key: the rows have no column "${name}"`, suggestName(name, names)),
  );
  if (new Set(key).size < key.length) refuse('message_key names a column twice', 'Name each once.');
  // Refuses what JSON cannot spell.
  jsonObject(fields);
  const line = lineOf(fields, key, config.format);
  const rolesOf = (name: string): string =>
    [key.some((own) => own.name === name) && 'key', line ? line.name === name && 'value' : 'JSON field']
      .filter(Boolean)
      .join(', ');
  return { shape: { columns, key, line }, shown: shown.map((own) => ({ ...own, targetType: rolesOf(own.target) })) };
}
