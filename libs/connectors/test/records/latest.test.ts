import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { LatestRecords, REPLACED } from '../../src/records/latest.ts';

test.each([
  [{ name: 't', partition: 0 }, { name: 't', partition: 0 }, REPLACED],
  [{ name: 'log.1' }, { name: 'log' }, REPLACED],
  [{ name: 't', partition: 0 }, { name: 't', partition: 1 }, 'neither is known to be the later'],
])('U3 a key in %j and then in %j', async (first, second, problem) => {
  const folder = mkdtempSync(join(tmpdir(), 'tidegate-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const latest = new LatestRecords(folder);
  for (const origin of [first, second]) await latest.add(origin, [{ value: null, offset: 0 }], ['key']);
  const problems = [];
  for await (const [, [record]] of latest.lots()) problems.push(record.problem);
  expect(problems).toEqual([expect.stringContaining(problem), undefined]);
});
