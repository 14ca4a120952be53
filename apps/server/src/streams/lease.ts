import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { SYSTEM } from '../audit/actor.ts';
import { Coordinator } from '../database/coordinator.ts';
import type { Database, Work } from '../database/database.ts';
import { startStopwatch } from '../database/stopwatch.ts';
import { log } from '../log.ts';
import { PROCESS_NAME } from '../worker/process-name.ts';

const RENEWALS_PER_LEASE = 10;
/** The rest of a lease is for a statement that has just passed the fence. */
const TRUSTED_SHARE = 0.8;

const BEGIN = `INSERT INTO "Lease" VALUES ($1, $2, $3, now() + make_interval(secs => $4), string_to_array($5, ',')) RETURNING true AS answer`;
const RENEW = `UPDATE "Lease" SET "endsAt" = now() + make_interval(secs => $2) WHERE id = $1 AND "endsAt" > now() RETURNING true AS answer`;

export const lockOfLease = (id: string): string => `lease ${id}`;

/**
 * This worker's right to its streams. Their locks are on a connection of its own, so that whoever finds the lease
 * ended can free them all, and leave the locks of the worker's runs alone.
 */
export class Lease {
  readonly id = randomUUID();
  readonly coordinator: Coordinator;
  private readonly end = new AbortController();
  /** Aborted once this process may no longer act for its streams. */
  readonly lost = this.end.signal;
  private sinceRenewed = startStopwatch();

  private constructor(
    private readonly database: Database,
    private readonly seconds: number,
    readonly pools: string[],
  ) {
    this.coordinator = new Coordinator(database.url, 'tidegate-streams');
    setMaxListeners(0, this.lost);
  }

  static async take(database: Database, seconds: number, places: number, pools: string[]): Promise<Lease> {
    const lease = new Lease(database, seconds, pools);
    const { id, coordinator } = lease;
    try {
      const { lost } = await coordinator.lock([lockOfLease(id)]);
      lost.addEventListener('abort', () => lease.lose('its connection broke'));
      await coordinator.confirm(BEGIN, id, PROCESS_NAME, String(places), String(seconds), pools.join());
    } catch (error) {
      await lease.close();
      throw error;
    }
    void lease.keepRenewing();
    return lease;
  }

  /** Throws before the lease can have ended in the database, as it counts from before each renewal was sent. */
  readonly fence = (): void => {
    const isOverdue = this.sinceRenewed() > this.seconds * 1000 * TRUSTED_SHARE;
    if (isOverdue) this.lose('it was not renewed in time');
    this.lost.throwIfAborted();
  };

  /** A transaction that Postgres ends if this process is paused in it, so that its rows are free for the next owner. */
  briefly<T>(use: (work: Work) => Promise<T>): Promise<T> {
    return this.database.asSystem(SYSTEM, async (work) => {
      await work.db.$executeRaw`SELECT set_config('idle_in_transaction_session_timeout', ${`${this.seconds}s`}, true)`;
      return use(work);
    });
  }

  /** Commits only if the stream still has this owner. The row's lock keeps another from taking over meanwhile. */
  forStream<T>({ taskId, epoch }: { taskId: string; epoch: number }, use: (work: Work) => Promise<T>): Promise<T> {
    return this.briefly(async (work) => {
      const held = await work.db.$executeRaw`
        SELECT FROM "Stream" AS stream JOIN "Lease" AS lease ON lease.id = stream."leaseId"
        WHERE "taskId" = ${taskId}::uuid AND epoch = ${epoch} AND lease.id = ${this.id}::uuid AND "endsAt" > clock_timestamp()
        FOR NO KEY UPDATE OF stream`;
      if (held === 0) throw new Error('the stream has passed to another owner');
      return use(work);
    });
  }

  /** Its streams stop dead, and pass to others once it has ended in the database too. */
  lose(reason: string): void {
    if (!this.lost.aborted) log.warn({ leaseId: this.id, reason }, 'the lease on streams is lost');
    void this.close();
  }

  async close(): Promise<void> {
    if (this.lost.aborted) return;
    this.end.abort(new Error("the worker's lease has ended"));
    await this.coordinator.close().catch(() => {});
  }

  private async keepRenewing(): Promise<void> {
    try {
      for (;;) {
        await sleep((this.seconds * 1000) / RENEWALS_PER_LEASE, undefined, { signal: this.lost });
        const sinceSent = startStopwatch();
        this.fence();
        if (!(await this.coordinator.confirm(RENEW, this.id, String(this.seconds)))) break;
        this.fence();
        this.sinceRenewed = sinceSent;
      }
    } catch (err) {
      log.debug({ err }, 'a lease is no longer renewed');
    }
    this.lose('it could not be renewed');
  }
}
