import { ConfigResourceTypes, createTopicsV7, describeConfigsV4 } from '@platformatic/kafka';
import { TidegateError } from '@tidegate/job';
import type { KafkaClient, Topic } from '../client/client.ts';

const BROKERS_DEFAULT = -1;
const CREATE_TIMEOUT_MS = 20_000;
const ALREADY_EXISTS = 36;

export const findTopic = (client: KafkaClient, name: string): Promise<Topic | undefined> =>
  client.retrying(async () => (await client.metadata([name])).topics.get(name));

/** Asks once. A broker that has just started may not know it yet. */
export async function freshTopic(client: KafkaClient, name: string): Promise<Topic> {
  const topic = (await client.metadata([name])).topics.get(name);
  if (topic) return topic;
  throw new TidegateError('target_changed', `the topic ${name} is gone`, {
    hint: 'Run the job again, which creates it.',
    transient: true,
  });
}

export async function createTopic(
  client: KafkaClient,
  name: string,
  numPartitions = BROKERS_DEFAULT,
  settings: Record<string, string> = {},
): Promise<Topic> {
  const configs = Object.entries(settings).map(([setting, value]) => ({ name: setting, value }));
  const wanted = { name, numPartitions, replicationFactor: BROKERS_DEFAULT, assignments: [], configs };
  await client.retrying(async () => {
    const { topics } = await client.onAny((broker) =>
      broker.answer(createTopicsV7.api, [wanted], CREATE_TIMEOUT_MS, false),
    );
    for (const { errorCode, errorMessage } of topics)
      if (errorCode !== ALREADY_EXISTS) client.check(errorCode, `to create the topic ${name}`, errorMessage);
  });
  return client.retrying(() => freshTopic(client, name));
}

export function topicSetting(client: KafkaClient, name: string, setting: string): Promise<string | undefined> {
  const asked = { resourceType: ConfigResourceTypes.TOPIC, resourceName: name, configurationKeys: [setting] };
  return client.retrying(async () => {
    const { results } = await client.onAny((broker) => broker.answer(describeConfigsV4.api, [asked], false, false));
    for (const { errorCode, errorMessage } of results)
      client.check(errorCode, `to describe the settings of ${name}`, errorMessage);
    return results[0]?.configs[0]?.value ?? undefined;
  });
}
