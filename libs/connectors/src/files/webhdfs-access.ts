import { posix } from 'node:path';
import { TidegateError } from '@tidegate/job';
import * as z from 'zod';
import type { AccessControl } from './types.ts';
import type { WebHdfsClient } from './webhdfs-client.ts';
import { bodyOf } from './webhdfs-errors.ts';

const statusSchema = z.object({
  FileStatus: z.object({ permission: z.string(), group: z.string(), aclBit: z.boolean().optional() }),
});
const aclSchema = z.object({ AclStatus: z.object({ entries: z.array(z.string()) }) });

const STICKY = 0o1000;

export function webHdfsAccess({ onActive, json }: WebHdfsClient, signal: AbortSignal): AccessControl {
  const statusOf = async (path: string): Promise<z.output<typeof statusSchema>['FileStatus']> =>
    (await json({ method: 'GET', path, query: { op: 'GETFILESTATUS' }, signal }, statusSchema)).FileStatus;
  const change = (path: string, query: Record<string, string>): Promise<string> =>
    onActive({ method: 'PUT', path, query, signal }, bodyOf);

  /** Only an owner or a superuser may set a permission, even the one that is there. */
  const requireOwning = async (path: string): Promise<string> =>
    change(path, { op: 'SETPERMISSION', permission: (await statusOf(path)).permission });

  async function requireWritable(folder: string): Promise<void> {
    const query = { op: 'CHECKACCESS', fsaction: 'rwx' };
    await onActive({ method: 'GET', path: folder, query, signal }, bodyOf).catch((error: unknown) => {
      // Some gateways do not know this call.
      if (!(error instanceof TidegateError) || error.code !== 'source_failed' || error.transient) throw error;
    });
  }

  return {
    async accessOf(path) {
      const { permission, group, aclBit } = await statusOf(path);
      if (!aclBit) return { permission, group, acl: [] };
      const { AclStatus } = await json({ method: 'GET', path, query: { op: 'GETACLSTATUS' }, signal }, aclSchema);
      return { permission, group, acl: AclStatus.entries };
    },
    async setAccess(path, { permission, group, acl }) {
      const now = await statusOf(path);
      if (now.group !== group) await change(path, { op: 'SETOWNER', group });
      if (now.aclBit) await change(path, { op: 'REMOVEACL' });
      if (acl.length > 0) await change(path, { op: 'MODIFYACLENTRIES', aclspec: acl.join(',') });
      await change(path, { op: 'SETPERMISSION', permission });
    },
    requireWritable,
    async requireMovable(folder, names) {
      await requireWritable(folder);
      if (!(Number.parseInt((await statusOf(folder)).permission, 8) & STICKY)) return;
      for (const name of names) await requireOwning(posix.join(folder, name)).catch(() => requireOwning(folder));
    },
  };
}
