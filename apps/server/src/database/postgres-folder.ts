import { constants, existsSync } from 'node:fs';
import { access, chmod, mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf, TidegateError } from '@tidegate/job';

const NOBODY = 65_534;
/** Above the greatest id that Linux hands out. */
const NO_PROCESS = String(2 ** 22 + 1);

/** Postgres refuses to run as root. */
export const account = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;

async function openToAccount(dataFolder: string): Promise<void> {
  await chmod(dataFolder, (await stat(dataFolder)).mode | 0o011);
  for (let folder = dirname(dataFolder); folder !== dirname(folder); folder = dirname(folder)) {
    if (((await stat(folder)).mode & 0o001) !== 0) continue;
    throw new TidegateError('bad_usage', `Postgres cannot run as root, and ${folder} is closed to other accounts`, {
      hint: 'Name a data folder outside it with --data, run as an ordinary user, or set DATABASE_URL.',
    });
  }
}

/** Makes the data folder fit for Postgres's account, and returns where Postgres lives in it. */
export async function preparePostgresHome(dataFolder: string): Promise<string> {
  const home = join(dataFolder, 'postgres');
  try {
    await mkdir(dirname(dataFolder), { recursive: true });
    await mkdir(dataFolder, { recursive: true, mode: 0o700 });
    await access(dataFolder, constants.W_OK | constants.X_OK);
  } catch (cause) {
    throw new TidegateError('bad_usage', `the data folder cannot be written: ${messageOf(cause)}`, {
      hint: 'Run the command as its owner, or name another with --data.',
    });
  }
  const owner = existsSync(home) ? (await stat(home)).uid : undefined;
  if (owner !== undefined && owner !== (account?.uid ?? process.getuid?.() ?? owner)) {
    throw new TidegateError('bad_usage', `the Postgres in ${dataFolder} belongs to the account with id ${owner}`, {
      hint: `Run the command as that account: sudo -u '#${owner}' tidegate …`,
    });
  }
  if (account) await openToAccount(dataFolder);
  return home;
}

/**
 * After a reboot, and in a restarted container, another process may have the id in a dead Postgres's lock file, and
 * pg_ctl would take it for the server. The other lines stay: by them Postgres finds its children that still run.
 */
export async function disownLockFile(path: string): Promise<void> {
  const read = (file: string): Promise<string> => readFile(file, 'utf8').catch(() => '');
  const lock = await read(path);
  const pid = /^\d+/.exec(lock)?.[0];
  const holder = pid ? await read(`/proc/${pid}/stat`) : '';
  if (holder && !/postgres.*\) [^Z]/.test(holder) && lock === (await read(path)))
    await writeFile(path, lock.replace(/^\d+/, NO_PROCESS), { flag: 'r+' });
}
