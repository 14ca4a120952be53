import { stat } from 'node:fs/promises';
import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { messageOf, TidegateError } from '@tidegate/job';
import * as z from 'zod';
import { alreadyThere, storedWrongly, undefinedIfMissing } from './errors.ts';
import { ChecksummedFile } from './hdfs-checksum.ts';
import { lentBody } from './lent-body.ts';
import { holdsSameBytes } from './same-bytes.ts';
import type { ByteRange, FileEntry, WritableStore } from './types.ts';
import { webHdfsAccess } from './webhdfs-access.ts';
import { webHdfsClient } from './webhdfs-client.ts';
import { bodyOf, parseJson } from './webhdfs-errors.ts';
import type { Call, WebHdfsOptions } from './webhdfs-sender.ts';

const listingSchema = z.object({
  FileStatuses: z.object({
    FileStatus: z.array(
      z.object({ pathSuffix: z.string(), type: z.string(), length: z.number(), modificationTime: z.number() }),
    ),
  }),
});
const statusSchema = z.object({ FileStatus: z.object({ length: z.number(), permission: z.string() }) });
const checksumSchema = z.object({ FileChecksum: z.object({ algorithm: z.string(), bytes: z.string() }) });
const blocksSchema = z.object({ LocatedBlocks: z.object({ isUnderConstruction: z.boolean() }) });
const outcomeSchema = z.object({ boolean: z.boolean() });

export function webHdfsStore(options: WebHdfsOptions, signal: AbortSignal): WritableStore {
  const { nameNodes, tls = false } = options;
  const client = webHdfsClient(options, signal);
  const { onActive, json, probe } = client;

  async function list(path: string, cancel?: AbortSignal): Promise<FileEntry[] | undefined> {
    const call: Call = { method: 'GET', path, query: { op: 'LISTSTATUS' }, signal: cancel };
    const listing = await json(call, listingSchema).catch(undefinedIfMissing);
    return listing?.FileStatuses.FileStatus.map((status) => ({
      path: posix.join(path, status.pathSuffix),
      isFolder: status.type === 'DIRECTORY',
      bytes: status.length,
      modifiedAt: status.modificationTime,
    }));
  }

  async function statusOf(path: string): Promise<z.output<typeof statusSchema>['FileStatus'] | undefined> {
    const call: Call = { method: 'GET', path, query: { op: 'GETFILESTATUS' }, signal };
    return (await json(call, statusSchema).catch(undefinedIfMissing))?.FileStatus;
  }

  /** False also where HDFS has no checksum that can be worked out here, as in an encryption zone. */
  async function checksumAgrees(path: string, file: ChecksummedFile): Promise<boolean> {
    const call: Call = { method: 'GET', path, query: { op: 'GETFILECHECKSUM' }, signal };
    const answer = await json(call, checksumSchema).catch(() => undefined);
    return answer !== undefined && file.hasChecksum(answer.FileChecksum);
  }

  async function* wholeBody(body: AsyncIterable<Uint8Array>, path: string, length = 0): AsyncGenerator<Uint8Array> {
    let received = 0;
    try {
      for await (const chunk of body) {
        received += chunk.length;
        yield chunk;
      }
      if (received < length) throw new Error(`${length} were asked for`);
    } catch (error) {
      signal.throwIfAborted();
      const message = `Reading ${path} from HDFS broke off after ${received} bytes: ${messageOf(error)}`;
      throw new TidegateError('connection_failed', message, { hint: 'Check the DataNodes.', transient: true });
    }
  }

  function opening(path: string, range?: ByteRange): Call {
    const query = { op: 'OPEN', ...(range && { offset: String(range.offset), length: String(range.length) }) };
    return { method: 'GET', path, query, signal };
  }

  const notDone = (verb: string, path: string): TidegateError =>
    new TidegateError('source_failed', `HDFS did not ${verb} ${path}.`, { hint: "See the NameNode's log for why." });

  const store: WritableStore = {
    identity: `${tls ? 'swebhdfs' : 'webhdfs'}://${nameNodes.toSorted().join(',')}`,
    probe,
    ...webHdfsAccess(client, signal),
    list: (path) => list(path, signal),
    async isOpen(path) {
      const call: Call = { method: 'GET', path, query: { op: 'GET_BLOCK_LOCATIONS', length: '1' }, signal };
      // Gateways such as HttpFS may not know the operation.
      const answer = await json(call, blocksSchema).catch((error: unknown) => {
        if (error instanceof TidegateError && !error.transient) return undefined;
        throw error;
      });
      return answer?.LocatedBlocks.isUnderConstruction ?? false;
    },
    read: (path, range) =>
      onActive(opening(path, range), (response) =>
        Readable.from(wholeBody(response, path, range?.length), { objectMode: false }),
      ),
    lend: tls
      ? undefined
      : (path, range) =>
          onActive(opening(path, range), (response) => wholeBody(lentBody(response), path, range?.length)),
    async makeFolder(path, permission) {
      const made = await json({ method: 'PUT', path, query: { op: 'MKDIRS', permission }, signal }, outcomeSchema);
      if (!made.boolean) throw notDone('create', path);
    },
    async remove(path) {
      const removed = await json({ method: 'DELETE', path, query: { op: 'DELETE', recursive: 'true' } }, outcomeSchema);
      // False stands both for "it was not there" and for "it is still there".
      if (!removed.boolean && (await list(path))) throw notDone('remove', path);
    },
    async removeIfEmpty(path) {
      if ((await list(path))?.length !== 0) return;
      // HDFS refuses if a file has arrived meanwhile.
      await json({ method: 'DELETE', path, query: { op: 'DELETE', recursive: 'false' } }, outcomeSchema).catch(
        () => {},
      );
    },
    permissionOf: async (path) => (await statusOf(path))?.permission,
    async upload(localPath, path, permission) {
      const body = { file: new ChecksummedFile(localPath), bytes: (await stat(localPath)).size };
      const query = { op: 'CREATE', overwrite: 'true', permission };
      await onActive({ method: 'PUT', path, query, signal, body }, bodyOf);
      const isWhole = (await statusOf(path))?.length === body.bytes;
      if (!isWhole || !((await checksumAgrees(path, body.file)) || (await holdsSameBytes(store, path, localPath))))
        throw storedWrongly(path);
    },
    async rename(from, to) {
      // A gateway may ignore `renameoptions`, and would then move `from` inside a folder at `to`.
      if (await statusOf(to)) throw alreadyThere(to);
      const query = { op: 'RENAME', destination: to, renameoptions: 'NONE' };
      const failure = await onActive({ method: 'PUT', path: from, query, signal }, bodyOf).then(
        (answer) => (parseJson(outcomeSchema, answer)?.boolean === false ? notDone('rename', from) : undefined),
        (error: Error) => error,
      );
      // A request that was sent twice fails the second time.
      if (failure && ((await statusOf(from)) || !(await statusOf(to)))) throw failure;
    },
  };
  return store;
}
