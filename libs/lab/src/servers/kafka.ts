import type { ServerDefinition } from '../definition.ts';
import { java } from '../toolchains/java.ts';
import { brokerPorts, configureBroker, kafkaUrls } from './kafka/broker.ts';
import { kafkaSoftware } from './kafka/software.ts';

export const kafka: ServerDefinition = {
  name: 'kafka',
  software: kafkaSoftware,
  tools: [java],
  async start({ instance, home }) {
    const cluster = [await brokerPorts()];
    const launch = await configureBroker(instance, home, cluster, 0);
    await launch();
    return kafkaUrls(home, cluster);
  },
};
