import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { connectHive } from '@tidegate/connectors/hive-client';
import { labUrl } from '@tidegate/lab';
import { parquetMetadata } from 'hyparquet';
import { afterAll } from 'vitest';
import { parquetFolder } from './harness.ts';

export const HIVE_DATABASE = `sink_${randomBytes(4).toString('hex')}`;

let session: ReturnType<typeof connectHive> | undefined;
async function open() {
  const hive = await connectHive(await labUrl('hive'));
  await hive.query(`CREATE DATABASE ${HIVE_DATABASE}`);
  return hive;
}
afterAll(async () => {
  const hive = await session;
  await hive?.query(`DROP DATABASE ${HIVE_DATABASE} CASCADE`);
  await hive?.close();
}, 120_000);

/** Asks Hive, with its own settings. */
export const hiveQuery = async (sql: string) => (await (session ??= open())).query(sql);

/** Sorted here, since ORDER BY would start a job. */
export const hiveRows = async (sql: string) =>
  (await hiveQuery(sql)).map((row) => row.map((cell) => cell ?? 'NULL').join('|')).toSorted();

/** The name of a table that is dropped after the test file. With a definition, it is created. */
export async function newHiveTable(definition?: string) {
  const table = `${HIVE_DATABASE}.t${randomBytes(4).toString('hex')}`;
  await (definition ? hiveQuery(`CREATE TABLE ${table} ${definition}`) : (session ??= open()));
  return table;
}

export const folderOf = (table: string) => `/warehouse/${table.replace('.', '.db/')}`;

async function hdfsUrl(path: string, query: string, user: string) {
  const { host } = new URL(await labUrl('hdfs'));
  return `http://${host}/webhdfs/v1${path.split('/').map(encodeURIComponent).join('/')}?user.name=${user}&${query}`;
}

export const hdfs = async (method: string, path: string, query: string, user = 'etl') =>
  fetch(await hdfsUrl(path, query, user), { method });

/** The names in a folder of HDFS. */
export async function namesIn(path: string): Promise<string[]> {
  const answer = await (await hdfs('GET', path, 'op=LISTSTATUS')).json();
  const { FileStatuses } = answer as { FileStatuses?: { FileStatus: { pathSuffix: string }[] } };
  return FileStatuses?.FileStatus.map(({ pathSuffix }) => pathSuffix) ?? [];
}

/** Writes to HDFS without the sink and without a job. */
export async function putFile(path: string, bytes: string | Buffer) {
  const { Location } = (await (await hdfs('PUT', path, 'op=CREATE&noredirect=true')).json()) as { Location: string };
  await new Promise((resolve, reject) =>
    request(Location, { method: 'PUT' }, (response) => response.resume().on('end', resolve))
      .on('error', reject)
      .end(bytes),
  );
}

export const putParquet = async (path: string, query: string) =>
  putFile(path, readFileSync(join(await parquetFolder(query), 'part-0')));

/** The folders and scratch tables that runs have left, by default without the kept copies of replaced rows. */
export async function hiveLeftovers(table: string, withKept = false) {
  const tables = await hiveRows(`SHOW TABLES IN ${HIVE_DATABASE}`);
  return [
    ...(await namesIn(folderOf(table))).filter(
      (name) => name.startsWith('_') && (withKept || !name.includes('_kept_')),
    ),
    ...tables.filter((name) => name.startsWith('tidegate_')),
  ];
}

/** A job from DuckDB queries, as Parquet files, into a Hive table. It replaces all of it unless told otherwise. */
export async function hiveJob(
  files: string | Record<string, string>,
  table: string,
  sink: object = {},
  job: object = {},
) {
  const replaceAll = 'mode' in sink || 'scope' in sink ? {} : { scope: 'all' };
  return {
    name: table,
    sources: [{ type: 'file', path: await parquetFolder(files), format: 'parquet' }] as Record<string, unknown>[],
    sinks: [{ type: 'hive', connection: await labUrl('hive'), table, mode: 'overwrite', ...replaceAll, ...sink }],
    ...job,
  };
}

/** The footer of each Parquet file in a folder. */
export async function parquetFooters(folder: string) {
  const files = (await namesIn(folder)).map(async (name) =>
    (await hdfs('GET', `${folder}/${name}`, 'op=OPEN')).arrayBuffer(),
  );
  return (await Promise.all(files)).map((bytes) => parquetMetadata(bytes));
}

export const parquetWriters = async (folder: string) =>
  (await parquetFooters(folder)).map(({ created_by }) => created_by);
