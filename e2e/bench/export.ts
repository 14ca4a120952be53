import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { hdfsRpcUrl, labUrl } from '@tidegate/lab';
import { againstBare, TIMES_BARE } from './against-bare.ts';
import { say } from './output.ts';
import type { Contender, Course } from './race.ts';
import { clickHouse, COLUMNS, DAY, ROWS, runOn } from './workload.ts';

const SOURCE = 'ads.bench_export';
const TABLE = 'default.bench_export';
const FOLDER = '/warehouse/bench_export';

/** The day of orders, with ClickHouse's hash in place of Spark's. */
const ORDERS = `CREATE OR REPLACE TABLE ${SOURCE} (id Int64, user_id Int64, city LowCardinality(String), sku String, amount Decimal(18, 2),
  qty Int32, price Float64, ts DateTime, note Nullable(String), flag Bool, dt Date) ENGINE = MergeTree PARTITION BY dt ORDER BY (user_id, id)
AS SELECT number, cityHash64(number) % 1000000, concat('city', number % 300), concat('SKU-', cityHash64(number, 1) % 50000),
  toDecimal64(cityHash64(number, 2) % 100000, 2) / 100, number % 17, number / 7, 1767225600 + number % 86400,
  if(number % 10 = 0, NULL, lower(hex(MD5(toString(number))))), number % 2 = 0, '${DAY}'
FROM numbers(${ROWS})`;

/** Hive's own hash of whole rows would take a minute. */
const CHECKSUMS =
  'sum(id), sum(user_id), max(city), min(sku), sum(amount), sum(qty), max(price), min(ts), max(ts), count(note), max(flag)';

async function emptyTable(): Promise<void> {
  await runOn(
    'hive',
    `drop table if exists ${TABLE}`,
    `create external table ${TABLE} (id bigint, user_id bigint, city string, sku string, amount decimal(18,2), qty int, price double,
      ts timestamp, note string, flag boolean) partitioned by (dt string) stored as parquet
      location '${await hdfsRpcUrl()}${FOLDER}' tblproperties ('external.table.purge'='true')`,
  );
}

const course: Course = {
  rows: ROWS,
  empty: emptyTable,
  contents: async () => (await runOn('hive', `select count(*), ${CHECKSUMS} from ${TABLE}`)).flat().join('\t'),
};

/** A plain SELECT piped into WebHDFS, and then a request to `register`. */
async function bare(register: string): Promise<Contender> {
  const query = `SELECT ${COLUMNS} FROM ${SOURCE} WHERE dt = '${DAY}' SETTINGS output_format_parquet_compression_method = 'snappy' FORMAT Parquet`;
  const create = `http://${new URL(await labUrl('hdfs')).host}/webhdfs/v1${FOLDER}/dt=${DAY}/orders?op=CREATE&user.name=etl`;
  const script = `set -e; to=$(curl -fsS -X PUT -o /dev/null -w '%{redirect_url}' "$2")
    curl -fsS "$0" --data-binary "$1" | curl -fsS -H Expect: -T - "$to"; curl -fsS -X POST "$3"`;
  return {
    name: 'SELECT piped into WebHDFS, and ADD PARTITION',
    command: ['sh', '-c', script, new URL(await labUrl('clickhouse')).origin, query, create, register],
  };
}

/** The day of orders, from ClickHouse into a Parquet table of Hive. */
export async function benchmarkExport(folder: string, rounds: number): Promise<string> {
  say('Writing the workload into ClickHouse');
  await clickHouse(ORDERS);
  await clickHouse(`OPTIMIZE TABLE ${SOURCE} FINAL`);
  const job = {
    sources: [
      { type: 'clickhouse', connection: await labUrl('clickhouse'), table: SOURCE, partition: { dt: '${dt}' } },
    ],
    sinks: [
      { type: 'hive', connection: await labUrl('hive'), table: TABLE, mode: 'overwrite', scope: { dt: '${dt}' } },
    ],
  };
  // This process adds the partition, so that the bare statements are not charged for starting a Hive client.
  const registrar = createServer((_, response) => {
    runOn('hive', `alter table ${TABLE} add partition (dt = '${DAY}')`).then(
      () => response.end(),
      () => response.writeHead(500).end(),
    );
  });
  await once(registrar.listen(0, '127.0.0.1'), 'listening');
  try {
    const { port } = registrar.address() as AddressInfo;
    const table = await againstBare(course, await bare(`http://127.0.0.1:${port}`), job, folder, rounds);
    return `ClickHouse to Hive. Median of ${rounds}. Target: at most ${TIMES_BARE} x the bare statements.\n\n${table}\n`;
  } finally {
    registrar.close();
    await Promise.all([clickHouse(`DROP TABLE ${SOURCE} SYNC`), runOn('hive', `drop table if exists ${TABLE}`)]);
  }
}
