import type { Connectors } from '@tidegate/engine/contract';
import { transforms } from '@tidegate/transforms';
import { assertSink } from './assert/connector.ts';
import { clickHouseDatasource, clickHouseSink } from './clickhouse/connector.ts';
import { clickHouseSource } from './clickhouse/source/connector.ts';
import { fakeSource } from './fake/connector.ts';
import { fakeStreamSource } from './fakestream/connector.ts';
import { fileDatasource, fileSource } from './files/connector.ts';
import { fileSink } from './files/sink/connector.ts';
import { hiveDatasource, hiveSink, hiveSource } from './hive/connector.ts';
import { impalaDatasource, impalaSource } from './impala/connector.ts';
import { kafkaDatasource, kafkaSource } from './kafka/connector.ts';
import { kafkaSink } from './kafka/sink/connector.ts';
import { kuduDatasource, kuduSource } from './kudu/connector.ts';
import { kuduSink } from './kudu/sink/connector.ts';
import { mySqlDatasource, mySqlSource } from './mysql/connector.ts';
import { mySqlSink } from './mysql/sink/connector.ts';
import { oracleDatasource, oracleSource } from './oracle/connector.ts';
import { postgresDatasource, postgresSource } from './postgres/connector.ts';
import { postgresSink } from './postgres/sink/connector.ts';
import { redisDatasource, redisSink } from './redis/connector.ts';
import { socketDatasource, socketSource } from './socket/connector.ts';
import { stdoutSink } from './stdout/connector.ts';
import { tailSource } from './tail/connector.ts';

export { openSpool, spoolSchema, type SpoolConnection } from './files/spool.ts';

export const connectors: Connectors = {
  sources: [
    hiveSource,
    clickHouseSource,
    mySqlSource,
    postgresSource,
    oracleSource,
    impalaSource,
    kuduSource,
    kafkaSource,
    fileSource,
    fakeStreamSource,
    socketSource,
    tailSource,
    fakeSource,
  ],
  transforms,
  sinks: [
    clickHouseSink,
    hiveSink,
    mySqlSink,
    postgresSink,
    fileSink,
    kafkaSink,
    kuduSink,
    redisSink,
    stdoutSink,
    assertSink,
  ],
  datasources: [
    hiveDatasource,
    clickHouseDatasource,
    mySqlDatasource,
    postgresDatasource,
    oracleDatasource,
    impalaDatasource,
    kuduDatasource,
    kafkaDatasource,
    fileDatasource,
    redisDatasource,
    socketDatasource,
  ],
};
