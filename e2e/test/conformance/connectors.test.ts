import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { connectors } from '@tidegate/connectors';
import { labUrl } from '@tidegate/lab';
import { afterAll, describe, expect, test } from 'vitest';
import { connectHive } from '@tidegate/connectors/hive-client';
import { catalogFixture, sourceFixtures } from '../databases/fixtures.ts';
import { MYSQL, POSTGRES } from '../databases/servers.ts';
import { FOLDERS, idsIn } from '../file-sinks.ts';
import { sqlSinkFixture } from '../sql-sinks.ts';
import { clickHouseUrl, newFolder, newTable, parquetFolder, sql, workTables } from '../harness.ts';
import { folderOf, hiveLeftovers, hiveRows, newHiveTable, putParquet } from '../hive-harness.ts';
import { KAFKA_SOURCE } from '../kafka/source-fixture.ts';
import { ORACLE_CATALOG, oracleSourceFixtures } from '../oracle.ts';
import { newKeys } from '../redis.ts';
import { catalogSuite, type CatalogFixture } from './catalog-suite.ts';
import { sinkSuite, type SinkFixture } from './sink-suite.ts';
import { sourceSuite, type SourceFixture } from './source-suite.ts';

const HIVE_TABLE = `default.conformance_${process.pid}`;
async function inHive(...statements: string[]) {
  const hive = await connectHive(await labUrl('hive'));
  for (const statement of statements) await hive.query(statement);
  await hive.close();
}
let hiveTable: Promise<void> | undefined;
afterAll(() => hiveTable && inHive(`DROP TABLE ${HIVE_TABLE}`));

const hiveFixture = (route: string): SourceFixture => ({
  async threeRows() {
    await (hiveTable ??= inHive(
      `CREATE TABLE ${HIVE_TABLE} (id BIGINT, name STRING) STORED AS PARQUET`,
      `INSERT INTO ${HIVE_TABLE} VALUES (1, 'a'), (2, NULL), (9007199254740993, '潮')`,
    ));
    return { connection: await labUrl('hive'), table: HIVE_TABLE, route };
  },
  missing: async () => ({ connection: await labUrl('hive'), table: 'default.no_such_table', route }),
});

const clickHouseFixture = (read: (table: string) => object): SourceFixture => ({
  async threeRows() {
    const definition = '(id Int64, name Nullable(String)) ENGINE = MergeTree ORDER BY id';
    const table = await newTable(definition, "(1, 'a'), (2, NULL), (9007199254740993, '潮')");
    return { connection: await clickHouseUrl(), ...read(table) };
  },
  missing: async () => ({ connection: await clickHouseUrl(), table: 'ads.no_such_table' }),
});

const SOURCES: Record<string, Record<string, SourceFixture>> = {
  clickhouse: {
    table: clickHouseFixture((table) => ({ table })),
    query: clickHouseFixture((table) => ({ query: `select * from ${table}` })),
  },
  file: {
    local: {
      threeRows: async () => ({
        format: 'parquet',
        path: await parquetFolder("FROM (VALUES (1, 'a'), (2, NULL), (9007199254740993, '潮')) t(id, name)"),
      }),
      missing: async () => ({ format: 'parquet', path: join(newFolder(), 'missing') }),
    },
  },
  kafka: { json: KAFKA_SOURCE },
  // It and its catalog are in kudu-source.slow.test.ts.
  kudu: {},
  mysql: sourceFixtures(MYSQL),
  postgres: sourceFixtures(POSTGRES),
  oracle: oracleSourceFixtures(),
  // It and its catalog are in impala.slow.test.ts.
  impala: {},
  hive: { direct: hiveFixture('auto'), cluster: hiveFixture('cluster'), rows: hiveFixture('rows') },
};

const SINKS: Record<string, SinkFixture> = {
  redis: {
    takesAnyColumns: true,
    hasNoMode: true,
    async target() {
      const { connection, redis, prefix } = await newKeys();
      const key = `${prefix}:ids`;
      await redis.sadd(key, 1);
      const id = createHash('sha256').update(`${connection}/${key}`).digest('hex').slice(0, 8);
      return {
        options: { connection, key, data_type: 'set' },
        ids: async () => (await redis.smembers(key)).toSorted(),
        leftovers: () => redis.keys(`_tidegate:*:${id}:*`),
      };
    },
  },
  mysql: sqlSinkFixture('mysql'),
  postgres: sqlSinkFixture('postgres'),
  file: {
    takesAnyColumns: true,
    async target() {
      const folder = await FOLDERS.local();
      await parquetFolder({ 'first.parquet': 'SELECT 1 AS id' }, folder.place.path);
      return {
        options: { ...folder.place, format: 'parquet' },
        ids: () => idsIn(folder),
        leftovers: async () => readdirSync(folder.place.path).filter((name) => name.startsWith('_tidegate_')),
      };
    },
  },
  hive: {
    async target() {
      const table = await newHiveTable('(id tinyint) STORED AS PARQUET');
      await putParquet(`${folderOf(table)}/first`, 'SELECT 1::TINYINT AS id');
      return {
        options: { connection: await labUrl('hive'), table },
        ids: () => hiveRows(`SELECT id FROM ${table}`),
        leftovers: () => hiveLeftovers(table, true),
      };
    },
  },
  clickhouse: {
    async target() {
      const table = await newTable('(id UInt8) ENGINE = MergeTree ORDER BY id', '(1)');
      return {
        options: { connection: await clickHouseUrl(), table },
        ids: () => sql(`SELECT id FROM ${table} ORDER BY id`),
        leftovers: () => workTables(table, true),
      };
    },
  },
};

