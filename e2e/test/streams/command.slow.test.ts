import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { readdirSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import type { RunReport } from '@tidegate/job';
import { expect, onTestFinished, test } from 'vitest';
import { cli, jobFile, newFolder, startCli } from '../harness.ts';

const fakeStream = { type: 'fakestream', content: ['a,b'], rate: 20 };

/** `lines` resolves once stdout has so many more. */
function start(args: string[], env?: Record<string, string>) {
  const { child, ended } = startCli(args, env);
  onTestFinished(() => void child.kill('SIGKILL'));
  return { child, ended, lines: (count: number) => linesOf(child, count) };
}

function linesOf({ stdout }: ChildProcessWithoutNullStreams, count: number) {
  let left = count;
  return new Promise<void>((resolve) =>
    stdout.on('data', (chunk) => (left -= String(chunk).split('\n').length - 1) <= 0 && resolve()),
  );
}

function folderJob() {
  const [path, state] = [join(newFolder(), 'out'), newFolder()];
  const sinks = [{ type: 'file', path, format: 'json', mode: 'append' }];
  const file = jobFile({ stream: { every: '1s' }, sources: [{ ...fakeStream, metadata: { at: 'offset' } }], sinks });
  const offsets = () =>
    readdirSync(path)
      .filter((name) => name.startsWith('part'))
      .flatMap((name) => readFileSync(join(path, name), 'utf8').trim().split('\n'))
      .map((line) => (JSON.parse(line) as { at: number }).at)
      .toSorted((a, b) => a - b);
  const position = async (...flags: string[]) => {
    const { stdout } = await cli(['cursor', file, '--state', state, '--json', ...flags]);
    return (JSON.parse(stdout) as { cursors: { value: string }[] }).cursors[0]?.value;
  };
  const expectEachOnce = async () => expect(offsets()).toEqual([...Array(Number(await position())).keys()]);
  return { args: [file, '--state', state], state, position, expectEachOnce };
}

test('a stream shows its rows batch by batch, and a signal stops it cleanly', async () => {
  const transforms = [{ type: 'sql', query: "select split(raw_message, ',')[1] as second from input" }];
  const sinks = [{ type: 'stdout', format: 'json' }];
  const { child, ended, lines } = start([
    'run',
    jobFile({ stream: { every: '1s' }, sources: [fakeStream], transforms, sinks }),
  ]);
  await lines(1);
  await lines(30);
  child.kill('SIGINT');
  const { code, stdout, stderr } = await ended;
  expect([code, new Set(stdout.trim().split('\n'))]).toEqual([0, new Set(['{"second":"b"}'])]);
  expect(stderr).toMatch(/Z {2}\d+ rows {2}0 rejects {2}at \d+ {2}lag \d+ records? {2}[\d.]+ s\n[^]*Stopped after/);
});

test('a killed stream goes on where it was, alone, and its position can be shown and moved', async () => {
  const { args, position, expectEachOnce } = folderJob();
  const env = { TMPDIR: newFolder() };
  expect((await cli(['plan', ...args])).stdout).toMatch(/A batch is cut every 1 s[^]*Exactly once/);
  const killed = start(['run', ...args], env);
  await killed.lines(2);
  const second = await cli(['run', ...args]);
  expect([second.code, second.stderr]).toEqual([
    2,
    expect.stringContaining(`running already, as process ${killed.child.pid}`),
  ]);
  killed.child.kill('SIGKILL');
  await killed.ended;

  const next = start(['run', ...args, '--json'], env);
  await next.lines(2);
  next.child.kill('SIGTERM');
  const { code, stdout } = await next.ended;
  const reports = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as RunReport);
  expect([code, reports.at(-1)?.cursors?.[0]?.to, readdirSync(env.TMPDIR)]).toEqual([0, await position(), []]);
  await expectEachOnce();
  expect([await position('--to', '7'), await position('--reset')]).toEqual(['7', undefined]);
});

test('a paused process that was replaced ends when it wakes', async () => {
  const { args, state, expectEachOnce } = folderJob();
  const paused = start(['run', ...args]);
  await paused.lines(2);
  paused.child.kill('SIGSTOP');
  for (const name of readdirSync(join(state, 'alive'))) utimesSync(join(state, 'alive', name), 0, 0);
  const next = start(['run', ...args]);
  await next.lines(2);
  paused.child.kill('SIGCONT');
  expect(await paused.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('took it for dead') as string });
  await next.lines(1);
  next.child.kill('SIGTERM');
  expect((await next.ended).code).toBe(0);
  await expectEachOnce();
});
