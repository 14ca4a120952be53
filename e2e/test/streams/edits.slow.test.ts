// Jobs that are edited between starts, and jobs whose batches could not all be alike.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { cursorMemorySchema, FolderJournal, previewJob, resetCursors, runJob, type Entry } from '@tidegate/engine';
import { newRunId, TidegateError } from '@tidegate/job';
import { expect, test } from 'vitest';
import { proxyTo } from '../clickhouse-proxy.ts';
import { newFolder } from '../harness.ts';
import { badIn, catchUp, folderSink, goodIn, Numbers, startStream, streamOf, tableSink } from './numbers.ts';

function loader(journal = new FolderJournal(newFolder())) {
  const upTo = (end: number, sinks: { sink: object }[], more: object = {}) => {
    const numbers = new Numbers(end);
    const job = { sources: [{ type: 'numbers', until: 'caught_up' }], sinks: sinks.map(({ sink }) => sink), ...more };
    return runJob(numbers.read(job), { journal, connectors: numbers.connectors, workRoot: newFolder() });
  };
  async function reset(target: string, to: string | null) {
    for (const { key, value } of await journal.memories('job.json')) {
      const memory = cursorMemorySchema.safeParse(value).data;
      if (memory?.target === target) await journal.remember(key, resetCursors(memory, to, newRunId()));
    }
  }
  return { upTo, reset };
}

test.each([
  ['from the start', false],
  ['from a common place', true],
])('sinks that were loaded apart, %s, get no record twice when they meet', async (_, isCommon) => {
  const [{ upTo, reset }, ahead, behind] = [loader(), folderSink(), folderSink()];
  if (isCommon) await upTo(2, [ahead, behind]);
  await upTo(6, [ahead]);
  await upTo(4, [behind]);
  expect((await upTo(9, [ahead, behind])).error?.message).toContain('were loaded apart, up to 6 and 4');
  await upTo(6, [behind]);
  expect((await upTo(9, [ahead, behind])).error).toBeNull();
  expect([ahead.stored(), behind.stored()]).toEqual([goodIn(0, 9), goodIn(0, 9)]);

  await upTo(10, [behind]);
  await reset(behind.path, '8');
  await upTo(8, [behind]);
  expect((await upTo(12, [ahead, behind])).error?.message).toContain('were loaded apart');
});

test('a sink that was left behind joins the others, however they have changed since', async () => {
  const [{ upTo }, first, second, third] = [loader(), folderSink(), folderSink(), folderSink()];
  await upTo(1, [first, second]);
  await upTo(2, [second, third]);
  await upTo(3, [third]);
  expect((await upTo(4, [first, second, third])).error).toBeNull();
  expect([first, second, third].map((own) => own.stored())).toEqual([
    [0, 3],
    [0, 1, 3],
    [1, 2, 3],
  ]);
});

test('a table whose address has changed does not get its records again', async () => {
  const [{ upTo }, { sink, stored }] = [loader(), await tableSink()];
  await upTo(3, [{ sink }]);
  const moved = { ...sink, connection: await proxyTo(sink.connection, ({ forward }) => forward()) };
  expect((await upTo(5, [{ sink: moved }])).error?.message).toContain('under another address, up to 3');
  expect(await stored()).toEqual([0, 1, 2]);
  expect((await upTo(5, [await tableSink()])).error).toBeNull();
});

test('a stream that cannot tell whether a batch was published starts again only when it is told to', async () => {
  const [numbers, out, journal] = [new Numbers(3), folderSink(), new FolderJournal(newFolder())];
  const sinks = numbers.connectors.sinks.map((connector) => ({
    ...connector,
    async open(config, context) {
      const sink = await connector.open(config, context);
      const publication = sink.publication.bind(sink);
      const commit = () => Promise.reject(new TidegateError('publish_uncertain', 'no reply', { hint: '' }));
      return Object.assign(sink, { publication: (decision) => Object.assign(publication(decision), { commit }) });
    },
  }));
  const job = streamOf([out.sink]);
  await startStream(numbers, job, { journal, connectors: { ...numbers.connectors, sinks } }).ended;
  expect((await startStream(numbers, job, { journal }).ended).error?.message).toContain(
    'may have been published: no reply',
  );
  expect(out.stored()).toEqual([]);
  await catchUp(numbers, job, { journal, appendAgain: true });
  numbers.end = 5;
  await catchUp(numbers, job, { journal });
  expect(out.stored()).toEqual([0, 1, 2, 3, 4]);
});

