// Streams of JSON lines from a local file, a batch at a time.
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { newFolder, sql } from '../harness.ts';
import { Numbers, startStream } from './numbers.ts';

const linesOf = (records: readonly unknown[]) =>
  records.map((record) => `${typeof record === 'string' ? record : JSON.stringify(record)}\n`).join('');

export function logOf(records: readonly unknown[] = []) {
  const path = join(newFolder(), 'events.log');
  writeFileSync(path, linesOf(records));
  return { type: 'tail', path, format: 'json' };
}

export function rejectsSink() {
  const path = join(newFolder(), 'rejects');
  const reasons = () => sql(`SELECT reason FROM file('${path}/*.parquet') ORDER BY offset`);
  return { sink: { type: 'file', from: 'rejects', path, format: 'parquet', mode: 'append' }, reasons };
}

export async function streamOfLog(source: object, sinks: object[], job: object = {}) {
  const log = logOf();
  const stream = startStream(new Numbers(0), {
    stream: { every: '1s' },
    sources: [{ ...log, ...source }],
    sinks,
    ...job,
  });
  const failure = () => stream.reports().find(({ error }) => error)?.error;
  const handled = () => stream.reports().reduce((sum, { rows }) => sum + rows.written + rows.rejected, 0);
  async function until(isThere: () => boolean) {
    await stream.until(() => isThere() || failure() !== undefined);
    if (failure()) throw new Error(JSON.stringify(failure()));
  }
  await until(() => stream.reports().length > 0);
  let sent = 0;
  /** Waits until they are published. */
  async function send(records: readonly unknown[]) {
    appendFileSync(log.path, linesOf(records));
    sent += records.length;
    await until(() => handled() >= sent);
  }
  return { ...stream, send };
}
