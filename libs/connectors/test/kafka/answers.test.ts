// Answers that the lab's brokers never give.
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { Writer } from '@platformatic/kafka';
import { expect, onTestFinished, test } from 'vitest';
import { KafkaClient } from '../../src/kafka/client/client.ts';
import { epochEnds } from '../../src/kafka/client/epochs.ts';
import { connectionSchema } from '../../src/kafka/connection.ts';

const [METADATA, API_VERSIONS, EPOCHS] = [3, 18, 23];

function versions() {
  const writer = Writer.create().appendInt16(0);
  writer.appendArray([METADATA, EPOCHS], (own, key) => own.appendInt16(key).appendInt16(0).appendInt16(12));
  return writer.appendInt32(0).appendTaggedFields().buffer;
}

function metadata(ports: number[]) {
  const writer = Writer.create().appendTaggedFields().appendInt32(0);
  writer.appendArray(ports, (own, port) =>
    own.appendInt32(1).appendString('127.0.0.1').appendInt32(port).appendString(null),
  );
  writer.appendString(ports.length > 0 ? 'cluster' : null).appendInt32(1);
  return writer.appendArray([], () => {}).appendTaggedFields().buffer;
}

/** A client of a broker that gives these answers in turn. */
async function answering(answers: (port: number) => Buffer[]) {
  let waiting: Buffer[] = [];
  const server = createServer((socket) =>
    socket
      .on('error', () => {})
      .on('data', (request: Buffer) => {
        const body = request.readInt16BE(4) === API_VERSIONS ? versions() : waiting.shift()!;
        socket.write(Writer.create().appendInt32(request.readInt32BE(8)).append(body).prependLength().buffer);
      }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  waiting = answers(port);
  const client = KafkaClient.open(connectionSchema.parse(`kafka://127.0.0.1:${port}`), {}, 'source_failed');
  onTestFinished(() => {
    client.close();
    server.close();
  });
  return client;
}

test('a broker that has just started, and knows no cluster yet, is not taken to say that the topics are gone', async () => {
  const client = await answering((port) => [metadata([port]), metadata([]), metadata([port])]);
  await client.metadata([]);
  expect((await client.retrying(() => client.metadata(['orders']))).clusterId).toBe('cluster');
});

const listOf = (count: number) => Writer.create().appendInt32(0).appendInt32(count);

test.each([
  // Its name leads back to four bytes of zeros, which are then its partitions.
  ['whose items lead back to their start', listOf(3).appendInt16(0).appendInt32(0).appendInt16(-6), /below zero/],
  ['of millions of items', listOf(2_100_000).append(Buffer.alloc(6 * 2_100_000)), /more than 2000000 items/],
])('a list %s is refused', async (_, { buffer }, problem) => {
  const client = await answering(() => [buffer]);
  await expect(client.onAny((broker) => broker.answer(epochEnds, []))).rejects.toThrow(problem);
});
