// Answers that the lab's servers never give.
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import protobuf from 'protobufjs';
import { expect, onTestFinished, test } from 'vitest';
import { Page } from '../../src/kudu/client/page.ts';
import { newClient } from './tables.ts';

/** A row for each start and length in 100 bytes. */
function pageOf(...slices: [number, number][]) {
  const rows = Buffer.from(BigUint64Array.from(slices.flat().map(BigInt)).buffer);
  const columns = [{ name: 'b', type: { kind: 'binary' }, isKey: true, isNullable: false }] as const;
  return new Page(columns, slices.length, rows, Buffer.alloc(100));
}

test('a page must hold its values', () => {
  expect(pageOf([0, 60], [60, 40]).rows()).toEqual([[Buffer.alloc(60)], [Buffer.alloc(40)]]);
  expect(() => pageOf([60, 41])).toThrow('does not hold its values of "b"');
  expect(() => pageOf([0, 100], [0, 100])).toThrow('does not hold its values of "b"');
});

test.each([
  ['header', 2 ** 16 + 1, 0],
  ['message', 0, 2 ** 24 + 1],
])('a huge %s is refused before it is decoded', async (part, headerBytes, messageBytes) => {
  const frame = protobuf.Writer.create().bytes(Buffer.alloc(headerBytes)).bytes(Buffer.alloc(messageBytes)).finish();
  const length = Buffer.alloc(4);
  length.writeUInt32BE(frame.length);
  const server = createServer((socket) => socket.on('error', () => {}).write(Buffer.concat([length, frame])));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const client = newClient(`kudu://127.0.0.1:${(server.address() as AddressInfo).port}?timeout=6`);
  await expect(client.listTables()).rejects.toThrow(`it sends a ${part} of ${headerBytes + messageBytes} bytes`);
});
