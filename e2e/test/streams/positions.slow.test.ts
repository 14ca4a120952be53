import { cursorMemorySchema, FolderJournal, previewJob, resetCursors, rollBackRun, runJob } from '@tidegate/engine';
import { newRunId, TidegateError } from '@tidegate/job';
import { expect, test } from 'vitest';
import { newFolder, parquetFolder, sql } from '../harness.ts';
import { fenceAfter, publishedBy, RecordingJournal, steppedRun } from '../stepped-run.ts';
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

const kept = () => ({ journal: new FolderJournal(newFolder()) });
const query = (text: string) => ({ transforms: [{ type: 'sql', query: text }] });
const untilCaughtUp = (sinks: object[], more: object = {}) => ({
  sources: [{ type: 'numbers', until: 'caught_up' }],
  sinks,
  ...more,
});
const runOnce = (numbers: Numbers, job: object, options = kept()) =>
  runJob(numbers.read(job), { ...options, connectors: numbers.connectors, workRoot: newFolder() });

async function moveTo(journal: FolderJournal, to: string | null, target?: string) {
  for (const { key, value } of await journal.memories('job.json')) {
    if (key.kind !== 'cursor') continue;
    const memory = cursorMemorySchema.parse(value);
    if ((target ?? memory.target) === memory.target) await journal.remember(key, resetCursors(memory, to, newRunId()));
  }
}

test('start: latest is pinned by a first batch without rows, and an idle stream runs no other', async () => {
  const [numbers, out, options] = [new Numbers(10), folderSink(), kept()];
  const job = streamOf([out.sink], { sources: [{ type: 'numbers', start: 'latest' }] });
  const stream = startStream(numbers, job, options);
  await stream.until(() => stream.events.filter(({ kind }) => kind === 'backlog').length > 3);
  expect([(await stream.stop()).batches, out.files()]).toEqual([1, []]);
  numbers.end = 15;
  await catchUp(numbers, job, options);
  expect(out.stored()).toEqual(goodIn(10, 15));
});

test('the position outlasts edited transforms, new and returning sinks, and a table that is made anew', async () => {
  const [numbers, table, rejects, options] = [new Numbers(0), await tableSink(''), folderSink('rejects'), kept()];
  const upTo = async (end: number, sinks: object[], more?: object) => {
    numbers.end = end;
    return (await catchUp(numbers, streamOf(sinks, more), options)).reports.flatMap(({ notes }) => notes).join();
  };
  await upTo(10, [table.sink]);
  expect(await upTo(20, [table.sink, rejects.sink], query('select n from input where n > 12'))).toContain(
    'joins the other sinks at 10',
  );
  await upTo(30, [table.sink], query('select n from input where n < 25'));
  await upTo(40, [table.sink, rejects.sink]);
  expect(await table.stored()).toEqual([...goodIn(0, 10), ...goodIn(13, 25), ...goodIn(30, 40)]);
  expect(rejects.stored()).toEqual([17, 37]);

  await sql(`DROP TABLE ${table.table}`);
  expect(await upTo(45, [table.sink, rejects.sink])).toContain('was made anew, and goes on from 40');
  expect(await table.stored()).toEqual(goodIn(40, 45));
});

test('jobs of one name that share a sink of rejects each get all the rows', async () => {
  const [numbers, outs, rejects, options] = [
    new Numbers(0),
    [folderSink(), folderSink()],
    folderSink('rejects'),
    kept(),
  ];
  for (const out of [...outs, ...outs]) {
    numbers.end += 5;
    await runOnce(numbers, untilCaughtUp([out.sink, rejects.sink]), options);
  }
  expect(outs.map((out) => out.stored())).toEqual([goodIn(0, 15), goodIn(0, 20)]);
});

