import { connectHive } from '@tidegate/connectors/hive-client';
import { labUrl, startPrivateKudu } from '@tidegate/lab';
import { expect, onTestFinished, test } from 'vitest';
import { putParquet } from '../hive-harness.ts';
import { statusesOf, sync } from '../tables-harness.ts';
import { restartInMidLoad } from './faults.ts';
import { ALL, describeKudu, newKuduDatabase, scanned, valuesOf } from './tables.ts';

/** The names in the source, and in Kudu. `orders` is the large one. */
const NAMES = {
  'Order-Items': 'order_items',
  'price-list': 'price_list',
  'Sales--EU': 'sales_eu',
  'TAX-RATES': 'tax_rates',
  'a-b-c': 'a_b_c',
  'Q1-Q2': 'q1_q2',
  Customers: 'customers',
  '2026_stock': '2026_stock',
  plain: 'plain',
  orders: 'orders',
};
const COLUMNS = 'name STRING, id BIGINT, `day` DATE, amount DECIMAL(18,2), seen TIMESTAMP';

/** In round 1, a third of the rows are gone, a fifth have changed, and some are new. */
const rowsOf = (count: number, round: number, salt: number) => `
  SELECT if(n % 5 = 0 AND ${round} = 1, NULL, 'row ' || n || ' of ${salt}') AS name, 9007199254740993 + n AS id,
    DATE '2026-01-01' + (n % 90)::INT AS day, (n + 0.25 + ${round} * (n % 5 = 1)::INT)::DECIMAL(38, 2) AS amount,
    TIMESTAMP '2026-01-01 10:00:00.123456' + to_seconds(n) AS seen
  FROM range(${count + round * 5}) t(n) WHERE ${round} = 0 OR n % 3 > 0`;

describeKudu("a database from Impala's protocol to Kudu", () => {
  test('arrives exactly, twice, while a tablet server restarts', async () => {
    const cluster = await startPrivateKudu({ tabletServers: 2 });
    onTestFinished(cluster.stop);
    const { database, connection, tables } = await newKuduDatabase(cluster.url);
    const hive = await connectHive(await labUrl('hive'));
    await hive.query(`CREATE DATABASE ${database}`);
    onTestFinished(async () => {
      await hive.query(`DROP DATABASE ${database} CASCADE`);
      await hive.close();
    }, 120_000);
    const hdfs = /hdfs:\/\/[^/]+/.exec(String(await hive.query('SET hive.metastore.warehouse.external.dir')))?.[0];
    const quoted = (name: string) => `${database}.\`${name}\``;
    const folderOf = (at: number, round: number) => `/warehouse/${database}.db/t${at}_${round}`;
    const targetOf = (name: string) => `impala::${database}.${name}`;

    const partitioned = {
      key: ['id', 'day'],
      hash: { columns: 'id', buckets: 3 },
      range: { columns: 'day', splits: ['2026-02-01', '2026-03-01'] },
    };
    const job = {
      name: database,
      sources: [
        { type: 'impala', connection: `impala://etl@${new URL(await labUrl('hive')).host}`, tables: `${database}.*` },
      ],
      sinks: [
        {
          type: 'kudu',
          connection,
          table: 'impala::${database}.${table}',
          ...ALL,
          key: 'id',
          per_table: { '*.orders': partitioned },
        },
      ],
    };

    for (const round of [0, 1]) {
      for (const [at, name] of Object.keys(NAMES).entries()) {
        await putParquet(`${folderOf(at, round)}/rows`, rowsOf(name === 'orders' ? 90_000 : 20 + at, round, at));
        await hive.query(`DROP TABLE IF EXISTS ${quoted(name)}`);
        await hive.query(
          `CREATE EXTERNAL TABLE ${quoted(name)} (${COLUMNS}) STORED AS PARQUET LOCATION '${hdfs}${folderOf(at, round)}'`,
        );
      }
      const restarted = restartInMidLoad(targetOf('orders'), cluster.tabletServers[round]);
      const report = await sync(job);
      expect(report.error).toBeNull();
      expect(Object.values(statusesOf(report))).toEqual(Object.keys(NAMES).map(() => 'succeeded'));
      expect(
        report.tables?.find(({ table }) => table.endsWith('.orders')),
        report.notes.join(),
      ).toMatchObject({ targets: [targetOf('orders')], rows: { written: round === 0 ? 90_000 : 60_003 } });
      await restarted();

      for (const [source, name] of Object.entries(NAMES)) {
        const expected = (await hive.query(`SELECT * FROM ${quoted(source)}`)).map(([text, id, day, amount, seen]) => {
          const shown = text === null ? 'NULL' : `"${text}"`;
          return [
            id,
            ...(name === 'orders' ? [day, shown] : [shown, day]),
            `${Number(amount?.replace('.', ''))}_D64`,
            `${seen?.replace(' ', 'T')}Z`,
          ].join(' ');
        });
        const found = (await scanned(connection, targetOf(name))).map(valuesOf);
        const wanted = new Set(expected);
        expect(wanted.size).toBeGreaterThan(10);
        expect([found.length, found.filter((row) => !wanted.has(row)).slice(0, 3)], name).toEqual([wanted.size, []]);
      }
      const left = (await tables()).filter((name) => !name.includes('_kept_'));
      expect(left).toEqual(Object.values(NAMES).map(targetOf).toSorted());
    }

    const keyless = {
      ...job.sinks[0],
      table: 'impala::${database}.new_${table}',
      key: undefined,
      per_table: { '*.plain': { key: 'id' } },
    };
    const two = { ...job.sources[0], tables: [`${database}.plain`, `${database}.customers`] };
    const report = await sync({ name: `${database}-keyless`, sources: [two], sinks: [keyless] });
    expect(statusesOf(report)).toEqual({ customers: 'failed', plain: 'succeeded' });
    expect(report.error?.message).toMatch(/needs a primary key.*customers declares none/);
  }, 1_500_000);
});
