import { EventEmitter, once, setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { Release } from '@tidegate/engine';
import pg from 'pg';
import { log } from '../log.ts';
import type { Db } from './database.ts';
import { SIGNAL_CHANNEL, type Signal } from './signals.ts';
import { startStopwatch, type Stopwatch } from './stopwatch.ts';

/** So that Postgres frees the locks of a machine that vanished within half a minute. */
const SESSION_OPTIONS =
  '-c tcp_keepalives_idle=10 -c tcp_keepalives_interval=5 -c tcp_keepalives_count=3 -c idle_session_timeout=0';
const PING_MS = 2000;
/** A process that Postgres has not answered for this long may have lost its locks, and not have heard of it yet. */
const SILENT_MS = 3 * PING_MS;
/** Shorter than Postgres's patience with us, so that we give a lock up before another process can take it. */
const ANSWER_MS = 15_000;

/** The session that holds the lock named $1. */
const HOLDER = `pg_locks JOIN pg_stat_activity USING (pid) WHERE locktype = 'advisory' AND granted
  AND datname = current_database() AND (classid::bigint << 32 | objid::bigint) = hashtextextended($1, 0)`;

/** Ends the connection that holds a lock, which frees all of its locks. Its process must be fenced off already. */
export async function evictHolder(db: Db, name: string): Promise<void> {
  await db.$executeRawUnsafe(`SELECT pg_terminate_backend(pid) FROM ${HOLDER}`, name);
}

export interface Lock {
  release: Release;
  /** Aborted if the connection broke, and so the lock is gone. */
  lost: AbortSignal;
  /** Throws once it is lost, or may be, as after a pause of the process; and from then on. */
  fence(this: void): void;
  /** Whether `fence` would throw. */
  isInDoubt(): boolean;
}

interface Link {
  client: pg.Client;
  broken: AbortController;
  /** Postgres would grant a session its own lock again. */
  held: Set<string>;
  lastQuery: Promise<unknown>;
  /** Counts from when the last query that got an answer was sent. */
  sinceConfirmed: Stopwatch;
}

function fenceOf(link: Link): Pick<Lock, 'fence' | 'isInDoubt'> {
  let wasSilent = false;
  const isInDoubt = (): boolean => (wasSilent ||= link.sinceConfirmed() > SILENT_MS) || link.broken.signal.aborted;
  return {
    isInDoubt,
    fence() {
      link.broken.signal.throwIfAborted();
      if (isInDoubt()) throw new Error('this process was out of touch with Postgres, and may have lost its locks');
    },
  };
}

/**
 * This process's standing connection. It hears signals, and holds locks that Postgres frees the moment that the
 * process dies, and never while it is merely slow or stopped.
 */
@Injectable()
export class Coordinator {
  private readonly url: string;
  private readonly name: string;
  private readonly signals = new EventEmitter().setMaxListeners(0);
  private readonly ping = setInterval(() => void this.isConnected(), PING_MS).unref();
  private link: Promise<Link> | undefined;
  private isClosed = false;

  constructor(url: string, name = 'tidegate-locks') {
    this.url = url;
    this.name = name;
  }

  async isConnected(): Promise<boolean> {
    try {
      return await this.ask(await this.connected(), 'SELECT true AS answer');
    } catch {
      return false;
    }
  }

  /** Returns the way to stop listening. */
  on(signal: Signal, listener: () => void): () => void {
    this.signals.on(signal, listener);
    return () => void this.signals.off(signal, listener);
  }

  /** Calls `look` now, on each signal and at least every second, until it returns something or `stop` is aborted. */
  async watch<T>(signal: Signal, stop: AbortSignal, look: () => Promise<T | undefined>): Promise<T | undefined> {
    while (!stop.aborted) {
      const round = new AbortController();
      const end = (): void => round.abort();
      const [timer, off] = [setTimeout(end, 1000), this.on(signal, end)];
      stop.addEventListener('abort', end);
      try {
        const found = await look();
        if (found !== undefined) return found;
        if (!round.signal.aborted) await once(round.signal, 'abort');
      } finally {
        clearTimeout(timer);
        off();
        stop.removeEventListener('abort', end);
      }
    }
    return undefined;
  }

  /** Takes the first of these locks that is free. */
  async tryLock(names: readonly string[]): Promise<Lock | undefined> {
    const link = await this.connected();
    for (const name of names) {
      if (link.held.has(name)) continue;
      link.held.add(name);
      if (!(await this.ask(link, 'SELECT pg_try_advisory_lock(hashtextextended($1, 0)) AS answer', name))) {
        link.held.delete(name);
        continue;
      }
      let released: Promise<void> | undefined;
      return { lost: link.broken.signal, ...fenceOf(link), release: () => (released ??= this.unlock(link, name)) };
    }
    return undefined;
  }

  async lock(names: readonly string[], signal?: AbortSignal): Promise<Lock> {
    for (let pause = 10; ; pause = Math.min(200, pause * 1.5)) {
      const lock = await this.tryLock(names);
      if (lock) return lock;
      await sleep(pause * (0.5 + Math.random()), undefined, { signal });
    }
  }

  /** Whether the process that holds a lock has stopped pinging, for this long or for three pings. */
  async isHolderSilent(name: string, seconds: number): Promise<boolean> {
    const sql = `SELECT state_change < now() - make_interval(secs => $2) AS answer FROM ${HOLDER}`;
    return this.ask(await this.connected(), sql, name, String(Math.max(seconds, SILENT_MS / 1000)));
  }

  /** Whether a statement gives a true `answer`. It waits for no connection of the pool, and must wait for no row. */
  async confirm(sql: string, ...values: string[]): Promise<boolean> {
    return this.ask(await this.connected(), sql, ...values);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearInterval(this.ping);
    await (await this.link?.catch(() => undefined))?.client.end();
  }

  private async unlock(link: Link, name: string): Promise<void> {
    // A failure ends the connection, which frees the lock as well.
    await this.ask(link, 'SELECT pg_advisory_unlock(hashtextextended($1, 0)) AS answer', name).catch(() => {});
    link.held.delete(name);
  }

  private async ask(link: Link, sql: string, ...values: string[]): Promise<boolean> {
    const query = link.lastQuery.then(async () => {
      const sinceSent = startStopwatch();
      const result = await link.client.query<{ answer: boolean }>(sql, values);
      link.sinceConfirmed = sinceSent;
      return result;
    });
    link.lastQuery = query.catch((error: unknown) => link.broken.abort(error));
    return (await query).rows[0]?.answer === true;
  }

  private connected(): Promise<Link> {
    if (this.isClosed) return Promise.reject(new Error('the connection that holds locks is closed'));
    this.link ??= this.connect();
    return this.link;
  }

  private async connect(): Promise<Link> {
    const client = new pg.Client({
      connectionString: this.url,
      application_name: this.name,
      options: SESSION_OPTIONS,
      connectionTimeoutMillis: ANSWER_MS,
      query_timeout: ANSWER_MS,
    });
    const broken = new AbortController();
    setMaxListeners(0, broken.signal);
    broken.signal.addEventListener('abort', () => {
      log.warn({ err: broken.signal.reason as unknown }, 'the connection that holds locks broke');
      this.link = undefined;
      client.end().catch(() => {});
    });
    client.on('error', (error) => broken.abort(error));
    client.on('notification', ({ payload }) => this.signals.emit(payload ?? ''));
    try {
      await client.connect();
      await client.query(`LISTEN ${SIGNAL_CHANNEL}`);
    } catch (error) {
      broken.abort(error);
      throw error;
    }
    return { client, broken, held: new Set(), lastQuery: Promise.resolve(), sinceConfirmed: startStopwatch() };
  }
}
