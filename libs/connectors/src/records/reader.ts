import { findByName, type ReadRequest, type Stated } from '@tidegate/engine/contract';
import { Conveyor } from '../sql/rows/conveyor.ts';
import { OtherUnit } from './decoder.ts';
import { LatestRecords, REPLACED } from './latest.ts';
import type { RawRecord, RecordOrigin, RecordReader } from './record.ts';
import { Rejects } from './rejects.ts';
import { type Reading, Rows } from './rows.ts';
import { Turns } from './turns.ts';

const NO_UNIT = 'has nanoseconds and a time outside 1677 to 2262, which one row cannot hold together';

/** Gives the key of each record that makes a row. */
function keyReader(
  reading: Reading,
  request: ReadRequest,
  signal: AbortSignal,
): (origin: RecordOrigin, record: RawRecord) => string | undefined {
  const [coarse, fine] = [false, true].map((hasNanos) => new Rows(reading, request, signal, hasNanos)) as [Rows, Rows];
  return (origin, record) => {
    const problem = coarse.add(origin, record);
    if (!problem) return coarse.takeKey();
    return problem instanceof OtherUnit && !fine.add(origin, record) ? fine.takeKey() : undefined;
  };
}

/** Decodes the next segment while the sink takes the last one. */
export function recordReader(reading: Reading, request: ReadRequest, cancellation: AbortSignal): RecordReader {
  const failure = new AbortController();
  const conveyor = new Conveyor(
    request,
    () => false,
    (error) => failure.abort(error),
  );
  const own: ReadRequest = { ...request, emit: (segment) => conveyor.put(segment) };
  const rejects = new Rejects(request, reading.options.bad_records, cancellation);
  const turns = new Turns();
  const coarse = new Rows(reading, own, cancellation, false);
  // The first time that is finer than microseconds switches to these for good.
  let fine: Rows | undefined;
  const latest = reading.key?.every((name) => findByName(request.columns, name))
    ? { records: new LatestRecords(request.folder), keyOf: keyReader(reading, own, cancellation) }
    : undefined;

  async function decode(origin: RecordOrigin, records: readonly RawRecord[]): Promise<void> {
    cancellation.throwIfAborted();
    failure.signal.throwIfAborted();
    for (const record of records) {
      if (turns.isOver(record)) await turns.pass(cancellation);
      let rows = fine ?? coarse;
      let problem = rows.add(origin, record);
      if (problem instanceof OtherUnit) {
        if (!fine) await coarse.segments.flush();
        rows = fine ? coarse : (fine = new Rows(reading, own, cancellation, true));
        problem = rows.add(origin, record);
      }
      const isHarmless = record.problem === REPLACED && reading.isKeyOfAll;
      if (problem)
        await rejects.add(origin, record, problem instanceof OtherUnit ? NO_UNIT : problem.message, isHarmless);
      else if (rows.segments.endRow()) await rows.segments.flush();
    }
  }

  return {
    async add(origin, records) {
      if (!latest) return decode(origin, records);
      cancellation.throwIfAborted();
      const keys: (string | undefined)[] = [];
      for (const record of records) {
        if (turns.isOver(record)) await turns.pass(cancellation);
        keys.push(latest.keyOf(origin, record));
      }
      return latest.records.add(origin, records, keys);
    },
    async finish(count): Promise<Stated> {
      for await (const lot of latest?.records.lots() ?? []) await decode(...lot);
      await fine?.segments.flush();
      await coarse.segments.flush();
      const rejected = await rejects.finish();
      await conveyor.emptied();
      coarse.decoder.end?.();
      fine?.decoder.end?.();
      return { rows: count - (rejected?.count ?? 0), leaves: {}, ...(rejected && { rejected }) };
    },
    async close() {
      // The sink's failure has reached `add` or `finish`, unless another one came first.
      await conveyor.emptied().catch(() => undefined);
      await latest?.records.close();
    },
  };
}
