import type {
  Catalog,
  RowSample,
  RunContext,
  TableDetails,
  TableKind,
  TableRef,
  TextRows,
} from '@tidegate/engine/contract';
import { noSuch, statistic } from '../shared/browsing.ts';
import { browsingSessions, sampleTable } from './browsing.ts';
import type { SqlConnection } from './connection.ts';
import type { CataloguedDialect } from './dialect.ts';
import type { Sessions } from './sessions.ts';

const isWorkTable = (name: string): boolean => /^_tidegate_/i.test(name);

export class SqlCatalog implements Catalog {
  readonly #dialect: CataloguedDialect;
  readonly #sessions: Sessions;

  constructor(dialect: CataloguedDialect, connection: SqlConnection, context: RunContext) {
    this.#dialect = dialect;
    this.#sessions = browsingSessions(dialect, connection, context);
  }

  async check(): Promise<string> {
    return (await this.#names(this.#dialect.catalog.product)).join();
  }

  databases(): Promise<string[]> {
    return this.#names(this.#dialect.catalog.databases);
  }

  async tables(database: string): Promise<string[]> {
    const names = await this.#names(this.#dialect.catalog.tables(database));
    if (names.length === 0 && !(await this.databases()).includes(database)) throw noSuch(`The database "${database}"`);
    return names.filter((name) => !isWorkTable(name));
  }

  async kinds(database: string): Promise<Map<string, TableKind>> {
    const rows = await this.#rows(this.#dialect.catalog.tables(database));
    return new Map(rows.map(([name, kind]) => [String(name), kind as TableKind]));
  }

  async describe(ref: TableRef): Promise<TableDetails> {
    const [kind, comment, rows, bytes] = await this.#facts(ref);
    const dialect = this.#dialect;
    const columns = await this.#rows(dialect.catalog.columns(ref));
    const { key } = await this.#sessions.use((session) => dialect.inspect(session, ref, []));
    return {
      kind: String(kind),
      comment: comment || null,
      columns: columns.map(([name, type, about]) => ({
        name: String(name),
        type: String(type),
        comment: about || null,
        partition: false,
      })),
      key: key?.length ? key : undefined,
      indexed: await this.#names(dialect.catalog.indexed(ref)),
      stamped: dialect.catalog.stamped && (await this.#names(dialect.catalog.stamped(ref))),
      rows: statistic(rows),
      bytes: statistic(bytes),
    };
  }

  /** A database's partitions are its own business: a job picks rows with `filter`. */
  async partitions(ref: TableRef): Promise<Record<string, string | null>[]> {
    await this.#facts(ref);
    return [];
  }

  async sample(ref: TableRef, limit: number): Promise<RowSample> {
    await this.#facts(ref);
    return sampleTable(this.#sessions, this.#dialect, ref, limit);
  }

  close(): Promise<void> {
    return this.#sessions.close();
  }

  #rows(sql: string): Promise<TextRows> {
    return this.#sessions.use((session) => session.rows(sql));
  }

  async #names(sql: string): Promise<string[]> {
    return (await this.#rows(sql)).map(([name]) => String(name));
  }

  async #facts(ref: TableRef): Promise<TextRows[number]> {
    const [row] = isWorkTable(ref.table) ? [] : await this.#rows(this.#dialect.catalog.table(ref));
    if (!row) throw noSuch(`The table "${ref.table}" in "${ref.database}"`);
    return row;
  }
}
