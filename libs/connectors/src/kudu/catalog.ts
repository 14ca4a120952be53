import type { Catalog, RunContext, TableDetails, TableRef } from '@tidegate/engine/contract';
import { checkedLimit, noSuch, sampleOf, statistic } from '../shared/browsing.ts';
import { inSession } from '../shared/limits.ts';
import { cellText } from './cell-text.ts';
import { KuduClient } from './client/client.ts';
import { decodeKey } from './client/keys.ts';
import type { KuduTable } from './client/table.ts';
import { kuduTypeName } from './column-types.ts';
import type { KuduConnection } from './connection.ts';
import { firstRows } from './first-rows.ts';
import { isWorkTable, tableNameOf, tableRefOf } from './names.ts';

async function detailsOf(table: KuduTable): Promise<TableDetails> {
  // An older master has no statistics, and Ranger may withhold them.
  const { rows, bytes } = await table.statistics().catch(() => ({ rows: undefined, bytes: undefined }));
  return {
    kind: 'table',
    comment: table.comment ?? null,
    columns: table.columns.map(({ name, type, comment = null }) => ({
      name,
      type: kuduTypeName(type),
      comment,
      partition: table.partitioning.range.includes(name),
    })),
    key: table.key,
    indexed: table.key.slice(0, 1),
    rows: statistic(rows?.toString()),
    bytes: statistic(bytes?.toString()),
  };
}

/** Each range by its lower bound, which is NULL where it has none. */
async function lastRanges(table: KuduTable, limit: number): Promise<Record<string, string | null>[]> {
  const columns = table.partitioning.range.flatMap((name) => table.columns.filter((column) => column.name === name));
  const bounded = (await table.tablets()).filter(({ rangeStart, rangeEnd }) => rangeStart.length + rangeEnd.length > 0);
  const starts = new Map(bounded.map(({ rangeStart }) => [rangeStart.toString('hex'), rangeStart]));
  const last = [...starts.values()].toSorted((a, b) => b.compare(a)).slice(0, limit);
  const types = columns.map(({ type }) => type);
  return last.map((start) => {
    const values = start.length === 0 ? [] : decodeKey(types, start);
    return Object.fromEntries(columns.map(({ name, type }, at) => [name, cellText(type, values[at] ?? null)]));
  });
}

export function openKuduCatalog(connection: KuduConnection, { limits, signal }: RunContext): Catalog {
  const client = new KuduClient(connection, { limits, signal });
  const listed = async (): Promise<TableRef[]> =>
    (await inSession(limits, signal, () => client.listTables())).filter((name) => !isWorkTable(name)).map(tableRefOf);
  const tables = async (database: string): Promise<string[]> => {
    const names = (await listed()).filter((ref) => ref.database === database).map(({ table }) => table);
    if (names.length === 0) throw noSuch(`The database ${database}`);
    return names;
  };
  const withTable = <T>(ref: TableRef, work: (table: KuduTable) => Promise<T>): Promise<T> =>
    inSession(limits, signal, async () => {
      const name = tableNameOf(ref);
      // Grants go by database, so a table must not be reached through another's.
      const isShown = tableRefOf(name).database === ref.database && !isWorkTable(name);
      const table = isShown ? await client.findTable(name) : undefined;
      if (!table) throw noSuch(`The table ${name}`);
      return work(table);
    });
  return {
    check: () => inSession(limits, signal, () => client.check()),
    databases: async () => [...new Set((await listed()).map(({ database }) => database))].toSorted(),
    tables,
    kinds: async (database) => new Map((await tables(database)).map((name) => [name, 'table'])),
    describe: (ref) => withTable(ref, detailsOf),
    partitions: (ref, limit) => withTable(ref, (table) => lastRanges(table, checkedLimit(limit))),
    sample: (ref, limit) =>
      withTable(ref, async (table) => {
        const names = table.columns.map(({ name }) => name);
        const rows = await firstRows(table, names, checkedLimit(limit));
        return sampleOf(
          names,
          rows.map((row) => table.columns.map(({ type }, at) => cellText(type, row[at] ?? null))),
        );
      }),
    close: () => Promise.resolve(client.close()),
  };
}