test('an idle stream follows a reset, but not one of a single sink', async () => {
  const [numbers, one, other, options] = [new Numbers(5), folderSink(), folderSink(), kept()];
  const stream = startStream(numbers, streamOf([one.sink, other.sink]), options);
  await stream.reaches(5);
  await moveTo(options.journal, '3', one.path);
  await stream.until(() => stream.events.some(({ kind }) => kind === 'backoff'));
  expect(stream.reports().at(-1)?.error?.hint).toContain('tidegate cursor --to');
  await moveTo(options.journal, '3');
  await stream.until(() => stream.reports().some(({ cursors }) => cursors?.[0]?.from === '3'));
  expect([one.stored(), other.stored()]).toEqual([
    [0, 1, 2, 3, 3, 4, 4],
    [0, 1, 2, 3, 3, 4, 4],
  ]);
});

test('another log is refused until the job says where to begin', async () => {
  const [numbers, out, options] = [new Numbers(3), folderSink(), kept()];
  await catchUp(numbers, streamOf([out.sink]), options);
  const job = streamOf([out.sink], { sources: [{ type: 'numbers', topic: 'other' }] });
  expect((await startStream(numbers, job, options).ended).error?.code).toBe('repeated_append');
  const preview = await previewJob(numbers.read(job), {
    ...options,
    connectors: numbers.connectors,
    workRoot: newFolder(),
  });
  expect(preview.sources[0]?.sinks[0]).toMatchObject({ cursors: { subjects: ['other', 'numbers'] } });
  await moveTo(options.journal, null);
  expect((await catchUp(numbers, job, options)).rows.written).toBe(3);
});

test.each([
  ['alone', []],
  ['beside a sink of rejects', [folderSink('rejects').sink]],
  ['beside a folder', [folderSink().sink]],
])('stdout shows each row once, %s', async (_, others) => {
  const [shown, notes]: [string[], string[]] = [[], []];
  const job = streamOf([{ type: 'stdout', format: 'json' }, { type: 'stdout', format: 'json', limit: 0 }, ...others]);
  const { rows } = await catchUp(new Numbers(60), job, {
    onEvent(event) {
      if (event.kind === 'output') shown.push(...event.text.split('\n'));
      if (event.kind === 'note') notes.push(event.text);
    },
  });
  expect(shown.map((line) => (JSON.parse(line) as { n: number }).n)).toEqual(goodIn(0, 60));
  expect(rows).toEqual({ read: 60, written: 54, rejected: 6 });
  expect(notes).toEqual(['stdout shows 0 of 18 rows.']);
});

test('a batch may hold only rejects, and a table may take them', async () => {
  const [numbers, out, rejects, options] = [new Numbers(7), folderSink(), await tableSink(''), kept()];
  const job = streamOf([out.sink, { ...rejects.sink, from: 'rejects' }]);
  await catchUp(numbers, job, options);
  const files = out.files();
  numbers.end = 8;
  expect((await catchUp(numbers, job, options)).rows).toEqual({ read: 1, written: 0, rejected: 1 });
  expect([await rejects.stored('offset'), out.files()]).toEqual([[7], files]);
});

async function withLookUp(text: string, sinks: object[]) {
  const path = await parquetFolder('SELECT range * 2 AS n FROM range(100)');
  const sources = [
    { type: 'numbers', name: 'log' },
    { type: 'file', name: 'even', path, format: 'parquet' },
  ];
  return streamOf(sinks, { sources, ...query(text) });
}

test.each([
  'select log.n from log join even on log.n = even.n',
  'select n from log where n in (select n from even)',
  'select even.n from even right join log on log.n = even.n where even.n is not null',
])('a stream looks rows up: %s', async (text) => {
  const [out, rejects] = [folderSink(), folderSink('rejects')];
  await catchUp(new Numbers(50), await withLookUp(text, [out.sink, rejects.sink]));
  expect([out.stored(), rejects.stored()]).toEqual([goodIn(0, 50).filter((n) => n % 2 === 0), badIn(0, 50)]);
});

