import { join } from 'node:path';
import { duckText, withDuckDb, type ReadRequest, type RunContext, type Segment } from '@tidegate/engine/contract';
import type { FixedWidthConfig } from './config.ts';
import { badExport } from './export-file.ts';

type Columns = FixedWidthConfig['columns'];

function fieldsOf(line: string, columns: Columns): (string | null)[] {
  const rest = Array.from(line);
  const fields = columns.map(({ width }) => rest.splice(0, width).join('').trim() || null);
  if (rest.join('').trim()) throw badExport(`a line has text beyond its last column: ${line.slice(0, 80)}`);
  return fields;
}

/** Every field is stored as text. The engine parses it strictly, by its column's type. */
export async function writeSegment(
  lines: string[],
  columns: Columns,
  request: ReadRequest,
  context: RunContext,
): Promise<Segment> {
  const path = join(request.folder, 'rows.parquet');
  await withDuckDb(context, async (db) => {
    await db.run(`CREATE TEMP TABLE fields (${columns.map((_, at) => `f${at} VARCHAR`).join(', ')})`);
    const appender = await db.createAppender('fields');
    for (const line of lines) {
      for (const field of fieldsOf(line, columns)) appender.appendValue(field);
      appender.endRow();
    }
    appender.closeSync();
    await db.run(`COPY fields TO ${duckText(path)} (FORMAT parquet)`);
  });
  const stored: Segment['columns'] = {};
  for (const { name } of request.columns)
    stored[name] = { field: `f${columns.findIndex((column) => column.name === name)}`, type: { kind: 'string' } };
  return { path, format: 'parquet', rows: lines.length, columns: stored };
}
