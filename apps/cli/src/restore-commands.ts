import { open, rename, rm, type FileHandle } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { messageOf, TidegateError } from '@tidegate/job';
import type { HeldTask } from '@tidegate/server';
import { renderTable } from './output/text.ts';
import { withServer, type DataFlags } from './server-commands.ts';

export interface ReleaseFlags extends DataFlags {
  targetsChecked?: boolean;
}

const STANDARD_STREAM = '-';

function fileError(file: string, cause: unknown): unknown {
  if (cause instanceof TidegateError || !(cause instanceof Error && 'syscall' in cause)) return cause;
  return new TidegateError('bad_usage', `${file} cannot be used: ${messageOf(cause)}`, {
    hint: 'Check the path, its rights and the space on its disk.',
  });
}

/** A backup that fails must not replace, or look like, a whole one. */
async function writeWhole<T>(file: string, write: (output: Writable) => Promise<T>): Promise<T> {
  const draft = `${file}.${process.pid}.part`;
  let handle: FileHandle | undefined;
  try {
    handle = await open(draft, 'wx', 0o600);
    const result = await write(handle.createWriteStream({ flush: true }));
    await rename(draft, file);
    return result;
  } catch (error) {
    if (handle) await rm(draft, { force: true });
    throw fileError(file, error);
  }
}

export function backupCommand(file: string, flags: DataFlags): Promise<number> {
  return withServer(flags, async ({ backUp }, environment) => {
    const { takenAt } = await (file === STANDARD_STREAM
      ? backUp(environment, process.stdout)
      : writeWhole(file, (output) => backUp(environment, output)));
    process.stderr.write(`Saved the database as it was at ${takenAt}. The keys are not in the backup.\n`);
  });
}

export function restoreCommand(file: string, flags: DataFlags): Promise<number> {
  return withServer(flags, async ({ restore }, environment) => {
    const handle =
      file === STANDARD_STREAM
        ? undefined
        : await open(file).catch((error: unknown) => Promise.reject(fileError(file, error)));
    const { takenAt } = await restore(environment, handle?.createReadStream() ?? process.stdin);
    process.stdout.write(
      `Restored the database as it was at ${takenAt}.\nIts tasks are held: see \`tidegate held\` and \`tidegate release\`.\n`,
    );
  });
}

const pendingText = ([first, ...later]: readonly string[]): string =>
  later.length === 0 ? (first ?? '') : `${later.length + 1} runs, ${first} to ${later.at(-1)}`;

function printHeld(tasks: readonly HeldTask[]): void {
  const rows = tasks.map(({ name, appends, unfinished, pending, cursors }) => [
    name,
    [...(appends ? ['appends'] : []), ...unfinished.map((target) => `was publishing to ${target}`)].join('; ') ||
      'none',
    pendingText(pending),
    cursors.join('; '),
  ]);
  process.stdout.write(
    rows.length === 0
      ? 'No task is held.\n'
      : renderTable(process.stdout, ['held task', 'risk', 'will load', 'goes on from'], rows),
  );
}

export function heldCommand(flags: DataFlags, options?: { all: boolean }): Promise<number> {
  return withServer(flags, async ({ held }, environment) => printHeld(await held(environment, options)));
}

export function releaseCommand(names: string[], flags: ReleaseFlags): Promise<number> {
  return withServer(flags, async ({ release }, environment) => {
    const { released, left } = await release(environment, names, flags.targetsChecked ?? false);
    process.stdout.write(`Tasks released: ${released.length}.\n`);
    printHeld(left);
  });
}
