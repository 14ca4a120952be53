import { closeSync, existsSync, openSync, writeSync } from 'node:fs';
import fc from 'fast-check';
import { expect } from 'vitest';
import { NO_LIMIT } from './support.ts';
import { Tail } from './tails.ts';

const STEPS = [
  'line',
  'line',
  'line',
  'half',
  'rename',
  'renameLate',
  'copyTruncate',
  'copyPollTruncate',
  'gzip',
  'delete',
  'truncate',
  'poll',
  'batch',
  'smallBatch',
  'failedBatch',
  'kill',
  'kill',
  'wait',
] as const;

const scenario = fc.record({
  steps: fc.array(fc.constantFrom(...STEPS), { minLength: 10, maxLength: 40, size: 'max' }),
  path: fc.constantFrom('app.log', 'app.log*'),
  heading: fc.constantFrom('', 'started', '#'.repeat(1500)),
  appends: fc.boolean(),
});

/** A writer, its rotations and a stream that is killed, in any order. */
async function play({ steps, path, heading, appends }: typeof scenario extends fc.Arbitrary<infer T> ? T : never) {
  const tail = new Tail({}, { path });
  const written: string[] = [];
  let writer = openSync(tail.at('app.log'), appends ? 'a' : 'w');
  let rest = Buffer.alloc(0);
  function line(cut = Infinity) {
    written.push(`${written.length} 行`);
    const bytes = Buffer.from(`${written.at(-1)}\n`);
    writeSync(writer, Buffer.concat([rest, bytes.subarray(0, cut)]));
    rest = bytes.subarray(cut);
  }
  function begin() {
    if (heading) writeSync(writer, `${heading}\n`);
    if (heading) written.push(heading);
    line();
  }
  function reopen() {
    closeSync(writer);
    writer = openSync(tail.at('app.log'), appends ? 'a' : 'w');
    begin();
  }
  const actions: Record<(typeof STEPS)[number], () => unknown> = {
    line: () => line(),
    half: () => line(-2),
    rename: () => (line(), tail.rotate(), reopen()),
    renameLate: async () => (tail.rotate(), await tail.batch(), line(), reopen()),
    copyTruncate: () => (line(), tail.copy(), tail.truncate(), begin()),
    async copyPollTruncate() {
      await tail.batch();
      line();
      tail.copy();
      line();
      await tail.batch();
      tail.truncate();
      begin();
    },
    gzip: () => existsSync(tail.at('app.log.1')) && tail.gzip('app.log.1'),
    // With these two, the lines are only in the stream's hands until it has published them.
    delete: async () => (await tail.backlog(), tail.remove('app.log'), line(), reopen(), tail.batch()),
    truncate: async () => (line(), await tail.backlog(), tail.truncate(), begin(), tail.batch()),
    poll: () => tail.backlog(),
    batch: () => tail.batch(),
    smallBatch: () => tail.batch({ rows: 1, bytes: NO_LIMIT.bytes }),
    failedBatch: async () => (await tail.plan()).read(),
    kill: () => tail.kill(),
    // The clock goes back afterwards, or files that are written later would look quiet at once.
    wait: async () => (tail.wait(), await tail.batch(), (tail.skippedMs = 0)),
  };
  try {
    begin();
    await tail.batch();
    for (const step of steps) await actions[step]();
    line();
    await tail.batch();
    expect(tail.published.map((text) => text.slice(0, 9)).toSorted()).toEqual(
      written.map((text) => text.slice(0, 9)).toSorted(),
    );
  } finally {
    closeSync(writer);
    await tail.kill();
  }
}

export const checkRotations = (seed: number, numRuns: number) =>
  fc.assert(fc.asyncProperty(scenario, play), { seed, numRuns, endOnFailure: true });
