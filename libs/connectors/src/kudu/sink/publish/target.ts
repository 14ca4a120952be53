import { TidegateError } from '@tidegate/job';
import type { KuduClient } from '../../client/client.ts';
import type { KuduTable } from '../../client/table.ts';
import { kuduTypeName } from '../../column-types.ts';
import type { Link } from '../link.ts';
import { namesOf, type Stored } from '../plan/columns.ts';
import type { Intent } from '../plan/load.ts';

const changed = ({ label }: Link, what: string): TidegateError =>
  new TidegateError('target_changed', `${label} ${what}`, {
    hint: 'It has changed since the rows were planned. Run the job again.',
  });

/** To follow the table's name: why it does not take these columns as they were planned, if it does not. */
export function changeOf(table: KuduTable, key: readonly Stored[], columns: readonly Stored[]): string | undefined {
  if (JSON.stringify(table.key) !== JSON.stringify(namesOf(key))) return `now has the key [${table.key.join(', ')}]`;
  const gone = columns.find(
    ({ name, type }) =>
      !table.columns.some((own) => own.name === name && kuduTypeName(own.type) === kuduTypeName(type)),
  );
  return gone && `no longer has ${gone.name} ${kuduTypeName(gone.type)}`;
}

function checked(link: Link, table: KuduTable, { key }: Intent, columns: readonly Stored[]): KuduTable {
  const change = changeOf(table, key, columns);
  if (change !== undefined) throw changed(link, change);
  return table;
}

/** The very table that the load was planned for, which may not have its name yet. */
export async function openTarget(
  link: Link,
  client: KuduClient,
  intent: Intent,
  columns = intent.columns,
): Promise<KuduTable> {
  for (const name of [link.label, link.workTable(intent.runId, 'new')]) {
    const table = await client.findTable(name);
    if (table?.id === intent.tableId) return checked(link, table, intent, columns);
  }
  throw changed(link, 'has been dropped');
}

/** Gives a table that the run has created its name. If another run was quicker, that one's table is loaded. */
export async function nameTarget(link: Link, client: KuduClient, intent: Intent): Promise<KuduTable> {
  const planned = await openTarget(link, client, intent);
  if (planned.name === link.label) return planned;
  link.context.fence?.();
  await client.renameTable(planned.name, link.label);
  return checked(link, await client.openTable(link.label), intent, intent.columns);
}
