import type { Feed, RunContext, Source } from '@tidegate/engine/contract';
import * as z from 'zod';
import type { RawRecord } from '../records/record.ts';
import { countIn, recordSource, SAMPLE_RECORDS, type RecordLog } from '../shared/record-source.ts';
import type { FakeStreamConfig } from './config.ts';

const TOKEN_LENGTH = 6;
const ROWS_AT_ONCE = 2000;
/** A longer pause between two looks at the clock adds no more rows, so that none ends in a flood. */
const LONGEST_PAUSE_MS = 10_000;
const rangeSchema = z.object({ from: z.int(), to: z.int() });

/** MurmurHash3's last step. */
function mix(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

/** Each row follows from its number, so that a window reads the same again. */
function rowsOf({ content, tokens = 10, delimiter = ',', seed }: FakeStreamConfig): {
  bytesEach: number;
  between(from: number, to: number): RawRecord[];
} {
  const texts = content?.map((text) => Buffer.from(text));
  const token = (random: number): string => random.toString(36).padStart(TOKEN_LENGTH, '0').slice(-TOKEN_LENGTH);
  function valueOf(row: number): Buffer {
    const random = mix(mix(seed + 1 + Math.floor(row / 2 ** 32)) + row);
    const picked = texts?.[random % texts.length];
    return picked ?? Buffer.from(Array.from({ length: tokens }, (_, at) => token(mix(random + at))).join(delimiter));
  }
  const all = texts ?? [valueOf(0)];
  return {
    bytesEach: 1 + Math.ceil(all.reduce((bytes, { length }) => bytes + length, 0) / all.length),
    between: (from, to) =>
      Array.from({ length: to - from }, (_, at) => ({ value: valueOf(from + at), offset: from + at })),
  };
}

/** `waiting` tells how many rows are due after a given one. By default, those of a second or of a preview. */
export function openFakeStream(
  config: FakeStreamConfig,
  context: RunContext,
  waiting: (from: number) => number = () => context.sampleRows ?? config.rate,
): Source {
  const rows = rowsOf(config);
  const log: RecordLog = {
    identity: 'fakestream',
    label: 'fakestream',
    routeReason: 'The rows are generated here.',
    unit: 'rows',
    subject: 'fakestream',
    sample: () => Promise.resolve(rows.between(0, SAMPLE_RECORDS)),
    async plan({ after, limit }) {
      const from = countIn(after?.value);
      const to = from + Math.min(waiting(from), limit.rows, Math.ceil(limit.bytes / rows.bytesEach));
      const splits = to > from ? [{ label: `rows ${from + 1} to ${to}`, weight: to - from, spec: { from, to } }] : [];
      return { splits, cursor: { value: String(to) } };
    },
    async read(spec, reader) {
      const { from, to } = rangeSchema.parse(spec);
      for (let row = from; row < to; row += ROWS_AT_ONCE)
        await reader.add({ name: 'fakestream' }, rows.between(row, Math.min(to, row + ROWS_AT_ONCE)));
      return to - from;
    },
  };
  return recordSource(log, config, context);
}

export function followFakeStream(config: FakeStreamConfig, now: () => number = () => performance.now()): Feed {
  const { bytesEach } = rowsOf(config);
  let [lookedAt, position, planned, due] = [now(), 0, 0, 0];
  function waiting(from: number): number {
    const time = now();
    due += (Math.min(time - lookedAt, LONGEST_PAUSE_MS) * config.rate) / 1000;
    // A cursor that no batch of this feed has reached was saved earlier, or reset. It stands for no rows that were due.
    if (from > position && from <= planned) due -= from - position;
    planned = from + Math.floor(due);
    [lookedAt, position] = [time, from];
    return Math.floor(due);
  }
  return {
    async backlog(after) {
      const rows = waiting(countIn(after?.value));
      return { rows, bytes: rows * bytesEach };
    },
    open: (context) => Promise.resolve(openFakeStream(config, context, waiting)),
    close: () => Promise.resolve(),
  };
}
