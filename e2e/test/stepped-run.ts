import { readdirSync } from 'node:fs';
import { connectors as builtIn } from '@tidegate/connectors';
import {
  cleanUpRun,
  finishRun,
  FolderJournal,
  planRun,
  rollBackRun,
  stageSplit,
  type Connectors,
  type Entry,
  type Json,
  type PublishedLoad,
  type StepOptions,
} from '@tidegate/engine';
import { newRunId, readJob } from '@tidegate/job';
import { expect, onTestFinished } from 'vitest';
import { viaJson } from './conformance/context.ts';
import { newFolder } from './harness.ts';

/** Remembers every entry, as a server's journal does. */
export class RecordingJournal extends FolderJournal {
  readonly saved: Entry[] = [];

  constructor() {
    super(newFolder());
  }

  override save(entry: Entry) {
    this.saved.push(viaJson(entry));
    return super.save(entry);
  }
}

/** Lets a step act `times` times, and then stops it dead. */
export function fenceAfter(times: number) {
  let left = times;
  return () => {
    if (left-- <= 0) throw new Error('replaced');
  };
}

/** One run, taken step by step with only JSON between the steps. */
export async function steppedRun(document: object, journal = new RecordingJournal(), connectors = builtIn) {
  const job = readJob({ text: JSON.stringify(document), fileName: 'job.json' }, connectors);
  const options: StepOptions = { connectors, journal, runId: newRunId(), workRoot: newFolder() };
  const die = await journal.enter(options.runId);
  onTestFinished(die);
  let writers = 0;
  const nextWriter = () => Promise.resolve(writers++);

  async function stageAll(own: Partial<StepOptions> = {}) {
    const { report, plan } = await planRun(job, { ...options, ...own });
    expect(report.error).toBeNull();
    const { outline, splits: planned } = viaJson(plan!);
    const splits: { work: Json; staged: Json }[] = [];
    for (const { work } of planned) {
      const result = await stageSplit(job, outline, work, nextWriter, { ...options, ...own });
      expect(result.report.error).toBeNull();
      splits.push({ work, staged: viaJson(result.staged!) });
    }
    const finish = (more: Partial<StepOptions> = {}) =>
      finishRun(job, outline, splits, { ...options, ...own, ...more });
    return { outline, splits, finish };
  }

  async function end() {
    await cleanUpRun(job, options);
    await die();
    expect(readdirSync(options.workRoot)).toEqual([]);
  }
  return { job, options, journal, nextWriter, stageAll, die, end };
}

/** Loads a job of one sink, and returns what rolling it back needs. */
export async function publishedBy(
  document: object,
  journal?: RecordingJournal,
  connectors?: Connectors,
): Promise<PublishedLoad> {
  const run = await steppedRun(document, journal, connectors);
  expect((await (await run.stageAll()).finish()).error).toBeNull();
  await run.end();
  const { runId, resource, publication } = run.journal.saved.findLast(
    (entry) => entry.publication?.state === 'confirmed',
  )!;
  return { runId, resource, record: publication!, later: [] };
}

export async function rollBack(document: object, load: PublishedLoad, ...later: PublishedLoad[]) {
  const { job, options, end } = await steppedRun(document);
  const report = await rollBackRun(job, [{ ...load, later: later.map(({ record }) => record) }], options);
  await end();
  return report;
}