test.each([
  'select even.n from even left join log on log.n = even.n',
  'select log.n from log full join even on log.n = even.n',
  'select n from even where n in (select n from log)',
  'select a.n from log a join log b on a.n = b.n join even on a.n = even.n',
  'with own as (select n from log) select even.n from even left join own on own.n = even.n',
  'select count(*) as n from log join even on log.n = even.n',
  'select n from log union all select n from even',
  'select log.n from log join even on log.n = even.n order by 1',
])('a stream refuses: %s', async (text) => {
  const { error } = await startStream(new Numbers(5), await withLookUp(text, [{ type: 'stdout' }])).ended;
  expect(error?.message).toContain('transform1 needs all rows');
});

test('repartition makes so many files of each batch, and a split that is read again gives its rejects once', async () => {
  const [numbers, out, rejects] = [new Numbers(40), folderSink(), folderSink('rejects')];
  let failures = 1;
  numbers.afterRead = () => {
    if (failures-- > 0) throw new TidegateError('source_failed', 'cut', { hint: '', transient: true });
  };
  await catchUp(numbers, streamOf([out.sink, rejects.sink], { transforms: [{ type: 'repartition', files: 1 }] }));
  expect([out.files().length, out.stored(), rejects.stored()]).toEqual([2, goodIn(0, 40), badIn(0, 40)]);
});

test('a job that ends follows the position if it appends, and none if it overwrites', async () => {
  const [numbers, added, replaced, rejects] = [new Numbers(10), folderSink(), folderSink(), folderSink('rejects')];
  const whole = { mode: 'overwrite', scope: 'all' };
  const overwriting = untilCaughtUp(
    [
      { ...replaced.sink, ...whole },
      { ...rejects.sink, ...whole },
    ],
    query('select max(n) as n from input'),
  );
  const options = kept();
  for (const end of [10, 20]) {
    numbers.end = end;
    expect(positionOf(await runOnce(numbers, untilCaughtUp([added.sink]), options))).toBe(String(end));
    const report = await runOnce(numbers, overwriting, options);
    expect([report.error, report.cursors]).toEqual([null, undefined]);
  }
  expect([added.stored(), replaced.stored(), rejects.stored()]).toEqual([goodIn(0, 20), [19], [7, 17]]);
  expect(numbers.acknowledged).toEqual(['10', '20']);
});

test.each([15, 5])(
  'a stepped run of %i records reports the same wherever its last step is killed',
  async (end) => {
    for (let checks = 0, isDone = false; !isDone; checks += 3) {
      const [numbers, table, rejects] = [new Numbers(end), await tableSink(), folderSink('rejects')];
      const run = await steppedRun(untilCaughtUp([rejects.sink, table.sink]), undefined, numbers.connectors);
      const { finish } = await run.stageAll();
      const first = await finish({ fence: fenceAfter(checks) });
      isDone = numbers.acknowledged.length > 0;
      const report = isDone ? first : await finish();
      await run.end();
      const [good, bad] = [goodIn(0, end), badIn(0, end)];
      expect(report).toMatchObject({ error: null, rows: { read: end, written: good.length, rejected: bad.length } });
      expect([await table.stored(), rejects.stored(), numbers.acknowledged]).toEqual([good, bad, [String(end)]]);
      expect(numbers.typedBy[0]?.map(({ name }) => name)).toEqual(['n']);
    }
  },
  300_000,
);

test('a rollback takes the position back to where its run began, even after later runs', async () => {
  const [numbers, table, journal] = [
    new Numbers(0),
    await tableSink('(n Int64) ENGINE = ReplacingMergeTree ORDER BY n'),
    new RecordingJournal(),
  ];
  const job = untilCaughtUp([{ ...table.sink, mode: 'upsert', key: ['n'] }]);
  const loads = [];
  for (numbers.end of [3, 6, 9]) loads.push(await publishedBy(job, journal, numbers.connectors));
  const undoing = await steppedRun(job, journal, numbers.connectors);
  expect((await rollBackRun(undoing.job, loads.slice(1, 2), undoing.options)).error).toBeNull();
  await undoing.end();
  expect(await table.stored()).toEqual([0, 1, 2, 6, 8]);
  expect((await runOnce(numbers, job, { journal })).cursors).toMatchObject([{ from: '3', to: '9' }]);
  expect(await table.stored()).toEqual(goodIn(0, 9));
});
