import { randomBytes } from 'node:crypto';
import type { Cursor } from '@tidegate/engine';
import { describe, expect, test } from 'vitest';
import { uniqueName } from './java-client.ts';
import { openLines, range, sharedKafka } from './sources.ts';

const kafka = sharedKafka();
const open = (topic: unknown, options: object = {}, context = {}) =>
  openLines({ connection: kafka.url, topic, ...options }, context);
const sorted = (rows: string[]) => rows.map(Number).sort((a, b) => a - b);

/** Numbers from 0, which the partitions take in turn. */
async function numbered(count: number, partitions = 1, name?: string) {
  const topic = await kafka.java.createTopic({ partitions, name });
  await kafka.java.produceNumbered(topic, 0, count, '#');
  return topic;
}

/** The value that a refusal offers to go on from. */
async function remedyOf(refused: Promise<unknown>, message: string): Promise<Cursor> {
  await expect(refused).rejects.toMatchObject({ code: 'source_changed', message: expect.stringContaining(message) });
  const hint: string = await refused.catch((error) => error.hint);
  return { value: /"(.+)"/.exec(hint)![1] };
}

describe('start', () => {
  test('latest passes over what is there, but not over a transaction that is still open', async () => {
    const topic = await numbered(3);
    const transaction = await kafka.java.begin();
    await transaction.produce(topic, ['3']);
    const { next } = await open(topic, { start: 'latest' });
    const first = await next();
    expect(first).toMatchObject({ rows: [], cursor: { value: `${topic}:0=3` } });
    await transaction.commit();
    await expect.poll(async () => (await next(first.cursor)).rows).toEqual(['3']);
  });

  test("a time is read in the job's zone, and a partition with nothing after it begins at its end", async () => {
    const topic = await kafka.java.createTopic({ partitions: 2 });
    const time = Date.UTC(2026, 0, 31, 2);
    await kafka.java.produce(topic, [
      ...[-1, 0, 1].map((step) => ({ value: String(step), time: time + step, partition: 0 })),
      { value: 'old', time: time - 5, partition: 1 },
    ]);
    for (const start of ['2026-01-31 10:00:00', '2026-01-31T02:00Z', { time }]) {
      const { next } = await open(topic, { start }, { timezone: 'Asia/Shanghai' });
      expect(await next()).toMatchObject({ rows: ['0', '1'], cursor: { value: `${topic}:0=3,1=1` } });
    }
    await expect((await open(topic, { start: '2999-01-01' })).next()).rejects.toThrow('lies in the future');
    await expect((await open(topic, { start: '2026-02-30' })).next()).rejects.toThrow('is not a time');
  });

  test('offsets leave the other partitions to the fallback, and must exist', async () => {
    const topic = await numbered(6, 2);
    const rowsFrom = async (start: unknown, fallback?: string) =>
      sorted((await (await open(topic, { start, fallback })).next()).rows);
    expect(await rowsFrom({ offsets: { [`${topic}-0`]: 2 } })).toEqual([1, 3, 4, 5]);
    expect(await rowsFrom(`${topic}:0=1`, 'latest')).toEqual([2, 4]);
    await expect(rowsFrom(`${topic}:0=1`, 'fail')).rejects.toThrow(`has no offset for ${topic}-1`);
    await expect(rowsFrom(`${topic}:2=0`)).rejects.toThrow(`names ${topic}-2`);
    await expect(rowsFrom(`${topic}:0=4`)).rejects.toThrow(`${topic}-0 ends at offset 3, before 4`);
  });

  test("K1 the group's offsets count for a first run only, and follow what is acknowledged", async () => {
    const [topic, group] = [await numbered(6, 2), uniqueName('group')];
    await kafka.java.setGroupOffset(group, topic, 0, 2);
    const { next, source } = await open(topic, { start: 'group', group });
    const first = await next(undefined, { rows: 2, bytes: 1e6 });
    expect(sorted(first.rows)).toEqual([1, 4]);
    expect(await kafka.java.groupOffsets(group)).toEqual({ [`${topic}-0`]: 2 });
    await source.acknowledge!(first.cursor);
    expect(await kafka.java.groupOffsets(group)).toEqual({ [`${topic}-0`]: 3, [`${topic}-1`]: 1 });
    await kafka.java.setGroupOffset(group, topic, 1, 3);
    expect(sorted((await next(first.cursor)).rows)).toEqual([3, 5]);
  });

  test('a cursor can be reset to any place, but must name every partition', async () => {
    const topic = await numbered(4, 2);
    const { next } = await open(topic, { start: 'latest' });
    expect(sorted((await next({ value: 'earliest' })).rows)).toEqual([0, 1, 2, 3]);
    expect(sorted((await next({ value: '2020-01-01' })).rows)).toEqual([0, 1, 2, 3]);
    expect((await next({ value: `${topic}:0=1,1=latest` })).rows).toEqual(['2']);
    await expect(next({ value: `${topic}:0=1` })).rejects.toThrow(`the cursor has no offset for ${topic}-1`);
    await expect(next({ value: 'yesterday' })).rejects.toMatchObject({ code: 'bad_job' });
  });
});

