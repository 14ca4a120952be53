import { isUtf8 } from 'node:buffer';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { type ReadRequest, REJECT_COLUMNS, type Stated } from '@tidegate/engine/contract';
import { type Reject, TidegateError } from '@tidegate/job';
import { SegmentWriter } from '../files/segments/segment-writer.ts';
import type { Slot } from '../files/segments/slot.ts';
import { storedTypeOf, writeInt64 } from '../sql/rows/cells.ts';
import type { RecordOptions } from './config.ts';
import { bufferOf } from './decoder.ts';
import type { RawRecord, RecordOrigin } from './record.ts';

export const MAX_RECORD_BYTES = 16 * 2 ** 20;
const REPORTED = 10;

/** The records of one split that cannot be read: written for a sink, counted, or the end of the run. */
export class Rejects {
  #count = 0;
  readonly #first: Reject[] = [];
  readonly #request: ReadRequest;
  readonly #policy: RecordOptions['bad_records'];
  readonly #signal: AbortSignal;
  #output: { segments: SegmentWriter; slots: Slot[] } | undefined;

  constructor(request: ReadRequest, policy: RecordOptions['bad_records'], signal: AbortSignal) {
    [this.#request, this.#policy, this.#signal] = [request, policy, signal];
  }

  /** One that `isHarmless` to leave out never ends the run. */
  async add(
    { name, partition }: RecordOrigin,
    { value, offset }: RawRecord,
    problem: string,
    isHarmless = false,
  ): Promise<void> {
    const request = this.#request;
    if (!request.reject && this.#policy === 'fail' && !isHarmless) {
      const place = `offset ${offset} of ${name}${partition === undefined ? '' : `, partition ${partition},`}`;
      throw new TidegateError('bad_data', `The record at ${place} ${problem}.`, {
        hint: 'Add a sink with `from: rejects` to keep such records, or set `bad_records: skip` to count and drop them.',
      });
    }
    let reason = `The record ${problem}.`;
    if (this.#count++ < REPORTED)
      this.#first.push({ origin: name, partition: partition ?? null, offset: String(offset), reason });
    if (!request.reject) return;

    const bytes = value && bufferOf(value).subarray(0, MAX_RECORD_BYTES);
    // Postgres holds no NUL in text.
    const isText = !bytes || (isUtf8(bytes) && !bytes.includes(0));
    if (!isText) reason += ' It is not UTF-8 text, and is kept in Base64.';
    const text = bytes?.toString(isText ? 'utf8' : 'base64');
    const { segments, slots } = (this.#output ??= await this.#open());
    [name, partition, offset, reason, text, Date.now() * 1000].forEach((cell, at) => {
      const slot = slots[at] as Slot;
      if (cell === undefined) slot.null(0);
      else if (typeof cell === 'string') slot.value(0).sizedText(cell);
      else if (REJECT_COLUMNS[at]?.name === 'partition') slot.value(0).int32(cell);
      else writeInt64(slot.value(0), cell);
    });
    if (segments.endRow()) await segments.flush();
  }

  async finish(): Promise<Stated['rejected']> {
    await this.#output?.segments.flush();
    return this.#count > 0 ? { count: this.#count, first: this.#first } : undefined;
  }

  async #open(): Promise<{ segments: SegmentWriter; slots: Slot[] }> {
    const request = this.#request;
    const fields = REJECT_COLUMNS.map(({ name, type }) => ({ field: name, type: storedTypeOf(type) }));
    const own: ReadRequest = {
      columns: [...REJECT_COLUMNS],
      folder: await mkdtemp(join(request.folder, 'rejects-')),
      emit: async (segment) => request.reject?.(segment),
    };
    const columns = Object.fromEntries(fields.map((field) => [field.field, field]));
    const segments = new SegmentWriter(columns, own, this.#signal);
    return { segments, slots: fields.map(({ field, type }) => segments.add(field, type)) };
  }
}
