import { hostname } from 'node:os';
import type { Feed, RunContext, Source } from '@tidegate/engine/contract';
import { isUsageCode, TidegateError } from '@tidegate/job';
import * as z from 'zod';
import type { RawRecord, RecordReader } from '../records/record.ts';
import { LF, LineSplitter } from '../shared/line-splitter.ts';
import { recordSource, SAMPLE_RECORDS, type RecordLog } from '../shared/record-source.ts';
import type { TailConfig } from './config.ts';
import { changedWhileRead, openFollower, type Follower, type Piece } from './follower.ts';
import { absolutePath } from './listing.ts';
import { entrySchema, nameOf } from './position.ts';

const SAMPLE = { rows: SAMPLE_RECORDS, bytes: 2 ** 24 };
const WATCH_MS = 1000;
const specSchema = z.object({
  host: z.string().optional(),
  pieces: z.array(z.object({ entry: entrySchema, from: z.int(), rows: z.int() })),
});

async function readPieces(
  follower: Follower,
  pieces: readonly Piece[],
  { max_line_bytes }: TailConfig,
  add: RecordReader['add'],
): Promise<void> {
  for (const { entry, from } of pieces) {
    const file = await follower.find(entry);
    const origin = { name: nameOf(entry) };
    const splitter = new LineSplitter(from, {
      maxBytes: max_line_bytes,
      isFirst: from === entry.head[0],
      hasHoles: true,
    });
    const refuseChange = async (): Promise<void> => {
      if (!(await file.stillHolds(entry))) throw changedWhileRead(origin.name);
    };
    try {
      let isEnded = true;
      for await (const chunk of file.chunks(from, entry.offset)) {
        await add(origin, splitter.push(chunk));
        isEnded = chunk.at(-1) === LF;
      }
      if (!isEnded) await add(origin, [splitter.end()]);
    } catch (error) {
      // What a truncation has garbled is no bad record.
      await refuseChange();
      throw error;
    }
    await refuseChange();
  }
}

function placeOf(config: TailConfig, context: RunContext): { machine: string; paths: string[] } {
  const paths = [...new Set(config.path.map((path) => absolutePath(config, path)))].toSorted();
  // On a server the cursor itself names the host, so that another worker is refused and does not start over.
  return { machine: config.machine ?? (context.limits ? 'server' : hostname()), paths };
}

function tailSource(follower: Follower, config: TailConfig, context: RunContext): Source {
  const { machine, paths } = placeOf(config, context);
  const log: RecordLog = {
    identity: `tail://${machine}`,
    label: `tail ${paths.join(', ')}`,
    routeReason: 'The lines are read from local files.',
    unit: 'offset',
    subject: ['tail', machine, paths],
    start: config.start,
    async sample() {
      const sampler = await openFollower(config, context, Date.now);
      const records: RawRecord[] = [];
      try {
        const { pieces } = await sampler.window({ value: 'beginning' }, SAMPLE);
        await readPieces(sampler, pieces, config, async (_, more) => void records.push(...more));
      } finally {
        await sampler.close();
      }
      return records;
    },
    async plan({ after, limit }) {
      const { pieces, cursor, notes } = await follower.window(after, limit);
      for (const note of notes) context.note(note);
      const rows = pieces.reduce((sum, piece) => sum + piece.rows, 0);
      const weight = pieces.reduce((sum, { entry, from }) => sum + entry.offset - from, 0);
      if (rows === 0 && config.until) context.note(`No whole line waits in ${paths.join(', ')}.`);
      // One split keeps the lines in their order.
      const splits = rows > 0 ? [{ label: `${rows} lines`, weight, spec: { host: follower.host, pieces } }] : [];
      return { splits, cursor };
    },
    async read(spec, reader) {
      const { host, pieces } = specSchema.parse(spec);
      follower.refuseOtherHost(host);
      await readPieces(follower, pieces, config, (origin, records) => reader.add(origin, records));
      return pieces.reduce((sum, { rows }) => sum + rows, 0);
    },
  };
  return recordSource(log, config, context);
}

export async function openTail(config: TailConfig, context: RunContext): Promise<Source> {
  const follower = await openFollower(config, context, Date.now);
  return { ...tailSource(follower, config, context), close: () => follower.close() };
}

export async function followTail(config: TailConfig, context: RunContext, now: () => number = Date.now): Promise<Feed> {
  const follower = await openFollower(config, context, now);
  const watching = setInterval(() => void follower.watch(), WATCH_MS).unref();
  return {
    origin: { name: JSON.stringify([placeOf(config, context), config.start]), find: () => follower.origin() },
    // A feed whose backlog fails is closed, and its deleted files with it. So a passing fault is left to a batch.
    backlog: (after) =>
      follower.backlog(after).catch((error: unknown) => {
        if (error instanceof TidegateError && error.code !== 'bad_data' && !isUsageCode(error.code))
          return { rows: 0, bytes: 1 };
        throw error;
      }),
    open: (batch) => Promise.resolve(tailSource(follower, config, batch)),
    drain: async () => void (follower.isDraining = true),
    close() {
      clearInterval(watching);
      return follower.close();
    },
  };
}
