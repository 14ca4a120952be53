// From a source's segment to a file of Kudu's values, and from such a file to what the engine can measure.
import type { Measure, Segment, StoredType } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { writtenType } from '../../../hive/sink/values/types.ts';
import { writeBulkFile } from '../../../sql/sink/values/bulk-file.ts';
import type { Link } from '../link.ts';
import { converterOf, isBytes, MAX_CELL_BYTES, type Stored } from '../plan/columns.ts';
import type { Load } from '../plan/load.ts';
import { fieldOf, heldAs } from './cells.ts';
import { PARQUET } from './desk.ts';

/** The text was checked to be exactly a value of the type. */
function valueOf(text: string, { type }: Stored): string {
  if (isBytes(type)) return `${type.kind === 'binary' ? 'unhex' : 'encode'}(${text})`;
  return type.kind === 'float' ? `${text}::DOUBLE::FLOAT` : `${text}::${heldAs(type)}`;
}

/** Where no other type of column would help. */
function remedyOf({ key }: Load, message: string): string | undefined {
  if (message.includes(`it is longer than ${MAX_CELL_BYTES} bytes`))
    return 'A cell of Kudu holds 64 KB. Cut the value in the source, or leave the column out under `columns`.';
  if (/^[^"]*\(unixtime_micros\) cannot hold ".*": it has more than 6 fractional digits/.test(message))
    return 'Kudu keeps times to the microsecond. Cut them in the source, or load them into a string column.';
  const column = key.find(({ name }) => message.startsWith(`${name} (`) && /^[^"]*cannot hold NULL/.test(message));
  return (
    column &&
    `A key of Kudu is never NULL. Filter such rows out, or replace it with columns: {${column.name}: {if_null: ...}}.`
  );
}

/** Writes a local file, or throws at a value that does not fit. */
export function convertSegment(link: Link, load: Load, segment: Segment): Promise<{ path: string; rows: number }> {
  const select = (texts: string[]): string =>
    load.columns.map((column, at) => `${valueOf(texts[at] ?? '', column)} AS ${fieldOf(column)}`).join(', ');
  return writeBulkFile(converterOf(link), load.conversions, segment, select, PARQUET).catch((error: unknown) => {
    if (!(error instanceof TidegateError) || error.code !== 'value_does_not_fit') throw error;
    throw new TidegateError(error.code, error.message, { hint: remedyOf(load, error.message) ?? error.hint });
  });
}

export const heldMeasures = ({ conversions }: Load): Measure[] =>
  conversions.map(({ measure }) => ({ ...measure, from: measure.name, fill: null }));

export function segmentOf({ conversions }: Load, path: string, rows: number): Segment {
  const columns = conversions.map(({ name, measure, capacity }) => {
    const own = capacity?.type ?? measure.type;
    const type: StoredType = own.kind === 'string' ? { kind: 'binary' } : writtenType(own, measure.type, '', []);
    return [name, { field: fieldOf({ name }), type }] as const;
  });
  return { path, format: 'parquet', rows, columns: Object.fromEntries(columns) };
}
