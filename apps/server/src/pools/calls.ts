import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { isReadCall } from '@tidegate/engine';
import { TidegateError } from '@tidegate/job';
import { Coordinator } from '../database/coordinator.ts';
import { Database } from '../database/database.ts';
import { notify } from '../database/signals.ts';
import { stored } from '../database/text.ts';
import { log } from '../log.ts';
import { Settings } from '../settings.ts';
import type { Answer, CallKind, Question } from './questions.ts';
import { servedPools } from './served.ts';

const MAX_TRIES = 4;
const OUTAGE_MS = 60_000;
/** So that what a worker was writing is there before anyone cleans up. */
const WITHDRAWAL_MS = 20_000;
const NEVER = new AbortController().signal;

/** Both sides show every second that they are still there. */
export const silenceSeconds = ({ env }: Settings): number => Math.max(6, env.TIDEGATE_STALL_SECONDS);

export interface Call {
  tenantId: string;
  pool: string;
  signal: AbortSignal | undefined;
  /** How long the pool may be without a worker. By default, not at all. */
  graceMs?: number | undefined;
  note?: ((text: string) => void) | undefined;
}

interface Standing {
  answer: string | null;
  worker: string | null;
  isSilent: boolean | null;
}

const kindOf = (question: Question): CallKind =>
  question.about !== 'connector' ? 'look' : isReadCall(question.request) ? 'read' : 'ask';

const unserved = (pool: string): TidegateError =>
  new TidegateError('connection_failed', `no worker serves the pool ${pool}`, {
    hint: `Ask the platform's operator to start one, with ${pool} in TIDEGATE_POOLS.`,
  });

/** Puts questions to the workers of a pool, as rows in Postgres. */
@Injectable()
export class Calls {
  constructor(
    private readonly settings: Settings,
    private readonly database: Database,
    private readonly coordinator: Coordinator,
  ) {}

  /** Throws the worker's failure as its own. `onBusy` is for a question with `patienceMs`. */
  async ask<T>(call: Call, question: Question, onBusy?: () => void): Promise<T> {
    for (let tries = 1; tries <= MAX_TRIES; tries++) {
      const { answer, worker } = await this.carry(call, question);
      if (answer === null) {
        call.note?.(`The worker ${worker ?? 'that was asked'} of the pool ${call.pool} stopped answering.`);
        continue;
      }
      const reply = stored<Answer<T>>(answer);
      if ('failure' in reply) throw new TidegateError(reply.failure.code, reply.failure.message, reply.failure);
      if (!('isBusy' in reply)) return reply.value as T;
      onBusy?.();
      call.signal?.throwIfAborted();
    }
    throw new TidegateError('worker_lost', `the workers of the pool ${call.pool} died each time that they were asked`, {
      hint: "See those workers' logs, and check their memory and disk.",
    });
  }

  /** It has no answer if its worker fell silent, or Postgres lost it. */
  private async carry({ tenantId, pool, signal, graceMs = 0 }: Call, question: Question): Promise<Standing> {
    const [db, id] = [this.database.system, randomUUID()];
    const data = { id, tenantId, pool, kind: kindOf(question), question: JSON.stringify(question) };
    let [isPosted, heardAt, servedAt] = [false, Date.now(), Date.now()];

    const look = async (): Promise<Standing | undefined> => {
      if (!isPosted) await db.poolCall.createMany({ data, skipDuplicates: true });
      isPosted = true;
      const standing = await this.touch(id, true);
      heardAt = Date.now();
      if (standing.answer !== null || standing.isSilent) return standing;
      if (standing.worker === null) await notify(db, [`calls ${pool}`]);
      if (standing.worker !== null || (await servedPools(db)).includes(pool)) servedAt = Date.now();
      else if (Date.now() - servedAt >= graceMs) throw unserved(pool);
      return undefined;
    };
    try {
      const standing = await this.coordinator.watch(`answer ${id}`, signal ?? NEVER, () =>
        look().catch((error: unknown) => {
          if (error instanceof TidegateError || Date.now() - heardAt > OUTAGE_MS) throw error;
          return undefined;
        }),
      );
      if (standing) return standing;
      await this.withdraw(id);
      throw signal?.reason;
    } finally {
      await db.poolCall.deleteMany({ where: { id } }).catch((err: unknown) => log.warn({ err }, 'a call is left over'));
    }
  }

  private async touch(id: string, isWanted: boolean): Promise<Standing> {
    const [standing] = await this.database.system.$queryRaw<Standing[]>`
      UPDATE "PoolCall" SET "callerSeenAt" = CASE WHEN ${isWanted} THEN now() END WHERE id = ${id}::uuid
      RETURNING answer, worker, "workerSeenAt" < now() - make_interval(secs => ${silenceSeconds(this.settings)}) AS "isSilent"`;
    return standing ?? { answer: null, worker: null, isSilent: true };
  }

  private async withdraw(id: string): Promise<void> {
    const hasStopped = async (): Promise<true | undefined> => {
      const { answer, worker, isSilent } = await this.touch(id, false);
      if (answer !== null || worker === null || isSilent) return true;
      await notify(this.database.system, [`withdrawn ${id}`]);
      return undefined;
    };
    await this.coordinator.watch(`answer ${id}`, AbortSignal.timeout(WITHDRAWAL_MS), () =>
      hasStopped().catch(() => true),
    );
  }
}
