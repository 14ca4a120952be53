import type { Backlog, RunEvent, StreamEvent } from '@tidegate/engine';
import type { RunReport } from '@tidegate/job';
import { raiseStreamAlert } from '../alerts/raise.ts';
import { clip } from '../alerts/wording.ts';
import type { Work } from '../database/database.ts';
import { log } from '../log.ts';
import { rowsPublished } from '../operations/metrics.ts';
import { isPublished, saveBatch } from './batches.ts';
import { addToBuckets, NO_COUNTS } from './buckets.ts';
import type { Claim } from './claims.ts';
import { recordFailure, recordHealth } from './health.ts';
import type { Lease } from './lease.ts';
import { KEPT } from './limits.ts';
import { batchSeconds, recordsRejected } from './metrics.ts';

/** How often a backlog that stays the same is written again. */
const IDLE_MS = 5000;

/** Writes down what the engine tells of one stream. */
export class StreamRecorder {
  private output = '';
  private written: { backlog: string; at: number } | undefined;

  constructor(
    private readonly lease: Lease,
    private readonly claim: Claim,
  ) {}

  hear(event: RunEvent): void {
    if (event.kind === 'output' && this.output.length <= KEPT.outputBytes) this.output += `${event.text}\n`;
  }

  /** Never throws: a lost figure must not stop a stream, and the journal has recorded what was published. */
  async record(event: StreamEvent): Promise<void> {
    try {
      if (event.kind === 'backlog') return await this.recordBacklog(event.backlog);
      this.written = undefined;
      if (event.kind === 'batch') return await this.recordBatch(event.report, event.backlog);
      await this.write((work) => recordFailure(work, this.claim.taskId, event.error, event.delay));
    } catch (err) {
      log.warn({ err, taskId: this.claim.taskId }, 'news of a stream was lost');
    }
  }

  private async recordBacklog({ rows, bytes }: Backlog): Promise<void> {
    const [backlog, at] = [`${rows} ${bytes}`, performance.now()];
    if (this.written?.backlog === backlog && at - this.written.at < IDLE_MS) return;
    const [{ taskId }, isIdle, now] = [this.claim, !rows && !bytes, new Date()];
    const figures = { backlogRows: rows ?? null, backlogBytes: bytes ?? null };
    await this.write(async (work) => {
      const before = await work.db.stream.findUniqueOrThrow({ where: { taskId } });
      const waitingSince = isIdle ? null : (before.waitingSince ?? now);
      await work.db.stream.update({ where: { taskId }, data: { ...figures, waitingSince, measuredAt: now } });
      await addToBuckets(work.db, this.claim, now, { ...NO_COUNTS, ...figures });
      if (isIdle) await recordHealth(work, before);
    });
    this.written = { backlog, at };
  }

  private async recordBatch(report: RunReport, backlog: Backlog | undefined): Promise<void> {
    const { status, rows, error, seconds, drift = [] } = report;
    const output = this.output === '' ? null : clip(this.output.trimEnd(), KEPT.outputBytes);
    this.output = '';
    if (status === 'cancelled') return;
    batchSeconds.observe({ status }, seconds.total);
    if (isPublished(report)) {
      rowsPublished.inc(rows.written);
      recordsRejected.inc(rows.rejected);
    }
    const { taskId, version } = this.claim;
    // Any other failed batch is tried again, and would find the same changes.
    const changes = !error || error.code === 'schema_changed' ? drift.filter(({ repeated }) => !repeated) : [];
    await this.write(async (work) => {
      await saveBatch(work.db, this.claim, { ...report, version, output, seconds: seconds.total });
      const stream = error ? undefined : await work.db.stream.update({ where: { taskId }, data: { accepted: null } });
      // With no backlog it is stopping, or its source has failed just after the batch.
      if (stream && backlog) await recordHealth(work, stream);
      if (changes.length > 0) await raiseStreamAlert(work, taskId, 'schema', 'schema', { changes });
    });
  }

  private write(use: (work: Work) => Promise<void>): Promise<void> {
    return this.lease.forStream(this.claim, use);
  }
}
