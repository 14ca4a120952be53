import { ByteSink } from '../../files/binary/byte-sink.ts';
import { BadCell, cellReader, cellWriter, sizeOf, viewOf, type CellWriter } from './cells.ts';
import type { RowOperations } from './messages.ts';
import type { KuduColumn, Row, Value } from './types.ts';

export const OPERATION_CODES = {
  insert: 1,
  update: 2,
  delete: 3,
  split: 4,
  upsert: 5,
  lower_bound: 6,
  upper_bound: 7,
  insert_ignore: 10,
  update_ignore: 11,
  delete_ignore: 12,
  upsert_ignore: 13,
};
const MAX_KEY_BYTES = 16_384;

/** Encoded rows. Each is its operation, a bitmap of the columns set, one of NULLs if any may be, and its other cells. */
export class OperationBuffer {
  readonly rows = new ByteSink();
  readonly indirect = new ByteSink();

  get message(): RowOperations {
    return { rows: this.rows.bytes, indirect: this.indirect.bytes };
  }
}

function bitmapsOf(columns: readonly KuduColumn[]): { bitmapBytes: number; headerBytes: number } {
  const bitmapBytes = Math.ceil(columns.length / 8);
  return { bitmapBytes, headerBytes: 1 + bitmapBytes * (columns.some(({ isNullable }) => isNullable) ? 2 : 1) };
}

/** For each of a table's columns: its place among `names`, or -1. */
export function placesOf(columns: readonly KuduColumn[], names: readonly string[]): number[] {
  const places = columns.map(({ name }) => names.indexOf(name));
  const stray = names.find((_, place) => !places.includes(place));
  if (stray !== undefined) throw new Error(`the column "${stray}" is named twice, or the table lacks it`);
  return places;
}

interface Field {
  column: KuduColumn;
  index: number;
  place: number;
  size: number;
  write: CellWriter;
}

/** Encodes rows whose cells are those of `names`. */
export class RowEncoder {
  readonly #fields: Field[];
  readonly #header: Uint8Array;
  readonly #nullsAt: number;
  readonly #widest: number;

  constructor(columns: readonly KuduColumn[], operation: keyof typeof OPERATION_CODES, names: readonly string[]) {
    const places = placesOf(columns, names);
    this.#fields = columns.flatMap((column, index) => {
      const place = places[index] ?? -1;
      return place < 0 ? [] : [{ column, index, place, size: sizeOf(column.type), write: cellWriter(column.type) }];
    });
    const { bitmapBytes, headerBytes } = bitmapsOf(columns);
    const header = new Uint8Array(headerBytes);
    header[0] = OPERATION_CODES[operation];
    for (const { index } of this.#fields) setBit(viewOf(header), 1, index);
    [this.#header, this.#nullsAt] = [header, 1 + bitmapBytes];
    this.#widest = this.#fields.reduce((bytes, { size }) => bytes + size, 0);
  }

  /** Throws `BadCell`, and then has added nothing. */
  add(row: Row, { rows, indirect }: OperationBuffer): void {
    const start = rows.length;
    const indirectStart = indirect.length;
    rows.append(this.#header, 0, this.#header.length);
    let at = rows.reserve(this.#widest);
    let keyBytes = 0;
    const { view } = rows;
    for (const { column, index, place, size, write } of this.#fields) {
      try {
        const cell = row[place];
        if (cell === undefined) throw new RangeError(`a row has no cell for "${column.name}"`);
        if (cell !== null) {
          write(cell, view, at, indirect);
          if (column.isKey && typeof cell === 'string') keyBytes += view.getUint32(at + 8, true);
          else if (column.isKey && typeof cell === 'object') keyBytes += cell.length;
          if (keyBytes > MAX_KEY_BYTES) throw new BadCell(`makes the key longer than Kudu's ${MAX_KEY_BYTES} bytes`);
          at += size;
        } else if (column.isNullable) setBit(view, start + this.#nullsAt, index);
        else throw new BadCell('cannot be NULL');
      } catch (error) {
        [rows.length, indirect.length] = [start, indirectStart];
        if (error instanceof BadCell) error.column = column.name;
        throw error;
      }
    }
    rows.length = at;
  }
}

function setBit(view: DataView, bitmapAt: number, index: number): void {
  const at = bitmapAt + (index >> 3);
  view.setUint8(at, view.getUint8(at) | (1 << (index & 7)));
}

export const hasBit = (view: DataView, bitmapAt: number, index: number): boolean =>
  (view.getUint8(bitmapAt + (index >> 3)) & (1 << (index & 7))) !== 0;

/** The first row, with a cell for each of the table's columns: undefined where it is not set. */
export function firstRowOf(
  columns: readonly KuduColumn[],
  { rows, indirect }: RowOperations,
): (Value | null | undefined)[] {
  const { bitmapBytes, headerBytes } = bitmapsOf(columns);
  const view = viewOf(rows);
  let at = headerBytes;
  return columns.map(({ type, isNullable }, index) => {
    if (!hasBit(view, 1, index)) return undefined;
    if (isNullable && hasBit(view, 1 + bitmapBytes, index)) return null;
    at += sizeOf(type);
    return cellReader(type, 'bytes')(view, at - sizeOf(type), indirect ?? Buffer.alloc(0));
  });
}
