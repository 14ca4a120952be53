import { isAscii, isUtf8 } from 'node:buffer';
import type { ReadRequest } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import type { ByteSink } from '../files/binary/byte-sink.ts';
import { SegmentWriter } from '../files/segments/segment-writer.ts';
import { isIndirect, sizeOf } from './client/cells.ts';
import type { Page } from './client/page.ts';
import type { KuduColumn } from './client/types.ts';
import { logicalTypeOf, type Timestamps } from './column-types.ts';

/** Copies the cell at `at` into a Parquet column, with no value made on the way. */
type Mover = (at: number, values: ByteSink) => void;

function sliceMover({ name, type }: KuduColumn, { view, indirect }: Page, isAllAscii: boolean): Mover {
  const mustCheck = type.kind !== 'binary' && !isAllAscii;
  return (at, values) => {
    const start = view.getUint32(at, true);
    const length = view.getUint32(at + 8, true);
    if (mustCheck && !isUtf8(indirect.subarray(start, start + length))) {
      throw new TidegateError('bad_data', `The Kudu column "${name}" holds bytes that are not UTF-8 text.`, {
        hint: 'List it in `binary_columns` of the source, omit it, or mend the rows.',
      });
    }
    values.int32(length);
    values.append(indirect, start, length);
  };
}

function numberMover({ type }: KuduColumn, { view }: Page): Mover {
  if (type.kind === 'bool') return (at, values) => values.byte(view.getUint8(at));
  switch (sizeOf(type)) {
    case 1:
      return (at, values) => values.int32(view.getInt8(at));
    case 2:
      return (at, values) => values.int32(view.getInt16(at, true));
    case 4:
      return (at, values) => {
        const value = view.getInt32(at, true);
        values.int32(value);
        // A segment holds no decimal in 32 bits.
        if (type.kind === 'decimal') values.int32(value >> 31);
      };
    case 8:
      return (at, values) => {
        values.int32(view.getInt32(at, true));
        values.int32(view.getInt32(at + 4, true));
      };
    default:
      return (at, values) => {
        for (let word = 12; word >= 0; word -= 4) values.int32(view.getInt32(at + word));
      };
  }
}

/** Emits scanned pages of `columns` as Parquet segments, and returns how many rows they had. */
export async function emitSegments(
  pages: AsyncIterable<Page>,
  columns: readonly KuduColumn[],
  timestamps: Timestamps,
  request: ReadRequest,
  signal: AbortSignal,
): Promise<number> {
  const fields = columns.map((column, at) => ({
    column,
    field: `c${at}`,
    type: logicalTypeOf(column.type, timestamps),
  }));
  const stored = Object.fromEntries(fields.map(({ column, field, type }) => [column.name, { field, type }]));
  const segments = new SegmentWriter(stored, request, signal);
  const parts = fields.map(({ column, field, type }) => ({ column, slot: segments.add(field, type) }));
  for await (const page of pages) {
    const { rowCount, rowBytes, offsets } = page;
    const isAllAscii = isAscii(page.indirect);
    for (const [index, { column, slot }] of parts.entries()) {
      const move = isIndirect(column.type) ? sliceMover(column, page, isAllAscii) : numberMover(column, page);
      for (let row = 0, at = offsets[index] ?? 0; row < rowCount; row++, at += rowBytes) {
        if (page.isNull(row, index)) slot.null(0);
        else move(at, slot.value(0));
      }
    }
    let isFull = false;
    for (let row = 0; row < rowCount; row++) isFull = segments.endRow();
    if (isFull) await segments.flush();
  }
  await segments.flush();
  return segments.rows;
}
