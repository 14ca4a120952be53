import { randomUUID } from 'node:crypto';
import { labUrl } from '@tidegate/lab';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Coordinator } from '../../../apps/server/src/database/coordinator.ts';

test.each([
  ['a pause of the process', 'performance'],
  ["a machine's sleep", 'Date'],
] as const)('after %s a lock is in doubt for good, and can be taken again', async (_, clock) => {
  const url = await labUrl('postgres');
  vi.useFakeTimers({ toFake: ['performance', 'Date'] });
  const coordinator = new Coordinator(url);
  onTestFinished(() => coordinator.close().finally(() => vi.useRealTimers()));
  const names = [randomUUID()];
  const lock = await coordinator.lock(names);
  lock.fence();

  const before = Date.now();
  if (clock === 'performance') vi.advanceTimersByTime(7000);
  vi.setSystemTime(clock === 'Date' ? before + 7000 : before);
  expect(lock.fence).toThrow('out of touch');
  expect(await coordinator.isConnected()).toBe(true);
  expect(lock.fence).toThrow('out of touch');

  await lock.release();
  expect((await coordinator.lock(names)).fence).not.toThrow();
});
