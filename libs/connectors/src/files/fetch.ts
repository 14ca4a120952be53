import { createWriteStream } from 'node:fs';
import { appendFile, writeFile } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { TidegateError } from '@tidegate/job';
import { sourceChanged } from './errors.ts';
import { checkedFooter, type BlockRun, type ByteSource, type Footer } from './footer.ts';
import type { TextFile } from './text/plain-bytes.ts';
import type { ByteRange, FileStore } from './types.ts';

type Planned = { path: string; bytes: number };

async function unlessVanished<T>(path: string, opening: Promise<T>): Promise<T> {
  try {
    return await opening;
  } catch (error) {
    throw error instanceof TidegateError && error.code === 'not_found' ? sourceChanged(path, 'vanished') : error;
  }
}

const openPlanned = (store: FileStore, path: string, range?: ByteRange): Promise<NodeJS.ReadableStream> =>
  unlessVanished(path, store.read(path, range));

export async function assertUnchanged(store: FileStore, file: Planned & { modifiedAt?: number }): Promise<void> {
  const now = (await store.list(file.path))?.find((entry) => entry.path === file.path);
  if (!now) throw sourceChanged(file.path, 'vanished');
  if (now.bytes !== file.bytes) throw sourceChanged(file.path, `went from ${file.bytes} to ${now.bytes} bytes`);
  if (now.modifiedAt !== (file.modifiedAt ?? now.modifiedAt)) throw sourceChanged(file.path, 'was rewritten');
}

/** A wrong length means that the file changed or that the transfer failed; only the store can tell which. */
async function assertLength(store: FileStore, file: Planned, received: number, expected: number): Promise<void> {
  if (received === expected) return;
  await assertUnchanged(store, file);
  throw new TidegateError('connection_failed', `Reading ${file.path} gave ${received} of ${expected} bytes.`, {
    hint: 'Check the file store, and that nothing is still writing the file.',
    transient: true,
  });
}

/** Appends a file, or a range of it, to the local file `target`. */
export async function download(store: FileStore, file: Planned, target: string, range?: ByteRange): Promise<void> {
  const input = await (store.lend
    ? unlessVanished(file.path, store.lend(file.path, range))
    : openPlanned(store, file.path, range));
  // With no room in the stream, a piece is written before the next is asked for.
  const output = createWriteStream(target, { flags: 'a', highWaterMark: store.lend ? 0 : 2 ** 20 });
  await pipeline(input, output);
  await assertLength(store, file, output.bytesWritten, range?.length ?? file.bytes);
}

export function byteSource(store: FileStore, file: Planned): ByteSource {
  return {
    path: file.path,
    bytes: file.bytes,
    async read(offset, length) {
      const chunks: Buffer[] = [];
      for await (const chunk of await openPlanned(store, file.path, { offset, length })) chunks.push(chunk as Buffer);
      const bytes = Buffer.concat(chunks);
      await assertLength(store, file, bytes.length, length);
      return bytes;
    },
  };
}

/** `file`, whose bytes are those of `copy` in `store`. */
export function textFile<File extends Planned>(
  store: FileStore,
  file: File,
  copy: Planned,
  signal: AbortSignal,
): File & TextFile {
  async function* open(): AsyncGenerator<Buffer> {
    let received = 0;
    for await (const chunk of await openPlanned(store, copy.path)) {
      signal.throwIfAborted();
      received += chunk.length;
      yield chunk as Buffer;
    }
    await assertLength(store, copy, received, copy.bytes);
  }
  return { ...file, open };
}

/** What a file's first bytes show it to be. */
export async function storedFormatOf(store: FileStore, file: Planned): Promise<'parquet' | 'orc' | 'avro' | 'text'> {
  const start = (await byteSource(store, file).read(0, Math.min(4, file.bytes))).toString('latin1');
  if (start === 'Obj\x01') return 'avro';
  if (start === 'PAR1') return 'parquet';
  return start.startsWith('ORC') ? 'orc' : 'text';
}

export async function readFooter(source: ByteSource, format: 'parquet' | 'orc'): Promise<Footer> {
  return format === 'parquet'
    ? checkedFooter(source, 'Parquet', (await import('./parquet/footer.ts')).readParquetFooter)
    : checkedFooter(source, 'ORC', (await import('./orc/footer.ts')).readOrcFooter);
}

/** Makes a valid file out of some blocks of another: their bytes as they are, then a footer that lists only them. */
export async function writePiece(
  store: FileStore,
  file: Planned,
  footer: Footer,
  run: BlockRun,
  target: string,
): Promise<void> {
  const blocks = footer.blocks.slice(run.from, run.to);
  const offset = blocks.reduce((first, block) => Math.min(first, block.offset), Infinity);
  const end = blocks.reduce((last, block) => Math.max(last, block.offset + block.bytes), 0);
  await writeFile(target, footer.magic);
  await download(store, file, target, { offset, length: end - offset });
  await appendFile(target, await footer.tail(run, footer.magic.length - offset));
}
