import { setTimeout as sleep } from 'node:timers/promises';
import type { Platform, Server } from '../test/platform/platform.ts';

/** A process does not start while Postgres is down. */
const START_TRIES = 30;
const DRAIN_MS = 240_000;

/** One process of the platform, which is started again whenever it ends, as a supervisor would. */
export class Member {
  readonly name: string;
  /** Each time that it ended unasked, or did not end when asked. */
  readonly mishaps: string[] = [];
  private readonly launch: () => Promise<Server>;
  private server: Server | undefined;
  private isClosed = false;

  constructor(platform: Platform, name: string, role: string, env: Record<string, string> = {}) {
    this.name = name;
    this.launch = () => platform.start([role], env);
  }

  /** Undefined while it is down. */
  get pid(): number | undefined {
    return this.server?.child.pid;
  }

  get url(): string {
    return this.server?.url ?? '';
  }

  async start(triesLeft = START_TRIES): Promise<void> {
    if (this.isClosed) return;
    let server: Server;
    try {
      server = await this.launch();
    } catch (error) {
      if (triesLeft === 0) throw error;
      await sleep(1000);
      return this.start(triesLeft - 1);
    }
    this.server = server;
    server.child.once('close', (code, signal) => {
      if (this.server !== server) return;
      this.server = undefined;
      this.mishaps.push(`${this.name} ended by itself (${code ?? signal}): ${server.output().slice(-1500)}`);
      this.start().catch((error: unknown) => this.mishaps.push(`${this.name} did not start again: ${String(error)}`));
    });
  }

  /** False if there is no process to take it. */
  signal(signal: 'SIGSTOP' | 'SIGCONT'): boolean {
    return this.server?.child.kill(signal) ?? false;
  }

  /** The signal is sent before this returns. */
  async end(signal: 'SIGKILL' | 'SIGTERM'): Promise<void> {
    const { server } = this;
    this.server = undefined;
    const limit = setTimeout(() => {
      this.mishaps.push(`${this.name} still ran ${DRAIN_MS / 1000} s after ${signal}`);
      server?.child.kill('SIGKILL');
    }, DRAIN_MS);
    await server?.stop(signal);
    clearTimeout(limit);
  }

  close(): Promise<void> {
    this.isClosed = true;
    return this.end('SIGKILL');
  }
}
