import type { DeclaredColumn } from '@tidegate/engine/contract';
import { sizeFault, underRules } from '../../../shared/declared-columns.ts';
import { decodeKey } from '../../client/keys.ts';
import type { KuduTable } from '../../client/table.ts';
import type { KuduColumn, Tablet } from '../../client/types.ts';
import { logicalTypeOf } from '../../column-types.ts';
import type { KuduSinkConfig } from '../config.ts';
import { textOf } from '../rows/cells.ts';
import { isBytes, MAX_CELL_BYTES, MAX_KEY_BYTES } from './columns.ts';

/** Room in an encoded key for a number, or for the end of a text. */
const KEY_PART_BYTES = 16;
const ALL_DAYS = ['0001-01-01', '9999-12-31'] as const;
const EXTREMES: Partial<Record<KuduColumn['type']['kind'], readonly [string, string]>> = {
  ...Object.fromEntries(['int8', 'int16', 'int32', 'int64'].map((kind) => [kind, ['-1e19', '1e19']])),
  date: ALL_DAYS,
  unixtime_micros: [ALL_DAYS[0], `${ALL_DAYS[1]} 23:59:59`],
};

/** From the first range's start to the last one's end, where the ranges are of this column alone. */
function rangeOf({ type }: KuduColumn, tablets: readonly Tablet[]): DeclaredColumn['range'] {
  const extremes = EXTREMES[type.kind];
  const [start] = tablets.map(({ rangeStart }) => rangeStart).toSorted((a, b) => a.compare(b));
  const ends = tablets.map(({ rangeEnd }) => rangeEnd).toSorted((a, b) => a.compare(b));
  const end = ends[0]?.length ? ends.at(-1) : undefined;
  if (!extremes || (!start?.length && !end)) return undefined;
  const spelled = (key: Buffer, step: number): string => {
    const [value] = decodeKey([type], key);
    return textOf(typeof value === 'bigint' ? value + BigInt(step) : Number(value) + step, type);
  };
  return [start?.length ? spelled(start, 0) : extremes[0], end ? spelled(end, -1) : extremes[1]];
}

export async function declaredColumnsOf(table: KuduTable, config: KuduSinkConfig): Promise<DeclaredColumn[]> {
  const { columns, key, partitioning } = table;
  const ranged = columns.find(({ name }) => partitioning.range.length === 1 && name === partitioning.range[0]);
  const range = ranged && rangeOf(ranged, await table.tablets());
  // The texts of a key share its room.
  const texts = columns.filter(({ isKey, type }) => isKey && isBytes(type)).length;
  const keyBytes = key.length === 1 ? MAX_KEY_BYTES : Math.floor((MAX_KEY_BYTES - KEY_PART_BYTES * key.length) / texts);
  const declared = columns.map(({ name, type: own, isKey, isNullable, default: given }): DeclaredColumn => {
    const type = logicalTypeOf(own, config.timestamps);
    const mostBytes = isKey ? keyBytes : MAX_CELL_BYTES;
    const hasFallback = given !== undefined && !isKey && own.kind !== 'binary';
    return {
      name,
      type,
      isRequired: !isNullable,
      fallback: hasFallback ? JSON.stringify(textOf(given, own) + (type.kind === 'instant' ? 'Z' : '')) : undefined,
      range: name === ranged?.name ? range : undefined,
      maxBytes: isBytes(own) ? mostBytes : undefined,
      faultOf: own.kind === 'varchar' ? sizeFault(own.length) : undefined,
    };
  });
  return underRules(declared, config.columns);
}
