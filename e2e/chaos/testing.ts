import { afterAll, beforeAll } from 'vitest';
import { startRig, type Rig } from './rig.ts';

/** Only Linux tells which worker a connection belongs to. */
export const CANNOT_AIM = process.platform !== 'linux';

/** A rig on the shared Hive, for one test file. */
export function sharedRig(): () => Rig {
  const closers: (() => unknown)[] = [];
  let rig: Rig;
  beforeAll(async () => {
    rig = await startRig(false, closers);
  });
  afterAll(async () => {
    for (const close of closers.toReversed()) await close();
  });
  return () => rig;
}
