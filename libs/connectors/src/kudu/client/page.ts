import { TidegateError } from '@tidegate/job';
import { cellReader, isIndirect, sizeOf, viewOf, type TextForm } from './cells.ts';
import { hasBit } from './row-operations.ts';
import type { Cell, KuduColumn } from './types.ts';

const malformed = (what: string): TidegateError =>
  new TidegateError('bad_data', `Kudu sent ${what}.`, {
    hint: 'Run the job again, and check the tablet servers if this comes back.',
  });

/** Scanned rows as the server sent them. Each is its cells and then, if any may be NULL, a bitmap of those that are. */
export class Page {
  readonly columns: readonly KuduColumn[];
  readonly rowCount: number;
  readonly view: DataView;
  readonly indirect: Buffer;
  readonly rowBytes: number;
  /** Of each column's cell within a row. */
  readonly offsets: number[] = [];
  readonly #nullsAt: number;

  constructor(columns: readonly KuduColumn[], rowCount: number, rows: Buffer, indirect: Buffer) {
    [this.columns, this.rowCount, this.view, this.indirect] = [columns, rowCount, viewOf(rows), indirect];
    let bytes = 0;
    for (const { type } of columns) {
      this.offsets.push(bytes);
      bytes += sizeOf(type);
    }
    this.#nullsAt = bytes;
    this.rowBytes = bytes + (columns.some(({ isNullable }) => isNullable) ? Math.ceil(columns.length / 8) : 0);
    if (rows.length !== rowCount * this.rowBytes)
      throw malformed(`${rows.length} bytes for ${rowCount} rows of ${this.rowBytes}`);
    this.#checkSlices();
  }

  isNull(row: number, column: number): boolean {
    return this.columns[column]?.isNullable === true && hasBit(this.view, row * this.rowBytes + this.#nullsAt, column);
  }

  /** Kudu does not check that text is UTF-8, so only its `bytes` are sure to be exact. */
  rows(textAs: TextForm = 'string'): Cell[][] {
    const readers = this.columns.map(({ type }) => cellReader(type, textAs));
    const { view, indirect, offsets, rowBytes } = this;
    return Array.from({ length: this.rowCount }, (_, row) =>
      readers.map((read, column) =>
        this.isNull(row, column) ? null : read(view, row * rowBytes + (offsets[column] ?? 0), indirect),
      ),
    );
  }

  /** A copy of a slice that reaches past the page would end in whatever this process had in its memory. */
  #checkSlices(): void {
    const { view, indirect, rowCount, rowBytes } = this;
    let total = 0;
    for (const [column, { name, type }] of this.columns.entries()) {
      if (!isIndirect(type)) continue;
      for (let row = 0, at = this.offsets[column] ?? 0; row < rowCount; row++, at += rowBytes) {
        if (this.isNull(row, column)) continue;
        const length = view.getUint32(at + 8, true);
        total += length;
        if (Math.max(total, view.getUint32(at, true) + length) > indirect.length)
          throw malformed(`a page that does not hold its values of "${name}"`);
      }
    }
  }
}
