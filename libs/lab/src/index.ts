export {
  borrowServer,
  clickhouseNativePort,
  hdfsRpcUrl,
  installed,
  labUrl,
  obstacleTo,
  returnServers,
  runningServers,
  secureKafkaUrl,
  stopServers,
} from './api.ts';
export { type LabRealm, labRealm } from './kerberos.ts';
export { LabError, LabUnavailable } from './errors.ts';
export { type PrivateClickHouse, startPrivateClickHouse, startPrivateCluster } from './private-clickhouse.ts';
export { type PrivateServer, startPrivateServer } from './private-server.ts';
export { freePort } from './ports.ts';
export { isAlive, pidOf, thisProcess } from './processes.ts';
export { mavenArtifact } from './toolchains/maven.ts';
export { startPrivateReplicas } from './private-replicas.ts';
export { type PrivateKafka, startPrivateKafka } from './private-kafka.ts';
export { kafkaProgram } from './servers/kafka/software.ts';
export { kuduCommand } from './kudu-command.ts';
export { type KuduLayout, type KuduNode, type PrivateKudu, startPrivateKudu } from './private-kudu.ts';
export { kuduObstacle } from './servers/kudu.ts';