class DyingJournal extends FolderJournal {
  private decisions = 0;
  readonly fence = () => {
    if (this.decisions >= 2) throw new Error('killed');
  };

  override async save(entry: Entry) {
    await super.save(entry);
    if (entry.publication) this.decisions++;
  }
}

test('a decided batch reaches each sink once, even one that is out of the job at the restart', async () => {
  const [state, gone, kept, rejects] = [newFolder(), folderSink(), folderSink(), folderSink('rejects')];
  const [all, dying] = [streamOf([gone.sink, kept.sink, rejects.sink]), new DyingJournal(state)];
  await startStream(new Numbers(5), all, { journal: dying, fence: dying.fence }).ended;
  expect([gone.files(), kept.files()]).toEqual([[], []]);
  const journal = new FolderJournal(state);
  await catchUp(new Numbers(10), streamOf([kept.sink, rejects.sink]), { journal });
  await catchUp(new Numbers(12), all, { journal });
  expect([gone.stored(), kept.stored(), rejects.stored()]).toEqual([[0, 1, 2, 3, 4, 10, 11], goodIn(0, 12), [7]]);
});

test('a folder of rejects that stays empty gives no note', async () => {
  const [{ upTo }, out, rejects] = [loader(), folderSink(), folderSink('rejects')];
  const notes = [];
  for (const end of [2, 4, 8, 9]) notes.push(...(await upTo(end, [out, rejects])).notes);
  expect([notes, rejects.stored()]).toEqual([[], badIn(0, 9)]);
});

test.each([
  { type: 'json', column: 'text' },
  { type: 'kv', column: 'text' },
])('columns are not told from records that a position passes over: $type', async (step) => {
  const [numbers, out] = [new Numbers(3), folderSink()];
  const transforms = [{ type: 'sql', query: `select n, '{"a":1}' as text from input` }, step];
  const job = streamOf([out.sink], { sources: [{ type: 'numbers', start: 'latest' }], transforms });
  const refusal = `transforms[1] (${step.type}): it tells its columns from the rows`;
  const options = { connectors: numbers.connectors, workRoot: newFolder() };
  await expect(previewJob(numbers.read(job), options)).rejects.toThrow(refusal);
  expect((await startStream(numbers, job).ended).error?.message).toContain(refusal);
  expect((await loader().upTo(3, [out], { transforms })).error?.message).toContain(refusal);
});

test('a log that is read until caught up can be looked up in, whole for every batch', async () => {
  const out = folderSink();
  const sources = [
    { type: 'numbers', name: 'log' },
    { type: 'numbers', name: 'known', topic: 'known', until: 'caught_up' },
  ];
  const transforms = [{ type: 'sql', query: 'select log.n from log join known on known.n = log.n % 10' }];
  await catchUp(new Numbers(30), streamOf([out.sink], { sources, transforms }));
  expect(out.stored()).toEqual(goodIn(0, 30));
});

test('a stream goes on after its temporary folder was cleared', async () => {
  const [numbers, out, workRoot] = [new Numbers(3), folderSink(), newFolder()];
  const stream = startStream(numbers, streamOf([out.sink]), { workRoot });
  await stream.reaches(3);
  for (const name of readdirSync(workRoot)) rmSync(join(workRoot, name), { recursive: true });
  const failures = () => stream.events.filter(({ kind }) => kind === 'backoff').length;
  await stream.until(() => failures() > 0);
  numbers.end = 6;
  await stream.until(() => stream.reports().length > 1 || failures() > 1);
  expect(out.stored()).toEqual(goodIn(0, 6));
});
