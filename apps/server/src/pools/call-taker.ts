import { Injectable, type OnApplicationBootstrap, type OnApplicationShutdown } from '@nestjs/common';
import { Coordinator } from '../database/coordinator.ts';
import { Database } from '../database/database.ts';
import type { PoolCall } from '../database/generated/client.ts';
import { notify } from '../database/signals.ts';
import { stored } from '../database/text.ts';
import { log } from '../log.ts';
import { Drain } from '../operations/drain.ts';
import { Settings } from '../settings.ts';
import { PROCESS_NAME } from '../worker/process-name.ts';
import { splitsAtOnce } from '../worker/split-steps.ts';
import { Answers } from './answers.ts';
import { silenceSeconds } from './calls.ts';
import { CALL_KINDS, type CallKind, type Question } from './questions.ts';

type Taken = Pick<PoolCall, 'id' | 'tenantId' | 'pool' | 'kind' | 'question'>;

/** Takes the calls to this worker's pools. A caller signals every second until its call is taken, so nothing polls. */
@Injectable()
export class CallTaker implements OnApplicationBootstrap, OnApplicationShutdown {
  private readonly places: Record<CallKind, number>;
  private readonly inHand = new Map<Taken, Promise<void>>();
  private stopListening: (() => void)[] = [];
  private taking: Promise<void> | undefined;
  private isWanted = false;

  constructor(
    private readonly settings: Settings,
    private readonly database: Database,
    private readonly coordinator: Coordinator,
    private readonly answers: Answers,
    private readonly drain: Drain,
  ) {
    this.places = { look: 8, read: splitsAtOnce(settings), ask: 64 };
  }

  onApplicationBootstrap(): void {
    this.stopListening = this.settings.pools.map((pool) => this.coordinator.on(`calls ${pool}`, () => this.wake()));
  }

  /** Only once this worker's own steps have ended, since they may be waiting for its answers. */
  async onApplicationShutdown(): Promise<void> {
    for (const stop of this.stopListening.splice(0)) stop();
    await this.taking;
    await Promise.all(this.inHand.values());
  }

  private wake(): void {
    this.isWanted = true;
    this.taking ??= this.takeAll()
      .catch((err: unknown) => log.warn({ err }, 'calls could not be taken'))
      .finally(() => (this.taking = undefined));
  }

  private async takeAll(): Promise<void> {
    while (this.isWanted && this.stopListening.length > 0 && !this.drain.overdue.aborted) {
      this.isWanted = false;
      const call = await this.takeNext();
      if (!call) continue;
      this.isWanted = true;
      const answering = this.answer(call).finally(() => {
        this.inHand.delete(call);
        this.wake();
      });
      this.inHand.set(call, answering);
    }
  }

  /** A tenant that has no place of a kind gets one at once, so none can shut another out. */
  private async takeNext(): Promise<Taken | undefined> {
    const inHand = [...this.inHand.keys()];
    const isFull = (kind: CallKind): boolean => inHand.filter((call) => call.kind === kind).length >= this.places[kind];
    const shut = CALL_KINDS.filter(isFull).flatMap((full) =>
      inHand.flatMap(({ kind, tenantId }) => (kind === full ? `${kind} ${tenantId}` : [])),
    );
    const [call] = await this.database.system.$queryRaw<Taken[]>`
      UPDATE "PoolCall" SET worker = ${PROCESS_NAME}, "workerSeenAt" = now() WHERE id = (
        SELECT id FROM "PoolCall"
        WHERE worker IS NULL AND pool = ANY (${this.settings.pools}::text[]) AND kind || ' ' || "tenantId" <> ALL (${shut}::text[])
          AND "callerSeenAt" > now() - make_interval(secs => ${silenceSeconds(this.settings)})
        ORDER BY "askedAt" LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
      RETURNING id, "tenantId", pool, kind, question`;
    return call;
  }

  /** Never throws. If it ends with no answer saved, the caller finds this worker silent and asks again. */
  private async answer({ id, tenantId, pool, question }: Taken): Promise<void> {
    const [db, seconds] = [this.database.system, silenceSeconds(this.settings)];
    const [stop, done] = [new AbortController(), new AbortController()];
    const signal = AbortSignal.any([stop.signal, this.drain.overdue]);
    let confirmedAt = Date.now();
    const isOverdue = (): boolean => Date.now() - confirmedAt > seconds * 1000;
    const watching = this.coordinator.watch(`withdrawn ${id}`, done.signal, async () => {
      const sentAt = Date.now();
      const rows = await db.$queryRaw<{ isWanted: boolean | null }[]>`
        UPDATE "PoolCall" SET "workerSeenAt" = now() WHERE id = ${id}::uuid
        RETURNING "callerSeenAt" > now() - make_interval(secs => ${seconds}) AS "isWanted"`.catch(() => undefined);
      if (rows?.[0]?.isWanted) confirmedAt = sentAt;
      else if (rows || isOverdue()) stop.abort();
      return undefined;
    });
    const fence = (): void => {
      if (isOverdue()) stop.abort();
      signal.throwIfAborted();
    };
    try {
      const asked = { tenantId, pool, signal, fence };
      const answer = JSON.stringify(await this.answers.to(stored<Question>(question), asked));
      // A caller that was only slow must not take this stop for the outcome.
      if (signal.aborted) await db.poolCall.deleteMany({ where: { id } });
      else await db.poolCall.updateMany({ where: { id }, data: { answer } });
      await notify(db, [`answer ${id}`]);
    } catch (err) {
      log.error({ err, pool }, 'a call could not be answered');
    } finally {
      done.abort();
      await watching;
    }
  }
}
