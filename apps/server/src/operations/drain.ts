import { EventEmitter, once, setMaxListeners } from 'node:events';
import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import type { TidegateError } from '@tidegate/job';
import type { NextFunction, Request, Response } from 'express';
import { log } from '../log.ts';
import { Settings } from '../settings.ts';

/** For splits that are handed back to end their statements and remove their files. */
const LAST_MS = 5000;

const followsRun = ({ path, query, body }: Request): boolean =>
  /\/runs\/[^/]+\/events$/.test(path) || 'wait' in query || 'wait' in Object(body);

/** The way in which a process ends: it takes nothing new, finishes what it has, and is gone in a bounded time. */
@Injectable()
export class Drain implements BeforeApplicationShutdown {
  private readonly start = new AbortController();
  private readonly timeUp = new AbortController();
  private readonly replies = new Set<Response>();
  private readonly changes = new EventEmitter();
  private timers: NodeJS.Timeout[] = [];
  readonly begun = this.start.signal;
  /** Aborted once whatever another worker could do as well must be given up. */
  readonly overdue = this.timeUp.signal;
  /** Why it ends unasked. */
  failure: TidegateError | undefined;

  constructor(private readonly settings: Settings) {
    setMaxListeners(0, this.overdue);
  }

  /** Call it once all is closed, where the process lives on. */
  end(): void {
    for (const timer of this.timers) clearTimeout(timer);
  }

  begin(failure?: TidegateError): void {
    if (this.begun.aborted) return;
    this.failure = failure;
    const seconds = this.settings.env.TIDEGATE_DRAIN_SECONDS;
    log[failure ? 'error' : 'info']({ seconds, reason: failure?.message }, 'stopping');
    // Nothing is closed first: a step that saw its connections go might record a failure, where a death costs nothing.
    const exit = (): void => {
      log.warn('the time to stop is up, and other workers go on with what is left');
      process.exit(failure ? 2 : 0);
    };
    this.timers = [setTimeout(() => this.timeUp.abort(), seconds * 1000), setTimeout(exit, seconds * 1000 + LAST_MS)];
    this.start.abort();
  }

  readonly trackRequest = (_: Request, response: Response, next: NextFunction): void => {
    if (this.begun.aborted) response.setHeader('connection', 'close');
    this.replies.add(response);
    response.on('close', () => {
      this.replies.delete(response);
      this.changes.emit('answered');
    });
    next();
  };

  /** Answers the requests in hand, but for those that only follow a run, whose clients ask again. */
  async beforeApplicationShutdown(): Promise<void> {
    const awaited = [...this.replies].filter(({ req }) => !followsRun(req));
    while (awaited.some((reply) => this.replies.has(reply)) && !this.overdue.aborted)
      await once(this.changes, 'answered', { signal: this.overdue }).catch(() => {});
  }
}
