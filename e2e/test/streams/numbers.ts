// An endless source of numbered records, and a way to drive its stream batch by batch.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectors as real } from '@tidegate/connectors';
import {
  duckLayout,
  duckText,
  FolderJournal,
  REJECT_COLUMNS,
  runStream,
  withDuckDb,
  type Connectors,
  type Cursor,
  type DeclaredColumn,
  type RunContext,
  type Source,
  type SourceConnector,
  type StreamEvent,
  type StreamRunOptions,
} from '@tidegate/engine';
import { readJob, type Field, type RunReport } from '@tidegate/job';
import { onTestFinished } from 'vitest';
import * as z from 'zod';
import { clickHouseUrl, newFolder, newTable, sql } from '../harness.ts';

const COLUMNS: Field[] = [{ name: 'n', type: { kind: 'integer', bits: 64, signed: true } }];
const schema = z.strictObject({
  start: z.enum(['earliest', 'latest']).default('earliest'),
  until: z.literal('caught_up').optional(),
  topic: z.string().default('numbers'),
});
type Config = z.output<typeof schema>;

export const range = (from: number, to: number) => Array.from({ length: to - from }, (_, at) => from + at);
export const isBad = (n: number) => n % 10 === 7;
export const goodIn = (from: number, to: number) => range(from, to).filter((n) => !isBad(n));
export const badIn = (from: number, to: number) => range(from, to).filter(isBad);

/** Holds the records from 0 to `end`. Those that end in 7 cannot be read. */
export class Numbers {
  end: number;
  /** Records that arrive only when the feed is drained. With it, the feed has `drain`. */
  undrained: number | undefined;
  /** Called with each split's first number, once its segments are emitted. */
  afterRead: (from: number) => void | Promise<void> = () => {};
  /** So many rejects of a split are counted, but not emitted. */
  lostRejects = 0;
  feeds = { opened: 0, closed: 0 };
  readonly acknowledged: (string | null)[] = [];
  readonly typedBy: (DeclaredColumn[] | undefined)[] = [];
  readonly connectors: Connectors;

  constructor(end: number) {
    this.end = end;
    const connector: SourceConnector<Config> = {
      type: 'numbers',
      schema,
      sqlOptions: [],
      hasRejects: true,
      isEndless: ({ until }) => until === undefined,
      capabilities: { routes: ['rows'], queries: false, infersColumns: true },
      access: () => Promise.reject(new Error('only a server asks')),
      open: async (config, context) => this.source(config, context),
      follow: async (config) => {
        this.feeds.opened++;
        return {
          backlog: async (after) => ({ rows: this.end - this.placeOf(config, after) }),
          open: async (context) => this.source(config, context),
          ...(this.undrained !== undefined && { drain: async () => void (this.end += this.undrained ?? 0) }),
          close: async () => void (this.feeds.closed += 1),
        };
      },
    };
    this.connectors = { ...real, sources: [...real.sources, connector] };
  }

  read(document: object) {
    return readJob({ text: JSON.stringify(document), fileName: 'job.json' }, this.connectors);
  }

  private placeOf({ start }: Config, after: Cursor | undefined) {
    return Number(after?.value ?? (start === 'latest' ? this.end : 0));
  }

