import { once } from 'node:events';
import { Injectable } from '@nestjs/common';
import type { Response } from 'express';
import type { Caller } from '../auth/caller.ts';
import { shownTo } from '../auth/hidden-rows.ts';
import { Coordinator } from '../database/coordinator.ts';
import { whileOpen } from '../http/download.ts';
import { allItems } from '../http/paging.ts';
import { RunsService } from './runs.service.ts';
import { hasEnded } from './status.ts';

/** The client then connects again, and so its rights are checked again. */
const LONGEST_MS = 5 * 60_000;
const BATCH = 2000;

/** Server-sent events: `log` for each line, `run` whenever the run changes, and `end` after its last line. */
@Injectable()
export class RunStream {
  constructor(
    private readonly runs: RunsService,
    private readonly coordinator: Coordinator,
  ) {}

  async send(caller: Caller, id: string, afterLine: number, response: Response): Promise<void> {
    await this.runs.get(caller, id);
    const open = whileOpen(response);
    const write = async (text: string): Promise<void> => {
      if (!response.write(text)) await once(response, 'drain', { signal: open }).catch(() => {});
    };
    response.writeHead(200, { 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' });
    const until = Date.now() + LONGEST_MS;
    let [lastLine, lastRun] = [afterLine, ''];
    await this.coordinator.watch(`run ${id}`, open, async () => {
      // Read first: a run that has ended has all its lines by then.
      const run = await this.runs.get(caller, id);
      for await (const line of allItems(() => this.runs.log(caller, id, { after: lastLine, limit: BATCH }))) {
        if (open.aborted) return true;
        await write(`event: log\nid: ${(lastLine = line.number)}\ndata: ${JSON.stringify(line)}\n\n`);
      }
      const json = JSON.stringify(shownTo(caller, run));
      await write(json === lastRun ? ':\n\n' : `event: run\ndata: ${(lastRun = json)}\n\n`);
      if (hasEnded(run)) await write('event: end\ndata: {}\n\n');
      return hasEnded(run) || Date.now() > until || undefined;
    });
    response.end();
  }
}
