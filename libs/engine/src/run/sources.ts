import type { Source } from '../contract/index.ts';

/** A datasource may allow a single session, so asking for one source closes the others, unless all are kept. */
export class Sources {
  private readonly opened = new Map<number, Promise<Source>>();
  private readonly open: (at: number, sampleRows?: number) => Promise<Source>;
  private readonly keepsOpen: boolean;

  constructor(open: (at: number, sampleRows?: number) => Promise<Source>, keepsOpen: boolean) {
    this.open = open;
    this.keepsOpen = keepsOpen;
  }

  get(at: number): Promise<Source> {
    const source = this.opened.get(at) ?? this.release().then(() => this.open(at));
    this.opened.set(at, source);
    return source;
  }

  /** Another instance, which gives about this many rows. The caller closes it. */
  openSample(at: number, rows: number): Promise<Source> {
    return this.open(at, rows);
  }

  /** Gives up the sessions, before a wait. */
  async release(): Promise<void> {
    if (!this.keepsOpen) await this.close();
  }

  async close(): Promise<void> {
    const sources = [...this.opened.values()];
    this.opened.clear();
    await Promise.allSettled(sources.map(async (source) => (await source).close()));
  }
}
