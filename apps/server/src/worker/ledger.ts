import type { Entry, PublicationRecord } from '@tidegate/engine';
import type { Work } from '../database/database.ts';
import type { Attempt, Publication, Run, TaskVersion } from '../database/generated/client.ts';
import { sha256, storable, stored } from '../database/text.ts';
import { endRun } from '../runs/end-run.ts';
import { lockRun } from '../runs/find-run.ts';
import { appendLog } from '../runs/log-lines.ts';
import { recordOf } from '../runs/publications.ts';
import type { Failure } from '../runs/run-view.ts';
import { wallClockOf } from '../runs/wall-clock.ts';
import { isUnfinishedRow } from './journal-rows.ts';
import { verificationsOf } from './settle.ts';

type Owner = Attempt & { run: Run & { taskVersion: TaskVersion } };

const textOf = (record: PublicationRecord): string => JSON.stringify({ ...record, checks: [] });

/** A table's failure is kept in its publication, as another table may be finished long after its entry is gone. */
const firstFailure = (all: readonly Publication[]): Failure | null =>
  all.flatMap((own) => recordOf(own).failure ?? [])[0] ?? null;

/** A run that failed with its work half done gets its true outcome, once every table's part is finished. */
async function concludeLate(
  work: Work,
  attempt: Owner,
  record: PublicationRecord,
  rows: number[],
  failure: Failure | null,
): Promise<void> {
  const { db } = work;
  const { id, error } = await lockRun(db, attempt.runId);
  if (error === null || stored<Failure>(error).code !== 'publish_uncertain' || rows.length < record.together) return;
  await db.verification.createMany({ data: verificationsOf(attempt, record.checks) });
  await appendLog(db, { id }, [{ kind: 'note', text: 'The target is back, and the interrupted work is finished.' }]);
  await endRun(
    work,
    await db.run.update({ where: { id }, data: { rowsWritten: rows.reduce((sum, own) => sum + own, 0) } }),
    failure,
  );
}

async function recordLoad(work: Work, attempt: Owner, resource: string, record: PublicationRecord): Promise<void> {
  const { db, audit } = work;
  const { id: attemptId, tenantId, run } = attempt;
  const { target, scope, rows } = record;
  const data = {
    tenantId,
    runId: run.id,
    attemptId,
    resource,
    ...wallClockOf(run, run.taskVersion.definition),
    target: storable(target),
    scope: scope && storable(scope),
    // Two upserts may say the same of their scopes, and yet neither replaces the other's rows.
    scopeHash: scope === null || record.isUpsert ? null : sha256(scope),
    rows: rows.written,
    record: textOf(record),
  };
  if ((await db.publication.createMany({ data, skipDuplicates: true })).count === 0) return;
  const details = { target, scope, rows, version: run.version, interval: run.interval };
  audit({ tenantId, action: 'rows.published', subject: { id: run.id, name: run.taskName }, details });
}

async function finishLoad(work: Work, attempt: Owner, resource: string, record: PublicationRecord): Promise<void> {
  const { db } = work;
  const attemptId = attempt.id;
  if (record.failure)
    await db.publication.updateMany({ where: { attemptId, resource }, data: { record: textOf(record) } });
  if (attempt.run.status === 'running') return;
  const entries = await db.journalEntry.findMany({ where: { attemptId } });
  if (entries.some(isUnfinishedRow)) return;
  const published = await db.publication.findMany({ where: { attemptId } });
  await concludeLate(
    work,
    attempt,
    record,
    published.map((own) => own.rows),
    firstFailure(published),
  );
}

async function recordRollback(work: Work, attempt: Owner, resource: string, record: PublicationRecord): Promise<void> {
  const { db, audit } = work;
  const { tenantId, run } = attempt;
  const { undoes: attemptId = '', target, scope, replacedRows } = record;
  const [undone] = await db.publication.updateManyAndReturn({
    where: { attemptId, resource, rolledBackBy: null },
    data: { rolledBackBy: run.id },
  });
  if (!undone) return;
  await db.publication.updateMany({
    where: { attemptId, resource },
    data: { record: textOf({ ...recordOf(undone), failure: record.failure }) },
  });
  await db.run.update({ where: { id: undone.runId }, data: { rolledBack: true } });
  const details = { target, scope, undoes: undone.runId, rows: replacedRows };
  audit({ tenantId, action: 'rows.rolled_back', subject: { id: run.id, name: run.taskName }, details });
  if (run.status === 'running') return;
  const all = await db.publication.findMany({ where: { attemptId, rolledBackBy: run.id } });
  await concludeLate(
    work,
    attempt,
    record,
    all.map((own) => recordOf(own).replacedRows),
    firstFailure(all),
  );
}

/** Keeps the record of what is live in step with an entry of the journal, whichever run finishes the work. */
export async function recordEntry(work: Work, { runId: id, resource, publication: record }: Entry): Promise<void> {
  const owner = (): Promise<Owner> =>
    work.db.attempt.findUniqueOrThrow({ where: { id }, include: { run: { include: { taskVersion: true } } } });
  if (record?.undoes !== undefined) {
    if (record.state === 'restored') await recordRollback(work, await owner(), resource, record);
  } else if (record?.state === 'confirmed') {
    await recordLoad(work, await owner(), resource, record);
  } else if (record?.state === 'finished') {
    await finishLoad(work, await owner(), resource, record);
  } else if (record?.state === 'restoring') {
    await work.db.publication.deleteMany({ where: { attemptId: id, resource } });
  }
}
