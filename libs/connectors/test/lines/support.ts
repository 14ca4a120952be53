import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Cursor, Feed, RunContext, Segment, Source } from '@tidegate/engine/contract';
import { parquetReadObjects } from 'hyparquet';
import { context as base, folderWith } from '../files/support.ts';

type Limit = { rows: number; bytes: number };
export const NO_LIMIT: Limit = { rows: Infinity, bytes: Infinity };

async function firstColumn({ path, columns }: Segment, name: string): Promise<string[]> {
  const rows = await parquetReadObjects({ file: new Uint8Array(readFileSync(path)).buffer });
  return rows.map((row) => String(row[(columns[name] as { field: string }).field]));
}

/** Drives a feed as a stream does, with a clock that only the test moves. */
export class Driver {
  readonly published: string[] = [];
  readonly notes: string[] = [];
  readonly rejects: string[] = [];
  readonly context: RunContext;
  cursor: Cursor | undefined;
  /** Added to the real time, which the files have. */
  skippedMs = 0;
  readonly #follow: (context: RunContext, now: () => number) => Feed | Promise<Feed>;
  #feed: Feed | undefined;

  constructor(
    follow: (context: RunContext, now: () => number) => Feed | Promise<Feed>,
    more: Partial<RunContext> = {},
  ) {
    this.#follow = follow;
    this.context = {
      ...(base as RunContext),
      workFolder: folderWith(),
      note: (text) => this.notes.push(text),
      ...more,
    };
  }

  async feed(): Promise<Feed> {
    return (this.#feed ??= await this.#follow(this.context, () => Date.now() + this.skippedMs));
  }

  async backlog() {
    return (await this.feed()).backlog(this.cursor);
  }

  async plan(limit = NO_LIMIT) {
    const source: Source = await (await this.feed()).open(this.context);
    const { columns } = await source.describe();
    const plan = await source.plan(columns, { window: { after: this.cursor, mayRepeat: false, limit } });
    const read = async (): Promise<string[]> => {
      const lines: string[] = [];
      const folder = mkdtempSync(join(this.context.workFolder, 'split'));
      const emit = async (segment: Segment) => void lines.push(...(await firstColumn(segment, columns[0]?.name ?? '')));
      let stated = 0;
      for (const split of plan.splits) {
        const { rows, rejected } = await source.read(split, { columns, folder, emit, reject: async () => {} });
        stated += rows;
        this.rejects.push(...(rejected?.first.map(({ offset, reason }) => `${offset}: ${reason}`) ?? []));
      }
      rmSync(folder, { recursive: true });
      if (stated !== lines.length) throw new Error(`${stated} rows were stated, and ${lines.length} read`);
      return lines;
    };
    const publish = async (): Promise<string[]> => {
      const lines = await read();
      this.published.push(...lines);
      this.cursor = JSON.parse(JSON.stringify(plan.cursor)) as Cursor;
      await source.acknowledge?.(this.cursor);
      return lines;
    };
    return { read, publish };
  }

  async batch(limit = NO_LIMIT): Promise<string[]> {
    await this.backlog();
    return (await this.plan(limit)).publish();
  }

  /** Only the cursor is left. The next call starts another feed. */
  async kill(): Promise<void> {
    await this.#feed?.close();
    this.#feed = undefined;
  }
}
