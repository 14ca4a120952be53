import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RunContext } from '@tidegate/engine/contract';
import { messageOf, TidegateError } from '@tidegate/job';
import { inSession } from '../shared/limits.ts';
import { LF } from '../shared/line-splitter.ts';
import { serverOf, urlOf, type SocketConfig } from './config.ts';
import { connectTo } from './connect.ts';
import type { Spool } from './spool.ts';

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 30_000;
const FULL_SPOOL_MS = 50;
/** After a stop, for what is still under way. */
const GRACE_MS = 1000;
/** Room for a byte-order mark and a CR, and to show that a line was too long. */
const SPARE_BYTES = 8;

/** Keeps a connection up, and its lines flowing into the spool. */
export class Receiver {
  /** Why it has given up: a closed address, or a full disk. */
  failure: Error | undefined;
  readonly #config: SocketConfig;
  readonly #context: RunContext;
  readonly #spool: Spool;
  readonly #stop = new AbortController();
  readonly #ended: Promise<void>;
  #socket: Socket | undefined;

  constructor(config: SocketConfig, context: RunContext, spool: Spool) {
    this.#config = config;
    this.#context = context;
    this.#spool = spool;
    this.#ended = this.#run().catch((error: unknown) => {
      if (!this.#stop.signal.aborted) this.failure = error as Error;
    });
  }

  /** Tells the server, and takes what arrives within the grace. */
  async stop(graceMs = GRACE_MS): Promise<void> {
    this.#stop.abort();
    this.#socket?.end();
    const timer = setTimeout(() => this.#socket?.destroy(), graceMs);
    await this.#ended.finally(() => clearTimeout(timer));
  }

  async #run(): Promise<void> {
    const { signal } = this.#stop;
    const { limits } = this.#context;
    for (let failures = 0; ; failures++) {
      const before = this.#spool.end.rows;
      try {
        await inSession(limits, signal, async () => {
          this.#socket = await connectTo(serverOf(this.#config), limits, signal);
          await this.#receive(this.#socket);
        });
      } catch (error) {
        if (!(error instanceof TidegateError && error.transient)) throw error;
        if (failures <= 1) this.#context.note(`${error.message} It is tried again until it answers.`);
      }
      if (this.#spool.end.rows > before) failures = 0;
      await sleep(Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** failures), undefined, { signal });
    }
  }

  async #receive(socket: Socket): Promise<void> {
    const most = this.#config.max_line_bytes + SPARE_BYTES;
    let unended = Buffer.alloc(0);
    try {
      for await (const chunk of socket as AsyncIterable<Buffer>) {
        const end = chunk.lastIndexOf(LF) + 1;
        if (end > 0) await this.#spool.append(Buffer.concat([unended, chunk.subarray(0, end)]));
        if (end > 0) unended = Buffer.alloc(0);
        if (unended.length < most) unended = Buffer.concat([unended, chunk.subarray(end)]);
        // While nothing is read, TCP holds the server back.
        while (this.#spool.isFull && !this.#stop.signal.aborted) await sleep(FULL_SPOOL_MS);
      }
      if (unended.length > 0 && !this.#stop.signal.aborted)
        return await this.#spool.append(Buffer.concat([unended, Buffer.of(LF)]));
    } catch (error) {
      if (error instanceof TidegateError) throw error;
      if (!this.#stop.signal.aborted)
        this.#note(`The connection broke (${messageOf(error)}), and what was under way is lost.`);
    }
    if (unended.length > 0)
      this.#note(`The connection ended in the middle of a line, whose ${unended.length} bytes are dropped.`);
  }

  #note(text: string): void {
    this.#context.note(`${urlOf(serverOf(this.#config))}: ${text}`);
  }
}
