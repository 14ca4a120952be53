import { readFile, realpath, stat } from 'node:fs/promises';
import type { RunContext } from '@tidegate/engine/contract';
import { messageOf, TidegateError } from '@tidegate/job';

const MAX_BYTES = 16_000_000;

export interface ExportFile {
  /** With its links resolved. */
  path: string;
  bytes: number;
  modified: number;
}

export async function findFile(written: string, { limits }: RunContext): Promise<ExportFile> {
  const path = await realpath(written).catch((cause: unknown) => {
    throw new TidegateError('not_found', `cannot open ${written}: ${messageOf(cause)}`, {
      hint: 'Check `path`.',
      cause,
    });
  });
  limits?.checkPath(path);
  const { size, mtimeMs } = await stat(path);
  if (size > MAX_BYTES)
    throw new TidegateError('unsupported', `${written} is larger than 16 MB`, { hint: 'Export it in parts.' });
  return { path, bytes: size, modified: mtimeMs };
}

export const badExport = (problem: string): TidegateError =>
  new TidegateError('bad_data', problem, { hint: 'Export the file again, or mend `columns`.' });

/** The lines of rows, and how many the file says that it has. */
export async function readLines(path: string, context: RunContext): Promise<{ lines: string[]; total: number }> {
  const release = await context.limits?.session(context.signal);
  const bytes = await readFile(path, { signal: context.signal }).finally(() => release?.());
  const text = bytes.toString();
  if (!bytes.equals(Buffer.from(text))) throw badExport(`${path} is not UTF-8`);
  const lines = text.trimEnd().split(/\r?\n/);
  const total = /^TOTAL (\d{1,9})$/.exec(lines.pop() ?? '')?.[1];
  if (total === undefined) throw badExport(`${path} does not end in a line such as TOTAL 3`);
  return { lines, total: Number(total) };
}
