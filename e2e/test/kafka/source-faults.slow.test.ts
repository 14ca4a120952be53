import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type PrivateKafka, startPrivateKafka } from '@tidegate/lab';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { cappedAt } from '../conformance/context.ts';
import { JavaClient } from './java-client.ts';
import { jsonFolder, numbersFrom, openLines, range, startStream } from './sources.ts';

function privateKafka(brokers: number, settings = {}) {
  const own = {} as { kafka: PrivateKafka; java: JavaClient };
  beforeAll(async () => {
    own.kafka = await startPrivateKafka(brokers, settings);
    own.java = await JavaClient.start(own.kafka.url);
  });
  afterAll(async () => {
    await own.java.close();
    await own.kafka.stop();
  });
  return own;
}

const PADDED = `# ${'x'.repeat(1000)}`;
const COUNT = 20_000;
const isEachOnce = (rows: string[]) =>
  rows.length === COUNT &&
  rows
    .map((row) => Number.parseInt(row, 10))
    .sort((a, b) => a - b)
    .every((n, at) => n === at);

/** Each fetch asks for a session, so the fault comes before the fourth of about ten. */
async function readThrough(connection: string, topic: string, fault: () => Promise<void>) {
  let fetches = -Infinity;
  const session = async () => {
    if (++fetches === 4) await fault();
    return async () => {};
  };
  const lines = await openLines({ connection, topic }, { limits: { ...cappedAt(1).limits, session } });
  const pinned = await lines.plan();
  fetches = 0;
  const rows = await lines.read(pinned);
  expect(fetches).toBeGreaterThan(10);
  return { rows, next: () => lines.next(pinned.cursor) };
}

describe('one broker', () => {
  const own = privateKafka(1, { 'connections.max.reauth.ms': 3000, 'broker.session.timeout.ms': 3000 });
  const logOf = (topic: string) => join(own.kafka.brokers[0].dataFolder, `${topic}-0`, `${'0'.repeat(20)}.log`);

  test('a read rides out a restart', async () => {
    const topic = await own.java.createTopic({ partitions: 2 });
    await own.java.produceNumbered(topic, 0, COUNT, PADDED);
    let restart: Promise<void> | undefined;
    const { rows } = await readThrough(own.kafka.url, topic, async () => {
      await own.kafka.kill();
      restart = own.kafka.restart();
    });
    await restart;
    expect(isEachOnce(rows)).toBe(true);
  });

  test('a session that runs out is renewed, with no failed request', async () => {
    const topic = await own.java.createTopic();
    await own.java.produce(topic, ['a']);
    const { next } = await openLines({ connection: `${own.kafka.saslUrl}?retry_for=0`, topic });
    await next();
    await sleep(3200);
    expect((await next()).rows).toEqual(['a']);
  });

  test('a damaged batch is refused by its offset', async () => {
    const topic = await own.java.createTopic();
    for (const value of ['first', 'second']) await own.java.produce(topic, [value]);
    writeFileSync(logOf(topic), readFileSync(logOf(topic), 'latin1').replace('second', 'sekond'), {
      encoding: 'latin1',
      flag: 'r+',
    });
    const { next } = await openLines({ connection: own.kafka.url, topic });
    await expect(next()).rejects.toMatchObject({
      code: 'bad_data',
      message: `The batch at offset 1 of ${topic}-0 does not match its checksum.`,
    });
  });

  test('a log that lost its end and has grown again is noticed, and a stream outlasts retry_for', async () => {
    const [topic, streamed, out] = [await own.java.createTopic(), await own.java.createTopic(), jsonFolder()];
    const sources = [numbersFrom(`${own.kafka.url}?retry_for=1`, { topic: streamed })];
    await own.java.produceNumbered(streamed, 0, 5);
    const stream = startStream({ name: streamed, stream: { every: '1s' }, sources, sinks: [out.sink] });
    await stream.hasWritten(5);

    await own.java.produce(topic, ['kept']);
    const keptBytes = readFileSync(logOf(topic)).length;
    await own.java.produce(topic, ['lost', 'lost']);
    const { next, plan, read } = await openLines({ connection: own.kafka.url, topic });
    const pinned = await plan();
    await own.kafka.kill();
    // As a power cut loses what was not flushed.
    truncateSync(logOf(topic), keptBytes);
    await own.kafka.restart();
    await own.java.produce(topic, ['a', 'b', 'c']);
    await expect(read(pinned)).rejects.toThrow(`${topic}-0 was cut back`);
    await expect(next(pinned.cursor)).rejects.toMatchObject({
      message: expect.stringContaining(`${topic}-0 was cut back from offset 3 to 1`),
      hint: expect.stringContaining(`"${topic}:0=1"`),
    });

    await own.java.produceNumbered(streamed, 5, 10);
    await stream.hasWritten(10);
    expect(out.numbers()).toEqual(range(0, 10));
    expect(stream.events.find(({ kind }) => kind === 'backoff')).toMatchObject({
      error: { code: 'connection_failed' },
    });
  });
});

describe('three brokers', () => {
  const own = privateKafka(3);

  test('a read follows the new leader, though the only listed broker is the one that died', async () => {
    const topic = await own.java.createTopic({ replicas: 3 });
    await own.java.produceNumbered(topic, 0, COUNT, PADDED);
    const [before] = await own.java.leaders(topic);
    const leader = own.kafka.brokers[before - 1];
    const { rows, next } = await readThrough(leader.url, topic, leader.kill);
    expect(isEachOnce(rows)).toBe(true);
    await own.java.produce(topic, ['later']);
    expect((await next()).rows).toEqual(['later']);
  });
});
