import { ByteSink } from '../../files/binary/byte-sink.ts';
import { BadCell, cellWriter, isIndirect, sizeOf, valueOf } from './cells.ts';
import type { Cell, KuduColumn, KuduType, Value } from './types.ts';

const cell = new DataView(new ArrayBuffer(16));
const [text, key] = [new ByteSink(), new ByteSink()];

/** Every call returns the same buffer. Throws `BadCell`. */
export type KeyEncoder = (row: readonly (Cell | undefined)[]) => ByteSink;

/** Big-endian, with the sign turned, so that bytes sort as the numbers do. */
function appendNumber(size: number): void {
  const at = key.reserve(size);
  for (let index = 0; index < size; index++) key.view.setUint8(at + index, cell.getUint8(size - 1 - index));
  key.view.setUint8(at, key.view.getUint8(at) ^ 0x80);
}

/** Two zeros end any text but the last, so its own zeros are followed by a one. */
function appendText(isLast: boolean): void {
  for (let at = cell.getUint32(0, true); at < text.length; at++) {
    const byte = text.view.getUint8(at);
    key.byte(byte);
    if (byte === 0 && !isLast) key.byte(1);
  }
  if (isLast) return;
  key.byte(0);
  key.byte(0);
}

/** Encodes some cells of a row so that keys sort as bytes. `place` is where a row holds the column. */
export function keyEncoder(parts: readonly { column: KuduColumn; place: number }[]): KeyEncoder {
  const fields = parts.map(({ column: { name, type }, place }, at) => ({
    name,
    place,
    write: cellWriter(type),
    size: isIndirect(type) ? undefined : sizeOf(type),
    isLast: at === parts.length - 1,
  }));
  return (row) => {
    key.length = 0;
    for (const { name, place, write, size, isLast } of fields) {
      try {
        const value = row[place];
        if (value === null || value === undefined) throw new BadCell('cannot be NULL');
        text.length = 0;
        write(value, cell, 0, text);
      } catch (error) {
        if (error instanceof BadCell) error.column = name;
        throw error;
      }
      if (size === undefined) appendText(isLast);
      else appendNumber(size);
    }
    return key;
  };
}

export function compareKeys({ view, length }: ByteSink, other: Uint8Array): number {
  for (let at = 0; at < length && at < other.length; at++) {
    const difference = view.getUint8(at) - (other[at] ?? 0);
    if (difference !== 0) return difference;
  }
  return length - other.length;
}

export function decodeKey(types: readonly KuduType[], encoded: Buffer): Value[] {
  let at = 0;
  return types.map((type, index) => {
    const start = at;
    if (!isIndirect(type)) {
      at += sizeOf(type);
      const bytes = encoded.subarray(start, at).map((byte, place) => (place === 0 ? byte ^ 0x80 : byte));
      return valueOf(type, Buffer.from(bytes.toReversed()));
    }
    if (index === types.length - 1) return valueOf(type, encoded.subarray(start));
    at = encoded.indexOf('\0\0', start) + 2;
    return valueOf(type, Buffer.from(encoded.toString('latin1', start, at - 2).replaceAll('\0\u0001', '\0'), 'latin1'));
  });
}
