import { expect, test } from 'vitest';
import { load, run } from '../harness.ts';
import { uniqueName } from '../kafka/java-client.ts';
import { goodIn, Numbers } from '../streams/numbers.ts';
import { runNumbers, useKafka } from './support.ts';

const kafka = useKafka();

test('a load creates its topic, keeps every digit and the order of its files, and is not repeated', async () => {
  const topic = uniqueName('orders');
  const files = {
    a: "SELECT 9007199254740993 AS id, 12345678901234567890.12::DECIMAL(38,2) AS price, ['潮', NULL] AS tags",
    b: 'SELECT -1::BIGINT AS id, NULL::DECIMAL(38,2) AS price, []::VARCHAR[] AS tags',
  };
  const job = await kafka.job(files, topic, { partitions: 1 });
  const report = await load(job);
  expect(report.rows).toMatchObject({ read: 2, written: 2 });
  expect(new Set(report.checks.map(({ status }) => status))).toEqual(new Set(['matched']));
  expect((await run(job)).error?.code).toBe('repeated_append');
  expect(await kafka.values(topic)).toEqual([
    '{"id":9007199254740993,"price":12345678901234567890.12,"tags":["潮",null]}',
    '{"id":-1,"price":null,"tags":[]}',
  ]);
});

test('K1 the position is in Kafka, so a lost state folder repeats nothing', async () => {
  const [topic, numbers] = [await kafka.java.createTopic(), new Numbers(0)];
  const job = { sources: [{ type: 'numbers', until: 'caught_up' }], sinks: [kafka.sink(topic)] };
  for (numbers.end of [10, 25]) expect((await runNumbers(numbers, job)).error).toBeNull();
  expect(await kafka.numbers(topic)).toEqual(goodIn(0, 25));
});
