import { ensureInstalled } from './install.ts';
import { type PrivateClickHouse, privateInstance, running } from './private-clickhouse.ts';
import {
  type BrokerPorts,
  brokerPorts,
  type BrokerSettings,
  configureBroker,
  type KafkaUrls,
  kafkaUrls,
} from './servers/kafka/broker.ts';
import { kafkaSoftware } from './servers/kafka/software.ts';

/** Its `kill`, `restart` and `stop` act on every broker. */
export interface PrivateKafka extends KafkaUrls, PrivateClickHouse {
  /** The one whose node id is 1 comes first. */
  brokers: (PrivateClickHouse & { dataFolder: string })[];
}

/** A Kafka that nobody else uses, with the listeners of the shared one. Of three brokers, one may be down. */
export async function startPrivateKafka(count = 1, settings: BrokerSettings = {}): Promise<PrivateKafka> {
  const home = await ensureInstalled(kafkaSoftware);
  const cluster: BrokerPorts[] = [];
  while (cluster.length < count) cluster.push(await brokerPorts());
  const brokers = await Promise.all(
    cluster.map(async (ports, index) => {
      const instance = await privateInstance();
      const launch = await configureBroker(instance, home, cluster, index, settings);
      return { ...(await running(instance, kafkaUrls(home, [ports]).url, launch)), dataFolder: instance.path('data') };
    }),
  );
  const onAll = (action: 'kill' | 'restart' | 'stop') => async (): Promise<void> => {
    await Promise.all(brokers.map((broker) => broker[action]()));
  };
  return { ...kafkaUrls(home, cluster), brokers, kill: onAll('kill'), restart: onAll('restart'), stop: onAll('stop') };
}
