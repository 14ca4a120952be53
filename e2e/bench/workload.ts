import { connectHive } from '@tidegate/connectors/hive-client';
import { hdfsRpcUrl, labUrl } from '@tidegate/lab';
import * as z from 'zod';

export const ROWS = 5_000_000;
const ROWS_IN_FILE = 1_250_000;
export const DAY = '2026-01-01';
export const FORMATS = ['parquet', 'orc'] as const;
export type Format = (typeof FORMATS)[number];

export const TARGET = 'ads.bench_orders';
export const COLUMNS = 'id, user_id, city, sku, amount, qty, price, ts, note, flag';

const orders = (
  rows: number,
): string => `select id, cast(pmod(hash(id), 1000000) as bigint) user_id, concat('city', id % 300) city,
  concat('SKU-', pmod(hash(id, 1), 50000)) sku, cast(pmod(hash(id, 2), 100000) / 100 as decimal(18,2)) amount,
  cast(id % 17 as int) qty, cast(id as double) / 7 price, timestamp_seconds(1767225600 + id % 86400) ts,
  if(id % 10 = 0, null, md5(cast(id as string))) note, id % 2 = 0 flag
from range(0, ${rows}, 1, ${Math.ceil(rows / ROWS_IN_FILE)})`;

const listingSchema = z.object({
  FileStatuses: z.object({ FileStatus: z.array(z.object({ pathSuffix: z.string(), length: z.number() })) }),
});

export interface Dataset {
  format: Format;
  hiveTable: string;
  hdfsFolder: string;
  /** WebHDFS addresses that return each file. */
  fileUrls: string[];
  bytes: number;
}

export async function clickHouse(sql: string, server?: string): Promise<string> {
  const response = await fetch(`${new URL(server ?? (await labUrl('clickhouse'))).origin}/?default_format=TSV`, {
    method: 'POST',
    body: sql,
  });
  const body = await response.text();
  if (!response.ok) throw new Error(body);
  return body.trim();
}

export async function runOn(server: 'hive' | 'spark', ...statements: string[]): Promise<(string | null)[][]> {
  const session = await connectHive(await labUrl(server));
  let rows: (string | null)[][] = [];
  for (const statement of statements) rows = await session.query(statement);
  await session.close();
  return rows;
}

/** Has Spark write one day of orders to HDFS, unless it is there, and registers it in Hive. */
export async function createDataset(format: Format, rows = ROWS): Promise<Dataset> {
  const name = `bench_orders_${format}_${rows}`;
  const [hdfs, path] = [new URL(await labUrl('hdfs')), `/warehouse/${name}`];
  const [hiveTable, location] = [`default.${name}`, `${await hdfsRpcUrl()}${path}`];
  const compression = format === 'orc' ? 'zlib' : 'snappy';
  const urlOf = (file: string, op: string): string =>
    `http://${hdfs.host}/webhdfs/v1${path}/dt=${DAY}/${file}?op=${op}&user.name=${hdfs.username}`;
  if (!(await fetch(urlOf('_SUCCESS', 'GETFILESTATUS'))).ok)
    await runOn(
      'spark',
      `insert overwrite directory '${location}/dt=${DAY}' using ${format} options (compression '${compression}') ${orders(rows)}`,
    );
  await runOn(
    'hive',
    `create external table if not exists ${hiveTable} (id bigint, user_id bigint, city string, sku string, amount decimal(18,2), qty int,
      price double, ts timestamp, note string, flag boolean) partitioned by (dt string) stored as ${format} location '${location}'`,
    `alter table ${hiveTable} add if not exists partition (dt = '${DAY}')`,
  );
  const { FileStatuses } = listingSchema.parse(await (await fetch(urlOf('', 'LISTSTATUS'))).json());
  const files = FileStatuses.FileStatus.filter(({ pathSuffix }) => pathSuffix.startsWith('part-'));
  return {
    format,
    hiveTable,
    hdfsFolder: `${location}/dt=${DAY}`,
    fileUrls: files.map(({ pathSuffix }) => urlOf(pathSuffix, 'OPEN')),
    bytes: files.reduce((sum, { length }) => sum + length, 0),
  };
}

export async function emptyTarget(server?: string): Promise<void> {
  await clickHouse(`DROP TABLE IF EXISTS ${TARGET} SYNC`, server);
  await clickHouse(
    `CREATE TABLE ${TARGET} (id Int64, user_id Int64, city LowCardinality(String), sku String, amount Decimal(18, 2), qty Int32,
    price Float64, ts DateTime, note Nullable(String), flag Bool, dt Date DEFAULT '${DAY}') ENGINE = MergeTree PARTITION BY dt ORDER BY (user_id, id)`,
    server,
  );
}

/** The row count, and a checksum that every contender must arrive at. */
export const CONTENTS = `count(), sum(cityHash64(${COLUMNS.replace('note', "ifNull(note, '?')")}, dt))`;
