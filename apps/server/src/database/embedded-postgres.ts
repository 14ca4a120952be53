import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chown, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { messageOf, TidegateError } from '@tidegate/job';
import pg from 'pg';
import { log } from '../log.ts';
import { account, disownLockFile, preparePostgresHome } from './postgres-folder.ts';
import { postgresPrograms } from './postgres-programs.ts';

const USER = 'tidegate';
const START_TRIES = 5;
/** Recovery after a crash can take long, also when another process began it. */
const START_SECONDS = 600;

export interface Postgres {
  url: string;
  /** Starts it again if it has crashed. */
  revive(): Promise<void>;
  /** Call it last. A database that other processes still use stays up. */
  release(): Promise<void>;
}

async function run(programs: string, name: string, ...args: string[]): Promise<void> {
  await promisify(execFile)(join(programs, name), args, { ...account, cwd: '/', env: { PATH: process.env['PATH'] } });
}

async function initialize(programs: string, home: string): Promise<void> {
  const draft = await mkdtemp(`${home}-`);
  const passwordFile = join(draft, 'password');
  await writeFile(passwordFile, randomBytes(24).toString('hex'), { mode: 0o600, flush: true });
  if (account) for (const path of [draft, passwordFile]) await chown(path, account.uid, account.gid);
  await run(
    programs,
    'initdb',
    '-D',
    join(draft, 'data'),
    '-U',
    USER,
    '--pwfile',
    passwordFile,
    '-A',
    'scram-sha-256',
    '-E',
    'UTF8',
    '--locale=C',
  ).catch(async (cause: unknown) => {
    await rm(draft, { recursive: true });
    throw new TidegateError('connection_failed', `Postgres could not be set up: ${messageOf(cause).trim()}`, {
      hint: 'Mend what the message names, or set DATABASE_URL.',
    });
  });
  // Another process may have been quicker.
  await rename(draft, home).catch(() => rm(draft, { recursive: true }));
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

/** The port of the last start, at which processes that outlived a crash still look for it, unless that has failed. */
async function lastPort(home: string, failures: number): Promise<string | number> {
  const options = await readFile(join(home, 'data', 'postmaster.opts'), 'utf8').catch(() => '');
  return (failures === 0 && /"-p" "(\d+)"/.exec(options)?.[1]) || freePort();
}

/** Starts the server unless it is up, as after a killed process or beside a living one, and returns its port. */
async function start(programs: string, home: string, wantedPort?: string): Promise<string> {
  const data = join(home, 'data');
  let failure: unknown;
  for (let failures = 0, waits = 0; failures < START_TRIES && waits < START_SECONDS; waits++) {
    try {
      await disownLockFile(join(data, 'postmaster.pid'));
      await run(programs, 'pg_ctl', 'status', '-D', data).catch(async () => {
        const options = `-p ${wantedPort ?? (await lastPort(home, failures))} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c max_connections=200`;
        await run(
          programs,
          'pg_ctl',
          'start',
          '-w',
          '-t',
          String(START_SECONDS),
          '-D',
          data,
          '-l',
          join(home, 'log'),
          '-o',
          options,
        );
      });
      const [, , , port, , , , status] = (await readFile(join(data, 'postmaster.pid'), 'utf8')).split('\n');
      if (port && status?.trim() === 'ready') return port;
      failure = `it is ${status?.trim()}`;
    } catch (error) {
      failure = error;
      failures++;
    }
    await sleep(1000);
  }
  throw new TidegateError('connection_failed', `Postgres did not start: ${messageOf(failure).trim()}`, {
    hint: `See ${join(home, 'log')}.`,
  });
}

async function hasOtherClients(url: string): Promise<boolean> {
  const client = new pg.Client(url);
  await client.connect();
  const { rowCount } = await client
    .query("SELECT FROM pg_stat_activity WHERE application_name = 'tidegate-locks'")
    .finally(() => client.end());
  return rowCount !== 0;
}

/** A real Postgres in the data folder, on loopback and behind a random password. */
export async function embeddedPostgres(dataFolder: string): Promise<Postgres> {
  const home = await preparePostgresHome(dataFolder);
  const version = existsSync(home) ? Number(await readFile(join(home, 'data', 'PG_VERSION'), 'utf8')) : undefined;
  const programs = await postgresPrograms(dataFolder, version);
  if (version === undefined) await initialize(programs, home);
  const port = await start(programs, home);
  const url = `postgres://${USER}:${await readFile(join(home, 'password'), 'utf8')}@127.0.0.1:${port}/postgres`;
  return {
    url,
    async revive() {
      await start(programs, home, port);
    },
    async release() {
      try {
        if (!(await hasOtherClients(url)))
          await run(programs, 'pg_ctl', 'stop', '-m', 'fast', '-D', join(home, 'data'));
      } catch (err) {
        // Another process that ends at the same moment may have stopped it.
        log.warn({ err }, 'Postgres was not stopped by this process');
      }
    },
  };
}
