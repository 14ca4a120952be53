// Downloads and inserts reuse their buffers, so a piece that is overwritten too soon would alter the data.
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { segmentBody } from '../../src/clickhouse/publish/segment-body.ts';
import { download } from '../../src/files/fetch.ts';
import { webHdfsStore } from '../../src/files/index.ts';
import { context, folderWith } from './support.ts';

const MB = 2 ** 20;
const BYTES = randomBytes(24 * MB + 5);
const digest = (...pieces) => pieces.reduce((hash, piece) => hash.update(piece), createHash('md5')).digest('hex');

async function serve(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

async function slowly(pieces) {
  const hash = createHash('md5');
  let count = 0;
  for await (const piece of pieces) {
    if (count++ % 8 === 0) await sleep(2);
    hash.update(piece);
  }
  return hash.digest('hex');
}

describe('a download', () => {
  const storeAt = async (handler, more = {}, signal = context.signal) =>
    webHdfsStore({ nameNodes: [await serve(handler)], user: 'etl', ...more }, signal);
  const half = (response, then) =>
    response.writeHead(200, { 'content-length': BYTES.length }).write(BYTES.subarray(0, 3 * MB), then);
  const fetched = (store, bytes = BYTES.length, target = `${folderWith({})}/copy`) =>
    download(store, { path: '/file', bytes }, target).then(() => digest(readFileSync(target)));

  test.each([1, 70_000, MB - 1, MB, BYTES.length])('of %i bytes arrives whole, time after time', async (length) => {
    const bytes = BYTES.subarray(0, length);
    const store = await storeAt((_, response) => response.end(bytes));
    expect([await fetched(store, length), await fetched(store, length)]).toEqual([digest(bytes), digest(bytes)]);
    expect(await slowly(await store.lend('/file'))).toBe(digest(bytes));
  });

  test('that is taken up late, or sent in chunks, arrives whole', async () => {
    const store = await storeAt(({ url }, response) => {
      if (url.includes('chunks')) response.writeHead(200);
      response.end(BYTES);
    });
    const late = await store.lend('/file');
    await sleep(50);
    expect([await slowly(late), await slowly(await store.lend('/chunks'))]).toEqual([digest(BYTES), digest(BYTES)]);
  });

  test.each([
    ['is closed', (response) => response.socket.end(), /aborted/],
    ['is reset', (response) => response.socket.resetAndDestroy(), /ECONNRESET|aborted/],
    ['falls silent', () => {}, /no answer for 0.3 s/],
  ])('fails if its connection %s', async (_, fault, message) => {
    const store = await storeAt((_request, response) => half(response, () => fault(response)), { idleMs: 300 });
    await expect(fetched(store)).rejects.toMatchObject({ transient: true, message: expect.stringMatching(message) });
  });

  test('ends when the run is cancelled', async () => {
    const run = new AbortController();
    const store = await storeAt((_, response) => half(response, () => run.abort(new Error('stop'))), {}, run.signal);
    await expect(fetched(store)).rejects.toThrow('stop');
  });
});

test.each([0, 100, MB, BYTES.length])('a segment of %i bytes reaches a slow server whole', async (length) => {
  const bytes = BYTES.subarray(0, length);
  const address = await serve(async (received, response) => {
    await sleep(50);
    response.end(await slowly(received));
  });
  const sending = request(`http://${address}`, { method: 'POST' });
  const body = segmentBody('head', `${folderWith({ file: bytes })}/file`);
  const [[response]] = await Promise.all([once(sending, 'response'), pipeline(body, sending)]);
  expect(await text(response)).toBe(digest('head', bytes));
});