describe('topics that change', () => {
  test('new partitions and new matching topics are read from their beginning, even after start: latest', async () => {
    const prefix = uniqueName('logs');
    const old = await numbered(2, 1, `${prefix}.old`);
    await numbered(2, 1, `${prefix}xother`);
    for (const [at, selection] of [{ topic: `${prefix}.*` }, { topic_pattern: `${prefix}\\.\\w+` }].entries()) {
      const { next } = await open(undefined, { ...selection, start: 'latest', metadata: { topic: 'origin' } });
      const { cursor } = await next();
      await kafka.java.addPartitions(old, at + 2);
      await kafka.java.produce(old, [{ value: 'added', partition: at + 1 }]);
      const fresh = await numbered(1, 1, `${prefix}.zone${at}`);
      expect((await next(cursor)).rows).toEqual([`added ${old}`, `0 ${fresh}`]);
    }
  });

  test('a topic that an edit adds begins at start, and one that it drops goes on where it was', async () => {
    const [kept, added] = [await numbered(2), await numbered(2)];
    const first = await (await open(kept)).next();
    const edited = await open(added, { start: 'latest' });
    const second = await edited.next(first.cursor);
    expect(second).toMatchObject({ rows: [], cursor: { value: `${added}:0=2` } });
    expect(edited.notes.join()).toContain(kept);
    await kafka.java.produce(kept, ['later']);
    expect((await (await open([kept, added])).next(second.cursor)).rows).toEqual(['later']);
  });

  test('K4 retention past the saved offset stops the job, with the lost range and a cursor that goes on', async () => {
    const topic = await numbered(20, 2);
    const { next, plan, read } = await open(topic);
    const { cursor } = await next(undefined, { rows: 4, bytes: 1e6 });
    const pinned = await plan(cursor);
    await kafka.java.deleteRecords(topic, 1, 7);
    await expect(read(pinned)).rejects.toThrow(`${topic}-1 lost offsets 2 to 6 to retention`);
    const remedy = await remedyOf(next(cursor), `offsets 2 to 6 of ${topic}-1 were deleted before they were read`);
    expect(sorted((await next(remedy)).rows)).toEqual([4, 6, 8, 10, 12, 14, 15, 16, 17, 18, 19]);
  });

  test('K4 also holds for a partition that was added meanwhile', async () => {
    const topic = await numbered(1);
    const { next } = await open(topic);
    const { cursor } = await next();
    await kafka.java.addPartitions(topic, 2);
    await kafka.java.produce(topic, [{ value: 'lost', partition: 1 }]);
    await kafka.java.deleteRecords(topic, 1, 1);
    await remedyOf(next(cursor), `offsets 0 to 0 of ${topic}-1 were deleted`);
  });

  test('a topic that was deleted and made again is noticed, though it has grown past the saved offset', async () => {
    const topic = await numbered(2);
    const { next, plan, read } = await open(topic);
    const pinned = await plan();
    await kafka.java.deleteTopic(topic);
    await numbered(5, 1, topic);
    await expect(read(pinned)).rejects.toThrow(`${topic} was deleted while it was being read`);
    const remedy = await remedyOf(next(pinned.cursor), `${topic} was deleted and made again`);
    expect(sorted((await next(remedy)).rows)).toEqual(range(0, 5));
  });

  test('K5 the gaps of compaction raise no alarm', async () => {
    const settings = { 'cleanup.policy': 'compact', 'segment.ms': 1, 'min.cleanable.dirty.ratio': 0 };
    const topic = await kafka.java.createTopic({ settings });
    const keyed = (keys: string) => keys.split('').map((key) => ({ key, value: key }));
    for (const keys of ['abcd', 'ee', 'bde', 'f'])
      await kafka.java.produce(topic, keyed(keys), { 'compression.type': 'lz4' });
    await expect.poll(() => kafka.java.consume(topic), { timeout: 60_000, interval: 500 }).toHaveLength(6);
    const { next } = await open(topic, { metadata: { at: 'offset' } });
    expect((await next()).rows).toEqual(['a 0', 'c 2', 'b 6', 'd 7', 'e 8', 'f 9']);
    expect(await next({ value: `${topic}:0=3` }, { rows: 3, bytes: 1e6 })).toMatchObject({
      rows: [],
      cursor: { value: `${topic}:0=6` },
    });
  });
});

