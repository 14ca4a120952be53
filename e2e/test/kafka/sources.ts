// Jobs and bare reads of the Kafka source.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectors } from '@tidegate/connectors';
import {
  type Cursor,
  type CursorWindow,
  duckText,
  FolderJournal,
  type RunContext,
  runStream,
  type SplitPlan,
  type StreamEvent,
  withDuckDb,
} from '@tidegate/engine';
import { readJob } from '@tidegate/job';
import { labUrl } from '@tidegate/lab';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { newContext, viaJson } from '../conformance/context.ts';
import { newFolder } from '../harness.ts';
import { JavaClient } from './java-client.ts';

export const kafkaSource = connectors.sources.find(({ type }) => type === 'kafka')!;
export const range = (from: number, to: number) => Array.from({ length: to - from }, (_, at) => from + at);

/** The shared broker, and a Java client for the whole file. */
export function sharedKafka() {
  const kafka = {} as { url: string; java: JavaClient };
  beforeAll(async () => {
    kafka.url = await labUrl('kafka');
    kafka.java = await JavaClient.start(kafka.url);
  });
  afterAll(() => kafka.java.close());
  return kafka;
}

/** A source of lines, which is read as the engine would. */
export async function openLines(options: object, more: Partial<RunContext> = {}) {
  const notes: string[] = [];
  const context = { ...newContext(), note: (text: string) => void notes.push(text), ...more };
  const config = kafkaSource.schema.parse({ format: 'lines', until: 'caught_up', ...options });
  const source = await kafkaSource.open(config, context);
  onTestFinished(() => source.close());
  const plan = async (after?: Cursor, limit?: CursorWindow['limit']) =>
    viaJson(await source.plan((await source.describe()).columns, { window: { after, mayRepeat: false, limit } }));
  /** Each row's columns are joined by spaces. Throws unless the stated count is that of the rows. */
  async function read({ splits }: SplitPlan) {
    const { columns } = await source.describe();
    const rows: string[] = [];
    let stated = 0;
    for (const split of splits) {
      const result = await source.read(split, {
        columns,
        folder: newFolder(),
        async emit({ path }) {
          const found = await withDuckDb(context, (db) => db.runAndReadAll(`FROM read_parquet(${duckText(path)})`));
          for (const row of found.getRows()) rows.push(row.map(String).join(' '));
        },
      });
      stated += result.rows;
    }
    if (stated !== rows.length) throw new Error(`${rows.length} rows were read, and ${stated} stated`);
    return rows;
  }
  async function next(after?: Cursor, limit?: CursorWindow['limit']) {
    const planned = await plan(after, limit);
    return { rows: await read(planned), cursor: planned.cursor! };
  }
  return { source, notes, plan, read, next };
}

/** A folder of JSON lines, and the values of a key in them. */
export function jsonFolder(more: object = {}) {
  const path = join(newFolder(), 'out');
  const files = () => (existsSync(path) ? readdirSync(path) : []).filter((name) => !/^[_.]/.test(name));
  const rows = () =>
    files()
      .flatMap((name) => readFileSync(join(path, name), 'utf8').split('\n').filter(Boolean))
      .map((line) => JSON.parse(line));
  const numbers = (): number[] =>
    rows()
      .map(({ n }) => n)
      .sort((a, b) => a - b);
  return { sink: { type: 'file', path, format: 'json', mode: 'append', ...more }, files, rows, numbers };
}

export const numbersFrom = (connection: string, options: object) => ({
  type: 'kafka',
  connection,
  format: 'json',
  schema: { n: 'bigint' },
  ...options,
});

export function startStream(job: object, state = newFolder()) {
  const stopping = new AbortController();
  const events: StreamEvent[] = [];
  let hasEnded = false;
  const ended = runStream(readJob({ text: JSON.stringify(job), fileName: 'job.json' }, connectors), {
    connectors,
    journal: new FolderJournal(state),
    workRoot: newFolder(),
    signal: stopping.signal,
    onStream: (event) => void events.push(event),
  }).finally(() => (hasEnded = true));
  const stop = () => (stopping.abort(), ended);
  onTestFinished(async () => {
    await stop();
  });
  const reports = () => events.flatMap((event) => (event.kind === 'batch' ? [event.report] : []));
  /** Waits for a batch, and for so many rows in all. */
  async function hasWritten(rows: number) {
    const written = () => reports().reduce((sum, report) => sum + (report.error ? 0 : report.rows.written), 0);
    while (reports().length === 0 || written() < rows) {
      if (hasEnded) throw new Error(`the stream ended: ${JSON.stringify((await ended).error)}`);
      await sleep(20);
    }
  }
  return { events, reports, ended, stop, hasWritten };
}
