import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Cursor, Feed, RunContext, Source } from '@tidegate/engine/contract';
import * as z from 'zod';
import type { RawRecord } from '../records/record.ts';
import { countLines, type Amount } from '../shared/line-count.ts';
import { LineSplitter } from '../shared/line-splitter.ts';
import { countIn, recordSource, SAMPLE_RECORDS, type RecordLog } from '../shared/record-source.ts';
import { serverOf, urlOf, type SocketConfig } from './config.ts';
import { Receiver } from './receiver.ts';
import { Spool } from './spool.ts';

const SAMPLE_BYTES = 2 ** 24;
const SAMPLE_WAIT_MS = 30_000;
const placeSchema = z.object({ spool: z.string(), rows: z.int(), bytes: z.int() });
/** `first` is the number of its first line; `from` and `to` are bytes of the spool. */
const specSchema = z.object({ first: z.int(), rows: z.int(), from: z.int(), to: z.int() });

/** The cursor of an earlier process has no place in this spool. Only its count goes on. */
function placeOf(spool: Spool, cursor: Cursor | undefined): Amount {
  const place = placeSchema.safeParse(cursor?.detail).data;
  return place?.spool === spool.id && place.bytes > spool.start.bytes ? place : spool.start;
}

function socketSource(config: SocketConfig, context: RunContext, spool: Spool, sampleWaitMs: number): Source {
  const name = urlOf(serverOf(config));
  // Machines that share a job file each have a localhost of their own.
  const place = context.limits ? name : `${name} from ${hostname()}`;
  async function* linesOf(from: number, to: number, first: number): AsyncGenerator<RawRecord[]> {
    const splitter = new LineSplitter(from, { maxBytes: config.max_line_bytes, isFirst: from === 0 });
    let number = first;
    for await (const chunk of spool.chunks(from, to)) {
      const records = splitter.push(chunk);
      for (const record of records) record.offset = number++;
      yield records;
    }
  }
  const log: RecordLog = {
    identity: name,
    label: `socket ${name}`,
    routeReason: 'The lines are received over TCP.',
    unit: 'lines',
    subject: place,
    // Its cursor is only a count, which may begin anew with another server.
    start: place,
    async sample() {
      for (let waited = 0; spool.end.rows === spool.start.rows && waited < sampleWaitMs; waited += 100)
        await sleep(100, undefined, { signal: context.signal });
      const records: RawRecord[] = [];
      const from = spool.start.bytes;
      for await (const more of linesOf(from, from + SAMPLE_BYTES, 0)) {
        records.push(...more.slice(0, SAMPLE_RECORDS - records.length));
        if (records.length === SAMPLE_RECORDS) break;
      }
      return records;
    },
    async plan({ after, limit }) {
      const [first, from] = [countIn(after?.value), placeOf(spool, after)];
      const { rows, bytes } = await countLines(spool.chunks(from.bytes, spool.end.bytes), limit);
      const spec = { first, rows, from: from.bytes, to: from.bytes + bytes };
      return {
        splits: rows > 0 ? [{ label: `lines ${first + 1} to ${first + rows}`, weight: bytes, spec }] : [],
        cursor: { value: String(first + rows), detail: { spool: spool.id, rows: from.rows + rows, bytes: spec.to } },
      };
    },
    async read(spec, reader) {
      const { first, rows, from, to } = specSchema.parse(spec);
      for await (const records of linesOf(from, to, first)) await reader.add({ name }, records);
      return rows;
    },
  };
  return { ...recordSource(log, config, context), acknowledge: (cursor) => spool.freeUpTo(placeOf(spool, cursor)) };
}

/** For a plan or a preview. It does not connect, since the lines that it took would be missing from the stream. */
export function openSocket(config: SocketConfig, context: RunContext): Source {
  if (context.sampleRows !== undefined)
    context.note('A socket has no rows to preview: to look at a line would be to take it.');
  return socketSource(config, context, new Spool(context.workFolder, 0), 0);
}

export function followSocket(config: SocketConfig, context: RunContext): Feed {
  const spool = new Spool(context.workFolder, config.spool_megabytes * 2 ** 20);
  const receiver = new Receiver(config, context, spool);
  return {
    async backlog(after) {
      // A batch that recovery has finished is never acknowledged.
      await spool.freeUpTo(placeOf(spool, after));
      const { start, end } = spool;
      // A failure closes the feed, so the lines that it holds go first.
      if (receiver.failure && end.rows === start.rows) throw receiver.failure;
      return { rows: end.rows - start.rows, bytes: end.bytes - start.bytes };
    },
    open: (batch) => Promise.resolve(socketSource(config, batch, spool, SAMPLE_WAIT_MS)),
    drain: () => receiver.stop(),
    async close() {
      await receiver.stop(0);
      const lost = spool.end.rows - spool.start.rows;
      if (lost > 0)
        context.note(`${lost} lines from ${urlOf(serverOf(config))} were received but not published, and are lost.`);
    },
  };
}
