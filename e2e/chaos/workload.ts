import { setTimeout as sleep } from 'node:timers/promises';
import { afterLoad, dayOf, differenceOf, harmOfUnknown } from './checker.ts';
import type { Random } from './random.ts';
import { STUCK_MS, type EndedRun, type Run, type Runs } from './runs.ts';
import type { Row } from './tables.ts';
import type { Tally } from './tally.ts';
import type { Task } from './tasks.ts';

/** Overwrites and upserts keep to these days, so most are reruns. */
const DAYS = 4;
/** Each waits a second longer than the last, which outlasts a restart of Hive. */
const MOST_RERUNS = 25;

const dayAt = (index: number): string => new Date(Date.UTC(2026, 0, 1 + index)).toISOString().slice(0, 10);

/** A run has the same code if it could not finish another's publication, which it then names, before it began its own. */
const isUncertain = ({ error }: Run): boolean => error?.code === 'publish_uncertain' && !/^run \d/.test(error.message);

/** Uses one task as a person would, and has every run's outcome checked as soon as it is known. */
export class Workload {
  /** Runs that said for good that their outcome is unknown. Their staging stays for the operator. */
  readonly unknown: string[] = [];
  private readonly task: Task;
  private readonly runs: Runs;
  private readonly random: Random;
  private readonly tally: Tally;
  /** What the target should hold, by day. */
  private readonly held = new Map<string, string[]>();
  /** Days that may hold anything, after an unknown outcome and until a rerun succeeds. */
  private readonly unsettled = new Set<string>();
  private version = 0;
  private appendedDays = 0;
  private isStuck = false;

  constructor(task: Task, runs: Runs, random: Random, tally: Tally) {
    this.task = task;
    this.runs = runs;
    this.random = random;
    this.tally = tally;
  }

  /** The target starts with rows on the first day to be loaded, and on one that never is. */
  async prepare(): Promise<void> {
    const { source, target } = this.task;
    await Promise.all([source.create(), target.create()]);
    for (const day of [dayAt(0), dayAt(1)]) await target.write(day, this.newRows());
    this.believe(await target.read());
  }

  /** Takes one turn at least. */
  async work(isOver: () => boolean): Promise<void> {
    await this.turn(1, 1);
    while (!isOver() && !this.isStuck) {
      const length = this.random.pick([1, 1, 1, 2, 3]);
      await this.turn(this.random.between(1, DAYS + 1 - length), length);
    }
  }

  /** Rows outside the scopes that were loaded must be as they were. */
  async checkWhole(): Promise<void> {
    if (this.isStuck) return;
    const found = await this.task.target.read();
    const difference = differenceOf([...this.held.values()].flat(), found);
    this.tally.violateBy(difference, `in ${this.task.target.name}, where no run should have changed them`);
    this.believe(found);
  }

  private async turn(first: number, length: number): Promise<void> {
    const { name, mode, source } = this.task;
    const start = mode === 'append' ? this.appendedDays + 1 : first;
    this.appendedDays += length;
    const days = Array.from({ length }, (_, at) => dayAt(start + at));
    for (const day of days) await source.write(day, this.newRows(), this.random.pick([2, 2, 3]));
    const runs = await (length === 1
      ? this.runs.start(`tasks/${name}/runs`, { date: days[0] }, days)
      : this.runs.start(`tasks/${name}/backfills`, { from: days[0], to: days.at(-1) }, days));
    if (runs.length !== length) throw new Error(`${name} started ${runs.length} runs for ${days.join(', ')}`);
    if (length > 1) this.tally.count('backfills');
    await Promise.all(runs.map((run) => this.seeThrough(run)));
    await this.checkWhole();
  }

