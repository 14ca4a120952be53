import { randomBytes } from 'node:crypto';
import { connectHive } from '@tidegate/connectors/hive-client';
import { labUrl } from '@tidegate/lab';
import { afterAll } from 'vitest';

export const IMPALA_DATABASE = `impala_${randomBytes(4).toString('hex')}`;
const REAL = process.env.TIDEGATE_TEST_IMPALA_URL;

/** A real Impala where one is named, and else the lab's HiveServer2, which speaks the same protocol. */
export const impalaUrl = async () => REAL || `impala://etl@${new URL(await labUrl('hive')).host}`;

async function open() {
  const url = new URL((await impalaUrl()).replace(/^impala:/, 'hive:'));
  if (REAL && !url.password && !url.searchParams.has('auth')) url.searchParams.set('auth', 'nosasl');
  const client = await connectHive(url.href);
  await client.query(`CREATE DATABASE ${IMPALA_DATABASE}`);
  return client;
}
let session: ReturnType<typeof open> | undefined;
afterAll(async () => {
  const client = await session;
  await client?.query(`DROP DATABASE ${IMPALA_DATABASE} CASCADE`);
  await client?.close();
}, 120_000);

export const impalaQuery = async (sql: string) => (await (session ??= open())).query(sql);

/** Each of `rows` is a select list. */
export async function newImpalaTable(definition: string, ...rows: string[]) {
  const table = `${IMPALA_DATABASE}.t${randomBytes(4).toString('hex')}`;
  await impalaQuery(`CREATE TABLE ${table} ${definition} STORED AS PARQUET`);
  if (rows.length > 0)
    await impalaQuery(`INSERT INTO ${table} ${rows.map((row) => `SELECT ${row}`).join(' UNION ALL ')}`);
  return table;
}
