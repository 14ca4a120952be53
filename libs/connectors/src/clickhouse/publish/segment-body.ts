import { open } from 'node:fs/promises';
import { Readable } from 'node:stream';

const PIECE_BYTES = 2 ** 20;
/** One piece is being sent, one waits in the stream, and one is being read. The fourth is to spare. */
const BUFFERS = 4;

async function* piecesOf(head: string, path: string): AsyncGenerator<Buffer> {
  yield Buffer.from(head);
  const file = await open(path);
  try {
    const buffers: Buffer[] = [];
    const size = Math.min(PIECE_BYTES, (await file.stat()).size);
    for (let at = 0; ; at++) {
      const buffer = (buffers[at % BUFFERS] ??= Buffer.allocUnsafe(size));
      const { bytesRead } = await file.read(buffer);
      if (bytesRead === 0) return;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}

/**
 * `head` and then a file, to be piped straight into a request. Its buffers are used in turn: new ones for every piece
 * would have V8 collect its whole heap every few megabytes.
 */
export const segmentBody = (head: string, path: string): Readable =>
  Readable.from(piecesOf(head, path), { highWaterMark: 1 });
