import { createHash } from 'node:crypto';
import type { Cursor, Json, RunContext, Source, SplitPlan, Tracking } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import type { RecordOptions } from '../records/config.ts';
import { openRecordFormat } from '../records/format.ts';
import type { ColumnHints, RawRecord, RecordFormat, RecordReader } from '../records/record.ts';
import { NO_LIMIT, type Amount } from './line-count.ts';

export const SAMPLE_RECORDS = 1000;

/** Records in one order, with a position among them. */
export interface RecordLog {
  identity: string;
  label: string;
  routeReason: string;
  /** What the cursor counts. */
  unit: string;
  /** The same for the same records. */
  subject: unknown;
  start?: string;
  sample(): Promise<RawRecord[]>;
  plan(window: { after: Cursor | undefined; limit: Amount }): Promise<SplitPlan>;
  /** Adds a split's records, and returns how many there should be. */
  read(spec: Json, reader: RecordReader): Promise<number>;
}

export const positionIn = (column: string, subject: unknown, start?: string): Tracking => ({
  cursor: {
    column,
    subject: createHash('sha256').update(JSON.stringify(subject)).digest('hex'),
    start,
    isPosition: true,
  },
});

/** The value of a cursor that counts records. */
export function countIn(value: string | null | undefined): number {
  if (/^\d{1,15}$/.test(value ?? '0')) return Number(value ?? 0);
  throw new TidegateError('bad_usage', `the cursor "${value}" is not a number of records`, {
    hint: 'Reset it to a whole number.',
  });
}

/** Between lines of JSON, such a line is no record. */
const isBlank = ({ value, problem }: RawRecord): boolean =>
  problem === undefined && value !== null && value.every((byte) => byte === 0x20 || byte === 0x09 || byte === 0x0d);

export function recordSource(log: RecordLog, options: RecordOptions, context: RunContext): Source {
  const { identity, label, routeReason } = log;
  const hints: ColumnHints = { sample: () => log.sample() };
  let opened: Promise<RecordFormat> | undefined;
  const format = (): Promise<RecordFormat> => (opened ??= openRecordFormat(options, context, hints));
  const nothing = (): Promise<undefined> => Promise.resolve(undefined);
  const look = context.sampleRows === undefined ? undefined : { rows: context.sampleRows, bytes: Infinity };
  return {
    identity,
    check: nothing,
    missing: nothing,
    discard: nothing,
    close: nothing,
    typeBy: (target) => void (hints.target = target),
    async describe() {
      const { columns } = await format();
      const tracking = positionIn(log.unit, log.subject, log.start);
      return { label, columns, route: 'rows', routeReason, statements: [], tracking };
    },
    plan: (_, { window } = {}) => log.plan({ after: window?.after, limit: look ?? window?.limit ?? NO_LIMIT }),
    async read({ spec }, request) {
      const reader = (await format()).reader(request);
      try {
        let blanks = 0;
        const add: RecordReader['add'] = (origin, records) => {
          const filled = options.format === 'json' ? records.filter((record) => !isBlank(record)) : records;
          blanks += records.length - filled.length;
          return reader.add(origin, filled);
        };
        const count = await log.read(spec, { ...reader, add });
        return await reader.finish(count - blanks);
      } finally {
        await reader.close();
      }
    },
  };
}