describe('a window', () => {
  test('gives the same records however the topic has grown', async () => {
    const topic = await numbered(5);
    const { plan, read } = await open(topic);
    const pinned = await plan();
    await kafka.java.produce(topic, ['later']);
    expect(sorted(await read(pinned))).toEqual(range(0, 5));
  });

  test('is shared fairly, by rows and by bytes once inflated', async () => {
    const topic = await kafka.java.createTopic({ partitions: 3 });
    const value = 'x'.repeat(990);
    const records = [500, 4, 100].flatMap((count, partition) => range(0, count).map(() => ({ value, partition })));
    await kafka.java.produce(topic, records, { 'compression.type': 'gzip' });
    const { plan } = await open(topic);
    expect((await plan(undefined, { rows: 64, bytes: 1e9 })).cursor?.value).toBe(`${topic}:0=30,1=4,2=30`);
    const byBytes = await plan(undefined, { rows: 1e6, bytes: 45_000 });
    expect(byBytes).toMatchObject({ cursor: { value: `${topic}:0=20,1=4,2=20` }, splits: { length: 1 } });
  });

  test('holds a record that is larger than a fetch', async () => {
    const topic = await kafka.java.createTopic({ settings: { 'max.message.bytes': 20e6 } });
    const values = [...range(0, 300).map(String), randomBytes(3e6).toString('hex'), 'after'];
    await kafka.java.produce(topic, values, { 'max.request.size': 20e6 });
    expect((await (await open(topic)).next()).rows.join() === values.join()).toBe(true);
  });

  test('passes over an aborted transaction of many fetches', async () => {
    const topic = await numbered(1);
    const id = uniqueName('transaction');
    const doomed = await kafka.java.begin(id);
    await kafka.java.produceNumbered(topic, 0, 9000, 'x'.repeat(1000), { 'transactional.id': id });
    await doomed.abort();
    await kafka.java.produce(topic, ['1']);
    const { next } = await open(topic);
    await expect.poll(async () => (await next()).rows, { timeout: 20_000 }).toEqual(['0', '1']);
  });

  test('gives keys, partitions and times, and passes over headers', async () => {
    const topic = await kafka.java.createTopic({ partitions: 2 });
    await kafka.java.produce(topic, [
      { key: 'k', value: 'a', partition: 1, time: 1_769_824_800_123, headers: { trace: 'x' } },
      { value: null, partition: 1, time: 1000 },
    ]);
    const metadata = { key: 'key', part: 'partition', time: 'time' };
    const { rows } = await (await open(topic, { metadata })).next();
    expect(rows).toEqual([
      expect.stringMatching(/^a k 1 2026-01-31 02:00:00.123/),
      expect.stringMatching(/^null null 1 1970-01-01 00:00:01/),
    ]);
  });

  test('of a preview has the newest records, whatever the start', async () => {
    const topic = await numbered(1000);
    const { source, read } = await open(topic, { start: 'latest' }, { sampleRows: 20 });
    expect(sorted(await read(await source.plan([])))).toEqual(range(900, 1000));
  });
});
