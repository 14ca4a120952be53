import type { ServerDefinition } from '../definition.ts';
import { LabError } from '../errors.ts';
import { clickhouse } from './clickhouse.ts';
import { cluster } from './cluster.ts';
import { hdfsHa } from './hdfs-ha.ts';
import { hdfsKerberos } from './hdfs-kerberos.ts';
import { hdfs } from './hdfs.ts';
import { hiveHttp } from './hive-http.ts';
import { hiveKerberos, hiveKerberosConf, hiveKerberosHttp } from './hive-kerberos.ts';
import { hiveNosasl } from './hive-nosasl.ts';
import { hiveSecure } from './hive-secure.ts';
import { hive } from './hive.ts';
import { kafka } from './kafka.ts';
import { kdc } from './kdc.ts';
import { kudu } from './kudu.ts';
import { mysql } from './mysql.ts';
import { oracle } from './oracle.ts';
import { postgres } from './postgres.ts';
import { redis } from './redis.ts';
import { s3 } from './s3.ts';
import { spark } from './spark.ts';

/** What `up` starts when given no names. */
export const MAIN_SERVERS = [clickhouse, hdfs, hive, spark];

/** Each comes after the servers that it needs. */
export const SERVERS = [
  ...MAIN_SERVERS,
  cluster,
  hdfsHa,
  hiveSecure,
  hiveNosasl,
  hiveHttp,
  kdc,
  hdfsKerberos,
  hiveKerberos,
  hiveKerberosHttp,
  hiveKerberosConf,
  redis,
  s3,
  mysql,
  postgres,
  oracle,
  kudu,
  kafka,
];

export function serverNamed(name: string): ServerDefinition {
  const server = SERVERS.find((candidate) => candidate.name === name);
  if (server) return server;
  throw new LabError(`There is no server "${name}". Choose from: ${SERVERS.map((known) => known.name).join(', ')}.`);
}
