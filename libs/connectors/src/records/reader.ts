import type { ReadRequest, Segment, Stated } from '@tidegate/engine/contract';
import type { ByteSink } from '../files/binary/byte-sink.ts';
import { SegmentWriter } from '../files/segments/segment-writer.ts';
import { Conveyor } from '../sql/rows/conveyor.ts';
import type { RecordOptions } from './config.ts';
import { BadRecord, bufferOf, OtherUnit, type RowDecoder, type RowLayout, type ValueFormat } from './decoder.ts';
import { type MetadataWriter, metadataWriters } from './metadata.ts';
import type { RawRecord, RecordOrigin, RecordReader } from './record.ts';
import { MAX_RECORD_BYTES, Rejects } from './rejects.ts';

const NO_UNIT = 'has nanoseconds and a time outside 1677 to 2262, which one row cannot hold together';

/** Segments of one layout, to which a record adds a whole row or nothing. */
class Rows {
  readonly segments: SegmentWriter;
  readonly decoder: RowDecoder;
  readonly #metadata: MetadataWriter[];
  readonly #buffers: ByteSink[] = [];
  readonly #lengths: Int32Array;

  constructor(
    format: ValueFormat,
    options: RecordOptions,
    request: ReadRequest,
    signal: AbortSignal,
    hasNanos: boolean,
  ) {
    const { metadata = {} } = options;
    // Without a prototype, any name is only a name.
    const columns = Object.create(null) as Segment['columns'];
    this.segments = new SegmentWriter(columns, request, signal);
    const layout: RowLayout = {
      hasNanos,
      add: (name, type) => {
        const field = `c${Object.keys(columns).length}`;
        columns[name] = { field, type };
        const slot = this.segments.add(field, type);
        for (const { values, definitions, repetitions, maxRepetition } of slot.leaves)
          this.#buffers.push(values, definitions, ...(maxRepetition > 0 ? [repetitions] : []));
        return slot;
      },
    };
    const own = request.columns.filter(({ name }) => !Object.hasOwn(metadata, name));
    this.decoder = format.decoder(own, layout);
    this.#metadata = metadataWriters(metadata, request.columns, layout);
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
      buffers.forEach((buffer, at) => (buffer.length = lengths[at] as number));
      return error;
    }
  }
}

/** Decodes the next segment while the sink takes the last one. */
export function recordReader(
  format: ValueFormat,
  options: RecordOptions,
  request: ReadRequest,
  cancellation: AbortSignal,
): RecordReader {
  const failure = new AbortController();
  const conveyor = new Conveyor(
    request,
    () => false,
    (error) => failure.abort(error),
  );
  const own: ReadRequest = { ...request, emit: (segment) => conveyor.put(segment) };
  const rejects = new Rejects(request, options.bad_records, cancellation);
  const coarse = new Rows(format, options, own, cancellation, false);
  // The first time that is finer than microseconds switches to these for good.
  let fine: Rows | undefined;

  return {
    async add(origin, records) {
      cancellation.throwIfAborted();
      failure.signal.throwIfAborted();
      for (const record of records) {
        let rows = fine ?? coarse;
        let problem = rows.add(origin, record);
        if (problem instanceof OtherUnit) {
          if (!fine) await coarse.segments.flush();
          rows = fine ? coarse : (fine = new Rows(format, options, own, cancellation, true));
          problem = rows.add(origin, record);
        }
        if (problem) await rejects.add(origin, record, problem instanceof OtherUnit ? NO_UNIT : problem.message);
        else if (rows.segments.endRow()) await rows.segments.flush();
      }
    },
    async finish(count): Promise<Stated> {
      await fine?.segments.flush();
      await coarse.segments.flush();
      const rejected = await rejects.finish();
      await conveyor.emptied();
      coarse.decoder.end?.();
      fine?.decoder.end?.();
      return { rows: count - (rejected?.count ?? 0), leaves: {}, ...(rejected && { rejected }) };
    },
    // The sink's failure has reached `add` or `finish`, unless another one came first.
    close: () => conveyor.emptied().catch(() => undefined),
  };
}
