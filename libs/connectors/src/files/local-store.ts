import {
  access,
  chmod,
  chown,
  constants,
  copyFile,
  lstat,
  mkdir,
  open,
  readdir,
  rename,
  rm,
  rmdir,
  stat,
} from 'node:fs/promises';
import { posix } from 'node:path';
import { messageOf, TidegateError } from '@tidegate/job';
import { isGuardRefusal, type PathGuard } from '../shared/limits.ts';
import { alreadyThere, storedWrongly } from './errors.ts';
import { holdsSameBytes } from './same-bytes.ts';
import type { FileEntry, WritableStore } from './types.ts';

const codeOf = (error: unknown): unknown => (error instanceof Error && 'code' in error ? error.code : undefined);
export const isMissing = (error: unknown): boolean => codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR';

export async function explained<T>(path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    if (isGuardRefusal(cause) || cause instanceof TidegateError) throw cause;
    if (isMissing(cause)) {
      throw new TidegateError('not_found', `${path} does not exist.`, { hint: 'Check the path.', cause });
    }
    const isDenied = codeOf(cause) === 'EACCES' || codeOf(cause) === 'EPERM';
    throw new TidegateError(isDenied ? 'access_denied' : 'source_failed', `Cannot use ${path}: ${messageOf(cause)}`, {
      hint: isDenied ? 'Give this account access to it.' : 'Check the path and its disk.',
      cause,
    });
  }
}

async function entryAt(path: string, inspect = stat): Promise<FileEntry | undefined> {
  try {
    const found = await inspect(path);
    return { path, isFolder: found.isDirectory(), bytes: found.size, modifiedAt: Math.floor(found.mtimeMs) };
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

export function localStore(guard: PathGuard = (path) => Promise.resolve(path)): WritableStore {
  const guarded = <T>(path: string, work: (real: string) => Promise<T>): Promise<T> =>
    explained(path, async () => work(await guard(path)));

  async function childAt(path: string): Promise<FileEntry | undefined> {
    try {
      await guard(path);
    } catch (refusal) {
      if (!isGuardRefusal(refusal)) throw refusal;
      return { path, isFolder: false, bytes: 0, modifiedAt: 0, refusal };
    }
    // A broken link stays in the list, so that reading it fails and its rows are not passed over.
    return (await entryAt(path)) ?? entryAt(path, lstat);
  }

  const store: WritableStore = {
    identity: 'file://',
    isLocal: true,
    list: (path) =>
      guarded(path, async (real) => {
        const entry = await entryAt(path);
        if (!entry?.isFolder) return entry && [entry];
        const entries = await Promise.all((await readdir(real)).map((name) => childAt(posix.join(path, name))));
        return entries.filter((child) => child !== undefined);
      }),
    read: (path, range) =>
      guarded(path, async (real) =>
        (await open(real)).createReadStream({
          highWaterMark: 2 ** 20,
          ...(range && { start: range.offset, end: range.offset + range.length - 1 }),
        }),
      ),
    async makeFolder(path, permission) {
      await guarded(path, (real) => mkdir(real, { recursive: true, mode: permission }));
    },
    // A link is removed, and not what it leads to.
    remove: (path) => guarded(path, () => rm(path, { recursive: true, force: true })),
    removeIfEmpty: (path) => guarded(path, () => rmdir(path).catch(() => {})),
    permissionOf: (path) =>
      guarded(path, async (real) =>
        (await entryAt(real)) ? ((await stat(real)).mode & 0o777).toString(8) : undefined,
      ),
    accessOf: (path) =>
      guarded(path, async (real) => {
        const { mode, gid } = await stat(real);
        return { permission: (mode & 0o7777).toString(8), group: String(gid), acl: [] };
      }),
    setAccess: (path, { permission, group }) =>
      guarded(path, async (real) => {
        await chown(real, -1, Number(group));
        await chmod(real, permission);
      }),
    requireWritable: (folder) => guarded(folder, (real) => access(real, constants.W_OK | constants.X_OK)),
    requireMovable: (folder) => store.requireWritable(folder),
    upload: (localPath, path, permission) =>
      guarded(path, async (real) => {
        await mkdir(posix.dirname(real), { recursive: true });
        await copyFile(localPath, real);
        // The old files are given up for these, so they must outlast a power cut.
        const stored = await open(real, 'r+');
        await stored.sync().finally(() => stored.close());
        await chmod(real, permission);
        if (!(await holdsSameBytes(store, path, localPath))) throw storedWrongly(path);
      }),
    rename: (from, to) =>
      guarded(from, async (real) => {
        const target = await guard(to);
        if (await entryAt(target, lstat)) throw alreadyThere(to);
        await rename(real, target);
      }),
  };
  return store;
}
