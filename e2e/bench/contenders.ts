import { delimiter, join } from 'node:path';
import { installed, labUrl, mavenArtifact } from '@tidegate/lab';
import type { BenchJob } from './ours.ts';
import { here, type Contender, type Course } from './race.ts';
import { clickHouse, COLUMNS, CONTENTS, DAY, emptyTarget, TARGET, type Dataset } from './workload.ts';

export const dayCourse = (rows: number): Course => ({
  rows,
  empty: emptyTarget,
  contents: () => clickHouse(`SELECT ${CONTENTS} FROM ${TARGET}`),
});

/** The files piped from WebHDFS into a plain INSERT, two at a time, with no conversion and no check. */
export function pipedInto(name: string, { format, fileUrls }: Dataset, server: string, table: string): Contender {
  const query = new URLSearchParams({
    query: `INSERT INTO ${table} (${COLUMNS}) FORMAT ${format === 'orc' ? 'ORC' : 'Parquet'}`,
    async_insert: '0',
    distributed_foreground_insert: '1',
  });
  const insert = `${new URL(server).origin}/?${query.toString()}`;
  const pipe = 'curl -fsSL "$1" | curl -fsS -X POST -H Expect: -T - "$0"';
  return {
    name,
    command: [
      'sh',
      '-c',
      `url=$1; shift; printf '%s\\n' "$@" | xargs -n 1 -P 2 sh -c '${pipe}' "$url"`,
      'sh',
      insert,
      ...fileUrls,
    ],
  };
}

export async function spark(
  { format, hdfsFolder }: Dataset,
  query = `select ${COLUMNS}, to_date(dt) dt from input`,
): Promise<Contender> {
  const bin = join(await installed('spark'), 'py/bin');
  const driver = await mavenArtifact('com.clickhouse:clickhouse-jdbc:0.11.2:jar:all');
  const settings = ['spark.ui.enabled=false', 'spark.sql.session.timeZone=UTC', 'spark.sql.ansi.enabled=false'].flatMap(
    (setting) => ['--conf', setting],
  );
  const jdbcUrl = `jdbc:clickhouse://${new URL(await labUrl('clickhouse')).host}/ads`;
  return {
    name: 'Spark',
    isSlow: true,
    command: [
      join(bin, 'spark-submit'),
      '--master',
      'local[2]',
      '--driver-class-path',
      driver,
      ...settings,
      here('spark_baseline.py'),
      format,
      hdfsFolder,
      DAY,
      jdbcUrl,
      TARGET,
      query,
    ],
    environment: { PATH: bin + delimiter + process.env['PATH'], SPARK_LOCAL_IP: '127.0.0.1', TZ: 'UTC' },
  };
}

/** With the default checks, and a `check_sql`. */
export async function dayJob(
  { hiveTable }: Dataset,
  as: 'table' | 'query',
  connection: string,
  table: string,
): Promise<BenchJob> {
  const rows =
    as === 'table'
      ? { table: hiveTable, partition: { dt: '${dt}' } }
      : { query: `select ${COLUMNS}, dt from ${hiveTable} where dt = '\${dt}'` };
  return {
    sources: [{ type: 'hive', connection: await labUrl('hive'), ...rows }],
    sinks: [
      {
        type: 'clickhouse',
        connection,
        table,
        mode: 'overwrite',
        scope: { dt: '${dt}' },
        check_sql: "select count() from ${table} where dt = '${dt}'",
      },
    ],
  };
}
