import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { duckText, type RunContext, type Segment, type StoredColumn } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { openParquet } from '../../../files/parquet/local-file.ts';
import { AS_THEY_ARE } from '../../../files/sink/formats/line-file.ts';
import { Misfits } from '../../../files/sink/formats/text-sql.ts';
import { saveRaw } from '../../../hive/sink/pieces/footers.ts';
import { isAboutBadUtf8, queryDuckDb } from '../../../hive/sink/pieces/query.ts';
import { hasRawTimes, parquet, withStringsAsBytes } from '../../../hive/sink/pieces/workshop.ts';
import type { LoadedColumn } from '../plan/columns.ts';
import { columnText, type Spelling } from './column-text.ts';

/** What converting values needs of a sink. */
export interface Converter {
  dialect: { spelling: Spelling };
  context: RunContext;
}

/** Text for a line of a bulk file. Both servers read these escapes. */
export function escaped(text: string, more: readonly [code: number, mark: string][] = []): string {
  const marks: (readonly [number, string])[] = [[92, '\\'], [9, 't'], [10, 'n'], [13, 'r'], ...more];
  return marks.reduce((sql, [code, mark]) => `replace(${sql}, chr(${code}), ${duckText(`\\${mark}`)})`, text);
}

/** Whether a column's text may hold any character. */
export const needsEscapes = ({ capacity, isArray }: Pick<LoadedColumn, 'capacity' | 'isArray'>): boolean =>
  isArray === true || capacity?.type.kind === 'string' || capacity?.type.kind === 'binary';

export const tabbed = (fields: readonly string[]): string =>
  `concat_ws(chr(9), ${fields.map((field) => `coalesce(${field}, '\\N')`).join(', ')})`;

/** Runs a query over the columns' texts, each of which fails it at a value that does not fit. */
async function withTexts(
  { dialect, context }: Converter,
  columns: readonly LoadedColumn[],
  segment: Pick<Segment, 'columns' | 'origin'> | undefined,
  query: (texts: string[]) => string,
): Promise<(string | null)[][]> {
  const misfits = new Misfits();
  const texts = columns.map((column) => {
    const { from } = column.measure;
    const stored: StoredColumn | undefined = from === undefined ? undefined : segment?.columns[from];
    const { sql, probes } = columnText(column, stored, dialect.spelling, context.timezone);
    const guards = probes.flatMap((probe) => {
      if (probe.kind !== 'misfit') return [];
      const hint = [probe.remedy, segment?.origin?.advice].filter(Boolean).join(' ');
      const refusal = misfits.refuse(probe.found, `${column.name} (${column.type})`, probe.reason, hint);
      return `WHEN (${probe.found}) IS NOT NULL THEN ${refusal}`;
    });
    return guards.length === 0 ? sql : `CASE ${guards.join(' ')} ELSE ${sql} END`;
  });
  return queryDuckDb(context, query(texts)).catch((error: unknown) => {
    const misfit = misfits.explain(error);
    if (misfit === error || !(misfit instanceof TidegateError)) throw error;
    const message = misfit.message.replace(/hold "NULL": it is NULL$/, 'hold NULL');
    throw new TidegateError(misfit.code, segment?.origin ? `${message} (in ${segment.origin.file})` : message, misfit);
  });
}

/** Throws if a constant or a replacement of NULL does not fit. */
export async function refuseMisfits(link: Converter, columns: readonly LoadedColumn[]): Promise<void> {
  await withTexts(link, columns, undefined, (texts) => `SELECT ${texts.join(', ')}`);
}

/** Has DuckDB write a line for each row. `line` is given the columns' texts, and the row's number from 1. */
export async function writeBulkFile(
  link: Converter,
  columns: readonly LoadedColumn[],
  segment: Segment,
  line: (texts: string[], number: string) => string,
  format = AS_THEY_ARE,
): Promise<{ path: string; rows: number }> {
  if (segment.format !== 'parquet') throw new Error('a source gave ORC where Parquet was asked for');
  const path = join(link.context.workFolder, `rows-${randomUUID()}`);
  const raw = `${path}.raw`;
  const names = columns.map((_, at) => `text${at}`);
  const write = async (own: Segment, stringsAsBytes: boolean): Promise<number> => {
    const isRaw = stringsAsBytes || hasRawTimes(own);
    if (isRaw) await saveRaw(await openParquet(own.path), stringsAsBytes, raw);
    const [[rows] = []] = await withTexts(link, columns, own, (texts) => {
      const selected = texts.map((text, at) => `${text} AS ${names[at]}`).join(', ');
      const from = `SELECT ${selected}, row_number() OVER () AS number FROM ${parquet([isRaw ? raw : own.path])}`;
      return `COPY (SELECT ${line(names, 'number')} FROM (${from})) TO ${duckText(path)} (${format})`;
    });
    return Number(rows);
  };
  try {
    const rows = await write(segment, false).catch((error: unknown) => {
      if (!isAboutBadUtf8(error)) throw error;
      return write({ ...segment, columns: withStringsAsBytes(segment) }, true);
    });
    return { path, rows };
  } finally {
    await rm(raw, { force: true });
  }
}
