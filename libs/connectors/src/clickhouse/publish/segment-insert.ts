import type { Segment, StoredColumn, StoredType } from '@tidegate/engine/contract';
import type { LoadedColumn } from '../plan/columns.ts';
import type { Load } from '../plan/load-plan.ts';
import type { Server } from '../server/server.ts';
import { segmentSettings, type Settings } from '../server/settings.ts';
import { name, text } from '../sql.ts';
import { parseColumnType } from '../values/column-type.ts';
import { convert, type Converted } from '../values/convert.ts';
import { inputType, segmentReader, type Reader } from '../values/read.ts';
import { selectText } from '../values/select-text.ts';
import { anyOf } from '../values/value.ts';
import { segmentBody } from './segment-body.ts';

/** Older readers cannot hand over INT96 as bytes. They go through 64-bit nanoseconds; the checks catch an overflow. */
export const RAW_INT96_SETTING = 'input_format_parquet_use_native_reader_v3';
const NO_FIELDS = '__none Nullable(UInt8)';

export interface ConvertedColumn extends Converted {
  column: LoadedColumn;
  reader: Reader;
}

/** How one segment becomes rows of the target. */
export interface SegmentConversion {
  format: Segment['format'];
  /** The fields that are read, as a column list. */
  structure: string;
  columns: ConvertedColumn[];
  /** Holds for a row with a value that does not fit. Undefined where every value must. */
  anyMisfit: string | undefined;
}

function withoutInt96(type: StoredType): StoredType {
  if (type.kind === 'array') return { ...type, element: withoutInt96(type.element) };
  if (type.kind === 'map') return { ...type, key: withoutInt96(type.key), value: withoutInt96(type.value) };
  if (type.kind === 'struct')
    return { ...type, fields: type.fields.map((field) => ({ ...field, type: withoutInt96(field.type) })) };
  return { ...type, int96: false };
}

export function convertSegment(
  load: Load,
  segment: Pick<Segment, 'format' | 'columns'>,
  readsRawInt96: boolean,
): SegmentConversion {
  const fields = new Map<string, StoredType>();
  const columns = load.columns.map((column): ConvertedColumn => {
    const { from } = column.measure;
    const given: StoredColumn | undefined = from === undefined ? { constant: column.constant } : segment.columns[from];
    if (!given) throw new Error(`a segment lacks the column ${from}`);
    const stored = 'field' in given && !readsRawInt96 ? { ...given, type: withoutInt96(given.type) } : given;
    if ('field' in stored) fields.set(stored.field, stored.type);
    const reader = segmentReader(stored, column.sourceType);
    return { column, reader, ...convert(reader, parseColumnType(column.type), load.environment, column.ifNull) };
  });
  const conditions = [...new Set(columns.flatMap(({ misfits }) => misfits.map(({ when }) => when)))];
  return {
    format: segment.format,
    structure: [...fields].map(([field, type]) => `${name(field)} ${inputType(type)}`).join(', ') || NO_FIELDS,
    columns,
    anyMisfit: conditions.length === 0 ? undefined : anyOf(conditions),
  };
}

export function inputStatement(
  into: string,
  columns: string[],
  { structure, format }: SegmentConversion,
  where?: string,
  share?: string,
): string {
  const input = `input(${text(structure)})`;
  const rows = share === undefined ? input : `(SELECT * FROM ${input} WHERE ${share})`;
  return `INSERT INTO ${into}\n${selectText(columns, rows, where)} FORMAT ${format === 'orc' ? 'ORC' : 'Parquet'}`;
}

/** Loads the rows that fit. With no `rejects`, the first that does not stops the statement. */
export function loadStatement(load: Load, into: string, conversion: SegmentConversion, share?: string): string {
  const { columns, anyMisfit } = conversion;
  const filter = anyMisfit && `NOT ${load.rejects ? anyMisfit : `throwIf(${anyMisfit}, 'a value does not fit')`}`;
  return inputStatement(
    `${into} (${columns.map(({ column }) => name(column.measure.name)).join(', ')})`,
    columns.map(({ sql }) => sql),
    conversion,
    filter,
    share,
  );
}

export async function sendSegment(
  server: Server,
  { target }: Load,
  statement: string,
  path: string,
  { structure }: SegmentConversion,
  settings: Settings = {},
): Promise<void> {
  // input() looks at the current database, to which the account may have no rights.
  await server.insert(statement, (head) => segmentBody(head, path), {
    database: target.database,
    settings: { ...segmentSettings(structure !== NO_FIELDS), ...settings },
  });
}
