import fc from 'fast-check';
import { TidegateError, type ErrorCode } from '@tidegate/job';
import { expect, test } from 'vitest';
import { PublicationPending } from '../src/run/decided.ts';
import { BackOff } from '../src/stream/back-off.ts';
import { Cadence } from '../src/stream/cadence.ts';

const OPTIONS = { every: 5, maxRows: 100, maxBytes: 1000 };
const failure = (code: ErrorCode) => new TidegateError(code, '', { hint: '' });

test('batches are cut on the ticks, however long each one takes', () => {
  const property = fc.property(fc.array(fc.integer({ min: 1, max: 4999 }), { maxLength: 50 }), (durations) => {
    const cadence = new Cadence(OPTIONS, 0);
    let now = 0;
    for (const [at, duration] of durations.entries()) {
      while (!cadence.cuts({ rows: 1 }, now)) now += cadence.pause(now);
      expect(now).toBe((at + 1) * 5000);
      now += duration;
    }
  });
  fc.assert(property, { seed: 1 });
});

test('missed ticks make one batch, and an idle tick none', () => {
  const cadence = new Cadence(OPTIONS, 0);
  const cuts = [17_000, 17_001, 20_000].map((now) => cadence.cuts({ bytes: 1 }, now));
  expect(cuts).toEqual([true, false, true]);
  expect([cadence.cuts({ rows: 0, bytes: 0 }, 25_000), cadence.cuts({ rows: 1 }, 26_000)]).toEqual([false, false]);
});

test('a full backlog is cut at once, and what it leaves does not wait for another tick', () => {
  const cadence = new Cadence(OPTIONS, 0);
  expect([cadence.cuts({ rows: 100 }, 1), cadence.cuts({ bytes: 1000 }, 2), cadence.cuts({ rows: 99 }, 3)]).toEqual([
    true,
    true,
    false,
  ]);
  expect([cadence.cuts({ rows: 150 }, 5000), cadence.cuts({ rows: 50 }, 5100)]).toEqual([true, true]);
});

test('a backlog that no batch can take is tried once a tick', () => {
  const cadence = new Cadence(OPTIONS, 0);
  cadence.afterBatch(false);
  expect([1, 5000].map((now) => cadence.cuts({ bytes: 5000 }, now))).toEqual([false, true]);
});

test('the back-off doubles up to a minute, and starts over after a success', () => {
  const backOff = new BackOff();
  const next = () => backOff.after(failure('connection_failed'));
  expect(Array.from({ length: 8 }, next)).toEqual([1, 2, 4, 8, 16, 32, 60, 60]);
  backOff.reset();
  expect(next()).toBe(1);
});

test('what no retry can mend ends a stream', () => {
  for (const code of ['bad_job', 'bad_data', 'publish_uncertain'] as const)
    expect(new BackOff().after(failure(code))).toBeUndefined();
  expect(new BackOff().after(new PublicationPending('publish_uncertain', '', { hint: '' }))).toBe(1);
  const backOff = new BackOff();
  expect([1, 2, 3].map(() => backOff.after(failure('source_changed')))).toEqual([1, 2, undefined]);
});
