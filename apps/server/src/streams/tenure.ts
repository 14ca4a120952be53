import { tmpdir } from 'node:os';
import { connectors } from '@tidegate/connectors';
import { runStream, type StreamRunOptions } from '@tidegate/engine';
import type { Job, SchemaChange } from '@tidegate/job';
import type { Database, Work } from '../database/database.ts';
import type { Task } from '../database/generated/client.ts';
import { stored } from '../database/text.ts';
import type { Connections } from '../datasources/connections.ts';
import { log } from '../log.ts';
import { requirePlacement } from '../pools/placement.ts';
import { onlyIn } from '../pools/vantages.ts';
import { blueprintOf, type Blueprint } from '../runs/new-runs.ts';
import type { Failure } from '../runs/run-view.ts';
import { jobOf, occasionOf, reachOf, requireOwnersGrants } from '../tasks/task-job.ts';
import { failureOf } from '../worker/assignments.ts';
import { isOutdated, type Claim } from './claims.ts';
import { entering, recordFailure, secondsToWait } from './health.ts';
import type { Lease } from './lease.ts';
import { finishLeftovers } from './leftovers.ts';
import { StreamJournal } from './stream-journal.ts';
import { StreamRecorder } from './stream-recorder.ts';
import { isMeantToRun, streamOf } from './stream-view.ts';

const UNEXPECTED: Failure = {
  code: 'internal',
  message: 'its worker failed',
  hint: "The cause is in that worker's log.",
};

/** Why a stream is given up. With no error, it was stopped or is wanted afresh. */
interface Ending {
  error?: Failure | null;
  isFinal?: boolean;
  /** No worker can finish the decisions that are still open. */
  isStranded?: boolean;
}

/** One worker's time with one stream, from its claim until it hands it back or is fenced off. */
export class Tenure {
  private readonly journal: StreamJournal;
  private readonly outdated = new AbortController();
  private readonly signal: AbortSignal;

  /** `connections` must take its sessions on the lease's own connection. */
  constructor(
    private readonly database: Database,
    private readonly connections: Connections,
    private readonly lease: Lease,
    private readonly claim: Claim,
    shutdown: AbortSignal,
  ) {
    this.journal = new StreamJournal(database, lease, claim);
    this.signal = AbortSignal.any([shutdown, lease.lost, this.outdated.signal]);
  }

  /** Never throws. */
  async serve(): Promise<void> {
    const { lease, claim } = this;
    const { taskId, epoch } = claim;
    log.info({ taskId, epoch }, 'a stream is taken up');
    const watching = lease.coordinator.watch('streams', this.signal, async () => {
      // While Postgres does not answer, the lease runs out.
      if (await isOutdated(this.database.system, claim).catch(() => false)) this.outdated.abort();
      return undefined;
    });
    const ending = await this.work().catch((err: unknown): Ending => {
      if (!lease.lost.aborted) log.error({ err, taskId }, 'a stream failed');
      return { error: UNEXPECTED };
    });
    this.outdated.abort();
    await Promise.all([watching, this.journal.close()]);
    try {
      lease.fence();
      await lease.forStream(claim, (work) => this.handBack(work, ending));
      log.info({ taskId, epoch, code: ending.error?.code }, 'a stream is handed back');
    } catch (err) {
      log.warn({ err, taskId, epoch }, 'a stream is fenced off');
      // Or its row would go on naming an owner that does not run it.
      lease.lose('a stream could not be handed back');
    }
  }

  private async work(): Promise<Ending> {
    const task = await this.database.system.task.findUniqueOrThrow({ where: { id: this.claim.taskId } });
    const { database, journal, claim } = this;
    const { error, isStranded } = await finishLeftovers(database.system, journal, claim, (version) =>
      this.prepare(task, version),
    );
    if (isStranded) return { error, isStranded, isFinal: true };
    if (journal.isInDoubt || this.signal.aborted) return {};
    return error || !this.claim.shallRun ? { error } : this.run(task);
  }

  private async run(task: Task): Promise<Ending> {
    const { version, accepted } = this.claim;
    let prepared;
    try {
      prepared = await this.prepare(task, version);
      await requireOwnersGrants(this.database.system, task, await reachOf(prepared.job));
      const { definition, datasources } = prepared.blueprint;
      await requirePlacement(this.database.system, task.tenantId, prepared.job, definition.settings, datasources);
    } catch (error) {
      return { error: failureOf(error), isFinal: true };
    }
    const recorder = new StreamRecorder(this.lease, this.claim);
    const acceptsSchema = accepted === null ? undefined : stored<SchemaChange[]>(accepted);
    const { error } = await runStream(
      { ...prepared.job, acceptsSchema },
      { ...prepared.options, onEvent: (event) => recorder.hear(event), onStream: (event) => recorder.record(event) },
    );
    if (this.journal.isInDoubt) return {};
    // While it is stopping the engine ends on any error, and an unforeseen one may be that of the platform's database.
    return { error, isFinal: !this.signal.aborted && error?.code !== 'internal' };
  }

  /** The job is named by the task's id, as that of a run is. */
  private async prepare(
    task: Task,
    version: number,
  ): Promise<{ blueprint: Blueprint; job: Job; options: StreamRunOptions }> {
    const { connections, journal, signal, lease } = this;
    const blueprint = await blueprintOf(this.database.system, task, version);
    const { definition, datasources } = blueprint;
    const job = jobOf(definition, occasionOf(definition.settings, undefined), datasources, (row) =>
      connections.withPassword(row),
    );
    const limitsOf = onlyIn(lease.pools, datasources, connections.limitsByName(datasources));
    return {
      blueprint,
      job: { ...job, name: task.id },
      options: { connectors, journal, signal, limitsOf, workRoot: tmpdir(), fence: lease.fence },
    };
  }

  private async handBack(work: Work, { error, isFinal, isStranded }: Ending): Promise<void> {
    const [{ db, signal }, { taskId }] = [work, this.claim];
    const open = isStranded ? 0 : await db.streamEntry.count({ where: { taskId, isOpen: true } });
    const before = await streamOf(db, taskId);
    const standing = !isMeantToRun(before)
      ? { waitingSince: null, since: open === 0 ? new Date() : before.since }
      : before.phase !== 'failed' && !error && entering('starting', before);
    // A decision that stays open with no error to show for it must not be tried without pause.
    const retryAt = open > 0 && !this.claim.shallRun ? new Date(Date.now() + 1000) : null;
    await db.stream.update({ where: { taskId }, data: { ...standing, retryAt, leaseId: null, isTidy: open === 0 } });
    if (error) await recordFailure(work, taskId, error, isFinal ? undefined : secondsToWait(before.failures));
    signal('streams');
  }
}
