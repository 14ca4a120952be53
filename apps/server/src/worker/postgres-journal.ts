import { setTimeout as sleep } from 'node:timers/promises';
import {
  entrySchema,
  isUnfinished,
  type Entry,
  type Journal,
  type Json,
  type MemoryKey,
  type Release,
} from '@tidegate/engine';
import { SYSTEM } from '../audit/actor.ts';
import type { Coordinator } from '../database/coordinator.ts';
import type { Database, Db } from '../database/database.ts';
import type { Attempt, Phase, Run } from '../database/generated/client.ts';
import { sha256, stored } from '../database/text.ts';
import { recordEntry } from './ledger.ts';

const ALIVE: Phase[] = ['plan', 'stage'];
const entryIn = ({ entry }: { entry: string }): Entry => entrySchema.parse(JSON.parse(entry));

type Holder = { entry: string; attempt: { phase: Phase; run: Pick<Run, 'taskId'> } };
const WITH_HOLDER = { attempt: { select: { phase: true, run: { select: { taskId: true } } } } };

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
  private readonly held = new Map<string, Release>();

  constructor(
    private readonly database: Database,
    private readonly coordinator: Coordinator,
    /** The attempt that this step works for, as it was when the step began. */
    private readonly own: Attempt & { run: Run },
  ) {}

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
      include: WITH_HOLDER,
      orderBy: { attemptId: 'asc' },
    });
    return rows.filter((row) => row.attempt.phase === 'cleaned' || isUnfinished(entryIn(row))).map(entryIn);
  }

  async lock(resource: string, attemptId: string, signal: AbortSignal): Promise<Release> {
    const release = this.held.get(resource) ?? (await this.acquire(resource, attemptId, signal));
    this.held.set(resource, release);
    return () => {
      this.held.delete(resource);
      return release();
    };
  }

  /** Ends a step. The engine keeps a half-published table locked; from here on its entry does that. */
  async close(): Promise<void> {
    await Promise.all([...this.held.values()].map((release) => release()));
  }

  /** A killed worker's lock is free at once, but a decision keeps the table until its own task has finished it. */
  private keepsTable(holder: Holder): boolean {
    const { phase, run } = holder.attempt;
    return phase === 'ended'
      ? run.taskId !== this.own.run.taskId && isUnfinished(entryIn(holder))
      : phase !== 'cleaned';
  }

  private async acquire(resource: string, attemptId: string, signal: AbortSignal): Promise<Release> {
    for (let pause = 25; ; pause = Math.min(1000, pause * 1.3)) {
      const { release } = await this.coordinator.lock([`table ${resource}`], signal);
      const where = { resource, isPublishing: true, attemptId: { not: attemptId } };
      const others = await this.database.system.journalEntry
        .findMany({ where, include: WITH_HOLDER })
        .catch(async (error: unknown) => {
          await release();
          throw error;
        });
      if (!others.some((other) => this.keepsTable(other))) return release;
      await release();
      await sleep(pause * (0.5 + Math.random()), undefined, { signal });
    }
  }

  async appendedBy(key: string): Promise<string | undefined> {
    const record = await this.database.system.appendRecord.findFirst({
      where: { keyHash: sha256(key) },
      orderBy: { attemptId: 'desc' },
    });
    const attempt = record && (await this.database.system.attempt.findUnique({ where: { id: record.attemptId } }));
    return attempt?.runId;
  }

  async recordAppend(key: string, attemptId: string): Promise<void> {
    await this.database.system.appendRecord.createMany({
      data: { keyHash: sha256(key), attemptId },
      skipDuplicates: true,
    });
  }

  async forgetAppend(key: string, attemptId: string): Promise<void> {
    await this.database.system.appendRecord.deleteMany({ where: { keyHash: sha256(key), attemptId } });
  }

  async recall({ kind, resource }: MemoryKey): Promise<Json> {
    const row = await this.database.system.memory.findUnique({
      where: { taskId_kind_resource: { taskId: this.own.run.taskId, kind, resource } },
    });
    return row && stored<Json>(row.value);
  }

  /** An attempt that has ended writes only while it finishes an open decision. */
  async remember({ kind, resource }: MemoryKey, remembered: Json): Promise<void> {
    const { id, phase, tenantId, run } = this.own;
    const key = { taskId: run.taskId, kind, resource };
    const value = JSON.stringify(remembered);
    await this.database.asSystem(SYSTEM, async ({ db }) => {
      if (!(await (ALIVE.includes(phase) ? holdAlive(db, id) : holdDecision(db, run.taskId, resource))))
        throw new Error(GIVEN_UP);
      if (remembered === null) await db.memory.deleteMany({ where: key });
      else
        await db.memory.upsert({
          where: { taskId_kind_resource: key },
          create: { tenantId, ...key, value },
          update: { value },
        });
    });
  }
}
