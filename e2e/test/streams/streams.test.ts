import { readdirSync } from 'node:fs';
import { FolderJournal, runJob } from '@tidegate/engine';
import { expect, test } from 'vitest';
import { newFolder } from '../harness.ts';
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

test('a stream loads each record once, its rejects too, and goes on after a stop', async () => {
  const [numbers, rows, rejects] = [new Numbers(45), await tableSink(), folderSink('rejects')];
  const job = streamOf([rejects.sink, rows.sink]);
  const options = { journal: new FolderJournal(newFolder()), workRoot: newFolder() };
  const first = await catchUp(numbers, job, options);
  expect(first).toMatchObject({ error: null, batches: 3, rows: { read: 45, written: 41, rejected: 4 } });
  expect(first.reports.map(positionOf)).toEqual(['20', '40', '45']);
  expect(numbers.acknowledged).toEqual(['20', '40', '45']);
  expect(first.reports[0]?.rejects?.map(({ offset }) => offset)).toEqual(['7', '17']);
  // Two batches of two splits had rejects, and the last had none.
  expect(rejects.files()).toHaveLength(4);

  numbers.end = 50;
  await catchUp(numbers, job, options);
  expect(await rows.stored()).toEqual(goodIn(0, 50));
  expect(rejects.stored()).toEqual(badIn(0, 50));
  expect(readdirSync(options.workRoot)).toEqual([]);
  expect(numbers.feeds).toEqual({ opened: 2, closed: 2 });
});

test('a second owner is refused, and a stream cannot be run once', async () => {
  const [numbers, state] = [new Numbers(3), newFolder()];
  const job = streamOf([folderSink().sink]);
  await startStream(numbers, job, { journal: new FolderJournal(state) }).reaches(3);
  const second = await startStream(numbers, job, { journal: new FolderJournal(state) }).ended;
  expect(second.error?.message).toContain(`the stream job.json is running already, as process ${process.pid}`);

  const options = { connectors: numbers.connectors, journal: new FolderJournal(state), workRoot: newFolder() };
  expect((await runJob(numbers.read(job), options)).error?.message).toContain('is a stream');
});

const FILE = { type: 'file', path: '/in', format: 'parquet', name: 'lookup' };
const NUMBERS = { type: 'numbers', name: 'log' };
const OUT = { type: 'file', path: '/out', format: 'json', mode: 'append' };

test.each([
  ['a stream cannot overwrite', { sinks: [{ ...OUT, mode: 'overwrite', scope: 'all' }] }],
  [
    'only one endless source',
    {
      sources: [NUMBERS, { type: 'numbers', name: 'b' }],
      sinks: [
        { ...OUT, from: 'log' },
        { ...OUT, from: 'b' },
      ],
    },
  ],
  ['would never move on', { sinks: [{ ...OUT, path: '/out/${today}' }] }],
  ['would never move on', { params: { day: '$[yyyyMMdd]' }, sinks: [{ ...OUT, path: '/out/${day}' }] }],
  ['so it is no stream', { sources: [{ ...NUMBERS, until: 'caught_up' }] }],
  [
    'this sink does not read log',
    {
      sources: [NUMBERS, FILE],
      sinks: [
        { ...OUT, from: 'log' },
        { ...OUT, from: 'lookup' },
      ],
    },
  ],
  ['the source has no rejects', { sources: [FILE], sinks: [OUT, { ...OUT, from: 'rejects' }] }],
  ['only a sink can read rejects', { transforms: [{ type: 'sql', from: 'rejects', query: 'select 1' }] }],
  ['no sink reads this source', { sinks: [{ ...OUT, from: 'rejects' }] }],
])('a job is refused: %s', (message, job) => {
  expect(() => new Numbers(0).read(streamOf([OUT], job))).toThrow(message);
});

test('a stream keeps no replaced rows unless it asks to, and takes a parameter that is no time', () => {
  const sinks = [OUT, { ...OUT, path: '/${today}', keep_replaced: '1h' }];
  const job = new Numbers(0).read(streamOf(sinks, { params: { today: 'fixed' } }));
  expect(job.sinks.map(({ config }) => config.keep_replaced)).toEqual([0, 3600]);
});

test('a step that is named rejects wins, and the source can still be named', () => {
  const transforms = [{ type: 'sql', name: 'rejects', query: 'select * from input' }];
  const sinks = [OUT, { ...OUT, from: 'rejects' }, { ...OUT, from: 'log.rejects' }];
  const job = new Numbers(0).read(streamOf(sinks, { sources: [NUMBERS], transforms }));
  expect(job.sinks.map(({ from, readsRejects }) => [from, readsRejects])).toEqual([
    ['rejects', undefined],
    ['rejects', undefined],
    ['log.rejects', true],
  ]);
});
