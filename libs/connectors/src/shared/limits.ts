import { readFile, realpath } from 'node:fs/promises';
import type { Agent } from 'node:http';
import type { LookupFunction } from 'node:net';
import { basename, dirname, join, resolve } from 'node:path';
import type { Duplex } from 'node:stream';
import { guardedLookup, type Limits } from '@tidegate/engine/contract';
import { messageOf, TidegateError } from '@tidegate/job';

const refusals = new WeakSet<Error>();

/** Whether a guard said no. Unlike a server's refusal, that is no reason to try another way. */
export const isGuardRefusal = (error: unknown): error is TidegateError =>
  error instanceof TidegateError && refusals.has(error);

function ask(guard: () => void): void {
  try {
    guard();
  } catch (error) {
    if (error instanceof Error) refusals.add(error);
    throw error;
  }
}

export async function inSession<T>(
  limits: Limits | undefined,
  signal: AbortSignal | undefined,
  work: () => Promise<T>,
): Promise<T> {
  const release = await limits?.session(signal);
  try {
    return await work();
  } finally {
    await release?.();
  }
}

export function socketGuard(limits: Limits | undefined, host: string, port: number): { lookup?: LookupFunction } {
  return guardedLookup(host, port, limits && ((address) => ask(() => limits.checkAddress(address, port))));
}

/** Guards each socket that the agent opens, wherever a request or a redirect points. */
export function guardAgent(agent: Agent, limits: Limits | undefined): Agent {
  if (!limits) return agent;
  const connect = agent.createConnection.bind(agent);
  agent.createConnection = (options, done) => {
    try {
      return connect({ ...options, ...socketGuard(limits, options.host ?? 'localhost', Number(options.port)) }, done);
    } catch (error) {
      // Node takes an error without a socket, which its types do not say.
      (done as (error: unknown, socket?: Duplex) => void)(error);
      return undefined;
    }
  };
  return agent;
}

/** The path with its links resolved, as far as it can be followed. */
export async function realPathOf(path: string): Promise<string> {
  const absolute = resolve(path);
  return realpath(absolute).catch(async (error: unknown) => {
    // The system can still open a path whose resolved form is too long, so that must not pass for a missing one.
    const isDeadEnd = /^E(NOENT|NOTDIR|ACCES|LOOP)$/.test((error as NodeJS.ErrnoException).code ?? '');
    if (!isDeadEnd) throw error;
    return join(await realPathOf(dirname(absolute)), basename(absolute));
  });
}

/** Throws if a local path is closed, and otherwise returns the path to open. */
export type PathGuard = (path: string) => Promise<string>;

/** With a `root`, all that lies outside it is closed too. */
export function pathGuard(limits: Limits | undefined, root?: string): PathGuard | undefined {
  if (!limits && root === undefined) return undefined;
  let realRoot: Promise<string> | undefined;
  return async (path) => {
    const real = await realPathOf(path);
    const folder = root === undefined ? '/' : await (realRoot ??= realPathOf(root));
    ask(() => {
      limits?.checkPath(real);
      if (join(real, '/').startsWith(join(folder, '/'))) return;
      throw new TidegateError('access_denied', `${path} is a link that leads out of the connection's root.`, {
        hint: 'Replace the link with the files, or use a connection whose root holds them.',
      });
    });
    return real;
  };
}

/** The text of a PEM file that a connection names. */
export async function readPem(
  option: 'ca_file' | 'cert_file' | 'key_file',
  path: string | undefined,
  limits: Limits | undefined,
): Promise<string | undefined> {
  if (path === undefined) return undefined;
  try {
    return await readFile((await pathGuard(limits)?.(path)) ?? path, 'utf8');
  } catch (error) {
    if (isGuardRefusal(error)) throw error;
    const content =
      option === 'ca_file' ? 'the certificate of the server or of its authority' : "the client's certificate or key";
    throw new TidegateError('bad_job', `Cannot read ${option}: ${messageOf(error)}`, {
      hint: `Name a PEM file that holds ${content}.`,
    });
  }
}

export const readAuthorities = (
  { ca_file }: { ca_file?: string },
  limits: Limits | undefined,
): Promise<string | undefined> => readPem('ca_file', ca_file, limits);
