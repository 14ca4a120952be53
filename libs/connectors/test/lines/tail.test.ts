import {
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  readlinkSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { gzipSync } from 'node:zlib';
import type { Limits } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { tailSchema } from '../../src/tail/config.ts';
import { Follower } from '../../src/tail/follower.ts';
import { liveNamesOf } from '../../src/tail/rotated-names.ts';
import { folderWith } from '../files/support.ts';
import { Tail } from './tails.ts';

function tailOf(...given: ConstructorParameters<typeof Tail>) {
  const tail = new Tail(...given);
  onTestFinished(() => tail.kill());
  return tail;
}

/** It has published the line `a`. */
async function started(options?: Record<string, unknown>) {
  const tail = tailOf({ 'app.log': 'a\n' }, options);
  expect(await tail.batch()).toEqual(['a']);
  return tail;
}

const HEADING = `${'#'.repeat(3000)}\n`;

describe('lines', () => {
  test('a line waits for its end, also in the middle of a character', async () => {
    const bytes = Buffer.from('\ufeffone\r\n\n日本\r\n');
    const tail = tailOf({ 'app.log': bytes.subarray(0, 11) });
    expect(await tail.batch()).toEqual(['one', '']);
    tail.wait();
    expect(await tail.backlog()).toEqual({ rows: 0, bytes: 0 });
    tail.append(bytes.subarray(11));
    expect(await tail.batch()).toEqual(['日本']);
    expect(tail.cursor?.value).toBe(`${tail.at('app.log')}:${bytes.length}`);
  });

  test('a line that is too long is a bad record', async () => {
    const tail = tailOf({ 'app.log': `12345\r\n${'x'.repeat(600_000)}\nend\n` }, { max_line_bytes: 5 });
    expect(await tail.batch()).toEqual(['12345', 'end']);
    expect(tail.rejects).toEqual([expect.stringMatching(/^7: .*longer than max_line_bytes \(5\)/)]);
  });

  test('a limit is shared among the files, and a window reads the same after a rotation', async () => {
    const tail = tailOf({ 'a.log': '1\n2\n3\n4\n5\n', 'b.log': '6\n7\n8\n9\n' }, { path: '*.log' });
    const { read, publish } = await tail.plan({ rows: 4, bytes: 100 });
    expect((await read()).toSorted()).toEqual(['1', '2', '6', '7']);
    tail.append('0\n', 'a.log');
    tail.move('a.log', 'a.log.1');
    writeFileSync(tail.at('b.log'), '');
    expect((await publish()).toSorted()).toEqual(['1', '2', '6', '7']);
    expect((await tail.batch({ rows: 100, bytes: 4 })).toSorted()).toEqual(['3', '8']);
    expect((await tail.batch()).toSorted()).toEqual(['0', '4', '5', '9']);
  });
});

describe('the start', () => {
  test('a path may not exist yet', async () => {
    const tail = tailOf({}, { path: 'logs/app.log', start: 'end' });
    expect(await tail.batch()).toEqual([]);
    await tail.kill();
    mkdirSync(tail.at('logs'));
    tail.append('a\n', 'logs/app.log');
    expect(await tail.batch()).toEqual(['a']);
  });

  test('`end` begins with the half-written line', async () => {
    const tail = tailOf({ 'app.log': 'old\nha' }, { start: 'end' });
    await tail.backlog();
    tail.append('lf\n');
    expect(await tail.batch()).toEqual(['half']);
  });

  test.each([
    ['app.log', ['c']],
    ['app.log*', ['a', 'b', 'c']],
  ])('%s reads what it selects of earlier rotations, and nothing twice', async (path, lines) => {
    const tail = tailOf({ 'app.log.2.gz': gzipSync('a\n'), 'app.log.1': 'b\n', 'app.log': 'c\n' }, { path });
    expect(await tail.batch()).toEqual(lines);
    await tail.kill();
    tail.gzip('app.log.1');
    tail.rotate();
    tail.append('d\n');
    expect(await tail.batch()).toEqual(['d']);
  });

  test('a cursor can be reset to its text, but not into a line', async () => {
    const tail = await started();
    const value = tail.cursor?.value ?? '';
    tail.append('bb\n');
    await tail.batch();
    tail.cursor = { value };
    expect(await tail.batch()).toEqual(['bb']);
    tail.cursor = { value: value.replace(/2$/, '3') };
    await expect(tail.batch()).rejects.toThrow(/not the start of a line/);
    tail.cursor = { value: 'yesterday' };
    await expect(tail.batch()).rejects.toThrow(/not a place/);
  });
});

describe('rotation', () => {
  test('the renamed file is still followed, and its last line needs no end once it is quiet', async () => {
    const tail = await started();
    tail.move('app.log', 'anything');
    tail.append('c\n');
    tail.append('b\nlast', 'anything');
    await tail.kill();
    expect(await tail.batch()).toEqual(['b', 'c']);
    tail.wait();
    expect(await tail.batch()).toEqual(['last']);
    expect(await tail.backlog()).toEqual({ rows: 0, bytes: 0 });
  });

  test('files that were rotated and packed during a stop are read in order', async () => {
    const tail = await started();
    await tail.kill();
    for (const line of ['b', 'c', 'd']) {
      tail.append(`${line}\n`);
      tail.rotate();
      if (line !== 'd') tail.gzip('app.log.1');
    }
    tail.append('e\n');
    expect(await tail.batch()).toEqual(['b', 'c', 'd', 'e']);
  });

  test('a file that is still being packed is not read', async () => {
    const tail = await started();
    tail.append('b\n');
    tail.rotate();
    writeFileSync(tail.at('app.log.1.gz'), gzipSync('a\nb\n').subarray(0, 15));
    expect(await tail.batch()).toEqual(['b']);
    tail.gzip('app.log.1');
    expect(await tail.batch()).toEqual([]);
  });

  test('`rotated` finds files in another folder', async () => {
    const tail = await started({ rotated: 'old/*' });
    await tail.kill();
    mkdirSync(tail.at('old'));
    for (const line of ['b', 'c']) {
      tail.append(`${line}\n`);
      tail.move('app.log', `old/app-${line}`);
    }
    expect(await tail.batch()).toEqual(['b', 'c']);
  });

  test.runIf(process.platform === 'linux')('a deleted file is read to its end, and then let go', async () => {
    const tail = await started();
    const isHeld = () =>
      readdirSync('/proc/self/fd').some((fd) => {
        try {
          return readlinkSync(`/proc/self/fd/${fd}`).startsWith(tail.folder);
        } catch {
          return false;
        }
      });
    const writer = openSync(tail.at('app.log'), 'a');
    tail.remove('app.log');
    await tail.batch();
    writeSync(writer, 'b\nc');
    closeSync(writer);
    expect(await tail.batch()).toEqual(['b']);
    tail.wait();
    expect(isHeld()).toBe(true);
    expect(await tail.batch()).toEqual(['c']);
    await tail.batch();
    expect(isHeld()).toBe(false);
    expect(tail.notes).toEqual([]);
  });

  test('a stop reads only what no restart could', async () => {
    const tail = await started();
    tail.append('b\n');
    tail.remove('app.log');
    tail.append('c\n');
    await (await tail.feed()).drain?.();
    expect(await tail.batch()).toEqual(['b']);
    expect(await tail.backlog()).toEqual({ rows: 0, bytes: 0 });
    await tail.kill();
    expect(await tail.batch()).toEqual(['c']);
  });

  test('a link may be pointed elsewhere, and its target rotated', async () => {
    const tail = tailOf({ 'x/one': 'a\n', 'y/two': 'c\n' });
    symlinkSync('x/one', tail.at('app.log'));
    await tail.batch();
    await tail.kill();
    tail.append('b\n');
    tail.remove('app.log');
    symlinkSync('y/two', tail.at('app.log'));
    expect(await tail.batch()).toEqual(['b', 'c']);
    await tail.kill();
    tail.append('d\n');
    tail.move('y/two', 'y/two.1');
    tail.gzip('y/two.1');
    tail.append('e\n', 'y/two');
    expect(await tail.batch()).toEqual(['d', 'e']);
  });

  test('files with the same bytes are each read', async () => {
    const tail = tailOf({ 'app.log': `${HEADING}a\n`, 'web.log': `${HEADING}a\n` }, { path: '*.log' });
    expect(await tail.batch()).toHaveLength(4);
    await tail.kill();
    for (const text of [HEADING, `${HEADING}b\n`]) {
      tail.rotate();
      tail.append(text);
    }
    expect((await tail.batch()).map((line) => line[0])).toEqual(['#', '#', 'b']);
  });

  test('the cursor does not grow with the rotated files', async () => {
    const tail = await started();
    for (let day = 1; day <= 300; day++) {
      tail.append(`${day}\n`, `app.log.${day}`);
      utimesSync(tail.at(`app.log.${day}`), day, day);
    }
    await tail.backlog();
    tail.wait();
    expect(await tail.batch()).toHaveLength(300);
    await tail.kill();
    expect(await tail.batch()).toEqual([]);
    expect(tail.cursor?.detail).toMatchObject({ files: { length: 101 } });
  });

  test.each([
    ['app.log.1', 'app.log'],
    ['app.log-20260131.gz', 'app.log'],
    ['app.2026-01-31.0.log.gz', 'app.log'],
    ['web-1.log.2', 'web-1.log'],
    ['web-1.log', undefined],
    ['app.log.bak', undefined],
  ])('%s was %s', (name, live) => expect(liveNamesOf(name)[0]).toBe(live));
});

describe('truncation', () => {
  test('the rest comes from the copy, which is not read before the truncation', async () => {
    const tail = await started({ path: 'app.log*' });
    tail.append('b\n');
    tail.copy();
    tail.append('c\n');
    expect(await tail.batch()).toEqual(['b', 'c']);
    await tail.kill();
    tail.truncate();
    tail.append('d\n');
    expect(await tail.batch()).toEqual(['d']);
    await tail.kill();
    tail.append('e\n');
    tail.copy();
    tail.truncate();
    tail.append('longer than before\n');
    expect(await tail.batch()).toEqual(['e', 'longer than before']);
  });

  test('lines that were seen survive a truncation with no copy', async () => {
    const tail = await started();
    for (const line of ['b', 'c']) {
      tail.append(`${line}\n`);
      await tail.backlog();
      tail.truncate();
    }
    tail.append('d\n');
    expect(await tail.batch()).toEqual(['b', 'c', 'd']);
  });

  test('they are seen also while no batch gets as far as the files', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const tail = await started();
    const watch = vi.spyOn(Follower.prototype, 'watch');
    tail.append('b\n');
    vi.advanceTimersToNextTimer();
    await watch.mock.results[0]?.value;
    tail.truncate();
    expect(await tail.batch()).toEqual(['b']);
  });

  test('an inode with other bytes is a new file, even behind the same heading', async () => {
    const tail = tailOf({ 'app.log': `${HEADING}a\n` }, { on_loss: 'continue' });
    await tail.batch();
    await tail.kill();
    writeFileSync(tail.at('app.log'), `${HEADING}b\nc\n`);
    expect((await tail.batch()).map((line) => line[0])).toEqual(['#', 'b', 'c']);
    expect(tail.notes).toEqual([expect.stringMatching(/up to byte 3003, then truncated/)]);
  });

  test('the hole that a writer leaves at its old offset is no part of a line', async () => {
    const tail = tailOf();
    const writer = openSync(tail.at('app.log'), 'w');
    onTestFinished(() => closeSync(writer));
    for (const line of ['a', 'b', 'c']) {
      writeSync(writer, `${line}\n`);
      expect(await tail.batch()).toEqual([line]);
      await tail.kill();
      tail.copy();
      tail.truncate();
    }
  });
});

