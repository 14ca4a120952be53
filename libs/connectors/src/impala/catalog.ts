import type { Catalog, RowSample, RunContext, TableDetails, TableKind, TableRef } from '@tidegate/engine/contract';
import { SCRATCH_PREFIX } from '../hive/routes/scratch.ts';
import { isPlainName, quoteTable } from '../hive/sql-text.ts';
import { noSuch } from '../shared/browsing.ts';
import { browsingSessions, sampleTable } from '../sql/browsing.ts';
import type { Sessions } from '../sql/sessions.ts';
import type { ImpalaConnection } from './connection.ts';
import { impalaDialect } from './dialect.ts';
import type { ImpalaSession } from './session.ts';

export class ImpalaCatalog implements Catalog {
  readonly #dialect = impalaDialect();
  readonly #sessions: Sessions<ImpalaConnection, ImpalaSession>;

  constructor(connection: ImpalaConnection, context: RunContext) {
    this.#sessions = browsingSessions(this.#dialect, connection, context);
  }

  check(): Promise<string> {
    return this.#sessions.use(({ driver }) => driver.product());
  }

  async databases(): Promise<string[]> {
    const rows = await this.#sessions.use((session) => session.rows('SHOW DATABASES'));
    return rows.flatMap(([name]) => (!name || name === '_impala_builtins' ? [] : name)).toSorted();
  }

  async tables(database: string): Promise<string[]> {
    const names = [...(await this.kinds(database)).keys()].toSorted();
    if (names.length === 0 && !(await this.databases()).includes(database)) throw noSuch(`The database "${database}"`);
    return names;
  }

  async kinds(database: string): Promise<Map<string, TableKind>> {
    const found = isPlainName(database) ? await this.#sessions.use(({ driver }) => driver.tables(database)) : [];
    const own = [...found].filter(([name]) => !name.startsWith(SCRATCH_PREFIX));
    return new Map(own.map(([name, isView]) => [name, isView ? 'view' : 'table']));
  }

  async describe(ref: TableRef): Promise<TableDetails> {
    const kind = await this.#kindOf(ref);
    const { columns, key, isKudu } = await this.#sessions.use(({ driver }) => driver.describeTable(quoteTable(ref)));
    return {
      kind: isKudu ? 'Kudu' : kind,
      comment: null,
      columns: columns.map((column) => ({ ...column, partition: false })),
      key,
      rows: null,
      bytes: null,
    };
  }

  /** A job picks rows with `filter`, and Impala prunes the partitions. */
  async partitions(ref: TableRef): Promise<Record<string, string | null>[]> {
    await this.#kindOf(ref);
    return [];
  }

  async sample(ref: TableRef, limit: number): Promise<RowSample> {
    await this.#kindOf(ref);
    return sampleTable(this.#sessions, this.#dialect, ref, limit);
  }

  close(): Promise<void> {
    return this.#sessions.close();
  }

  async #kindOf({ database, table }: TableRef): Promise<TableKind> {
    const kind = (await this.kinds(database)).get(table.toLowerCase());
    if (kind) return kind;
    throw noSuch(`The table "${table}" in "${database}"`);
  }
}
