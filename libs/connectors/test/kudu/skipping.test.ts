import { kuduObstacle, LabUnavailable, startPrivateKudu } from '@tidegate/lab';
import { expect, onTestFinished, test, vi } from 'vitest';

const REASON = /for Linux on x64 only, and this machine is \w+ on arm64/;

function pretendArm64() {
  vi.spyOn(process, 'arch', 'get').mockReturnValue('arm64');
  onTestFinished(() => void vi.restoreAllMocks());
}

test('on arm64 the lab says that it has no Kudu, and why', async () => {
  expect(kuduObstacle({ platform: 'linux', arch: 'x64' })).toBeUndefined();
  expect(kuduObstacle({ platform: 'darwin', arch: 'x64' })).toContain('darwin on x64');
  pretendArm64();
  const refusal = await startPrivateKudu().catch((error: unknown) => error);
  expect(refusal).toBeInstanceOf(LabUnavailable);
  expect(String(refusal)).toMatch(REASON);
});

test('on arm64 a suite is skipped, and says why', async () => {
  const [suite, skip] = [vi.fn(), vi.fn()];
  const it = vi.fn((_: string, body: (context: object) => void) => body({ skip }));
  vi.doMock('vitest', () => ({ it }));
  const { describeKudu } = await import('./support.ts');
  pretendArm64();
  const warn = vi.spyOn(console, 'warn').mockReturnValue();
  describeKudu('a suite', suite);
  expect(suite).not.toHaveBeenCalled();
  for (const teller of [warn, it, skip]) expect(teller.mock.calls[0]?.[0]).toMatch(REASON);
});
