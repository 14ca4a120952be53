import { Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { DelayedError, type Worker } from 'bullmq';
import { DEFAULT_POOL } from '../pools/names.ts';
import { Settings } from '../settings.ts';
import { AttemptSteps } from './attempt-steps.ts';
import { Queues } from './queues.ts';
import { splitsAtOnce, SplitSteps } from './split-steps.ts';
import { Waits } from './waits.ts';

/** These steps mostly wait for servers. Tenants' quotas limit them long before this does. */
const ATTEMPTS_AT_ONCE = 100;
const PROBES_AT_ONCE = 16;
/** Lanes that ask for a place while all are taken, as that of a tenant with none does. */
const SPARE_LANES = 6;

@Injectable()
export class WorkerService implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private workers: Pick<Worker, 'close'>[] = [];

  constructor(
    private readonly settings: Settings,
    private readonly queues: Queues,
    private readonly attempts: AttemptSteps,
    private readonly splits: SplitSteps,
    private readonly waits: Waits,
  ) {}

  onApplicationBootstrap(): void {
    this.workers = this.settings.pools.flatMap((pool) => [
      this.queues.work('attempts', pool, ATTEMPTS_AT_ONCE, async (job, token) => {
        if (await this.attempts.advance(job.data.attemptId)) return;
        await job.moveToDelayed(Date.now() + 500, token);
        throw new DelayedError();
      }),
      this.queues.work('splits', pool, splitsAtOnce(this.settings) + SPARE_LANES, async (job, token) => {
        if (!(await this.splits.takeTurn(job.data.attemptId, job.data.lane, job.attemptsStarted))) return;
        // A job that merely goes back to waiting would be first in line again.
        await job.moveToDelayed(Date.now() + 1, token);
        throw new DelayedError();
      }),
    ]);
    this.workers.push(
      this.queues.work('waits', DEFAULT_POOL, PROBES_AT_ONCE, (job) => this.waits.takeTurn(job.data.tenantId)),
    );
  }

  /** Takes no more work, and finishes the steps in hand. */
  async beforeApplicationShutdown(): Promise<void> {
    await Promise.all(this.workers.map((worker) => worker.close()));
  }
}
