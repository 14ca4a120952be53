import { randomBytes } from 'node:crypto';
import { kuduCommand, labUrl } from '@tidegate/lab';
import { onTestFinished } from 'vitest';
import { KuduClient } from '../../src/kudu/client/client.ts';
import type { KuduTable } from '../../src/kudu/client/table.ts';
import type { ClientOptions } from '../../src/kudu/client/transport.ts';
import type { Cell, ColumnSpec, KuduType, Row, ScanOptions, TableSpec } from '../../src/kudu/client/types.ts';
import { connectionSchema } from '../../src/kudu/connection.ts';

export const uniqueName = () => `t${randomBytes(6).toString('hex')}`;

export function column(name: string, type: KuduType | string, more: Partial<ColumnSpec> = {}): ColumnSpec {
  return { name, type: (typeof type === 'string' ? { kind: type } : type) as KuduType, isNullable: true, ...more };
}

export function newClient(url: string, options?: ClientOptions) {
  const client = new KuduClient(connectionSchema.parse(url), options);
  onTestFinished(() => client.close());
  return client;
}

export const NUMBERED = { columns: [column('id', 'int64'), column('name', 'string')], key: ['id'] };
export const numbered = (count: number, first = 0): Cell[][] =>
  Array.from({ length: count }, (_, at) => [BigInt(first + at), `row ${first + at}`]);

/** A table that holds `rows`. On the shared server, it is dropped after the test. */
export async function newTable(spec: Partial<TableSpec> = {}, rows: Row[] = [], privateUrl?: string) {
  const url = privateUrl ?? (await labUrl('kudu'));
  const whole = { name: uniqueName(), ...NUMBERED, ...spec };
  const client = newClient(url);
  await client.createTable(whole);
  if (!privateUrl)
    onTestFinished(async () => {
      await client.deleteTable(whole.name);
    });
  const table = await client.openTable(whole.name);
  const names = whole.columns.map(({ name }) => name);
  const [error] = await table.write('insert', names, rows);
  if (error) throw new Error(error.message);
  return { url, client, table, names, name: whole.name };
}

export async function rowsOf(table: KuduTable, options: Partial<ScanOptions> = {}) {
  const whole = { columns: table.columns.map(({ name }) => name), snapshot: await table.snapshot(), ...options };
  const rows: Cell[][] = [];
  for (const { id } of await table.tablets())
    for await (const page of table.scan(id, whole)) for (const row of page.rows()) rows.push(row);
  return rows;
}

/** The rows as Kudu's own command prints them. */
export async function printedRows(url: string, name: string) {
  const printed = await kuduCommand(url, ['table', 'scan'], name, '--num_threads=1', '--replica_selection=LEADER');
  return printed
    .split('\n')
    .filter((line) => line.startsWith('('))
    .toSorted();
}
