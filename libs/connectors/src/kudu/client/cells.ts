import { ByteSink } from '../../files/binary/byte-sink.ts';
import { kuduTypeName } from '../column-types.ts';
import type { KuduType, Value } from './types.ts';

export const MAX_CELL_BYTES = 65_536;
/** The years 1 to 9999. */
export const [FIRST_DAY, LAST_DAY] = [-719_162, 2_932_896];
const SIZES = { bool: 1, int8: 1, int16: 2, int32: 4, float: 4, date: 4, int64: 8, double: 8, unixtime_micros: 8 };
/** Text and bytes lie apart from their row, which holds a 64-bit offset and a 64-bit length. */
const SLICE_BYTES = 16;

/** The message completes "The column …". */
export class BadCell extends Error {
  column: string | undefined;
}

type Sized = Exclude<KuduType['kind'], 'string' | 'binary' | 'varchar'>;

export const isIndirect = ({ kind }: KuduType): boolean => kind === 'string' || kind === 'binary' || kind === 'varchar';

export function sizeOf(type: KuduType): number {
  if (type.kind === 'decimal') return type.precision <= 9 ? 4 : type.precision <= 18 ? 8 : 16;
  return isIndirect(type) ? SLICE_BYTES : SIZES[type.kind as Exclude<Sized, 'decimal'>];
}

/** The least and the greatest value of a type that counts in whole steps. */
export function boundsOf(type: KuduType): [bigint, bigint] {
  if (type.kind === 'date') return [BigInt(FIRST_DAY), BigInt(LAST_DAY)];
  if (type.kind === 'decimal') return [1n - 10n ** BigInt(type.precision), 10n ** BigInt(type.precision) - 1n];
  const half = 1n << BigInt(8 * sizeOf(type) - 1);
  return [-half, half - 1n];
}

/** Fills the `sizeOf` bytes at `at`. Throws `BadCell`. */
export type CellWriter = (value: Value, row: DataView, at: number, indirect: ByteSink) => void;

function refuse(type: KuduType, value: Value): never {
  const shown = value instanceof Uint8Array ? `${value.length} bytes` : String(value).slice(0, 100);
  throw new BadCell(
    `is ${kuduTypeName(type)}, and cannot hold ${type.kind === 'decimal' ? 'the digits ' : ''}${shown}`,
  );
}

function charactersIn({ view, length }: ByteSink, start: number): number {
  let count = 0;
  for (let at = start; at < length; at++) if ((view.getUint8(at) & 0xc0) !== 0x80) count++;
  return count;
}

function sliceWriter(type: KuduType): CellWriter {
  const maxCharacters = type.kind === 'varchar' ? type.length : Infinity;
  return (value, row, at, indirect) => {
    if (typeof value !== 'string' && !(value instanceof Uint8Array)) refuse(type, value);
    if (value.length > MAX_CELL_BYTES) throw new BadCell(`has a value of more than Kudu's ${MAX_CELL_BYTES} bytes`);
    // The length that goes before text is never read.
    const start = indirect.length + (typeof value === 'string' ? 4 : 0);
    if (typeof value === 'string') indirect.sizedText(value);
    else indirect.append(value, 0, value.length);
    const length = indirect.length - start;
    if (length > MAX_CELL_BYTES) throw new BadCell(`has a value of more than Kudu's ${MAX_CELL_BYTES} bytes`);
    if (length > maxCharacters && charactersIn(indirect, start) > maxCharacters) refuse(type, value);
    row.setUint32(at, start, true);
    row.setUint32(at + 4, 0);
    row.setUint32(at + 8, length, true);
    row.setUint32(at + 12, 0);
  };
}

function bigintWriter(type: KuduType): CellWriter {
  const [[min, max], size] = [boundsOf(type), sizeOf(type)];
  return (value, row, at) => {
    if (typeof value !== 'bigint' || value < min || value > max) refuse(type, value);
    if (size === 4) return row.setInt32(at, Number(value), true);
    row.setBigInt64(at, value, true);
    if (size === 16) row.setBigInt64(at + 8, value >> 64n, true);
  };
}

function integerWriter(type: KuduType): CellWriter {
  const [bounds, size] = [boundsOf(type), sizeOf(type)];
  const [min, max] = [Number(bounds[0]), Number(bounds[1])];
  return (value, row, at) => {
    if (typeof value !== 'number' || !Number.isInteger(value) || value < min || value > max) refuse(type, value);
    if (size === 4) row.setInt32(at, value, true);
    else if (size === 2) row.setInt16(at, value, true);
    else row.setInt8(at, value);
  };
}

export const holdsBigints = ({ kind }: KuduType): boolean =>
  kind === 'int64' || kind === 'unixtime_micros' || kind === 'decimal';

export function cellWriter(type: KuduType): CellWriter {
  if (isIndirect(type)) return sliceWriter(type);
  if (holdsBigints(type)) return bigintWriter(type);
  if (type.kind === 'bool')
    return (value, row, at) => row.setUint8(at, typeof value === 'boolean' ? Number(value) : refuse(type, value));
  if (type.kind === 'double')
    return (value, row, at) => row.setFloat64(at, typeof value === 'number' ? value : refuse(type, value), true);
  if (type.kind !== 'float') return integerWriter(type);
  return (value, row, at) => {
    if (typeof value !== 'number' || Number.isFinite(value) !== Number.isFinite(Math.fround(value)))
      refuse(type, value);
    row.setFloat32(at, value, true);
  };
}

export type TextForm = 'string' | 'bytes';
export type CellReader = (row: DataView, at: number, indirect: Buffer) => Value;

export function cellReader(type: KuduType, textAs: TextForm): CellReader {
  if (isIndirect(type)) {
    const isText = textAs === 'string' && type.kind !== 'binary';
    return (row, at, indirect) => {
      const start = row.getUint32(at, true);
      const end = start + row.getUint32(at + 8, true);
      return isText ? indirect.toString('utf8', start, end) : indirect.subarray(start, end);
    };
  }
  if (type.kind === 'bool') return (row, at) => row.getUint8(at) !== 0;
  if (type.kind === 'float') return (row, at) => row.getFloat32(at, true);
  if (type.kind === 'double') return (row, at) => row.getFloat64(at, true);
  switch (sizeOf(type)) {
    case 1:
      return (row, at) => row.getInt8(at);
    case 2:
      return (row, at) => row.getInt16(at, true);
    case 4:
      return type.kind === 'decimal'
        ? (row, at) => BigInt(row.getInt32(at, true))
        : (row, at) => row.getInt32(at, true);
    case 8:
      return (row, at) => row.getBigInt64(at, true);
    default:
      return (row, at) => (row.getBigInt64(at + 8, true) << 64n) | row.getBigUint64(at, true);
  }
}

export const viewOf = ({ buffer, byteOffset, length }: Uint8Array): DataView =>
  new DataView(buffer, byteOffset, length);

/** A value on its own, as in a predicate or a default. */
export function bytesOf(type: KuduType, value: Value): Buffer {
  if (isIndirect(type))
    return typeof value === 'string' || value instanceof Uint8Array ? Buffer.from(value) : refuse(type, value);
  const bytes = Buffer.alloc(sizeOf(type));
  cellWriter(type)(value, viewOf(bytes), 0, new ByteSink());
  return bytes;
}

export function valueOf(type: KuduType, bytes: Buffer): Value {
  if (!isIndirect(type)) return cellReader(type, 'string')(viewOf(bytes), 0, bytes);
  return type.kind === 'binary' ? bytes : bytes.toString();
}
