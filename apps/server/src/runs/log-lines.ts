import { failureWithoutRows } from '@tidegate/job';
import type { Db } from '../database/database.ts';
import type { LogKind, Run } from '../database/generated/client.ts';
import { storable } from '../database/text.ts';
import type { Failure } from './run-view.ts';

/** Past this, only errors are added. */
const MAX_LINES = 200_000;
const MAX_LINE_LENGTH = 200_000;

export interface NewLine {
  kind: LogKind;
  text: string;
  at?: Date;
}

/** Everyone reads that it failed. Words that quote rows follow as `output`, for those who may see rows. */
export function failureLines(failure: Failure, textOf: (failure: Failure) => string): NewLine[] {
  const [general, whole] = [textOf(failureWithoutRows(failure)), textOf(failure)];
  const line: NewLine = { kind: 'error', text: general };
  return general === whole ? [line] : [line, { kind: 'output', text: whole }];
}

/** Numbers come from the run's row, so lines from several workers become visible in order and with no gap. */
export async function appendLog(db: Db, { id }: Pick<Run, 'id'>, lines: readonly NewLine[]): Promise<void> {
  if (lines.length === 0) return;
  const texts = lines.map(({ text }) =>
    storable(text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}… (cut)` : text),
  );
  const times = lines.map(({ at = new Date() }) => at.toISOString());
  await db.$executeRaw`
    WITH run AS (
      UPDATE "Run" SET "logLines" = "logLines" + ${lines.length}::int
      WHERE id = ${id}::uuid AND ("logLines" < ${MAX_LINES} OR ${lines.some(({ kind }) => kind === 'error')})
      RETURNING id, "tenantId", "logLines" - ${lines.length}::int AS last)
    INSERT INTO "LogLine" ("tenantId", "runId", number, at, kind, text)
    SELECT "tenantId", id, last + line.place, line.at, line.kind::"LogKind", line.text
    FROM run, unnest(${times}::timestamptz[], ${lines.map(({ kind }) => kind)}::text[], ${texts}::text[]) WITH ORDINALITY AS line (at, kind, text, place)`;
}
