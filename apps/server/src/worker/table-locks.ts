import { setTimeout as sleep } from 'node:timers/promises';
import type { Release } from '@tidegate/engine';
import type { Coordinator } from '../database/coordinator.ts';
import type { Database } from '../database/database.ts';
import { isUnfinishedRow } from './journal-rows.ts';

/**
 * The tables that one task's run or batch holds. A killed worker's lock is free at once, but a decision keeps the
 * table until its own task has finished it.
 */
export class TableLocks {
  private readonly held = new Map<string, Release>();

  constructor(
    private readonly database: Database,
    private readonly coordinator: Coordinator,
    private readonly taskId: string,
  ) {}

  async lock(resource: string, runId: string, signal: AbortSignal): Promise<Release> {
    const release = this.held.get(resource) ?? (await this.acquire(resource, runId, signal));
    this.held.set(resource, release);
    return () => {
      this.held.delete(resource);
      return release();
    };
  }

  async releaseAll(): Promise<void> {
    const releases = [...this.held.values()];
    this.held.clear();
    await Promise.all(releases.map((release) => release()));
  }

  private async acquire(resource: string, runId: string, signal: AbortSignal): Promise<Release> {
    for (let pause = 25; ; pause = Math.min(1000, pause * 1.3)) {
      const { release } = await this.coordinator.lock([`table ${resource}`], signal);
      const keepers = await Promise.all([this.isKeptByRun(resource, runId), this.isKeptByStream(resource)]).catch(
        async (error: unknown) => {
          await release();
          throw error;
        },
      );
      if (!keepers.includes(true)) return release;
      await release();
      await sleep(pause * (0.5 + Math.random()), undefined, { signal });
    }
  }

  private async isKeptByRun(resource: string, runId: string): Promise<boolean> {
    const others = await this.database.system.journalEntry.findMany({
      where: { resource, isPublishing: true, attemptId: { not: runId } },
      include: { attempt: { select: { phase: true, run: { select: { taskId: true } } } } },
    });
    return others.some(({ attempt: { phase, run }, ...row }) =>
      phase === 'ended' ? run.taskId !== this.taskId && isUnfinishedRow(row) : phase !== 'cleaned',
    );
  }

  /** A batch keeps all its tables while any is open, since it needs them all to recover. */
  private async isKeptByStream(resource: string): Promise<boolean> {
    const count = await this.database.system.$executeRaw`
      SELECT FROM "StreamEntry" AS entry JOIN "Stream" AS stream USING ("taskId")
      WHERE entry.resource = ${resource} AND entry."isPublishing" AND "taskId" <> ${this.taskId}::uuid AND NOT stream."isTidy"
        AND EXISTS (SELECT FROM "StreamEntry" WHERE "taskId" = entry."taskId" AND "runId" = entry."runId" AND "isOpen")`;
    return count > 0;
  }
}
