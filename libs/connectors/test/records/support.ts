import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { recordOptions } from '../../src/records/config.ts';
import { openRecordFormat } from '../../src/records/format.ts';
import { context, folderWith, parquetRows } from '../files/support.ts';

const recordsOf = (values) =>
  values.map((value, offset) => ({ value: value === null ? null : Buffer.from(value), offset }));

export const open = (options, { target, sample, sinks = [], ...own } = {}) =>
  openRecordFormat(
    z.strictObject(recordOptions).parse({ format: 'json', ...options }),
    { ...context, recordLimits: async () => sinks, ...own },
    { target: target && (async () => target), sample: sample && (async () => recordsOf(sample)) },
  );

/** Decodes the values, and reads the segments with DuckDB: each row as its cells' text, and each reject's reason. */
export async function decode(options, values, { columns, keepsRejects = true, select, ...own } = {}) {
  const format = await open(options, { sample: values, ...own });
  const [segments, rejected] = [[], []];
  const keep = (list) => async (segment) => {
    list.push({ ...segment, path: join(folderWith(), 'segment') });
    copyFileSync(segment.path, list.at(-1).path);
  };
  const request = { columns: columns ?? format.columns, folder: folderWith(), emit: keep(segments) };
  const reader = format.reader(keepsRejects ? { ...request, reject: keep(rejected) } : request);
  try {
    await reader.add({ name: 'events', partition: 3 }, values[0]?.offset === 0 ? values : recordsOf(values));
    const stated = await reader.finish(values.length);
    const rows = await parquetRows(segments, select ?? 'COLUMNS(*)::VARCHAR');
    const rejects = await parquetRows(rejected, '"offset"::INTEGER, reason, record, origin, partition');
    const reasons = rejects.map(([, reason]) => reason.replace(/^The record |\.$/g, ''));
    return { format, stated, segments, rows, rejects, reasons };
  } finally {
    await reader.close();
  }
}

/** What becomes of each JSON value in a column: its text, or why it is rejected. */
export async function outcomes(options, values, own) {
  const records = values.map((value) => `{"v":${value}}`);
  const { rows, rejects } = await decode(options, records, own);
  const reasons = new Map(rejects.map(([offset, reason]) => [offset, `! ${reason.replace(/^.*, which |\.$/g, '')}`]));
  return values.map((_, at) => reasons.get(at) ?? rows.shift()[0]);
}
