import { labUrl } from '@tidegate/lab';
import mysql from 'mysql2/promise';
import { TIMES_BARE } from './against-bare.ts';
import { bothWays, profileOf } from './ours.ts';
import { aligned, say, verdict } from './output.ts';
import { figuresOf, race, type Contender, type Course } from './race.ts';
import { clickHouse, COLUMNS, CONTENTS, emptyTarget, TARGET } from './workload.ts';

const ROWS = 2_000_000;
const MORE_ROWS = 8_000_000;
const MEGABYTES = 500;
const DATABASE = 'bench';

const TABLE = `CREATE TABLE ${DATABASE}.orders (id bigint PRIMARY KEY, user_id bigint NOT NULL, city varchar(20) NOT NULL,
  sku varchar(20) NOT NULL, amount decimal(18,2) NOT NULL, qty int NOT NULL, price double NOT NULL, ts datetime NOT NULL,
  note varchar(32), flag boolean NOT NULL)`;

/** The orders, with MariaDB's hash in place of Spark's. */
const orders = (from: number, to: number): string => `INSERT INTO ${DATABASE}.orders
  SELECT seq, crc32(seq) % 1000000, concat('city', seq % 300), concat('SKU-', crc32(concat(seq, 'a')) % 50000),
    crc32(concat(seq, 'b')) % 100000 / 100, seq % 17, seq / 7e0, TIMESTAMP '2026-01-01 00:00:00' + INTERVAL seq % 86400 SECOND,
    if(seq % 10 = 0, NULL, md5(seq)), seq % 2 = 0
  FROM ${DATABASE}.seq_${from}_to_${to - 1}`;

const courseOf = (rows: number): Course => ({
  rows,
  empty: () => emptyTarget(),
  // The limit reads doubles as text, and gets their last digit wrong.
  contents: () => clickHouse(`SELECT ${CONTENTS.replace('price', 'toFloat32(price)')} FROM ${TARGET}`),
});

async function limit(): Promise<Contender> {
  const { host, username, password } = new URL(await labUrl('mysql'));
  const insert = `INSERT INTO ${TARGET} (${COLUMNS}) SELECT ${COLUMNS} FROM mysql('${host}', '${DATABASE}', 'orders', '${username}', '${password}')`;
  return {
    name: 'The limit',
    command: ['curl', '-fsS', new URL(await labUrl('clickhouse')).origin, '--data-binary', insert],
  };
}

/** Orders from MariaDB into ClickHouse, against ClickHouse pulling them itself. */
export async function benchmarkMySql(folder: string, rounds: number): Promise<string> {
  const connection = await labUrl('mysql');
  const job = {
    sources: [{ type: 'mysql', connection, table: `${DATABASE}.orders` }],
    sinks: [
      { type: 'clickhouse', connection: await labUrl('clickhouse'), table: TARGET, mode: 'overwrite', scope: 'all' },
    ],
  };
  const client = await mysql.createConnection(connection);
  try {
    say('Writing the workload into MariaDB');
    for (const sql of [`CREATE OR REPLACE DATABASE ${DATABASE}`, TABLE, orders(0, ROWS)]) await client.query(sql);
    const [bare, ...usual] = await race(courseOf(ROWS), [await limit(), ...(await bothWays(job, folder))], rounds);
    if (!bare) throw new Error('the limit was not timed');
    say('Adding more rows');
    await client.query(orders(ROWS, MORE_ROWS));
    const larger = await race(courseOf(MORE_ROWS), await bothWays(job, folder), 1, []);
    const table = aligned([
      ['', 'rows', 'time', 'peak memory', 'x limit', 'target', 'route and seconds by step'],
      [...figuresOf(bare, ROWS), '1.00'],
      ...usual.map((timing) => {
        const ratio = timing.seconds / bare.seconds;
        const isMet = ratio <= TIMES_BARE && timing.megabytes <= MEGABYTES;
        return [...figuresOf(timing, ROWS), ratio.toFixed(2), verdict(isMet), profileOf(timing)];
      }),
      ...larger.map((timing) => [
        ...figuresOf(timing, MORE_ROWS),
        '',
        verdict(timing.megabytes <= MEGABYTES),
        profileOf(timing),
      ]),
    ]);
    return `MySQL to ClickHouse. Median of ${rounds}. Targets: at most ${TIMES_BARE} x the limit, and ${MEGABYTES} MB.\n\n${table}\n`;
  } finally {
    await client.query(`DROP DATABASE IF EXISTS ${DATABASE}`).finally(() => client.end());
  }
}
