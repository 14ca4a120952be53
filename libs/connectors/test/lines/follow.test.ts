import { appendFileSync, renameSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fileSourceSchema } from '../../src/files/config.ts';
import { followFolder } from '../../src/files/follow/feed.ts';
import { folderWith } from '../files/support.ts';
import { Driver, NO_LIMIT } from './support.ts';

function follow(files: Record<string, string> = {}, more: object = {}) {
  const path = folderWith(files);
  const options = { path, format: 'lines', follow: true, list_every: '0', ...more };
  const stream: Driver = new Driver((context) =>
    followFolder(fileSourceSchema.parse(options), context, () => stream.skippedMs),
  );
  async function settled(limit = NO_LIMIT) {
    await stream.backlog();
    stream.skippedMs += 10_000;
    return stream.batch(limit);
  }
  const at = (name: string) => join(path, name);
  return { stream, options, settled, at, append: (name: string, text: string) => appendFileSync(at(name), text) };
}

test('a file is read once, when it has stopped growing under a lasting name', async () => {
  const { stream, settled, at, append } = follow();
  expect(await stream.batch()).toEqual([]);
  for (const name of ['a', 'b._COPYING_', 'c.tmp', '.d']) append(name, `${name}\n`);
  expect(await stream.batch()).toEqual([]);
  stream.skippedMs += 10_000;
  append('a', 'more\n');
  expect(await stream.batch()).toEqual([]);
  expect(await settled()).toEqual(['a', 'more']);
  await stream.kill();
  renameSync(at('c.tmp'), at('c'));
  utimesSync(at('c'), 1, 1);
  expect(await settled()).toEqual(['c.tmp']);
  expect(await settled()).toEqual([]);
  expect(stream.cursor?.value).toMatch(/^2 files up to 20/);
});

test('`end` passes over the files that are there, but not one that was half written', async () => {
  const { stream, settled, append } = follow({ old: 'old\n', open: 'a\n' }, { start: 'end' });
  await stream.batch();
  await stream.kill();
  append('open', 'b\n');
  append('new', 'c\n');
  expect((await settled()).toSorted()).toEqual(['a', 'b', 'c']);
});

test('a limit cuts between files, and a cursor can be reset to a time', async () => {
  const { stream, settled, at } = follow({ a: 'a\n', b: 'b\n', c: 'c\n' });
  ['c', 'b', 'a'].forEach((name, place) => utimesSync(at(name), place + 1, place + 1));
  expect(await settled({ rows: 100, bytes: 1 })).toEqual(['c']);
  const value = stream.cursor?.value ?? '';
  expect(await stream.batch({ rows: 100, bytes: 1 })).toEqual(['b']);
  await stream.kill();
  stream.cursor = { value };
  expect(await settled()).toEqual(['b', 'a']);
});

test('a batch takes as many small files as the last one has shown to fit in its time', async () => {
  const { stream } = follow(Object.fromEntries(Array.from({ length: 900 }, (_, at) => [`f${at}`, 'a\n'])), {
    settle: 0,
  });
  const counts: unknown[] = [];
  for (const seconds of [1, 40, 1]) {
    expect(await stream.backlog()).toMatchObject({ isFull: true });
    const source = await (await stream.feed()).open(stream.context);
    const window = { after: stream.cursor, mayRepeat: false, limit: NO_LIMIT };
    stream.cursor = (await source.plan((await source.describe()).columns, { window })).cursor;
    counts.push(Number.parseInt(stream.cursor?.value ?? ''));
    stream.skippedMs += seconds * 1000;
  }
  expect(counts).toEqual([100, 500, 700]);
});

test.each([
  ['ignore', []],
  ['read_again', ['a', 'b']],
])('a file that changes stops the stream, unless the job says %s', async (on_change, lines) => {
  const { stream, options, settled, append } = follow({ a: 'a\n' });
  await settled();
  append('a', 'b\n');
  await expect(stream.backlog()).rejects.toThrow(/a has changed since it was read/);
  await stream.kill();
  Object.assign(options, { on_change });
  expect(await settled()).toEqual(lines);
  expect(await settled()).toEqual([]);
  expect(stream.notes).toEqual([expect.stringMatching(/has changed/)]);
});

test('a removed file is forgotten, and its name is free again', async () => {
  const { stream, settled, at, append } = follow({ a: 'a\n', b: 'b\n' });
  await settled();
  for (const name of ['a', 'b']) rmSync(at(name));
  await stream.backlog();
  append('a', 'again\n');
  expect(await settled()).toEqual(['again']);
  expect(stream.cursor?.value).toMatch(/^1 file /);
});
