import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { extname, join } from 'node:path';
import { TidegateError } from '@tidegate/job';
import type { RunContext, TextRows } from '../contract/index.ts';

export interface SandboxSettings {
  folder: string;
  timezone: string;
  threads: number;
  memoryBytes: number;
}

export interface SandboxQuery {
  id: number;
  sql: string;
}

export type SandboxAnswer = { id: number; rows: TextRows } | { id: number; error: string } | { usedBytes: number };

const DEFAULT_MEMORY_MB = 2048;
const LEAST_MEMORY_MB = 256;
/** DuckDB spills to disk at its own limit, but does not count all that it uses. */
const DUCKDB_SHARE = 1 / 5;
const TOO_BIG_HINT =
  'Run the step on your cluster with `engine: spark`, or give transforms more memory with TIDEGATE_TRANSFORM_MEMORY_MB.';

function memoryLimit(): number {
  const megabytes = Number(process.env['TIDEGATE_TRANSFORM_MEMORY_MB'] ?? DEFAULT_MEMORY_MB);
  if (Number.isInteger(megabytes) && megabytes >= LEAST_MEMORY_MB) return megabytes * 2 ** 20;
  throw new TidegateError('bad_usage', 'TIDEGATE_TRANSFORM_MEMORY_MB is not a usable number of megabytes', {
    hint: `Set it to a whole number from ${LEAST_MEMORY_MB}, or unset it for ${DEFAULT_MEMORY_MB}.`,
  });
}

function failureOf(message: string): TidegateError {
  const [, kind = '', text = message] = /^([\w ]+) Error: (.*)/.exec(message) ?? [];
  if (kind === 'Out of Memory')
    return new TidegateError('source_failed', 'the transforms need more memory or disk than this worker allows', {
      hint: TOO_BIG_HINT,
    });
  if (['Invalid Input', 'Conversion', 'Out of Range'].includes(kind))
    return new TidegateError('bad_data', `the transforms failed: ${text}`, {
      hint: 'Mend the value in the source, or leave such rows out in an earlier step.',
    });
  if (text.includes('No space left on device'))
    return new TidegateError('internal', 'the disk for files in transit is full', {
      hint: 'Free some space, set TMPDIR to a larger disk, or run the step on your cluster with `engine: spark`.',
    });
  return new TidegateError(kind === 'Permission' ? 'access_denied' : 'internal', `the transforms failed: ${text}`, {
    hint: 'Please report this, with the job file. Meanwhile a sql step can run on your cluster: `engine: spark`.',
  });
}

/** A DuckDB in a process of its own that can touch only `folder`. Cancelling the run, or too much memory, kills it. */
export class Sandbox {
  readonly folder: string;
  private readonly child: ChildProcess;
  private readonly ended: Promise<unknown>;
  private readonly waiting = new Map<number, { resolve(rows: TextRows): void; reject(error: unknown): void }>();
  private asked = 0;
  private failure: unknown;

  constructor(
    { workFolder, timezone, signal }: Pick<RunContext, 'workFolder' | 'timezone' | 'signal'>,
    threads: number,
  ) {
    const limit = memoryLimit();
    this.folder = mkdtempSync(join(realpathSync(workFolder), 'transforms-'));
    const settings = { folder: this.folder, timezone, threads, memoryBytes: Math.floor(limit * DUCKDB_SHARE) };
    const extension = extname(import.meta.url);
    this.child = fork(new URL(`sandbox-child${extension}`, import.meta.url), [JSON.stringify(settings)], {
      env: { TZ: 'UTC' },
      // Tests and benchmarks run the sources, not the bundle.
      execArgv: extension === '.ts' ? ['--import', createRequire(import.meta.url).resolve('tsx')] : [],
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.child.on('message', (answer: SandboxAnswer) => this.hear(answer, limit));
    this.child.on('error', (error) => this.end(error));
    this.ended = once(this.child, 'exit').then(
      ([code, killer]) =>
        this.end(
          new TidegateError('source_failed', `the process that runs the transforms ended (${killer ?? code})`, {
            hint: `The machine may have run out of memory. ${TOO_BIG_HINT}`,
          }),
        ),
      () => {},
    );
    signal.addEventListener('abort', () => this.end(signal.reason), { once: true });
    if (signal.aborted) this.end(signal.reason);
  }

  /** Runs one statement. */
  query(sql: string): Promise<TextRows> {
    return new Promise((resolve, reject) => {
      if (this.failure !== undefined) throw this.failure;
      const id = this.asked++;
      this.waiting.set(id, { resolve, reject });
      this.child.send({ id, sql } satisfies SandboxQuery);
    });
  }

  async close(): Promise<void> {
    this.end(new Error('the transforms have been closed'));
    await this.ended;
  }

  private hear(answer: SandboxAnswer, limit: number): void {
    if ('usedBytes' in answer) {
      if (answer.usedBytes > limit) this.end(failureOf('Out of Memory Error: over the limit'));
      return;
    }
    const waiter = this.waiting.get(answer.id);
    this.waiting.delete(answer.id);
    if ('rows' in answer) waiter?.resolve(answer.rows);
    else waiter?.reject(failureOf(answer.error));
  }

  private end(failure: unknown): void {
    this.failure ??= failure;
    this.child.kill('SIGKILL');
    for (const waiter of this.waiting.values()) waiter.reject(this.failure);
    this.waiting.clear();
  }
}
