import { type ChildProcess, fork } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { closeSync, openSync, unlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { extname, join } from 'node:path';
import { messageOf } from '@tidegate/job';

/** Tokens are in base64. */
export type GssCall =
  | { op: 'start'; service: string; principal: string | undefined; spnego: boolean }
  | { op: 'step' | 'wrap' | 'unwrap'; token: string }
  | { op: 'end' };
export interface GssRequest {
  id: number;
  context: number;
  call: GssCall;
}
export type GssAnswer = { id: number; token: string } | { id: number; error: string; isInstalled: boolean };

/** All that decides who a helper is. */
export interface HelperSetup {
  principal: string | undefined;
  env: Record<string, string>;
  /** The helper finds each at `helperFile(index)`. */
  files: Buffer[];
}

/** GSSAPI said no. */
export class GssError extends Error {}
export class NotInstalled extends Error {}
/** The helper ended, or was ended for its silence. */
export class HelperLost extends Error {}

const FIRST_FILE = 4;
const ANSWER_MS = 90_000;
const IDLE_MS = 60_000;
const MAX_IDLE_HELPERS = 16;
/** Each is a process, and whoever may test a connection can bring any number of keytabs. */
const MAX_BUSY_HELPERS = 16;

export const helperFile = (index: number): string => `/proc/self/fd/${FIRST_FILE + index}`;

/** The file loses its name before it gets its content, so no crash leaves a keytab on the disk. */
function namelessFile(content: Buffer): number {
  const path = join(tmpdir(), `tidegate-${randomUUID()}`);
  const descriptor = openSync(path, 'wx+', 0o600);
  try {
    unlinkSync(path);
    writeFileSync(descriptor, content);
    return descriptor;
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
}

function startChild({ env, files }: HelperSetup): ChildProcess {
  const descriptors: number[] = [];
  try {
    for (const content of files) descriptors.push(namelessFile(content));
    const extension = extname(import.meta.url);
    return fork(new URL(`kerberos-child${extension}`, import.meta.url), {
      env,
      // Tests run the sources, not the bundle.
      execArgv: extension === '.ts' ? ['--import', createRequire(import.meta.url).resolve('tsx')] : [],
      stdio: ['ignore', 'ignore', 'ignore', 'ipc', ...descriptors],
    });
  } catch (error) {
    throw new HelperLost(`its helper process did not start: ${messageOf(error)}`);
  } finally {
    for (const descriptor of descriptors) closeSync(descriptor);
  }
}

/** By the digest of their setup, the least recently used first. */
const helpers = new Map<string, Helper>();
const busy = new Set<Helper>();

class Helper {
  readonly #key: string;
  readonly #child: ChildProcess;
  readonly #waiting = new Map<number, (answer: GssAnswer | HelperLost) => void>();
  #count = 0;
  #users = 0;
  #idleTimer?: NodeJS.Timeout;
  #lost?: HelperLost;

  constructor(key: string, setup: HelperSetup) {
    this.#key = key;
    this.#child = startChild(setup)
      .on('message', (answer: GssAnswer) => this.#waiting.get(answer.id)?.(answer))
      .on('error', (error) => this.end(`its helper process failed: ${error.message}`))
      .on('exit', (code, signal) => this.end(`its helper process ended (${signal ?? code})`));
    // Only the timer of a call keeps this process alive.
    this.#child.unref();
    this.#child.channel?.unref();
  }

  async lend<T>(use: (ask: (call: GssCall) => Promise<string>) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const context = this.#count++;
    this.#users++;
    busy.add(this);
    clearTimeout(this.#idleTimer);
    try {
      return await use((call) => this.#ask(context, call, signal));
    } catch (error) {
      // After a failure the library waits before it asks the KDC again. A new helper does not.
      if (error instanceof GssError || error instanceof NotInstalled) this.#retire();
      throw error;
    } finally {
      this.#send({ id: this.#count++, context, call: { op: 'end' } });
      if (--this.#users === 0) {
        busy.delete(this);
        if (helpers.get(this.#key) === this) this.#idleTimer = setTimeout(() => this.end(), IDLE_MS).unref();
        else this.end();
      }
    }
  }

  end(reason = 'its helper process was ended'): void {
    this.#lost ??= new HelperLost(reason);
    this.#retire();
    clearTimeout(this.#idleTimer);
    this.#child.kill('SIGKILL');
    for (const hear of this.#waiting.values()) hear(this.#lost);
  }

  #retire(): void {
    if (helpers.get(this.#key) === this) helpers.delete(this.#key);
  }

  #send(request: GssRequest): void {
    if (!this.#lost && this.#child.connected) this.#child.send(request);
  }

  async #ask(context: number, call: GssCall, signal: AbortSignal | undefined): Promise<string> {
    signal?.throwIfAborted();
    if (this.#lost) throw this.#lost;
    const id = this.#count++;
    const timer = setTimeout(() => this.end(`no KDC answered within ${ANSWER_MS / 1000} s`), ANSWER_MS);
    const abandon = (): void => this.#waiting.get(id)?.(new HelperLost('the call was abandoned'));
    signal?.addEventListener('abort', abandon);
    const answer = await new Promise<GssAnswer | HelperLost>((resolve) => {
      this.#waiting.set(id, resolve);
      this.#send({ id, context, call });
    });
    clearTimeout(timer);
    signal?.removeEventListener('abort', abandon);
    this.#waiting.delete(id);
    signal?.throwIfAborted();
    if (answer instanceof HelperLost) throw answer;
    if ('token' in answer) return answer.token;
    throw new (answer.isInstalled ? GssError : NotInstalled)(answer.error);
  }
}

/** Lends `use` one GSSAPI context. Only those who bring the same keytab and settings share a helper and its tickets. */
export function withGssContext<T>(
  setup: HelperSetup,
  signal: AbortSignal | undefined,
  use: (ask: (call: GssCall) => Promise<string>) => Promise<T>,
): Promise<T> {
  const parts = [setup.principal, setup.env, setup.files.map((file) => file.toString('base64'))];
  const key = createHash('sha256').update(JSON.stringify(parts)).digest('hex');
  if (!helpers.has(key) && busy.size >= MAX_BUSY_HELPERS)
    throw new HelperLost(`${MAX_BUSY_HELPERS} other keytabs are signing in at this moment`);
  const helper = helpers.get(key) ?? new Helper(key, setup);
  helpers.delete(key);
  const idle = [...helpers.values()].filter((other) => !busy.has(other));
  for (const old of idle.slice(0, -MAX_IDLE_HELPERS)) old.end();
  helpers.set(key, helper);
  return helper.lend(use, signal);
}
