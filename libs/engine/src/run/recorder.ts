import { messageOf, TidegateError, type Check, type Job, type RunReport, type Step } from '@tidegate/job';
import type { Finding } from '../checks/compare-profiles.ts';
import { FencedOut } from './fence.ts';
import type { RunEvent } from './options.ts';

const MAX_STATEMENTS = 1000;
const MAX_PATTERN_LENGTH = 1000;

/** Replaces secrets in text that a server may have echoed. */
export function maskSecrets(text: string, secrets: readonly string[]): string {
  return secrets
    .flatMap((secret) => [secret, encodeURIComponent(secret)])
    .reduce((masked, secret) => {
      // A keytab may be too long for a pattern, and the error that says so would quote it.
      if (secret.length > MAX_PATTERN_LENGTH) return masked.replaceAll(secret, '***');
      // Whole words only: a password such as "a" must not shred the text, and show itself by that.
      const pattern = secret.replaceAll(/[\\^$.*+?()[\]{}|]/g, '\\$&');
      return masked.replaceAll(new RegExp(`(?<![\\p{L}\\d_])${pattern}(?![\\p{L}\\d_])`, 'gu'), '***');
    }, text);
}

export function asTidegateError(error: unknown, signal: AbortSignal | undefined): TidegateError {
  if (error instanceof FencedOut)
    return new TidegateError('cancelled', error.message, { hint: 'Another process goes on with the run.' });
  const isOwn = error instanceof TidegateError;
  // Once cancelled, drivers fail in many ways; what happened to published data is still worth telling.
  if (signal?.aborted && !(isOwn && ['publish_uncertain', 'post_sql_failed', 'check_failed'].includes(error.code))) {
    return new TidegateError('cancelled', 'the run was cancelled before it published anything', {
      hint: 'Run the job again when you are ready.',
    });
  }
  if (isOwn) return error;
  if ((error as NodeJS.ErrnoException | undefined)?.code === 'ENOSPC') {
    return new TidegateError('internal', 'the disk for files in transit is full', {
      hint: 'Free some space where the command or the worker runs, or start it with TMPDIR on a larger disk.',
      cause: error,
    });
  }
  return new TidegateError('internal', messageOf(error), {
    hint: 'This looks like a fault in Tidegate. Please report it, with the job file.',
    cause: error,
  });
}

/** Collects what a run does into its report. */
export class Recorder {
  readonly report: RunReport;
  private readonly secrets: readonly string[];
  private readonly emit: (event: RunEvent) => void;
  private readonly started = performance.now();
  private current: { step: Step; since: number } | undefined;

  constructor(job: Pick<Job, 'name' | 'secrets'>, emit: (event: RunEvent) => void = () => {}) {
    this.secrets = job.secrets;
    this.emit = emit;
    this.report = {
      id: '',
      job: job.name,
      status: 'succeeded',
      rows: { read: 0, written: 0, rejected: 0 },
      checks: [],
      route: null,
      routeReason: null,
      error: null,
      attempts: 0,
      startedAt: new Date().toISOString(),
      seconds: { total: 0 },
      notes: [],
      statements: [],
    };
  }

  beginAttempt(runId: string): void {
    Object.assign(this.report, {
      id: runId,
      attempts: this.report.attempts + 1,
      checks: [],
      rows: { read: 0, written: 0, rejected: 0 },
    });
    delete this.report.cursors;
    delete this.report.rejects;
    delete this.report.comparisons;
  }

  step(step: Step): void {
    this.closeStep();
    this.current = { step, since: performance.now() };
    this.emit({ kind: 'step', step });
  }

  progress(done: number, rows: number): void {
    this.emit({ kind: 'progress', done, rows });
  }

  mask(text: string): string {
    return maskSecrets(text, this.secrets);
  }

  masked({ code, message, hint }: TidegateError): TidegateError {
    return new TidegateError(code, this.mask(message), { hint: this.mask(hint) });
  }

  note(note: string): void {
    const text = this.mask(note);
    if (this.report.notes.includes(text)) return;
    this.report.notes.push(text);
    this.emit({ kind: 'note', text });
  }

  print(text: string): void {
    this.emit({ kind: 'output', text });
  }

  statement(system: string, sql: string): void {
    const statement = { system, sql: this.mask(sql) };
    this.emit({ kind: 'statement', ...statement });
    if (this.report.statements.length < MAX_STATEMENTS) this.report.statements.push(statement);
    else this.note(`The report lists only the first ${MAX_STATEMENTS} statements.`);
  }

  checks(sink: string, findings: readonly Finding[]): Check[] {
    const checks = findings.map((finding) => ({ ...finding, sink }));
    this.report.checks.push(...checks);
    return checks;
  }

  finish(error?: TidegateError): RunReport {
    this.closeStep();
    this.report.seconds.total = Math.round(performance.now() - this.started) / 1000;
    if (error) {
      const { code, message, hint } = this.masked(error);
      this.report.status = code === 'check_failed' || code === 'cancelled' ? code : 'failed';
      this.report.error = { code, message, hint };
    }
    return this.report;
  }

  private closeStep(): void {
    if (!this.current) return;
    const { step, since } = this.current;
    this.report.seconds[step] = Math.round((this.report.seconds[step] ?? 0) * 1000 + performance.now() - since) / 1000;
    this.current = undefined;
  }
}
