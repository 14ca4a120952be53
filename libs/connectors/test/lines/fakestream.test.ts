import { expect, test } from 'vitest';
import { fakeStreamSchema } from '../../src/fakestream/config.ts';
import { followFakeStream } from '../../src/fakestream/source.ts';
import { Driver } from './support.ts';

function fakeStream(options: object) {
  const driver: Driver = new Driver(() => followFakeStream(fakeStreamSchema.parse(options), () => driver.skippedMs));
  return driver;
}

test('it picks from `content` at its rate, and a window reads the same again', async () => {
  const stream = fakeStream({ content: ['a', 'b', 'c'], rate: 20 });
  await stream.backlog();
  stream.skippedMs += 5000;
  const { read, publish } = await stream.plan({ rows: 70, bytes: 1000 });
  const rows = await read();
  expect(await publish()).toEqual(rows);
  expect([rows.length, new Set(rows)]).toEqual([70, new Set(['a', 'b', 'c'])]);
  expect(await stream.batch()).toHaveLength(30);
  expect(stream.cursor).toEqual({ value: '100' });
});

test('neither a stop nor a pause ends in a flood', async () => {
  const stream = fakeStream({ tokens: 3, delimiter: '|' });
  stream.cursor = { value: '500' };
  stream.skippedMs += 86_400_000;
  expect(await stream.batch()).toEqual([]);
  stream.skippedMs += 86_400_000;
  const rows = await stream.batch();
  expect(new Set(rows).size).toBe(10);
  for (const row of rows) expect(row).toMatch(/^\w{6}\|\w{6}\|\w{6}$/);
});
