import { labUrl } from '@tidegate/lab';
import type { SourceFixture } from '../conformance/source-suite.ts';
import { JavaClient } from './java-client.ts';

async function fillTopic() {
  const java = await JavaClient.start(await labUrl('kafka'));
  try {
    const topic = await java.createTopic({ partitions: 2 });
    await java.produce(topic, ['{"id":1,"name":"a"}', '{"id":2}', '{"id":9007199254740993,"name":"潮"}']);
    return topic;
  } finally {
    await java.close();
  }
}

let filled: Promise<string> | undefined;
const optionsFor = async (topic: string) => ({
  connection: await labUrl('kafka'),
  topic,
  format: 'json',
  until: 'caught_up',
});

export const KAFKA_SOURCE: SourceFixture = {
  threeRows: async () => optionsFor(await (filled ??= fillTopic())),
  missing: () => optionsFor('no_such_topic'),
};
