import { setTimeout as sleep } from 'node:timers/promises';
import { Controller, Res } from '@nestjs/common';
import type { Response } from 'express';
import { Coordinator } from '../database/coordinator.ts';
import { Database } from '../database/database.ts';
import { sha256 } from '../database/text.ts';
import { ApiError, notSignedIn } from '../http/errors.ts';
import { DONE, doneSchema, Route, type Done } from '../http/route.ts';
import { Settings } from '../settings.ts';
import { Queues } from '../worker/queues.ts';
import { Drain } from './drain.ts';
import { Metrics } from './metrics.ts';

export const PROBE_PATHS = ['healthz', 'readyz', 'metrics'];
const ANSWER_MS = 3000;

/** Every role serves these. */
@Controller()
export class ProbesController {
  constructor(
    private readonly settings: Settings,
    private readonly database: Database,
    private readonly coordinator: Coordinator,
    private readonly queues: Queues,
    private readonly metrics: Metrics,
    private readonly drain: Drain,
  ) {}

  @Route('GET', 'healthz', { needs: 'nothing', summary: 'The process is alive', returns: doneSchema })
  getHealth(): Done {
    return DONE;
  }

  @Route('GET', 'readyz', { needs: 'nothing', summary: 'The database and the queue answer', returns: doneSchema })
  async getReadiness(): Promise<Done> {
    if (this.drain.begun.aborted) throw new ApiError(503, 'not_ready', 'the process is stopping', 'Ask another.');
    const probes: Record<string, Promise<unknown>> = {
      database: this.database.system.$executeRaw`SELECT 1`.then(() => this.coordinator.isConnected()),
      queue: this.queues.ping(),
    };
    const timeUp = sleep(ANSWER_MS, false, { ref: false });
    const answers = await Promise.all(
      Object.values(probes).map((probe) => Promise.race([probe.catch(() => false), timeUp])),
    );
    const silent = Object.keys(probes).find((_, at) => answers[at] === false);
    if (silent !== undefined)
      throw new ApiError(503, 'not_ready', `the ${silent} does not answer`, "See the server's log.");
    return DONE;
  }

  @Route('GET', 'metrics', { needs: 'nothing', summary: 'Prometheus metrics', returns: ['text/plain'] })
  getMetrics(@Res({ passthrough: true }) response: Response): Promise<string> {
    const token = this.settings.env.TIDEGATE_METRICS_TOKEN;
    if (token !== undefined && sha256(response.req.get('authorization') ?? '') !== sha256(`Bearer ${token}`))
      throw notSignedIn('the metrics need their token', 'Send TIDEGATE_METRICS_TOKEN as Authorization: Bearer TOKEN.');
    response.type(this.metrics.contentType);
    return this.metrics.text();
  }
}
