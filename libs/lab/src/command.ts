import { execFile } from 'node:child_process';
import { basename } from 'node:path';
import { LabError } from './errors.ts';
import { lastLines } from './files.ts';

export interface Command {
  program: string;
  args: string[];
  /** Added to this process's environment; `undefined` removes a variable. */
  env?: NodeJS.ProcessEnv;
  /** Whom it runs as, if not this process's user. */
  account?: { uid: number; gid: number };
}

export const withEnv = (command: Command, env: NodeJS.ProcessEnv): Command => ({
  ...command,
  env: { ...command.env, ...env },
});

export function printedBy(
  { program, args, env, account }: Command,
  cwd?: string,
): Promise<{ stdout: string; stderr: string }> {
  return new Promise((resolve, reject) => {
    const options = { ...account, cwd, env: { ...process.env, ...env }, maxBuffer: 64 * 1024 * 1024 };
    execFile(program, args, options, (error, stdout, stderr) => {
      if (error) reject(new LabError(`${basename(program)} failed: ${lastLines(stdout + stderr) || error.message}`));
      else resolve({ stdout, stderr });
    });
  });
}

/** Runs a command to its end and returns what it printed. */
export async function run(command: Command, cwd?: string): Promise<string> {
  const { stdout, stderr } = await printedBy(command, cwd);
  return stdout + stderr;
}

/** What a command printed, or nothing if it is missing or fails. */
export function outputOf(program: string, ...args: string[]): Promise<string> {
  return run({ program, args }).catch(() => '');
}
