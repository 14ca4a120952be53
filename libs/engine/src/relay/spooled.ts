// Segments in the spool. Each is encrypted, and its key, size and tag go by the relay: the spool is trusted with nothing.
import { createCipheriv, createDecipheriv, randomBytes, randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { isLongAbandoned, RUN_ID_PATTERN, TidegateError } from '@tidegate/job';
import type { RunContext, Segment, Spool } from '../contract/index.ts';

export interface Spooled {
  segment: Omit<Segment, 'path'>;
  name: string;
  bytes: number;
  /** In base64. The tag is a keyed digest of the stored bytes. */
  key: string;
  tag: string;
}

const CIPHER = 'aes-256-gcm';
/** A key serves one file only, so this need not vary. */
const NONCE = Buffer.alloc(12);
const CHUNK_BYTES = 1 << 20;
/** A bare run id would also fit what others keep beside it: a time with a number after it, say. */
const RUN_FOLDER = new RegExp(`^tidegate-spool-(${RUN_ID_PATTERN})$`);

export const spoolFolderOf = (runId: string): string => `tidegate-spool-${runId}`;

/** No name is used twice, so two tries at one call cannot touch each other's files. */
export async function putSegment(
  spool: Spool,
  folder: string,
  { path, ...segment }: Segment,
  { workFolder, signal }: RunContext,
): Promise<Spooled> {
  const [id, key] = [randomUUID(), randomBytes(32)];
  const [name, encrypted] = [`${folder}/${id}`, join(workFolder, id)];
  const cipher = createCipheriv(CIPHER, key, NONCE);
  const file = createWriteStream(encrypted);
  try {
    await pipeline(createReadStream(path, { highWaterMark: CHUNK_BYTES }), cipher, file, { signal });
    await spool.put(encrypted, name, signal);
  } finally {
    await rm(encrypted, { force: true });
  }
  const tag = cipher.getAuthTag().toString('base64');
  return { segment, name, bytes: file.bytesWritten, key: key.toString('base64'), tag };
}

/** It is transient, since the source can be read again. */
const damaged = (how: string): TidegateError =>
  new TidegateError('bad_data', `a segment in the spool ${how}`, {
    hint: 'Check that every pool has the same spool, and that nothing else changes or removes its files.',
    transient: true,
  });

async function* decrypted(stored: AsyncIterable<Buffer>, { bytes, key, tag }: Spooled): AsyncGenerator<Buffer> {
  const decipher = createDecipheriv(CIPHER, Buffer.from(key, 'base64'), NONCE);
  decipher.setAuthTag(Buffer.from(tag, 'base64'));
  let received = 0;
  for await (const chunk of stored) {
    received += chunk.length;
    if (received > bytes) break;
    yield decipher.update(chunk);
  }
  if (received !== bytes) throw damaged('is not of the size that was sent');
  try {
    decipher.final();
  } catch {
    throw damaged('does not hold the bytes that were sent');
  }
}

/** Downloads a segment into a local folder, and returns it only if it is whole. */
export async function getSegment(
  spool: Spool,
  spooled: Spooled,
  folder: string,
  signal: AbortSignal,
): Promise<Segment> {
  const stored = await spool.get(spooled.name, signal).catch((error: unknown) => {
    throw error instanceof TidegateError && error.code === 'not_found' ? damaged('is missing') : error;
  });
  const path = join(folder, `${randomUUID()}.${spooled.segment.format}`);
  const file = createWriteStream(path, { highWaterMark: CHUNK_BYTES });
  await pipeline(decrypted(stored as AsyncIterable<Buffer>, spooled), file, { signal });
  return { ...spooled.segment, path };
}

/** Lends a new folder of the run's. What cannot be removed afterwards is left for `clearSpool`. */
export async function withSpoolFolder<T>(spool: Spool, runId: string, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = `${spoolFolderOf(runId)}/${randomUUID()}`;
  try {
    return await use(folder);
  } finally {
    await Promise.allSettled([spool.remove(folder)]);
  }
}

/** Removes a run's folder, and those of runs that are long abandoned. */
export async function clearSpool(spool: Spool, runId: string): Promise<void> {
  await spool.remove(spoolFolderOf(runId));
  for (const name of await spool.list()) {
    const other = RUN_FOLDER.exec(name)?.[1];
    if (other !== undefined && isLongAbandoned(other)) await spool.remove(name);
  }
}
