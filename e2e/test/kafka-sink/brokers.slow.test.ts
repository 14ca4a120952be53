import { startPrivateKafka, type PrivateKafka } from '@tidegate/lab';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { load } from '../harness.ts';
import { fenceAfter, steppedRun } from '../stepped-run.ts';
import { goodIn, Numbers, range } from '../streams/numbers.ts';
import { API, following, loseAnswer, runNumbers, useKafka } from './support.ts';

const POSITIONS = '_tidegate_positions';
const ROWS = 100_000;
const MANY = `SELECT range AS n, repeat('x', 100) AS text FROM range(${ROWS})`;

function usePrivateKafka(count: number, settings = {}) {
  const own = { cluster: undefined as unknown as PrivateKafka };
  afterAll(() => own.cluster.stop());
  return { own, kafka: useKafka(async () => (own.cluster = await startPrivateKafka(count, settings)).url) };
}

describe('one broker', () => {
  const { own, kafka } = usePrivateKafka(1);

  test('a topic of positions that would forget them is refused', async () => {
    await kafka.java.createTopic({ name: POSITIONS });
    const { error } = await runNumbers(new Numbers(1), following(kafka.sink('any')));
    expect(error?.message).toContain('cleanup.policy=delete');
    await kafka.java.deleteTopic(POSITIONS);
  });

  test('compaction keeps the last committed position, behind an aborted one and those of others', async () => {
    const eager = { 'segment.ms': 100, 'delete.retention.ms': 100, 'min.cleanable.dirty.ratio': 0 };
    await kafka.java.createTopic({ name: POSITIONS, settings: { 'cleanup.policy': 'compact', ...eager } });
    const [topic, numbers] = [await kafka.java.createTopic(), new Numbers(0)];
    const job = following(kafka.sink(topic));
    for (numbers.end of [5, 10]) expect((await runNumbers(numbers, job)).error).toBeNull();
    const failing = Object.assign(new Numbers(20), { afterRead: () => Promise.reject(new Error('broken')) });
    expect((await runNumbers(failing, job)).status).toBe('failed');

    const busy = following(kafka.sink(await kafka.java.createTopic()));
    for (let end = 1; end <= 40; end++) expect((await runNumbers(new Numbers(end), busy)).error).toBeNull();
    const isCompacted = async () => {
      await runNumbers(new Numbers(40), busy);
      return (await kafka.values(POSITIONS, 'read_uncommitted')).length <= 4;
    };
    await vi.waitUntil(isCompacted, { timeout: 120_000, interval: 1000 });
    expect(await runNumbers(new Numbers(30), job)).toMatchObject({ error: null, cursors: [{ from: '10' }] });
    expect(await kafka.numbers(topic)).toEqual(goodIn(0, 30));
  });

  test.each([
    ['in mid-transaction', API.produce, 5],
    ['at the commit', API.endTransaction, 0],
  ])('a restart %s loses and repeats nothing', async (_, api, skip) => {
    const topic = await kafka.java.createTopic();
    // A lone broker that dies between a commit and its markers may never write them; see docs/kafka-sink.md.
    const hasMarkers = async () => api !== API.endTransaction || (await kafka.numbers(topic)).length === ROWS;
    const meanwhile = () => vi.waitUntil(hasMarkers, 60_000).then(own.cluster.restart);
    const lost = loseAnswer(api, { skip, meanwhile });
    await load(await kafka.job(MANY, topic));
    expect(lost.count).toBe(1);
    expect(await kafka.numbers(topic)).toEqual(range(0, ROWS));
  });

  test('a decision whose records have left the topic is not called published', async () => {
    const topic = await kafka.java.createTopic();
    const stepped = await steppedRun(await kafka.job('SELECT 1 AS n', topic));
    const { finish } = await stepped.stageAll();
    const isDecided = () => stepped.journal.saved.some(({ publication }) => publication);
    for (let times = 0; !isDecided(); times++) await finish({ fence: fenceAfter(times) });
    const usurper = await kafka.java.begin(`tidegate-run-${stepped.options.runId}`);
    await usurper.abort();
    await kafka.java.deleteRecords(topic, 0, 1);
    expect(await finish()).toMatchObject({ error: { code: 'publish_uncertain' }, rows: { written: 0 } });
  });

  test('a load with no position needs no right to the topic of positions', async () => {
    await kafka.java.allowOnly(POSITIONS, 'another');
    const topic = await kafka.java.createTopic();
    const stepped = await steppedRun(await kafka.job('SELECT 1 AS n', topic, { connection: own.cluster.saslUrl }));
    expect((await (await stepped.stageAll()).finish()).error).toBeNull();
    await stepped.end();
    expect(await stepped.journal.entryOf(stepped.options.runId, stepped.journal.saved[0].resource)).toBeUndefined();
    expect(await kafka.numbers(topic)).toEqual([1]);
  });
});

describe('three brokers', () => {
  const { own, kafka } = usePrivateKafka(3, { 'default.replication.factor': 3, 'min.insync.replicas': 2 });

  test('a leader that dies in mid-transaction loses and repeats nothing', async () => {
    const topic = await kafka.java.createTopic({ partitions: 3, replicas: 3 });
    const [leader] = await kafka.java.leaders(topic);
    const lost = loseAnswer(API.produce, { skip: 4, meanwhile: own.cluster.brokers[leader - 1].kill });
    await load(await kafka.job(MANY, topic));
    expect(lost.count).toBe(1);
    expect((await kafka.numbers(topic)).toSorted((a, b) => a - b)).toEqual(range(0, ROWS));
  });
});
