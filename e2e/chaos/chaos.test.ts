import { describe, expect, test } from 'vitest';
import { afterLoad, differenceOf, harmOfUnknown } from './checker.ts';
import { playRound } from './round.ts';
import { CANNOT_AIM, sharedRig } from './testing.ts';

test('the checker counts each copy of a row, and expects an upsert to replace rows by day and id', () => {
  expect(differenceOf(['a', 'b', 'b', 'c'], ['b', 'c', 'c', 'c', 'd'])).toEqual({
    lost: ['b', 'a'],
    doubled: ['c', 'c', 'd'],
  });
  expect(afterLoad('upsert', ['d\t1\told', 'd\t2\told'], ['d\t2\tnew'])).toEqual(['d\t1\told', 'd\t2\tnew']);
});

test('an unknown outcome excuses half a load, but no doubled row, and no old row that an append lost', () => {
  expect(harmOfUnknown('overwrite', ['a', 'b'], ['c', 'd'], ['b', 'c'])).toEqual({ lost: [], doubled: [] });
  expect(harmOfUnknown('append', ['a', 'b'], ['c', 'd'], ['b', 'c', 'c'])).toEqual({ lost: ['a'], doubled: ['c'] });
});

describe.skipIf(CANNOT_AIM)('on three workers', { timeout: 1_200_000 }, () => {
  const rig = sharedRig();

  test('the checker catches a swap that is left out, and one that is repeated', async () => {
    const plants = ['lose', 'double'] as const;
    const { counts, violations } = await playRound(rig(), {
      seed: 1,
      faults: 0,
      plants,
      only: ['partitions', 'slice'],
    });
    expect(counts.get('planted bugs')).toBe(2);
    expect(violations.get('runs reported as succeeded wrongly')).toBe(2);
    expect(violations.get('lost rows')).toBeGreaterThan(0);
    expect(violations.get('doubled or stray rows')).toBeGreaterThan(0);
  });

  test('a short seed of faults loses, doubles and leaves nothing', async () => {
    const story: string[] = [];
    const only = ['slice', 'append', 'upsert', 'export'];
    const tally = await playRound(rig(), { seed: 1, faults: 8, only, say: (line) => story.push(line) });
    for (const line of tally.leftOut) console.warn(`Left out: ${line}`);
    expect(tally.findings, story.join('\n')).toEqual([]);
    expect(tally.faults).toHaveLength(8);
    expect(tally.counts.get('splits')).toBeGreaterThanOrEqual(2 * tally.counts.get('runs that succeeded'));
  });
});