  private source(config: Config, context: RunContext): Source {
    const nothing = () => Promise.resolve(undefined);
    let target: () => Promise<DeclaredColumn[] | undefined> = () => Promise.reject(new Error('typeBy was not called'));
    return {
      identity: 'numbers',
      check: nothing,
      missing: nothing,
      discard: nothing,
      close: nothing,
      typeBy: (own) => void (target = own),
      acknowledge: async ({ value }) => void this.acknowledged.push(value),
      describe: async () => {
        this.typedBy.push(await target());
        const cursor = { column: 'offset', subject: config.topic, start: config.start, isPosition: true };
        const label = config.topic;
        return { label, columns: COLUMNS, route: 'rows', routeReason: '', statements: [], tracking: { cursor } };
      },
      plan: async (_, { window } = {}) => {
        const from = this.placeOf(config, window?.after);
        const to = Math.min(this.end, from + (window?.limit?.rows ?? Infinity));
        const middle = Math.floor((from + to) / 2);
        const halves = [
          [from, middle],
          [middle, to],
        ].filter(([a, b]) => a !== b);
        const splits = halves.map((spec) => ({ label: spec.join('-'), weight: 1, spec }));
        return { splits, rows: to - from, cursor: { value: String(to) } };
      },
      read: async ({ spec }, request) => {
        await target();
        const [from, to] = spec as [number, number];
        const [good, bad] = [goodIn(from, to), badIn(from, to)];
        const segment = async (numbers: number[], list: string, columns: readonly Field[]) => {
          const path = join(request.folder, `${columns.length}.parquet`);
          const select = `SELECT ${list} FROM unnest([${numbers.join()}]::BIGINT[]) t(n)`;
          await withDuckDb(context, (db) => db.run(`COPY (${select}) TO ${duckText(path)}`));
          return { path, format: 'parquet' as const, rows: numbers.length, columns: duckLayout(columns) };
        };
        if (good.length > 0) await request.emit(await segment(good, 'n', COLUMNS));
        const list = `'numbers' AS origin, 0 AS partition, n AS "offset", 'ends in 7' AS reason, n::VARCHAR AS record, date_trunc('second', now()) AS rejected_at`;
        const sent = bad.slice(this.lostRejects);
        if (sent.length > 0) await request.reject?.(await segment(sent, list, REJECT_COLUMNS));
        await this.afterRead(from);
        const first = bad.map((n) => ({ origin: 'numbers', partition: 0, offset: String(n), reason: 'ends in 7' }));
        return { rows: good.length, leaves: {}, rejected: { count: bad.length, first } };
      },
    };
  }
}

export const positionOf = (report: RunReport) => report.cursors?.[0]?.to;

/** Starts a stream, which is stopped with the test at the latest. */
export function startStream(numbers: Numbers, document: object, options: Partial<StreamRunOptions> = {}) {
  const stopping = new AbortController();
  const events: StreamEvent[] = [];
  let hasEnded = false;
  const ended = runStream(numbers.read(document), {
    connectors: numbers.connectors,
    journal: new FolderJournal(newFolder()),
    workRoot: newFolder(),
    signal: stopping.signal,
    onStream: (event) => void events.push(event),
    ...options,
  }).finally(() => (hasEnded = true));
  const stop = () => (stopping.abort(), ended);
  onTestFinished(async () => {
    await stop();
  });
  const reports = () => events.flatMap((event) => (event.kind === 'batch' ? [event.report] : []));
  async function until(isThere: () => boolean) {
    while (!isThere()) {
      if (hasEnded) throw new Error(`the stream ended: ${JSON.stringify((await ended).error)}`);
      await sleep(10);
    }
  }
  const reaches = (position: number) =>
    until(() => reports().some((report) => !report.error && positionOf(report) === String(position)));
  return { events, reports, ended, stop, until, reaches };
}

/** Streams all that there is, and stops. */
export async function catchUp(numbers: Numbers, document: object, options?: Partial<StreamRunOptions>) {
  const stream = startStream(numbers, document, options);
  await stream.reaches(numbers.end);
  return { ...(await stream.stop()), reports: stream.reports() };
}

export const streamOf = (sinks: object[], more: object = {}) => ({
  stream: { every: '1s', max_rows: 20 },
  sources: [{ type: 'numbers' }],
  sinks,
  ...more,
});

export async function tableSink(definition = '(n Int64) ENGINE = MergeTree ORDER BY n') {
  const table = await newTable(definition || undefined);
  const sink = { type: 'clickhouse', connection: await clickHouseUrl(), table, mode: 'append' };
  const stored = async (column = 'n') => (await sql(`SELECT ${column} FROM ${table} ORDER BY 1`)).map(Number);
  return { table, sink, stored };
}

export function folderSink(from?: string) {
  const path = join(newFolder(), 'out');
  const files = () => (existsSync(path) ? readdirSync(path) : []).filter((name) => !/^[_.]/.test(name));
  const key = from === 'rejects' ? 'offset' : 'n';
  const stored = () =>
    files()
      .flatMap((name) => readFileSync(join(path, name), 'utf8').trim().split('\n'))
      .map((line) => Number((JSON.parse(line) as Record<string, unknown>)[key]))
      .toSorted((a, b) => a - b);
  return { path, sink: { type: 'file', path, format: 'json', mode: 'append', from }, files, stored };
}
