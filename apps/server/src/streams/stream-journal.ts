import {
  isUnfinished,
  type Doubt,
  type Entry,
  type Json,
  type MemoryKey,
  type ProcessJournal,
  type Release,
} from '@tidegate/engine';
import type { Database, Db } from '../database/database.ts';
import { appenderOf, entryIn, forgetAppend, recall, recordAppend, remember } from '../worker/journal-rows.ts';
import { TableLocks } from '../worker/table-locks.ts';
import { outcomeOfDecisions, saveBatch } from './batches.ts';
import type { Claim } from './claims.ts';
import { recordFailure } from './health.ts';
import type { Lease } from './lease.ts';

const RECOVERED = 'It was interrupted after it had decided to publish, and was finished later.';

/** A stream has one owner, so every batch but the one that this owner is running has ended. */
export class StreamJournal implements ProcessJournal {
  /** It has failed the stream, as nobody can tell whether a batch's rows are in the target. */
  isInDoubt = false;
  private readonly locks: TableLocks;
  private readonly alive = new Set<string>();

  constructor(
    private readonly database: Database,
    private readonly lease: Lease,
    private readonly claim: Claim,
  ) {
    this.locks = new TableLocks(database, lease.coordinator, claim.taskId);
  }

  get owner(): string {
    return this.claim.taskId;
  }

  enter(runId: string): Promise<Release> {
    this.alive.add(runId);
    return Promise.resolve(() => {
      this.alive.delete(runId);
      return this.close();
    });
  }

  /** The engine keeps a half-published table locked; from here on its entry does that. */
  close(): Promise<void> {
    return this.locks.releaseAll();
  }

  save(entry: Entry): Promise<void> {
    const { runId, resource, publication, peers } = entry;
    const { taskId, version } = this.claim;
    const fields = {
      entry: JSON.stringify(entry),
      isPublishing: publication !== undefined || peers !== undefined,
      isOpen: isUnfinished(entry),
    };
    return this.write(async (db) => {
      await db.streamEntry.upsert({
        where: { resource_runId: { resource, runId } },
        create: { resource, runId, taskId, version, ...fields },
        update: fields,
        select: { runId: true },
      });
      if (publication?.state === 'confirmed') await this.recordPublished(db, entry);
    });
  }

  async entryOf(runId: string, resource: string): Promise<Entry | undefined> {
    const row = await this.database.system.streamEntry.findUnique({ where: { resource_runId: { resource, runId } } });
    return row ? entryIn(row) : undefined;
  }

  /** The doubt is saved in place of the entry, or the next owner would find neither and read that batch again. */
  async remove(runId: string, resource: string, doubt?: Doubt): Promise<void> {
    await this.lease.forStream(this.claim, async (work) => {
      await work.db.streamEntry.deleteMany({ where: { resource, runId } });
      if (doubt) await recordFailure(work, this.claim.taskId, doubt.failure);
    });
    this.isInDoubt ||= doubt !== undefined;
  }

  async abandoned(resource: string): Promise<Entry[]> {
    const rows = await this.database.system.streamEntry.findMany({
      where: { resource, taskId: this.claim.taskId, runId: { notIn: [...this.alive] } },
      orderBy: { runId: 'asc' },
    });
    return rows.map(entryIn);
  }

  lock(resource: string, runId: string, signal: AbortSignal): Promise<Release> {
    return this.locks.lock(resource, runId, signal);
  }

  appendedBy(key: string): Promise<string | undefined> {
    return appenderOf(this.database.system, key);
  }

  recordAppend(key: string, runId: string): Promise<void> {
    return this.write((db) => recordAppend(db, key, runId));
  }

  forgetAppend(key: string, runId: string): Promise<void> {
    return this.write((db) => forgetAppend(db, key, runId));
  }

  recall(key: MemoryKey): Promise<Json> {
    return recall(this.database.system, this.claim.taskId, key);
  }

  remember(key: MemoryKey, value: Json): Promise<void> {
    return this.write((db) => remember(db, this.claim, key, value));
  }

  private async write(use: (db: Db) => Promise<unknown>): Promise<void> {
    await this.lease.forStream(this.claim, ({ db }) => use(db));
  }

  /** In the entry's own transaction, so that no crash leaves published rows without their checks, or out of the totals. */
  private async recordPublished(db: Db, { runId, resource }: Entry): Promise<void> {
    const rows = await db.streamEntry.findMany({ where: { taskId: this.claim.taskId, runId } });
    const records = rows
      .flatMap((row) => entryIn(row).publication ?? [])
      .filter(({ state }) => state === 'confirmed' || state === 'finished');
    const outcome = outcomeOfDecisions(runId, rows[0]?.version ?? this.claim.version, records);
    await saveBatch(db, this.claim, { ...outcome, notes: this.alive.has(runId) ? [] : [RECOVERED] });
    await db.publication.updateMany({ where: { resource, isStreamedOver: false }, data: { isStreamedOver: true } });
  }
}