describe('losses', () => {
  test('lines that are gone stop the stream, until that is accepted', async () => {
    const tail = tailOf({ 'app.log': 'a\nb\n' });
    await tail.batch({ rows: 1, bytes: 100 });
    await tail.kill();
    tail.remove('app.log');
    tail.append('c\n');
    await expect(tail.batch()).rejects.toThrow(/app\.log was read up to byte 2, .* to byte 4 are lost/);
    await tail.kill();
    tail.options['on_loss'] = 'continue';
    expect(await tail.batch()).toEqual(['c']);
    expect(tail.notes).toEqual([expect.stringMatching(/are lost/)]);
  });

  test('so does a rotation that has gone past the file', async () => {
    const tail = await started();
    await tail.kill();
    tail.append('later\n', 'app.log.1');
    tail.remove('app.log');
    await expect(tail.batch()).rejects.toThrow(/Rotation has gone past it/);
  });

  test.each<[string, (tail: Tail) => unknown]>([
    ['truncated', (tail) => tail.truncate()],
    ['moved to an unknown folder', (tail) => tail.move('app.log', 'old/app.log.1')],
  ])('so does a file that is %s during a stop', async (_, lose) => {
    const tail = await started();
    await tail.kill();
    mkdirSync(tail.at('old'));
    tail.append('b\n');
    lose(tail);
    await expect(tail.batch()).rejects.toThrow(/up to byte 2, .* after that byte are lost/);
  });

  test('so does a packing that cannot be read', async () => {
    const tail = await started();
    tail.append('?', 'app.log.1.xz');
    tail.wait();
    await expect(tail.batch()).rejects.toThrow(/app\.log\.1\.xz is packed as xz/);
  });

  test('a truncation between two looks, or the removal of a long retired file, is only noted', async () => {
    const tail = tailOf({ 'a.log': 'a\n', 'b.log': 'b\n' }, { path: '*.log' });
    utimesSync(tail.at('a.log'), 1, 1);
    await tail.batch();
    await tail.kill();
    tail.remove('a.log');
    await tail.batch();
    writeFileSync(tail.at('b.log'), 'c\n');
    expect(await tail.batch()).toEqual(['c']);
    expect(tail.notes).toEqual([expect.stringMatching(/then removed/), expect.stringMatching(/then truncated/)]);
  });
});

