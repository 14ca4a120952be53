import type { TableSchema } from './messages.ts';
import type { Page } from './page.ts';
import { routerOf } from './router.ts';
import { countTablet, scanTablet, takeSnapshot } from './scan.ts';
import { columnsOf, partitioningOf } from './schema.ts';
import type { Session } from './session.ts';
import { Tablets } from './tablets.ts';
import type { CountOptions, KuduColumn, Operation, Partitioning, Row, RowError, ScanOptions, Tablet } from './types.ts';
import { encodeChange, writeChange } from './write.ts';

/** A table with the columns that it had when it was opened. Another of the same name is not this one. */
export class KuduTable {
  readonly id: string;
  readonly name: string;
  /** The key's come first. */
  readonly columns: readonly KuduColumn[];
  readonly key: string[];
  readonly partitioning: Partitioning;
  readonly replicas: number;
  readonly comment: string | undefined;
  readonly #tablets: Tablets;

  constructor(session: Session, schema: TableSchema) {
    [this.id, this.name, this.comment] = [schema.id, schema.name, schema.comment || undefined];
    this.replicas = schema.replicas;
    this.columns = columnsOf(schema);
    this.key = this.columns.filter(({ isKey }) => isKey).map(({ name }) => name);
    this.partitioning = partitioningOf(schema);
    this.#tablets = new Tablets(session, schema);
  }

  /**
   * Resolves once Kudu has answered for every row. Rows with one key are applied in order, and each once, however
   * often it has to be sent. A row with an error stops no other. After a throw, some rows may have been written.
   */
  write(operation: Operation, names: readonly string[], rows: readonly Row[]): Promise<RowError[]> {
    return writeChange(this.#tablets, { columns: this.columns, operation, names, rows });
  }

  /** The errors of `write` that show without sending a row. */
  async check(operation: Operation, names: readonly string[], rows: readonly Row[]): Promise<RowError[]> {
    return (await encodeChange(this.#tablets, { columns: this.columns, operation, names, rows })).errors;
  }

  /** The id of each key's tablet. Undefined where no range holds it. */
  async locate(keys: readonly Row[]): Promise<(string | undefined)[]> {
    const { schema, tablets } = await this.#tablets.layout('cached');
    return keys.map(routerOf(schema, tablets, [...this.key.keys()]));
  }

  async tablets(): Promise<Tablet[]> {
    return (await this.#tablets.layout('fresh')).tablets;
  }

  /** A time after the writes that Kudu has acknowledged. */
  snapshot(): Promise<bigint> {
    return takeSnapshot(this.#tablets);
  }

  scan(tablet: string, options: ScanOptions): AsyncGenerator<Page> {
    return scanTablet(this.#tablets, tablet, this.columns, options);
  }

  count(tablet: string, options: CountOptions): Promise<number> {
    return countTablet(this.#tablets, tablet, this.columns, options);
  }

  /** As the tablets last reported to the master. */
  statistics(): Promise<{ rows?: bigint; bytes?: bigint }> {
    return this.#tablets.session.masters.call('GetTableStatistics', { table: { id: this.id } });
  }
}
