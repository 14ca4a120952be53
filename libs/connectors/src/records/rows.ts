import { findByName, type ReadRequest, type Segment, type ValueLimits } from '@tidegate/engine/contract';
import type { ByteSink } from '../files/binary/byte-sink.ts';
import { SegmentWriter } from '../files/segments/segment-writer.ts';
import type { RecordOptions } from './config.ts';
import { BadRecord, bufferOf, OtherUnit, type RowDecoder, type RowLayout, type ValueFormat } from './decoder.ts';
import { type MetadataWriter, metadataWriters } from './metadata.ts';
import type { RawRecord, RecordOrigin } from './record.ts';
import { MAX_RECORD_BYTES } from './rejects.ts';

/** How records become rows. */
export interface Reading {
  format: ValueFormat;
  options: RecordOptions;
  /** What the sinks ask of a column that `metadata` adds. */
  limitsOf: (name: string) => ValueLimits;
  /** The columns by which a record replaces earlier ones. */
  key: readonly string[] | undefined;
  /** Every sink merges by that key, so none would keep a record that is replaced. */
  isKeyOfAll: boolean;
}

/** Segments of one layout, to which a record adds a whole row or nothing. */
export class Rows {
  readonly segments: SegmentWriter;
  readonly decoder: RowDecoder;
  readonly #metadata: MetadataWriter[];
  readonly #buffers: ByteSink[] = [];
  /** The places in `#buffers` of the key's values. */
  readonly #keyPlaces: number[] = [];
  readonly #lengths: Int32Array;

  constructor(
    { format, options, limitsOf, key = [] }: Reading,
    request: ReadRequest,
    signal: AbortSignal,
    hasNanos: boolean,
  ) {
    const { metadata = {} } = options;
    const keyColumns = key.map((name) => ({ name }));
    // Without a prototype, any name is only a name.
    const columns = Object.create(null) as Segment['columns'];
    this.segments = new SegmentWriter(columns, request, signal);
    const layout: RowLayout = {
      hasNanos,
      add: (name, type) => {
        const field = `c${Object.keys(columns).length}`;
        columns[name] = { field, type };
        const slot = this.segments.add(field, type);
        if (findByName(keyColumns, name)) this.#keyPlaces.push(this.#buffers.length);
        for (const { values, definitions, repetitions, maxRepetition } of slot.leaves)
          this.#buffers.push(values, definitions, ...(maxRepetition > 0 ? [repetitions] : []));
        return slot;
      },
    };
    const own = request.columns.filter(({ name }) => !Object.hasOwn(metadata, name));
    this.decoder = format.decoder(own, layout);
    this.#metadata = metadataWriters(metadata, request.columns, layout, limitsOf);
    this.#lengths = new Int32Array(this.#buffers.length);
  }

  /** Returns what kept the row out, if anything did. */
  add(origin: RecordOrigin, record: RawRecord): BadRecord | OtherUnit | undefined {
    const { value, problem } = record;
    if (problem !== undefined) return new BadRecord(problem);
    if (value && value.length > MAX_RECORD_BYTES)
      return new BadRecord(`has ${value.length} bytes, and only ${MAX_RECORD_BYTES} can be read or kept`);
    const buffers = this.#buffers;
    const lengths = this.#lengths;
    for (let at = 0; at < buffers.length; at++) lengths[at] = (buffers[at] as ByteSink).length;
    try {
      this.decoder.write(value && bufferOf(value));
      for (const write of this.#metadata) write(origin, record);
      return undefined;
    } catch (error) {
      if (!(error instanceof BadRecord || error instanceof OtherUnit)) throw error;
      this.#takeBack();
      return error;
    }
  }

  /** Takes back the row that was just added, and returns its key as it is stored, since `1` and `"1.0"` are one key. */
  takeKey(): string {
    const parts = this.#keyPlaces.map((at) => {
      const text = (this.#buffers[at] as ByteSink).bytes.toString('latin1', this.#lengths[at]);
      return `${text.length}:${text}`;
    });
    this.#takeBack();
    return parts.join('');
  }

  #takeBack(): void {
    this.#buffers.forEach((buffer, at) => (buffer.length = this.#lengths[at] as number));
  }
}
