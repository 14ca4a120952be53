import type { Entry, Journal, Json, MemoryKey, Release } from '@tidegate/engine';
import { SYSTEM } from '../audit/actor.ts';
import type { Coordinator } from '../database/coordinator.ts';
import type { Database, Db } from '../database/database.ts';
import type { Attempt, Datasource, Phase, Run } from '../database/generated/client.ts';
import { holdInPools } from '../pools/moving.ts';
import { appenderOf, entryIn, forgetAppend, isUnfinishedRow, recall, recordAppend, remember } from './journal-rows.ts';
import { recordEntry } from './ledger.ts';
import { TableLocks } from './table-locks.ts';

const ALIVE: Phase[] = ['plan', 'stage'];

const GIVEN_UP = 'the attempt was given up while this worker was stalled';

/** A stalled worker may wake to find its attempt given up. The row's lock makes that and a write exclusive. */
const holdAlive = async (db: Db, attemptId: string): Promise<boolean> =>
  (await db.$executeRaw`SELECT FROM "Attempt" WHERE id = ${attemptId} AND phase IN ('plan', 'stage') FOR SHARE`) > 0;

/** Whether a decision of the task on that table is still open. If so, it stays open until the transaction ends. */
const holdDecision = async (db: Db, taskId: string, resource: string): Promise<boolean> =>
  (await db.$executeRaw`
    SELECT FROM "JournalEntry" AS entry
    JOIN "Attempt" AS attempt ON attempt.id = entry."attemptId" JOIN "Run" AS run ON run.id = attempt."runId"
    WHERE entry.resource = ${resource} AND entry."isPublishing" AND run."taskId" = ${taskId}::uuid
    FOR SHARE OF entry`) > 0;

/** An attempt is alive until its outcome is saved, however many workers die on it meanwhile. */
export class PostgresJournal implements Journal {
  private readonly locks: TableLocks;

  constructor(
    private readonly database: Database,
    coordinator: Coordinator,
    /** The attempt that this step works for, as it was when the step began. */
    private readonly own: Attempt & { run: Run },
    /** Likewise. */
    private readonly datasources: readonly Datasource[],
  ) {
    this.locks = new TableLocks(database, coordinator, own.run.taskId);
  }

  get owner(): string {
    return this.own.run.taskId;
  }

  async save(entry: Entry): Promise<void> {
    const { runId: attemptId, resource, publication } = entry;
    const fields = { entry: JSON.stringify(entry), isPublishing: publication !== undefined };
    const upsert = {
      where: { resource_attemptId: { resource, attemptId } },
      create: { resource, attemptId, ...fields },
      update: fields,
    };
    await this.database.asSystem(SYSTEM, async (work) => {
      const isOwn = attemptId === this.own.id && ALIVE.includes(this.own.phase);
      if (isOwn && !(await holdAlive(work.db, attemptId)) && publication) throw new Error(GIVEN_UP);
      if (isOwn && publication?.state === 'decided') await holdInPools(work.db, this.datasources);
      await work.db.journalEntry.upsert(upsert);
      await recordEntry(work, entry);
    });
  }

  async entryOf(attemptId: string, resource: string): Promise<Entry | undefined> {
    const row = await this.database.system.journalEntry.findUnique({
      where: { resource_attemptId: { resource, attemptId } },
    });
    return row ? entryIn(row) : undefined;
  }

  async remove(attemptId: string, resource: string): Promise<void> {
    await this.database.system.journalEntry.deleteMany({ where: { resource, attemptId } });
  }

  /**
   * Only the same task's, since a decision holds that task's SQL and needs its account. An attempt that has only just
   * ended cleans up after itself, but a decision that it left open cannot wait.
   */
  async abandoned(resource: string): Promise<Entry[]> {
    const rows = await this.database.system.journalEntry.findMany({
      where: { resource, attempt: { phase: { notIn: ALIVE }, run: { taskId: this.own.run.taskId } } },
      include: { attempt: { select: { phase: true } } },
      orderBy: { attemptId: 'asc' },
    });
    return rows.filter((row) => row.attempt.phase === 'cleaned' || isUnfinishedRow(row)).map(entryIn);
  }

  lock(resource: string, attemptId: string, signal: AbortSignal): Promise<Release> {
    return this.locks.lock(resource, attemptId, signal);
  }

  /** Ends a step. The engine keeps a half-published table locked; from here on its entry does that. */
  close(): Promise<void> {
    return this.locks.releaseAll();
  }

  async appendedBy(key: string): Promise<string | undefined> {
    const id = await appenderOf(this.database.system, key);
    return id && (await this.database.system.attempt.findUnique({ where: { id } }))?.runId;
  }

  recordAppend(key: string, attemptId: string): Promise<void> {
    return recordAppend(this.database.system, key, attemptId);
  }

  forgetAppend(key: string, attemptId: string): Promise<void> {
    return forgetAppend(this.database.system, key, attemptId);
  }

  recall(key: MemoryKey): Promise<Json> {
    return recall(this.database.system, this.own.run.taskId, key);
  }

  /** An attempt that has ended writes only while it finishes an open decision. */
  async remember(key: MemoryKey, remembered: Json): Promise<void> {
    const { id, phase, run } = this.own;
    await this.database.asSystem(SYSTEM, async ({ db }) => {
      if (!(await (ALIVE.includes(phase) ? holdAlive(db, id) : holdDecision(db, run.taskId, key.resource))))
        throw new Error(GIVEN_UP);
      await remember(db, run, key, remembered);
    });
  }
}
