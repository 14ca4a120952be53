import { Injectable } from '@nestjs/common';
import { PrismaPg } from '@prisma/adapter-pg';
import { messageOf, TidegateError } from '@tidegate/job';
import pg from 'pg';
import { SYSTEM, type Actor } from '../audit/actor.ts';
import { appendEvents, PLATFORM, type NewEvent } from '../audit/chain.ts';
import { log } from '../log.ts';
import { PrismaClient, type Prisma } from './generated/client.ts';
import { notify, type Signal } from './signals.ts';

export type Db = Prisma.TransactionClient;

/** One transaction. What it audits and signals happens if, and only if, it commits. */
export interface Work {
  db: Db;
  actor: Actor;
  audit(this: void, event: Omit<NewEvent, 'actor' | 'tenantId'> & Partial<NewEvent>): void;
  signal(this: void, signal: Signal): void;
}

const TRANSACTION_LIMITS = { maxWait: 30_000, timeout: 120_000 };

@Injectable()
export class Database {
  readonly url: string;
  /** Sees every tenant. For signing in, the scheduler and workers. */
  readonly system: PrismaClient;

  constructor(url: string) {
    this.url = url;
    // The adapter reads times as if the session were in UTC. A stopped process must not hold rows locked for good.
    const options = '-c TimeZone=UTC -c idle_in_transaction_session_timeout=60s -c jit=off';
    const pool = new pg.Pool({ connectionString: url, max: 10, application_name: 'tidegate', options });
    pool.on('error', (err) => log.warn({ err }, 'an idle database connection broke'));
    this.system = new PrismaClient({ adapter: new PrismaPg(pool, { disposeExternalPool: true }) });
  }

  /** Postgres shows this transaction one tenant's rows, whatever its queries ask for. */
  inTenant<T>({ tenantId, actor }: { tenantId: string; actor: Actor }, use: (work: Work) => Promise<T>): Promise<T> {
    return this.transaction(tenantId, actor, async (work) => {
      await work.db
        .$executeRaw`SELECT set_config('role', 'tidegate_tenant', true), set_config('tidegate.tenant', ${tenantId}, true)`;
      return use(work);
    });
  }

  /** A dump brings no role along, and may have been restored without its grants. */
  async requireTenantRole(): Promise<void> {
    await this.inTenant({ tenantId: PLATFORM, actor: SYSTEM }, ({ db }) => db.task.count()).catch((cause: unknown) => {
      if (!/permission denied|role "tidegate_tenant" does not exist/.test(messageOf(cause))) throw cause;
      throw new TidegateError('bad_usage', 'the role tidegate_tenant is missing from Postgres, or lacks its grants', {
        hint: 'Make the role first, and then restore the dump with its privileges. See docs/operations.md.',
      });
    });
  }

  /** Events go to the platform's own chain unless they name a tenant. */
  asSystem<T>(actor: Actor, use: (work: Work) => Promise<T>): Promise<T> {
    return this.transaction(PLATFORM, actor, use);
  }

  private transaction<T>(tenantId: string, actor: Actor, use: (work: Work) => Promise<T>): Promise<T> {
    return this.system.$transaction(async (db) => {
      const events: NewEvent[] = [];
      const signals = new Set<Signal>();
      const result = await use({
        db,
        actor,
        audit: (event) => void events.push({ tenantId, actor, ...event }),
        signal: (signal) => void signals.add(signal),
      });
      await notify(db, [...signals]);
      // Last, so that a chain's lock is short and is never held while waiting for a row.
      await appendEvents(db, events);
      return result;
    }, TRANSACTION_LIMITS);
  }
}
