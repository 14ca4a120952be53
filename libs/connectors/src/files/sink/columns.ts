import {
  columnsToCreate,
  findByName,
  mapColumns,
  type PlannedColumn,
  type RecordLimits,
} from '@tidegate/engine/contract';
import { type Column, type Field, type LogicalType, suggestName, TidegateError } from '@tidegate/job';
import { fieldOf, hiveType, type ServerColumn } from '../../hive/column-types.ts';
import { type LoadedColumn, planColumns } from '../../hive/sink/plan/columns.ts';
import { refuseOddKeys } from '../../hive/sink/plan/shape.ts';
import { partitionValueFault } from '../../hive/sink/values/text-limits.ts';
import { STRING } from '../../hive/sink/values/types.ts';
import { quoteName } from '../../hive/sql-text.ts';
import { limitsUnderRules, PARQUET_TIME_DIGITS } from '../../shared/declared-columns.ts';
import { sameName } from '../layout.ts';
import { HIDDEN } from '../listing.ts';
import type { FileSinkConfig } from './config.ts';
import { FORMATS } from './formats/index.ts';
import type { Target } from './target.ts';

export interface Columns {
  keys: ServerColumn[];
  /** Those that are measured: the files' own, then the keys. */
  loaded: LoadedColumn[];
  /** Those that the files hold, in order. A key may be among them. */
  written: LoadedColumn[];
  /** The same, in the types that the files declare. */
  fields: Field[];
}

function refuse(message: string, hint: string): never {
  throw new TidegateError('bad_job', message, { hint });
}

const typeOf = (type: LogicalType): string => hiveType(type, quoteName);

/** Hive's types have no instant, so the source's are put back. */
function withInstants(type: LogicalType, source: LogicalType): LogicalType {
  if (type.kind === 'array' && source.kind === 'array')
    return { ...type, element: withInstants(type.element, source.element) };
  if (type.kind === 'map' && source.kind === 'map')
    return { ...type, key: withInstants(type.key, source.key), value: withInstants(type.value, source.value) };
  if (type.kind !== 'struct' || source.kind !== 'struct')
    return source.kind === 'instant' ? { ...source, precision: 9 } : type;
  const fields = type.fields.map(({ name, type: own }, at) => ({
    name,
    type: withInstants(own, source.fields[at]?.type ?? own),
  }));
  return { ...type, fields };
}

function keyOf(all: readonly Field[], name: string): ServerColumn {
  const column = findByName(all, name);
  if (!column) {
    const known = all.map((other) => other.name);
    refuse(
      `partition_by: the source has no column "${name}"`,
      `Give it a constant with columns: {${name}: {value: ...}}. ${suggestName(name, known)}`,
    );
  }
  if (HIDDEN.test(column.name))
    refuse(`partition_by: readers pass over a folder whose name begins like ${name}`, 'Rename it under `columns`.');
  const { type } = column;
  return { name: column.name, type: type.kind === 'integer' && type.bits === 64 ? 'bigint' : typeOf(type) };
}

export function recordLimitsOf({ format, partition_by, columns }: FileSinkConfig): RecordLimits {
  const keys = partition_by.map((name) => ({ name, faultOf: (text: string) => partitionValueFault(name, text) }));
  return {
    timeDigits: format === 'parquet' || format === 'avro' ? PARQUET_TIME_DIGITS : undefined,
    columns: limitsUnderRules(keys, columns),
  };
}

export async function planFileColumns(
  { context, label }: Pick<Target, 'context' | 'label'>,
  config: Pick<FileSinkConfig, 'columns' | 'format' | 'partition_by' | 'keep_partition_columns'>,
  source: readonly Column[],
): Promise<Columns & { shown: PlannedColumn[] }> {
  const { columns: rules, partition_by, keep_partition_columns } = config;
  const { keepsInstants } = FORMATS[config.format];
  const all = mapColumns(source, columnsToCreate(source, rules), rules, label).map(({ target, from }) => ({
    name: target,
    type: 'constant' in from ? STRING : from.type,
  }));
  const twice = all.find((column) => all.find(({ name }) => sameName(name, column.name)) !== column);
  if (twice)
    refuse(`two columns are named ${twice.name}, whatever the case`, 'Rename or omit one of them under `columns`.');
  const keys = partition_by.map((name) => keyOf(all, name));
  refuseOddKeys(keys, label);
  if (new Set(keys.map(({ name }) => name)).size < keys.length)
    refuse('partition_by names a column twice', 'Name each once.');

  const typed = all.map(({ name, type }) => ({ name, type: typeOf(type) }));
  const columns = typed.filter(({ name }) => !findByName(keys, name));
  const { loaded, shown } = await planColumns(context, source, { columns, keys, keepsInstants }, rules, label);
  const written = (keep_partition_columns ? typed : columns).flatMap(({ name, type }) =>
    loaded.filter((column) => column.name === name).map((column) => ({ ...column, type, isPartition: false })),
  );
  const fields = written.map((column) => {
    const { name, type } = fieldOf(column);
    return { name, type: keepsInstants ? withInstants(type, column.sourceType) : type };
  });
  return { keys, loaded, written, fields, shown };
}
