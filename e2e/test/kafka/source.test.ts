import { expect, test } from 'vitest';
import { openLines, range, sharedKafka } from './sources.ts';

const kafka = sharedKafka();

test("reads what Java's producer has compressed with each codec, in batches of several blocks", async () => {
  const { java, url } = kafka;
  const topic = await java.createTopic();
  const codecs = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];
  const padding = '潮'.repeat(100);
  for (const codec of codecs) {
    const settings = { 'compression.type': codec, 'batch.size': 500_000, 'linger.ms': 1000 };
    await java.produceNumbered(topic, 0, 600, `${codec} # ${padding}`, settings);
  }
  const { rows } = await (await openLines({ connection: url, topic })).next();
  expect(rows).toEqual(codecs.flatMap((codec) => range(0, 600).map((n) => `${codec} ${n} ${padding}`)));
});

test('K5 reads committed records only, wherever a window begins and ends among the transactions', async () => {
  const { java, url } = kafka;
  const topic = await java.createTopic();
  const [doomed, sound] = [await java.begin(`${topic}.a`), await java.begin()];
  await doomed.produce(topic, ['aborted 1', 'aborted 2']);
  await sound.produce(topic, ['a', 'b']);
  await java.produce(topic, ['c']);
  await doomed.produce(topic, ['aborted 3']);
  await doomed.abort();
  const again = await java.begin(`${topic}.a`);
  await again.produce(topic, ['d']);
  await sound.commit();
  await again.commit();
  const open = await java.begin(`${topic}.a`);
  await open.produce(topic, ['open']);
  await java.produce(topic, ['behind the open one']);

  const { next } = await openLines({ connection: url, topic, metadata: { at: 'offset' } });
  const expected = (await java.consume(topic)).map(({ value, offset }) => `${value} ${offset}`);
  expect(expected.map((row) => row[0])).toEqual(['a', 'b', 'c', 'd']);
  const whole = await next();
  expect(whole).toMatchObject({ rows: expected, cursor: { value: `${topic}:0=10` } });

  const stepped: string[] = [];
  for (let cursor; cursor?.value !== whole.cursor.value;) {
    const step = await next(cursor, { rows: 1, bytes: 1e6 });
    stepped.push(...step.rows);
    cursor = step.cursor;
  }
  expect(stepped).toEqual(expected);
  await open.abort();
});
