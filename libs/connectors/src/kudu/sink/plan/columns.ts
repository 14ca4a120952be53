// Kudu's columns, described so that the SQL sinks' checked conversions can fill them.
import { isWide, type PlannedColumn } from '@tidegate/engine/contract';
import { isScalar, TidegateError, typeName, type Column, type LogicalType } from '@tidegate/job';
import { planColumns, type LoadedColumn } from '../../../sql/sink/plan/columns.ts';
import type { TableColumn } from '../../../sql/sink/table.ts';
import type { Converter } from '../../../sql/sink/values/bulk-file.ts';
import type { ColumnSpec, KuduType } from '../../client/types.ts';
import { kuduTypeName, logicalTypeOf, type Timestamps } from '../../column-types.ts';
import type { Link } from '../link.ts';

export const MAX_CELL_BYTES = 65_536;
/** Of a key as Kudu encodes it. */
export const MAX_KEY_BYTES = 16_384;
export const MAX_COLUMNS = 300;

/** What a handle or a decision remembers of a column. */
export type Stored = Pick<ColumnSpec, 'name' | 'type'>;

export const isBytes = ({ kind }: KuduType): boolean => kind === 'string' || kind === 'varchar' || kind === 'binary';
export const namesOf = (columns: readonly { name: string }[]): string[] => columns.map(({ name }) => name);

export const converterOf = ({ context }: Link): Converter => ({
  dialect: { spelling: { bytesPrefix: '', instantSuffix: '' } },
  context,
});

/** The narrowest type that holds every value. Undefined where Kudu has none. */
export function kuduTypeOf(type: LogicalType): KuduType | undefined {
  if (!isScalar(type)) return undefined;
  if (isWide(type)) return { kind: 'string' };
  switch (type.kind) {
    case 'boolean':
      return { kind: 'bool' };
    case 'integer': {
      const bits = type.signed ? type.bits : 2 * type.bits;
      return bits > 64 ? { kind: 'decimal', precision: 20, scale: 0 } : { kind: `int${bits as 8 | 16 | 32 | 64}` };
    }
    case 'float':
      return { kind: type.bits === 32 ? 'float' : 'double' };
    case 'decimal':
      return { kind: 'decimal', precision: type.precision, scale: type.scale };
    case 'timestamp':
    case 'instant':
      return { kind: 'unixtime_micros' };
    default:
      return { kind: type.kind };
  }
}

export function noTypeFor(name: string, type: LogicalType): TidegateError {
  return new TidegateError('unsupported', `Kudu has no type for ${name} (${typeName(type)})`, {
    hint: `Turn it into text in the source's query or a transform, or leave it out with columns: {${name}: {omit: true}}.`,
  });
}

export function tableColumnOf(column: ColumnSpec, timestamps: Timestamps): TableColumn {
  const { name, type, isNullable } = column;
  const capacity = {
    type: logicalTypeOf(type, timestamps),
    maxBytes: isBytes(type) ? MAX_CELL_BYTES : undefined,
    maxCharacters: type.kind === 'varchar' ? type.length : undefined,
  };
  const filledBy = isNullable || column.default !== undefined ? 'default' : 'load';
  return { name, type: kuduTypeName(type), definition: kuduTypeName(type), capacity, isNullable, filledBy };
}

export async function planKuduColumns(
  link: Link,
  source: readonly Column[],
  columns: readonly ColumnSpec[],
): Promise<{ loaded: LoadedColumn[]; shown: PlannedColumn[] }> {
  const { config, label } = link;
  const table = { columns: columns.map((column) => tableColumnOf(column, config.timestamps)) };
  const planned = await planColumns({ ...converterOf(link), config, label }, source, table);
  const nested = planned.loaded.find(({ sourceType }) => !isScalar(sourceType));
  if (nested) throw noTypeFor(nested.measure.from ?? nested.name, nested.sourceType);
  const needed = table.columns.find(
    ({ name, filledBy }) => filledBy === 'load' && !namesOf(planned.loaded).includes(name),
  );
  if (needed) {
    throw new TidegateError('bad_job', `${needed.name} of ${label} is left out, but it is NOT NULL with no default`, {
      hint: `Give it a value with columns: {${needed.name}: {value: ...}}. Kudu demands one even of an upsert.`,
    });
  }
  return planned;
}