  /** Reruns a load until it succeeds. */
  private async seeThrough(first: Run): Promise<void> {
    const day = first.interval.label;
    const source = await this.task.source.read(day);
    if (source.length === 0) throw new Error(`${this.task.source.name} shows no rows for ${day}`);
    let run: Run | undefined = first;
    for (let reruns = 0; run && reruns <= MOST_RERUNS; reruns++) {
      const ended = await this.outcomeOf(run);
      if (!ended) return this.giveUp(`${this.label(run)} has not ended after ${STUCK_MS / 1000} s with no new fault`);
      if (ended.status === 'succeeded') return this.checkSuccess(ended, source);
      const isUnknown = isUncertain(ended);
      await (isUnknown ? this.checkUnknown(ended, source) : this.checkFailure(ended));
      await sleep(reruns * 1000);
      const again = isUnknown && this.task.mode === 'append' ? { appendAgain: true } : {};
      [run] = await this.runs.start(`runs/${ended.id}/rerun`, again, [day]);
      this.tally.count('reruns after a failure');
    }
    this.giveUp(`${this.label(first)} failed, and ${run ? 'so did all its reruns' : 'its rerun was refused'}`);
  }

  private async outcomeOf(started: Run): Promise<EndedRun | undefined> {
    const { tally } = this;
    let run = await this.runs.end(started);
    if (run && isUncertain(run)) {
      tally.say(`${this.label(run)} is unfinished: ${run.error?.message}`);
      run = await this.runs.lateEnd(run);
      if (run?.status === 'succeeded') tally.count('publishes that failed as unfinished, and were finished later');
      else if (run) this.unknown.push(run.id);
    }
    if (!run) return undefined;
    tally.say(`${this.label(run)} ${run.status}${run.error ? ` (${run.error.code}): ${run.error.message}` : ''}`);
    tally.count('runs');
    tally.count(run.error ? `runs that failed: ${run.error.code}` : 'runs that succeeded');
    tally.count('splits', run.progress.splits);
    return run;
  }

  private async checkSuccess(run: Run, source: readonly string[]): Promise<void> {
    const day = run.interval.label;
    const isWrong = await this.checkDay(run, afterLoad(this.task.mode, this.held.get(day) ?? [], source));
    if (isWrong || run.rows.written !== source.length) {
      const detail = `${this.label(run)}, with ${run.rows.written} rows written of ${source.length}`;
      this.tally.violate('runs reported as succeeded wrongly', detail);
    }
  }

  private async checkFailure(run: Run): Promise<void> {
    const day = run.interval.label;
    if (this.unsettled.has(day)) return;
    if (await this.checkDay(run, this.held.get(day) ?? []))
      this.tally.violate('runs reported as failed wrongly', `${this.label(run)} changed its target`);
  }

  private async checkUnknown(run: Run, source: readonly string[]): Promise<void> {
    const day = run.interval.label;
    const harm = harmOfUnknown(this.task.mode, this.held.get(day) ?? [], source, await this.task.target.read(day));
    this.tally.violateBy(harm, `after ${this.label(run)}, whose outcome is unknown`);
    await this.takeBackAppend(day);
  }

  private async checkDay(run: Run, expected: readonly string[]): Promise<boolean> {
    const day = run.interval.label;
    const found = await this.task.target.read(day);
    this.held.set(day, found);
    this.unsettled.delete(day);
    this.tally.count('rows compared', expected.length);
    return this.tally.violateBy(differenceOf(expected, found), `after ${this.label(run)}`);
  }

  /** As the error's hint asks. An overwrite or upsert needs only its rerun. */
  private async takeBackAppend(day: string): Promise<void> {
    if (this.task.mode !== 'append') return void this.unsettled.add(day);
    await this.task.target.write(day, []);
    this.held.delete(day);
  }

  private giveUp(detail: string): void {
    this.isStuck = true;
    this.tally.violate('stuck runs', detail);
  }

  /** Each version has some ids that the last lacked, and lacks some that it had. */
  private newRows(): Row[] {
    const [version, first] = [++this.version, this.random.between(0, 100)];
    return Array.from({ length: this.random.between(150, 300) }, (_, at) => ({
      id: first + at,
      version,
      note: `note ${version}.${at}`,
    }));
  }

  private believe(rows: readonly string[]): void {
    this.held.clear();
    for (const day of new Set(rows.map(dayOf)))
      this.held.set(
        day,
        rows.filter((row) => dayOf(row) === day),
      );
  }

  private label({ id, interval }: Run): string {
    return `run ${id} of ${this.task.name} for ${interval.label}`;
  }
}
