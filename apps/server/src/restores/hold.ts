// A restored database has forgotten what was published since its backup, and the targets have not.
import { isUnfinished } from '@tidegate/engine';
import type { Db, Work } from '../database/database.ts';
import { takeTurn } from '../database/transaction-lock.ts';
import { CANCELLED, endRun } from '../runs/end-run.ts';
import { appendLog } from '../runs/log-lines.ts';
import type { Failure } from '../runs/run-view.ts';
import { ACTIVE } from '../runs/status.ts';
import { entryIn } from '../worker/journal-rows.ts';
import { HELD_HINT, HELD_NOTE } from './held.ts';

/** With this code, no worker starts the stream by itself. */
export const STREAM_HELD: Failure = {
  code: 'publish_uncertain',
  message: "the platform's database was restored, so the targets may hold rows from beyond the stream's position",
  hint: HELD_HINT,
};

const STALE_ROLLBACK: Failure = {
  ...CANCELLED,
  message: "the platform's database was restored, and this rollback might now replace newer rows",
  hint: 'Check the table, and load the right rows as an overwrite.',
};

/** Repeating such a decision could put old rows over newer ones. Its staged and replaced rows stay for the operator. */
async function giveUpDecisions({ db, audit }: Work): Promise<void> {
  const ofRuns = await db.journalEntry.findMany({
    where: { isPublishing: true },
    include: { attempt: { include: { run: true } } },
  });
  for (const { attempt, ...row } of ofRuns) {
    const entry = entryIn(row);
    if (!isUnfinished(entry)) continue;
    const { run } = attempt;
    const target = entry.publication?.target;
    await db.journalEntry.deleteMany({ where: { resource: row.resource, attemptId: row.attemptId } });
    const text = `At the time of the backup it was publishing to ${target}. That is given up, and may be half done.`;
    await appendLog(db, run, [{ kind: 'error', text }]);
    const subject = { id: run.taskId, name: run.taskName };
    audit({ tenantId: run.tenantId, action: 'task.publish_given_up', subject, details: { target, run: run.id } });
  }
  const ofStreams = await db.streamEntry.findMany({
    where: { isOpen: true },
    include: { stream: { include: { task: true } } },
  });
  for (const { stream, ...row } of ofStreams) {
    const details = { target: entryIn(row).publication?.target, batch: row.runId };
    audit({ tenantId: stream.tenantId, action: 'task.publish_given_up', subject: stream.task, details });
  }
  await db.streamEntry.deleteMany({ where: { isOpen: true } });
}

/** What they staged is stale or gone, so runs begin anew. The task's next run removes their leftovers. */
async function unwindRuns(work: Work): Promise<void> {
  const { db } = work;
  await db.attempt.updateMany({ where: { phase: { not: 'cleaned' } }, data: { phase: 'cleaned', outline: null } });
  for (const run of await db.run.findMany({ where: { kind: 'rollback', status: { in: ACTIVE } } }))
    await endRun(work, run, STALE_ROLLBACK);
  const requeued = await db.run.updateManyAndReturn({
    where: { status: 'running', tablesAtOnce: null },
    data: { status: 'queued', steps: {} },
    select: { id: true },
  });
  for (const run of requeued) await appendLog(db, run, [HELD_NOTE]);
}

async function stopStreams(db: Db): Promise<void> {
  await db.stream.updateMany({ data: { leaseId: null, epoch: { increment: 1 }, isTidy: true, mustRestart: false } });
  await db.lease.deleteMany();
  const started = await db.stream.findMany({ where: { isWanted: true }, select: { taskId: true, error: true } });
  // An earlier doubt must outlast the release.
  const sure = started.filter(({ error }) => !error?.includes('"code":"publish_uncertain"'));
  await db.stream.updateMany({
    where: { taskId: { in: sure.map(({ taskId }) => taskId) } },
    data: { error: JSON.stringify(STREAM_HELD), since: new Date() },
  });
  await db.stream.updateMany({ where: { isWanted: true }, data: { phase: 'failed', retryAt: null } });
}

/** Returns how many tasks are held. */
export async function holdTasks(work: Work): Promise<number> {
  const { db, audit } = work;
  await takeTurn(db, 'dispatch');
  const { count } = await db.task.updateMany({
    where: { liveName: { not: null } },
    data: { isHeld: true, restoredAt: new Date() },
  });
  await giveUpDecisions(work);
  await unwindRuns(work);
  await stopStreams(db);
  // Some may have been ended or used since.
  await db.session.deleteMany();
  await db.link.deleteMany();
  for (const { id } of await db.tenant.findMany()) audit({ tenantId: id, action: 'tenant.restored' });
  return count;
}
