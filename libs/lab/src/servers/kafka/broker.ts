import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Command, run } from '../../command.ts';
import type { Instance } from '../../instance.ts';
import { freePort, LOOPBACK } from '../../ports.ts';
import { javaCommand } from '../../toolchains/java.ts';
import { kafkaJars, KEY_STORE_PASSWORD } from './software.ts';

const CLUSTER_ID = 'bGFiLWthZmthLWNsdXN0ZQ';
const [USER, PASSWORD] = ['lab', 'p@ss/w:rd'];
const SCRAM = ['SCRAM-SHA-256', 'SCRAM-SHA-512'];
const LISTENERS = ['PLAINTEXT', 'SASL_PLAINTEXT', 'SSL', 'SASL_SSL', 'CONTROLLER'] as const;

export type BrokerPorts = Record<(typeof LISTENERS)[number], number>;
export type BrokerSettings = Record<string, string | number | boolean>;

export type KafkaUrls = {
  /** No TLS and no sign-in. */
  url: string;
  /** The account `lab`. Add `?mechanism=` to choose among PLAIN and both SCRAMs. */
  saslUrl: string;
  /** TLS that demands a client certificate. */
  tlsUrl: string;
  saslTlsUrl: string;
};

export async function brokerPorts(): Promise<BrokerPorts> {
  return {
    PLAINTEXT: await freePort(),
    SASL_PLAINTEXT: await freePort(),
    SSL: await freePort(),
    SASL_SSL: await freePort(),
    CONTROLLER: await freePort(),
  };
}

export function kafkaUrls(home: string, brokers: readonly BrokerPorts[]): KafkaUrls {
  const hosts = (listener: keyof BrokerPorts): string =>
    brokers.map((ports) => `${LOOPBACK}:${ports[listener]}`).join(',');
  const file = (name: string): string => join(home, name).split('/').map(encodeURIComponent).join('/');
  const account = `${USER}:${encodeURIComponent(PASSWORD)}@`;
  const tls = `tls=true&ca_file=${file('broker.pem')}`;
  return {
    url: `kafka://${hosts('PLAINTEXT')}`,
    saslUrl: `kafka://${account}${hosts('SASL_PLAINTEXT')}`,
    tlsUrl: `kafka://${hosts('SSL')}?${tls}&cert_file=${file('client.pem')}&key_file=${file('client.key')}`,
    saslTlsUrl: `kafka://${account}${hosts('SASL_SSL')}?${tls}`,
  };
}

function securitySettings(home: string): BrokerSettings {
  const logins = ['sasl_plaintext', 'sasl_ssl'].flatMap((listener): [string, string][] => [
    [
      `listener.name.${listener}.plain.sasl.jaas.config`,
      `org.apache.kafka.common.security.plain.PlainLoginModule required user_${USER}="${PASSWORD}";`,
    ],
    ...SCRAM.map((mechanism): [string, string] => [
      `listener.name.${listener}.${mechanism.toLowerCase()}.sasl.jaas.config`,
      'org.apache.kafka.common.security.scram.ScramLoginModule required;',
    ]),
  ]);
  return {
    ...Object.fromEntries(logins),
    'sasl.enabled.mechanisms': ['PLAIN', ...SCRAM].join(','),
    'ssl.keystore.location': join(home, 'broker.p12'),
    'ssl.keystore.password': KEY_STORE_PASSWORD,
    'ssl.truststore.type': 'PEM',
    'ssl.truststore.location': join(home, 'client.pem'),
    'listener.name.ssl.ssl.client.auth': 'required',
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'allow.everyone.if.no.acl.found': true,
    'super.users': 'User:ANONYMOUS',
  };
}

/** Formats the broker at `index` of a cluster, in which each is a controller too, and returns how to launch it. */
export async function configureBroker(
  instance: Instance,
  home: string,
  cluster: readonly BrokerPorts[],
  index: number,
  extra: BrokerSettings = {},
): Promise<() => Promise<void>> {
  const settings: BrokerSettings = {
    'process.roles': 'broker,controller',
    'node.id': index + 1,
    'controller.quorum.voters': cluster.map((ports, at) => `${at + 1}@${LOOPBACK}:${ports.CONTROLLER}`).join(','),
    'controller.listener.names': 'CONTROLLER',
    listeners: LISTENERS.map((name) => `${name}://${LOOPBACK}:${cluster[index]?.[name]}`).join(','),
    'listener.security.protocol.map': LISTENERS.map(
      (name) => `${name}:${name === 'CONTROLLER' ? 'PLAINTEXT' : name}`,
    ).join(','),
    'log.dirs': instance.path('data'),
    'auto.create.topics.enable': false,
    // Tests write records with old times.
    'log.retention.ms': -1,
    'offsets.topic.replication.factor': cluster.length,
    'offsets.topic.num.partitions': 1,
    'transaction.state.log.replication.factor': cluster.length,
    'transaction.state.log.num.partitions': 1,
    'transaction.state.log.min.isr': 1,
    'group.initial.rebalance.delay.ms': 0,
    'log.cleaner.dedupe.buffer.size': 8 * 2 ** 20,
    'log.cleaner.backoff.ms': 1000,
    'num.network.threads': 1,
    // A killed broker may register again only once its session has run out.
    'broker.session.timeout.ms': cluster.length > 1 ? 6000 : 9000,
    'broker.heartbeat.interval.ms': 500,
    ...securitySettings(home),
    ...extra,
  };
  const file = instance.path('server.properties');
  await writeFile(
    file,
    Object.entries(settings).map(([name, value]) => `${name}=${value}\n`),
  );
  const command = (main: string, ...args: string[]): Command =>
    javaCommand({ heapMb: 512, classpath: [kafkaJars(home)] }, main, ...args);
  const accounts = SCRAM.flatMap((mechanism) => ['--add-scram', `${mechanism}=[name=${USER},password=${PASSWORD}]`]);
  await run(command('kafka.tools.StorageTool', 'format', '-t', CLUSTER_ID, '-c', file, ...accounts));
  let launches = 0;
  return async () => {
    const label = `broker-${++launches}`;
    await instance.spawn(label, command('kafka.Kafka', file));
    await instance.waitUntil(async () =>
      (await readFile(instance.path(`${label}.log`), 'utf8')).includes('Kafka Server started'),
    );
  };
}
