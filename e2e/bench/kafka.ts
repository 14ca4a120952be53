import { execFile } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Admin } from '@platformatic/kafka';
import { hdfsRpcUrl, labUrl } from '@tidegate/lab';
import { bothWays, byCommand, profileOf } from './ours.ts';
import { aligned, say, verdict } from './output.ts';
import { here, race, type Contender, type Course, type Timing } from './race.ts';
import { runOn } from './workload.ts';

const ROWS = 2_000_000;
const MORE_ROWS = 8_000_000;
const SHARE_OF_RATE = 0.5;
const MEMORY_GROWTH = 1.3;
const [CONSUMER, READER] = ["The library's consumer", "Tidegate's reader"];
const READERS = [CONSUMER, READER];
const FOLDER = '/tmp/bench_kafka';

const SCHEMA = {
  id: 'bigint',
  user_id: 'bigint',
  city: 'string',
  sku: 'string',
  amount: 'decimal(18,2)',
  qty: 'int',
  price: 'double',
  ts: 'timestamp',
  note: 'string',
  flag: 'boolean',
};

const orders = (
  from: number,
  to: number,
): string => `SELECT toInt64(number) id, toInt64(intHash32(number) % 1000000) user_id,
  concat('city', number % 300) city, concat('SKU-', intHash32(number + 1) % 50000) sku,
  toDecimal64(intHash32(number + 2) % 100000, 2) / 100 amount, toInt32(number % 17) qty, number / 7 price,
  toString(toDateTime(1767225600 + number % 86400, 'UTC')) ts, if(number % 10 = 0, NULL, hex(MD5(toString(number)))) note,
  toBool(number % 2) flag FROM numbers(${from}, ${to - from})`;

async function produce(topic: string, from: number, to: number, folder: string): Promise<void> {
  const job = {
    sources: [{ type: 'clickhouse', connection: await labUrl('clickhouse'), query: orders(from, to) }],
    sinks: [{ type: 'kafka', connection: await labUrl('kafka'), topic, partitions: 4, format: 'json', mode: 'append' }],
  };
  const [program = '', ...args] = (await byCommand('Producing', job, folder)).command;
  await promisify(execFile)(program, args);
}

/** JSON orders from Kafka into Parquet on HDFS, against the client library merely consuming them. */
export async function benchmarkKafka(folder: string, rounds: number): Promise<string> {
  const [connection, hdfs] = [await labUrl('kafka'), new URL(await labUrl('hdfs'))];
  const [broker, topic] = [new URL(connection).host, `bench_orders_${process.pid}`];
  const empty = async (): Promise<void> => {
    const url = `http://${hdfs.host}/webhdfs/v1${FOLDER}?op=DELETE&recursive=true&user.name=${hdfs.username}`;
    await fetch(url, { method: 'DELETE' });
    await rm(join(folder, 'state'), { recursive: true, force: true });
  };
  const courseOf = (rows: number): Course => ({
    rows,
    empty,
    async contents(contender, stdout) {
      if (READERS.includes(contender.name)) return `${stdout}\t${(rows * (rows - 1)) / 2}`;
      const [row = []] = await runOn(
        'spark',
        `SELECT count(*), sum(id) FROM parquet.\`${await hdfsRpcUrl()}${FOLDER}\``,
      );
      return row.join('\t');
    },
  });
  const job = {
    sources: [{ type: 'kafka', connection, topic, format: 'json', schema: SCHEMA, until: 'caught_up' }],
    sinks: [{ type: 'file', path: `${hdfs.href.replace(/\/$/, '')}${FOLDER}`, format: 'parquet', mode: 'append' }],
  };
  const contenders = async (rows: number): Promise<Contender[]> => [
    { name: CONSUMER, command: [process.execPath, here('consume.mjs'), broker, topic, String(rows)] },
    { name: READER, command: [process.execPath, '--import', 'tsx', here('fetch.mjs'), broker, topic] },
    ...(await bothWays(job, folder)),
  ];
  const lines = (rows: number, timings: Timing[], usual = timings): string[][] =>
    timings.map((timing, at) => {
      const { seconds, megabytes } = timing;
      const share = (timings[0]?.seconds ?? 0) / seconds;
      const isMet = share >= SHARE_OF_RATE && megabytes <= MEMORY_GROWTH * (usual[at]?.megabytes ?? 0);
      const figures = [
        `${seconds.toFixed(2)} s`,
        (rows / seconds).toFixed(0),
        `${megabytes.toFixed(0)} MB`,
        share.toFixed(2),
      ];
      return [
        timing.name,
        String(rows),
        ...figures,
        ...(READERS.includes(timing.name) ? [] : [verdict(isMet), profileOf(timing)]),
      ];
    });

  const admin = new Admin({ clientId: 'bench', bootstrapBrokers: [broker] });
  try {
    say('Writing the workload into Kafka');
    await produce(topic, 0, ROWS, folder);
    const usual = await race(courseOf(ROWS), await contenders(ROWS), rounds, []);
    say('Adding more messages');
    await produce(topic, ROWS, MORE_ROWS, folder);
    const larger = await race(courseOf(MORE_ROWS), await contenders(MORE_ROWS), 1, []);
    const table = aligned([
      ['', 'messages', 'time', 'a second', 'peak memory', 'share of rate', 'target', 'route and seconds by step'],
      ...lines(ROWS, usual),
      ...lines(MORE_ROWS, larger, usual),
    ]);
    return `Kafka JSON to Parquet. Median of ${rounds}. Targets: at least ${SHARE_OF_RATE} of the rate, and flat memory.\n\n${table}\n`;
  } finally {
    await empty();
    await admin.deleteTopics({ topics: [topic] }).finally(() => admin.close());
  }
}
