import type { RunReport } from '@tidegate/job';
import { raiseAlert } from '../alerts/raise.ts';
import type { Work } from '../database/database.ts';
import type { Run } from '../database/generated/client.ts';
import { findingsOf } from './findings.ts';
import { appendLog, failureLines } from './log-lines.ts';
import type { Failure } from './run-view.ts';

export const CANCELLED: Failure = {
  code: 'cancelled',
  message: 'the run was cancelled before it published anything',
  hint: 'Rerun it when you are ready.',
};

export const statusOf = (error: Failure | null): RunReport['status'] =>
  error === null ? 'succeeded' : error.code === 'cancelled' || error.code === 'check_failed' ? error.code : 'failed';

const rowsIn = (count: number): string => `${count} ${count === 1 ? 'row' : 'rows'}`;

function closingLine(run: Run): string {
  const { kind, rowsRead, rowsWritten, rowsRejected } = run;
  const { comparisons } = findingsOf(run);
  if (kind === 'compare' || (comparisons.length > 0 && comparisons.every(({ differing }) => differing === 0)))
    return 'Every key range of the target matches the source.';
  if (kind === 'check') return `The ${rowsRead} rows of the source match the live table.`;
  if (kind === 'rollback') return `Rolled back: the scope holds its ${rowsWritten} former rows.`;
  return `Published ${rowsIn(rowsWritten)}${rowsRejected > 0 ? ` and rejected ${rowsRejected}` : ''}.`;
}

/** Gives a run its outcome, with all that follows from it. The caller has locked its row. */
export async function endRun(work: Work, before: Run, error: Failure | null): Promise<Run> {
  const { db, audit, signal } = work;
  const { id, tenantId, taskName, kind, interval, intervalStart, intervalEnd, rowsRead, rowsWritten, rowsRejected } =
    before;
  const status = statusOf(error);
  await appendLog(
    db,
    before,
    error
      ? failureLines(error, ({ message, hint }) => `${message}\n${hint}`)
      : [{ kind: 'info', text: closingLine(before) }],
  );
  const run = await db.run.update({
    where: { id },
    data: {
      status,
      error: error && JSON.stringify(error),
      finishedAt: new Date(),
      waitingFor: null,
      deadlineAt: error ? undefined : null,
    },
  });
  signal('dispatch');
  signal(`run ${id}`);
  if (run.parentId !== null) {
    // Its parent speaks for all the tables, once they have ended.
    signal(`run ${run.parentId}`);
    return run;
  }
  const rows = { read: rowsRead, written: rowsWritten, rejected: rowsRejected };
  audit({
    tenantId,
    action: 'run.ended',
    subject: { id, name: taskName },
    details: { kind, interval, status, rows, error: error?.code },
  });
  if (error && status !== 'cancelled') await raiseAlert(work, run, status === 'check_failed' ? 'mismatch' : 'failure');
  if (!error && kind === 'load') {
    await db.$executeRaw`
      UPDATE "Run" SET "notBefore" = now() WHERE id IN (
        SELECT run.id FROM "Run" AS run JOIN "Task" AS task ON task.id = run."taskId"
        WHERE run.status = 'waiting' AND run."tenantId" = ${tenantId}::uuid AND ${taskName} = ANY (task.upstream)
          AND (${run.catchesUp} OR (run."intervalStart" < ${intervalEnd} AND run."intervalEnd" > ${intervalStart}))
        FOR NO KEY UPDATE OF run SKIP LOCKED)`;
  }
  return run;
}
