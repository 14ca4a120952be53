import { parquetWriteBuffer } from 'hyparquet-writer';
import { patiently, type Servers } from './servers.ts';

export interface Row {
  id: number;
  /** Counts up each time that a source's day is written, so that no stale row equals a fresh one. */
  version: number;
  note: string;
}

/** A table with the columns of `Row`, and the day `dt`. */
export interface Table {
  system: 'clickhouse' | 'hive';
  name: string;
  create(): Promise<unknown>;
  /** Replaces a day's rows. A Hive source makes `splits` of them. */
  write(day: string, rows: readonly Row[], splits?: number): Promise<void>;
  /** `dt`, `id`, `version` and `note` with tabs between them, as the server's own SQL gives them. */
  read(day?: string): Promise<string[]>;
}

const select = (name: string, day: string | undefined): string =>
  `SELECT dt, id, version, note FROM ${name}${day ? ` WHERE dt = '${day}'` : ''}`;

export function clickHouseTable(servers: Servers, name: string, partitionKey: string): Table {
  return {
    system: 'clickhouse',
    name,
    create: () =>
      servers.clickhouse(
        `CREATE TABLE ${name} (id Int64, version Int32, note String, dt Date) ENGINE = MergeTree PARTITION BY ${partitionKey} ORDER BY id`,
      ),
    write: (day, rows) =>
      patiently(async () => {
        if ((await servers.clickhouse(`${select(name, day)} LIMIT 1`)).length > 0)
          await servers.clickhouse(`ALTER TABLE ${name} DELETE WHERE dt = '${day}'`);
        const values = rows.map(({ id, version, note }) => `(${id}, ${version}, '${note}', '${day}')`);
        if (values.length > 0)
          await servers.clickhouse(`INSERT INTO ${name} SETTINGS insert_deduplicate = 0 VALUES ${values.join()}`);
      }),
    read: (day) => patiently(() => servers.clickhouse(select(name, day))),
  };
}

/** A file of this size is a split of its own, where smaller ones share one. */
const SPLIT_BYTES = 32 * 2 ** 20;

function parquetOf(rows: readonly Row[], padding: number): Buffer {
  const file = Buffer.from(
    parquetWriteBuffer({
      columnData: [
        { name: 'id', type: 'INT64', data: rows.map(({ id }) => BigInt(id)) },
        { name: 'version', type: 'INT32', data: rows.map(({ version }) => version) },
        { name: 'note', type: 'STRING', data: rows.map(({ note }) => note) },
      ],
    }),
  );
  // No reader looks between the last page and the footer.
  const footerAt = file.length - 8 - file.readUInt32LE(file.length - 8);
  return Buffer.concat([file.subarray(0, footerAt), Buffer.alloc(padding), file.subarray(footerAt)]);
}

export const folderOf = (name: string): string => `/warehouse/${name.replace('.', '.db/')}`;

export function hiveTable(servers: Servers, name: string): Table {
  const registered = new Set<string>();
  return {
    system: 'hive',
    name,
    create: () =>
      servers.hive(
        `CREATE EXTERNAL TABLE ${name} (id bigint, version int, note string) PARTITIONED BY (dt string) STORED AS PARQUET TBLPROPERTIES ('external.table.purge' = 'true')`,
      ),
    write: (day, rows, splits = 1) =>
      patiently(async () => {
        const folder = `${folderOf(name)}/dt=${day}`;
        await servers.remove(folder);
        for (let at = 0; at < splits; at++) {
          const own = rows.filter((_, index) => index % splits === at);
          await servers.upload(`${folder}/part-${at}`, parquetOf(own, at === 0 ? 0 : SPLIT_BYTES));
        }
        if (!registered.has(day)) await servers.hive(`ALTER TABLE ${name} ADD IF NOT EXISTS PARTITION (dt = '${day}')`);
        registered.add(day);
      }),
    read: (day) => patiently(() => servers.hive(select(name, day))),
  };
}
