// Starts and follows runs through the API, which fails while Postgres is down.
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { Rig } from './rig.ts';
import { patiently } from './servers.ts';

/** On a busy machine, new faults could keep any run from ending. So none strikes while a run is older than this. */
const OVERDUE_MS = 120_000;
/** With no new fault, this is many times what the slowest run takes. */
export const STUCK_MS = 480_000;

const runSchema = z.object({
  id: z.string(),
  status: z.string(),
  interval: z.object({ label: z.string() }),
  attempts: z.number(),
  rows: z.object({ written: z.number() }),
  error: z.object({ code: z.string(), message: z.string() }).nullable(),
  finishedAt: z.string().nullable(),
});
export type Run = z.output<typeof runSchema>;
const detailsSchema = runSchema.extend({ progress: z.object({ splits: z.number() }) });
export type EndedRun = z.output<typeof detailsSchema>;

/** The runs of one task, which nobody else starts. */
export class Runs {
  private readonly rig: Rig;
  private readonly task: string;
  private readonly overdue: Set<string>;
  private readonly known = new Set<string>();

  constructor(rig: Rig, task: string, overdue: Set<string>) {
    this.overdue = overdue;
    this.rig = rig;
    this.task = task;
  }

  /** The runs that a request starts: none if it is refused. One that fails may have started them all the same. */
  start(path: string, body: object, days: readonly string[]): Promise<Run[]> {
    return patiently(async () => {
      const earlier = await this.fresh(days);
      if (earlier.length > 0) return earlier;
      const reply = await this.rig.admin.send('POST', path, body);
      if (reply.status >= 500) throw new Error(JSON.stringify(reply.body));
      return this.fresh(days);
    });
  }

  /** Undefined if it is stuck. */
  end({ id }: Run): Promise<EndedRun | undefined> {
    return this.waitFor(id, async () => {
      const run = detailsSchema.parse(await this.rig.admin.get(`runs/${id}?wait=10`));
      return run.finishedAt === null ? undefined : run;
    });
  }

  /** The same, once the workers have nothing more to publish for it. */
  lateEnd(run: Run): Promise<EndedRun | undefined> {
    const open = `SELECT FROM "JournalEntry" JOIN "Attempt" ON id = "attemptId" WHERE "runId" = $1 AND "isPublishing"`;
    return this.waitFor(run.id, async () =>
      (await this.rig.platform.sql(open, [run.id])).length === 0 ? this.end(run) : undefined,
    );
  }

  private async waitFor(id: string, look: () => Promise<EndedRun | undefined>): Promise<EndedRun | undefined> {
    const timer = setTimeout(() => this.overdue.add(id), OVERDUE_MS);
    try {
      for (const end = Date.now() + OVERDUE_MS + STUCK_MS; Date.now() < end; await sleep(500)) {
        const run = await patiently(look);
        if (run) return run;
      }
      return undefined;
    } finally {
      clearTimeout(timer);
      this.overdue.delete(id);
    }
  }

  /** The days of a backfill are rerun side by side, so each must take only its own runs. */
  private async fresh(days: readonly string[]): Promise<Run[]> {
    const latest = z.array(runSchema).parse(await this.rig.admin.list(`runs?task=${this.task}&limit=10`));
    const fresh = latest.filter(({ id, interval }) => days.includes(interval.label) && !this.known.has(id));
    for (const { id } of fresh) this.known.add(id);
    return fresh;
  }
}