const LONG = `repeat('x', 2000)`;

function hiveCatalog(server: 'hive' | 'spark'): CatalogFixture {
  const table = `catalog_${process.pid}`;
  return {
    product: server === 'hive' ? /^Apache Hive \d/ : /^Spark SQL \d/,
    kind: 'table',
    async create() {
      const connection = await labUrl(server);
      const client = await connectHive(connection);
      await client.query(
        `CREATE TABLE default.${table} (id BIGINT, name STRING) PARTITIONED BY (hour INT) STORED AS PARQUET`,
      );
      await client.query(`ALTER TABLE default.${table} ADD PARTITION (hour=9)`);
      await client.query(
        `INSERT INTO default.${table} PARTITION (hour=10) VALUES (9007199254740993, ${LONG}), (2, NULL)`,
      );
      const drop = () => client.query(`DROP TABLE default.${table}`).finally(() => client.close());
      return { connection, ref: { database: 'default', table }, drop };
    },
  };
}

const CATALOGS: Record<string, Record<string, CatalogFixture>> = {
  // It has no rows or partitions; see redis.slow.test.ts.
  redis: {},
  // Its rows are whole records; see kafka/connection.slow.test.ts.
  kafka: {},
  kudu: {},
  oracle: { reader: ORACLE_CATALOG },
  impala: {},
  mysql: { reader: catalogFixture(MYSQL, /^MariaDB \d+\.\d+$/) },
  postgres: { reader: catalogFixture(POSTGRES, /^PostgreSQL \d/) },
  hive: { hive: hiveCatalog('hive'), spark: hiveCatalog('spark') },
  clickhouse: {
    etl: {
      product: /^ClickHouse \d+\.\d+$/,
      kind: 'MergeTree',
      async create() {
        const name = await newTable(
          '(id Int64, name Nullable(String), hour UInt8) ENGINE = MergeTree PARTITION BY hour ORDER BY id',
          `(9007199254740993, ${LONG}, 10), (2, NULL, 10), (3, 'c', 9)`,
        );
        const [database, table] = name.split('.');
        await sql(`CREATE TABLE ads._tidegate_${table} AS ${name}`);
        const drop = () => sql(`DROP TABLE ads._tidegate_${table}`);
        return { connection: await clickHouseUrl(), ref: { database, table }, drop };
      },
    },
  },
  file: {
    local: {
      product: /^Local files$/,
      kind: 'parquet',
      create: async () => ({
        connection: await parquetFolder({
          'dw/orders/hour=9/0': "SELECT 3::BIGINT AS id, 'c' AS name",
          'dw/orders/hour=10/0': `FROM (VALUES (9007199254740993, ${LONG}), (2, NULL)) t(id, name)`,
          'dw/_tidegate_hidden/0': 'SELECT 1',
        }),
        ref: { database: 'dw', table: 'orders' },
      }),
    },
  },
};

// The suites put rows into a system and read them back. The test steps have none; see transform-steps.test.ts.
// Nor do the sources of lines that never end; see libs/connectors/test/lines.
const hasSystem = ({ type }: { type: string }) =>
  !['fake', 'stdout', 'assert', 'fakestream', 'tail', 'socket'].includes(type);
const sources = connectors.sources.filter(hasSystem);
// A sink that keeps cursors has one writer, and cannot take a commit back; see kafka-sink/.
// Kudu does not run on every machine; see kudu-sink/modes.slow.test.ts.
const sinks = connectors.sinks.filter(
  (sink) => hasSystem(sink) && !sink.capabilities.keepsCursors && sink.type !== 'kudu',
);

test('every connector has a fixture here', () => {
  expect(sources.map(({ type }) => type).toSorted()).toEqual(Object.keys(SOURCES).toSorted());
  expect(sinks.map(({ type }) => type).toSorted()).toEqual(Object.keys(SINKS).toSorted());
  expect(
    connectors.datasources
      .filter(hasSystem)
      .map(({ type }) => type)
      .toSorted(),
  ).toEqual(Object.keys(CATALOGS).toSorted());
});

for (const connector of sources) {
  describe.each(Object.entries(SOURCES[connector.type] ?? {}))(`the ${connector.type} source (%s)`, (_, fixture) =>
    sourceSuite(connector, fixture),
  );
}
for (const connector of sinks)
  describe(`the ${connector.type} sink`, () => sinkSuite(connector, SINKS[connector.type]));
for (const datasource of connectors.datasources) {
  describe.each(Object.entries(CATALOGS[datasource.type] ?? {}))(`the ${datasource.type} catalog (%s)`, (_, fixture) =>
    catalogSuite(datasource, fixture),
  );
}
