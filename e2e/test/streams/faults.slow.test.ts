import { getEventListeners } from 'node:events';
import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { FolderJournal, type Entry, type Json, type MemoryKey } from '@tidegate/engine';
import { TidegateError } from '@tidegate/job';
import { expect, test } from 'vitest';
import { newFolder, workTables } from '../harness.ts';
import { fenceAfter } from '../stepped-run.ts';
import {
  badIn,
  catchUp,
  folderSink,
  goodIn,
  Numbers,
  positionOf,
  startStream,
  streamOf,
  tableSink,
} from './numbers.ts';

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());

/** Its process is as good as dead once so many writes are done. */
class DyingJournal extends FolderJournal {
  writesLeft = Infinity;
  readonly fence = () => {
    if (this.writesLeft <= 0) throw new Error('killed');
  };

  override async save(entry: Entry) {
    await super.save(entry);
    this.writesLeft--;
  }

  override async remember(key: MemoryKey, value: Json) {
    await super.remember(key, value);
    this.writesLeft--;
  }
}

test.each([
  ['with rejects', 15],
  ['with none', 6],
])(
  'K1 K2 a crash after any write to the journal, in a batch %s, loses and doubles nothing',
  async (_, end) => {
    let crashes = 0;
    for (let writes = 1; ; writes++, crashes++) {
      const [numbers, table, files, rejects] = [
        new Numbers(end),
        await tableSink(),
        folderSink(),
        folderSink('rejects'),
      ];
      const job = streamOf([table.sink, files.sink, rejects.sink]);
      const [state, workRoot] = [newFolder(), newFolder()];
      const journal = Object.assign(new DyingJournal(state), { writesLeft: writes });
      const dying = startStream(numbers, job, { journal, workRoot, fence: journal.fence });
      await dying.until(() => dying.reports().length > 0);
      await dying.stop();
      if (journal.writesLeft > 0) break;

      // The replay finds more records than the dead batch did.
      numbers.end = 19;
      await catchUp(numbers, job, { journal: new FolderJournal(state), workRoot });
      const found = [await table.stored(), files.stored(), rejects.stored()];
      expect(found, `after ${writes} writes`).toEqual([goodIn(0, 19), goodIn(0, 19), badIn(0, 19)]);
      const left = [...(await workTables(table.table)), ...readdirSync(workRoot), ...filesIn(join(state, 'entries'))];
      expect(left, `after ${writes} writes`).toEqual([]);
    }
    expect(crashes).toBeGreaterThan(12);
  },
  600_000,
);

test('a crash before any guarded statement loses and doubles nothing', async () => {
  let checks = 0;
  for (; ; checks++) {
    const [numbers, table, rejects] = [new Numbers(15), await tableSink(), folderSink('rejects')];
    const [job, state] = [streamOf([table.sink, rejects.sink]), newFolder()];
    const dying = startStream(numbers, job, { journal: new FolderJournal(state), fence: fenceAfter(checks) });
    await dying.until(() => dying.reports().length > 0);
    await dying.stop();
    await catchUp(numbers, job, { journal: new FolderJournal(state) });
    expect([await table.stored(), rejects.stored()], `at ${checks}`).toEqual([goodIn(0, 15), badIn(0, 15)]);
    if (!dying.reports()[0]?.error) break;
  }
  expect(checks).toBeGreaterThan(20);
}, 600_000);

test('an owner that was taken for dead is fenced when it wakes', async () => {
  const [asleep, table, state] = [new Numbers(15), await tableSink(), newFolder()];
  const job = streamOf([table.sink]);
  let wake: (() => void) | undefined;
  asleep.afterRead = (from) => (from === 0 ? new Promise((resolve) => (wake = resolve)) : undefined);
  const former = startStream(asleep, job, { journal: new FolderJournal(state) });
  await former.until(() => wake !== undefined);
  const alive = join(state, 'alive');
  for (const name of readdirSync(alive)) utimesSync(join(alive, name), 0, 0);
  await catchUp(new Numbers(18), job, { journal: new FolderJournal(state) });
  wake?.();
  expect((await former.ended).error?.message).toContain('another process took it for dead');
  expect(await table.stored()).toEqual(goodIn(0, 18));
});

test('a failure reopens the feed after a back-off, and bad data ends the stream', async () => {
  const [numbers, out] = [new Numbers(5), folderSink()];
  const failures = ['source_failed', 'source_failed'] as ('source_failed' | 'bad_data')[];
  numbers.afterRead = (from) => {
    const code = from === 0 || from === 5 ? failures.shift() : undefined;
    if (code) throw new TidegateError(code, 'broken', { hint: '' });
  };
  const stream = startStream(numbers, streamOf([out.sink]));
  await stream.reaches(5);
  failures.push('source_failed', 'bad_data');
  numbers.end = 9;
  expect(await stream.ended).toMatchObject({ error: { code: 'bad_data' }, batches: 1 });
  expect(stream.events.flatMap((event) => (event.kind === 'backoff' ? event.delay : []))).toEqual([1, 2, 1]);
  expect(numbers.feeds).toEqual({ opened: 4, closed: 4 });
  expect(out.stored()).toEqual(goodIn(0, 5));
});

test('rejects that go missing fail the check, and nothing is published', async () => {
  const [numbers, out, rejects] = [new Numbers(10), folderSink(), folderSink('rejects')];
  numbers.lostRejects = 1;
  const { error } = await startStream(numbers, streamOf([out.sink, rejects.sink])).ended;
  expect(error).toMatchObject({
    code: 'check_failed',
    message: expect.stringContaining('expected 1 but found 0') as string,
  });
  expect([out.files(), rejects.files(), numbers.acknowledged]).toEqual([[], [], []]);
});

test('a stop drains a feed that cannot read again, and cancels the batch of any other', async () => {
  for (const undrained of [50, undefined]) {
    const [numbers, out] = [Object.assign(new Numbers(5), { undrained }), folderSink()];
    const stream = startStream(numbers, streamOf([out.sink]));
    numbers.afterRead = () => void stream.stop();
    expect((await stream.ended).error).toBeNull();
    expect(out.stored()).toEqual(undrained ? goodIn(0, 55) : []);
  }
});

test('nothing grows with the number of batches', async () => {
  const [numbers, out, rejects] = [new Numbers(240), folderSink(), folderSink('rejects')];
  const [state, workRoot, stopping] = [newFolder(), newFolder(), new AbortController()];
  const sizes = new Set<string>();
  const job = streamOf([out.sink, rejects.sink], {
    stream: { max_rows: 2 },
    transforms: [{ type: 'sql', query: 'select n from input' }],
  });
  const { ended } = startStream(numbers, job, {
    journal: new FolderJournal(state),
    workRoot,
    signal: stopping.signal,
    onStream(event) {
      if (event.kind !== 'batch') return;
      const listeners = getEventListeners(stopping.signal, 'abort').length;
      sizes.add([filesIn(state).length, filesIn(workRoot).length, listeners].join());
      expect(readdirSync(workRoot, { recursive: true }).length).toBeLessThan(4);
      if (positionOf(event.report) === '240') stopping.abort();
    },
  });
  expect(await ended).toMatchObject({ error: null, batches: 120 });
  expect(sizes.size).toBe(1);
  expect([out.stored(), rejects.stored()]).toEqual([goodIn(0, 240), badIn(0, 240)]);
}, 600_000);
