import { randomBytes } from 'node:crypto';
import { kuduCommand, labUrl } from '@tidegate/lab';
import { onTestFinished } from 'vitest';
import { KuduClient } from '../../../libs/connectors/src/kudu/client/client.ts';
import type { ColumnSpec, KuduType, Row, TableSpec } from '../../../libs/connectors/src/kudu/client/types.ts';
import { connectionSchema } from '../../../libs/connectors/src/kudu/connection.ts';
import { parquetFolder } from '../harness.ts';

export { describeKudu } from '../../../libs/connectors/test/kudu/support.ts';

export const ALL = { mode: 'overwrite', scope: 'all' };

export const column = (name: string, type: KuduType | 'int8' | 'int32' | 'string', more: Partial<ColumnSpec> = {}) => ({
  name,
  type: typeof type === 'string' ? { kind: type } : type,
  isNullable: name !== 'id',
  ...more,
});

export const ID_AND_V = { columns: [column('id', 'int32'), column('v', 'int32')], key: ['id'] };

/** What Kudu's own command prints of each row, sorted: `int32 id=1, string name="a"`. */
export async function scanned(connection: string, table: string) {
  const lines = (await kuduCommand(connection, ['table', 'scan'], table, '--num_threads=1')).split('\n');
  return lines.flatMap((line) => /^\((.*)\)$/.exec(line)?.[1] ?? []).toSorted();
}

/** The same without types and names: `1 "a"`. */
export const valuesOf = (row: string) => row.replaceAll(/(?:^|,)( ?)\w+ \S+?=/g, '$1');

/** A database, as Impala names them, whose tables are dropped after the test. */
export async function newKuduDatabase(url?: string) {
  const [connection, database] = [url ?? (await labUrl('kudu')), `d${randomBytes(5).toString('hex')}`];
  const client = new KuduClient(connectionSchema.parse(connection));
  const tables = async () => (await client.listTables()).filter((name) => name.startsWith(`impala::${database}.`));
  onTestFinished(async () => {
    // A private cluster goes with all its tables.
    if (url === undefined) for (const name of await tables()) await client.deleteTable(name);
    client.close();
  });
  return { connection, database, client, tables };
}

/** A target, which is created if it has a `shape`. */
export async function newTarget(shape?: Omit<TableSpec, 'name'>, rows: Row[] = [], url?: string) {
  const { connection, database, client, tables } = await newKuduDatabase(url);
  const table = `impala::${database}.t`;
  /** As another writer would. */
  async function write(operation: 'upsert' | 'delete', ...some: Row[]) {
    const opened = await client.openTable(table);
    const names = opened.columns.slice(0, some[0]?.length).map(({ name }) => name);
    const [error] = await opened.write(operation, names, some);
    if (error) throw new Error(error.message);
  }
  if (shape) await client.createTable({ ...shape, name: table });
  if (rows.length > 0) await write('upsert', ...rows);
  const work = async () => (await tables()).filter((name) => name !== table);
  return {
    connection,
    table,
    client,
    tables,
    write,
    rows: async () => (await scanned(connection, table)).map(valuesOf),
    leftovers: async () => (await work()).filter((name) => !name.includes('_kept_')),
    kept: async () => (await work()).filter((name) => name.includes('_kept_')),
    kudu: (action: string, ...args: string[]) => kuduCommand(connection, ['table', action], table, ...args),
    /** From DuckDB queries, each of which is a file and a split. */
    job: async (files: string | Record<string, string>, sink: object, job: object = {}) => ({
      name: database,
      sources: [{ type: 'file', path: await parquetFolder(files), format: 'parquet' }],
      sinks: [{ type: 'kudu', connection, table, ...sink }],
      ...job,
    }),
  };
}
