import { fork } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { expect, test, vi } from 'vitest';
import { withGssContext } from '../src/kerberos/helper.ts';

vi.mock('node:child_process', () => ({
  fork: vi.fn<() => object>(() => Object.assign(new EventEmitter(), { unref() {}, kill() {} })),
}));

test('starts no more helpers while 16 are busy', async () => {
  const finish: (() => void)[] = [];
  const signIn = async (account: number) =>
    withGssContext({ principal: `u${account}`, env: {}, files: [] }, undefined, () => {
      return new Promise<void>((resolve) => finish.push(resolve));
    });
  const first = Array.from({ length: 16 }, (_, account) => signIn(account));
  await expect(signIn(16)).rejects.toThrow('16 other keytabs');
  const again = signIn(15);
  expect(fork).toHaveBeenCalledTimes(16);
  finish[0]?.();
  await first[0];
  const late = signIn(16);
  expect(fork).toHaveBeenCalledTimes(17);
  for (const end of finish) end();
  await Promise.all([...first, again, late]);
});