describe('machines', () => {
  const limits = {
    checkPath(path: string) {
      if (path.includes('closed')) throw new TidegateError('access_denied', `${path} is closed`, { hint: '' });
    },
  } as Limits;

  test('each has a position of its own', async () => {
    const subjectOf = async (machine?: string) => {
      const tail = tailOf({}, { connection: undefined, path: '/no/such/app.log', machine });
      return (await (await (await tail.feed()).open(tail.context)).describe()).tracking?.cursor?.subject;
    };
    const subjects = [await subjectOf(), await subjectOf('web1'), await subjectOf('web2'), await subjectOf('web2')];
    expect(new Set(subjects).size).toBe(3);
  });

  test("on a server, another host's position is refused", async () => {
    const tail = tailOf({ 'app.log': 'a\n' }, {}, { limits });
    await tail.batch();
    Object.assign(tail.cursor?.detail ?? {}, { host: 'another' });
    await expect(tail.batch()).rejects.toThrow(/in the files of another/);
  });

  test("a link cannot leave the connection's root or the operator's", async () => {
    for (const [target, message] of [
      [`${folderWith({ secret: 'a\n' })}/secret`, /leads out/],
      ['closed', /is closed/],
    ] as const) {
      const tail = tailOf({ closed: 'a\n' }, {}, { limits });
      symlinkSync(target, tail.at('app.log'));
      await expect(tail.batch()).rejects.toThrow(message);
    }
    for (const options of [{ path: '../x' }, { path: 'x', rotated: '/etc/*' }, { path: 'x', connection: 's3://b1/x' }])
      expect(tailSchema.safeParse({ connection: '/logs', ...options }).success).toBe(false);
  });
});
