import { tmpdir } from 'node:os';
import { Injectable } from '@nestjs/common';
import { connectors } from '@tidegate/connectors';
import type { StepOptions } from '@tidegate/engine';
import { TidegateError, type Job } from '@tidegate/job';
import { Coordinator } from '../database/coordinator.ts';
import { Database } from '../database/database.ts';
import type { Attempt, Run, Task } from '../database/generated/client.ts';
import { driftOf } from '../drift/history.ts';
import { ApiError } from '../http/errors.ts';
import { log } from '../log.ts';
import { homePool } from '../pools/placement.ts';
import { RESTART_MS, Vantages, type Manner } from '../pools/vantages.ts';
import { occasionOfRun } from '../runs/find-run.ts';
import { comparisonOf } from '../runs/kinds.ts';
import { blueprintOf, type Blueprint } from '../runs/new-runs.ts';
import type { Failure } from '../runs/run-view.ts';
import { narrowedTo } from '../tables/table-runs.ts';
import { jobOf } from '../tasks/task-job.ts';
import { Outage } from './outage.ts';
import { PostgresJournal } from './postgres-journal.ts';
import { RunRecorder } from './run-recorder.ts';

export type AttemptRow = Attempt & { run: Run & { task: Task } };

/** What a worker holds while it works on an attempt. */
export interface Assignment {
  attempt: AttemptRow;
  blueprint: Blueprint;
  job: Job;
  /** The pool that its steps belong in. A datasource may have moved since this step was queued. */
  pool: string;
  options: StepOptions & { signal: AbortSignal };
  recorder: RunRecorder;
  /** It watches the journal. */
  outage: Outage;
  /** The part of `options` that reaches datasources, for a step that does not wait long for sessions. */
  impatient(this: void, patienceWith: Manner['patienceWith']): Partial<StepOptions>;
  /** The engine reports every stop as a cancellation; this tells a time-out apart, and hides the attempt's id. */
  explain(this: void, error: Failure | null): Failure | null;
}

/** What is wrong with the task itself. Anything else, such as a lost database, is thrown on, and the step repeats. */
export function failureOf(error: unknown): Failure {
  if (error instanceof TidegateError) return { code: error.code, message: error.message, hint: error.hint };
  if (error instanceof ApiError) return { code: 'bad_job', message: error.message, hint: error.hint };
  throw error;
}

@Injectable()
export class Assignments {
  constructor(
    private readonly database: Database,
    private readonly coordinator: Coordinator,
    private readonly vantages: Vantages,
  ) {}

  load(id: string): Promise<AttemptRow | null> {
    return this.database.system.attempt.findUnique({ where: { id }, include: { run: { include: { task: true } } } });
  }

  /** The run's job, with the passwords of its pool. It is named by id, as the engine tells appends apart by that name. */
  async jobOf(run: Run & { task: Task }): Promise<Pick<Assignment, 'blueprint' | 'job' | 'pool'>> {
    const blueprint = await blueprintOf(this.database.system, run.task, run.version);
    const pool = homePool(blueprint.definition.settings, blueprint.datasources);
    const job = jobOf(blueprint.definition, occasionOfRun(run), blueprint.datasources, (row) =>
      this.vantages.connectionIn(pool, row),
    );
    const acceptsSchema = run.acceptsSchema && (await driftOf(this.database.system, run.subjectId ?? run.id));
    return {
      blueprint,
      pool,
      job: { ...narrowedTo(run, job), name: run.taskId, compare: comparisonOf(run), acceptsSchema },
    };
  }

  /** The signal is aborted once the run is cancelled, out of time, failing elsewhere or over. */
  async take<T>(attempt: AttemptRow, work: (assignment: Assignment) => Promise<T>): Promise<T> {
    const { blueprint, job, pool } = await this.jobOf(attempt.run);
    const { timeout } = blueprint.definition.settings;
    const recorder = new RunRecorder(this.database, attempt.run, attempt.id);
    const manner: Manner = { graceMs: RESTART_MS, note: (text) => recorder.add('note', text) };
    const journal = new PostgresJournal(this.database, this.coordinator, attempt, blueprint.datasources);
    const outage = new Outage();
    const [stop, done] = [new AbortController(), new AbortController()];
    const isOutOfTime = (): boolean => Date.now() > attempt.startedAt.getTime() + timeout * 1000;
    const mustStop = ({ error, run }: Pick<Attempt, 'error'> & { run: Pick<Run, 'isCancelled'> }): boolean =>
      error !== null || run.isCancelled || isOutOfTime();
    if (mustStop(attempt)) stop.abort();
    const watching = this.coordinator.watch(`stop ${attempt.runId}`, done.signal, async () => {
      const select = { phase: true, error: true, run: { select: { isCancelled: true } } };
      const now = await this.database.system.attempt
        .findUnique({ where: { id: attempt.id }, select })
        .catch((err: unknown) => log.warn({ err }, 'a run could not be watched'));
      if (now && (mustStop(now) || now.phase === 'ended' || now.phase === 'cleaned')) stop.abort();
      return stop.signal.aborted || undefined;
    });
    const timedOut: Failure = {
      code: 'timed_out',
      message: `the attempt took longer than ${timeout} s, and published nothing`,
      hint: "Raise the task's timeout, or load less at a time.",
    };
    try {
      return await work({
        attempt,
        blueprint,
        job,
        pool,
        recorder,
        outage,
        impatient: (patienceWith) => this.vantages.optionsIn(pool, blueprint.datasources, { ...manner, patienceWith }),
        options: {
          connectors,
          journal: outage.watch(journal),
          runId: attempt.id,
          workRoot: tmpdir(),
          signal: stop.signal,
          appendAgain: attempt.run.appendAgain,
          ...this.vantages.optionsIn(pool, blueprint.datasources, manner),
          onEvent: (event) => recorder.hear(event),
        },
        explain: (error) =>
          error?.code === 'cancelled' && isOutOfTime()
            ? timedOut
            : error && { ...error, message: error.message.replaceAll(`run ${attempt.id}`, 'the run') },
      });
    } finally {
      done.abort();
      await Promise.all([watching, recorder.flush(), journal.close()]);
    }
  }
}
