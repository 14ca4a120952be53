import { Injectable } from '@nestjs/common';
import { isUnfinished } from '@tidegate/engine';
import type { NextFunction, Request, Response } from 'express';
import { collectDefaultMetrics, Counter, Gauge, Histogram, register } from 'prom-client';
import { Database } from '../database/database.ts';
import { log } from '../log.ts';
import { ACTIVE } from '../runs/status.ts';
import { measureStreams } from '../streams/metrics.ts';
import { entryIn } from '../worker/journal-rows.ts';

// No label names a tenant or a task, so the figures give nothing of theirs away.
const requestSeconds = new Histogram({
  name: 'tidegate_http_request_seconds',
  help: 'Time to answer a request.',
  labelNames: ['method', 'route', 'status'],
  buckets: [0.01, 0.05, 0.25, 1, 5],
});
export const attemptSeconds = new Histogram({
  name: 'tidegate_attempt_seconds',
  help: 'Attempts that this process ended, and their time.',
  labelNames: ['kind', 'status'],
  buckets: [1, 5, 15, 60, 300, 1800, 7200],
});
export const rowsPublished = new Counter({
  name: 'tidegate_rows_published_total',
  help: 'Rows that this process published.',
});
const activeRuns = new Gauge({
  name: 'tidegate_runs',
  help: 'Runs on the platform that have not ended.',
  labelNames: ['status'],
});
const tickDelay = new Gauge({
  name: 'tidegate_tick_delay_seconds',
  help: 'The age of the oldest tick that is due and has not fired.',
});
const heldTasks = new Gauge({
  name: 'tidegate_tasks_held',
  help: 'Tasks that wait to be released after a restore.',
});
const openPublications = new Gauge({
  name: 'tidegate_publications_unfinished',
  help: 'Tables that an attempt which has ended left in the middle of publishing.',
});
const oldestAttempt = new Gauge({
  name: 'tidegate_oldest_attempt_seconds',
  help: 'The age of the oldest attempt that has not ended.',
});

const secondsSince = (moment: Date | null): number => (moment ? Math.max(0, Date.now() - moment.getTime()) / 1000 : 0);

/** Logs and times each request. The query is left out, as a sign-in may carry a code there. */
export function observeRequest(request: Request, response: Response, next: NextFunction): void {
  const [{ method, path }, stop] = [request, requestSeconds.startTimer()];
  response.on('close', () => {
    const status = response.statusCode;
    const seconds = stop({ method, status, route: (request.route as { path?: string } | undefined)?.path ?? 'other' });
    log[path.startsWith('/api/') ? 'info' : 'debug'](
      { method, path, status, ms: Math.round(seconds * 1000) },
      'request',
    );
  });
  next();
}

@Injectable()
export class Metrics {
  readonly contentType = register.contentType;

  constructor(private readonly database: Database) {
    collectDefaultMetrics();
  }

  async text(): Promise<string> {
    const { run, task, attempt, journalEntry } = this.database.system;
    for (const status of ACTIVE) activeRuns.set({ status }, await run.count({ where: { status, parentId: null } }));
    tickDelay.set(secondsSince((await task.aggregate({ _min: { nextTickAt: true } }))._min.nextTickAt));
    heldTasks.set(await task.count({ where: { isHeld: true, liveName: { not: null } } }));
    const alive = await attempt.aggregate({ where: { phase: { in: ['plan', 'stage'] } }, _min: { startedAt: true } });
    oldestAttempt.set(secondsSince(alive._min.startedAt));
    const left = await journalEntry.findMany({ where: { isPublishing: true, attempt: { phase: 'ended' } } });
    openPublications.set(left.map(entryIn).filter(isUnfinished).length);
    await measureStreams(this.database.system);
    return register.metrics();
  }
}
