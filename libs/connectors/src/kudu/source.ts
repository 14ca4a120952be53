import type {
  ReadRequest,
  RunContext,
  Source,
  SourceDescription,
  Split,
  SplitPlan,
  Stated,
} from '@tidegate/engine/contract';
import { type Column, type Filter, TidegateError, typeName } from '@tidegate/job';
import * as z from 'zod';
import { conditionLabel } from '../files/partitions.ts';
import { inSession } from '../shared/limits.ts';
import { columnNamed } from '../sql/relation.ts';
import { isIndirect } from './client/cells.ts';
import { KuduClient } from './client/client.ts';
import type { Page } from './client/page.ts';
import type { KuduTable } from './client/table.ts';
import type { KuduColumn, Predicate } from './client/types.ts';
import { logicalTypeOf } from './column-types.ts';
import type { KuduSourceConfig } from './config.ts';
import { identityOf } from './connection.ts';
import { predicatesOf } from './filter.ts';
import { firstRows } from './first-rows.ts';
import { emitSegments } from './segments.ts';

const specSchema = z.object({ tableId: z.string(), tablet: z.string(), snapshot: z.string().transform(BigInt) });

const labelOf = (filter: Filter): string =>
  Object.entries(filter)
    .map(([name, condition], at) => `${at === 0 ? ' with ' : ', '}${conditionLabel(name, condition)}`)
    .join('');

/** Reads every tablet as it was at one moment. */
export class KuduSource implements Source {
  readonly identity: string;
  readonly #config: KuduSourceConfig;
  readonly #context: RunContext;
  readonly #client: KuduClient;
  #table: KuduTable | undefined;

  constructor(config: KuduSourceConfig, context: RunContext) {
    [this.#config, this.#context, this.identity] = [config, context, identityOf(config.connection)];
    this.#client = new KuduClient(config.connection, { limits: context.limits, signal: context.signal });
  }

  async check(): Promise<void> {
    await this.#inSession(() => this.#client.check());
  }

  async describe(): Promise<SourceDescription> {
    this.#table = undefined;
    const table = await this.#open();
    this.#predicates(table);
    return {
      label: `kudu ${table.name}`,
      columns: this.#columns(table).map(({ name, type }) => ({
        name,
        type: logicalTypeOf(type, this.#config.timestamps),
      })),
      route: 'rows',
      routeReason: "Kudu's tablet servers send rows, which are written to Parquet here.",
      statements: [this.#statement],
      key: table.key,
    };
  }

  /** A table has arrived once it has a row that meets the filter, and one for each value that the filter lists. */
  missing(): Promise<string | undefined> {
    const { table: name, filter = {} } = this.#config;
    const narrowings = Object.entries(filter).flatMap(([column, condition]) =>
      Array.isArray(condition) ? condition.map((value): Filter => ({ [column]: value })) : [],
    );
    return this.#inSession(async () => {
      const table = await this.#client.findTable(name);
      if (!table) return `the table ${name}`;
      for (const narrowing of narrowings.length > 0 ? narrowings : [filter]) {
        const predicates = this.#predicates(table, { ...filter, ...narrowing });
        const rows = await firstRows(table, table.key, 1, predicates);
        if (rows.length === 0) return `the rows of ${name}${labelOf(narrowing)}`;
      }
      return undefined;
    });
  }

  async plan(): Promise<SplitPlan> {
    const table = await this.#open();
    const [tablets, snapshot] = await this.#inSession(
      async () => [await table.tablets(), await table.snapshot()] as const,
    );
    this.#context.statement('kudu', this.#statement);
    return {
      splits: tablets.map(({ id }) => ({
        label: `tablet ${id}`,
        weight: 1,
        spec: { tableId: table.id, tablet: id, snapshot: String(snapshot) },
      })),
    };
  }

  async read(split: Split, request: ReadRequest): Promise<Stated> {
    const { tableId, tablet, snapshot } = specSchema.parse(split.spec);
    const { signal, sampleRows: limit } = this.#context;
    const table = await this.#open();
    if (table.id !== tableId) throw this.#changed('was replaced');
    const all = this.#columns(table);
    const columns =
      request.columns.length > 0 ? request.columns.map((own) => this.#unchanged(all, own)) : all.slice(0, 1);
    const rows = { snapshot, predicates: this.#predicates(table) };
    const pages = table.scan(tablet, { ...rows, limit, columns: columns.map(({ name }) => name) });
    const emitted = await emitSegments(this.#paced(pages), columns, this.#config.timestamps, request, signal);
    // A preview is not checked, and should not cost a count.
    return { rows: limit === undefined ? await this.#inSession(() => table.count(tablet, rows)) : emitted, leaves: {} };
  }

  discard(): Promise<void> {
    return Promise.resolve();
  }

  close(): Promise<void> {
    return Promise.resolve(this.#client.close());
  }

  get #statement(): string {
    return `Scan and count each tablet of ${this.#config.table}${labelOf(this.#config.filter ?? {})}, at one snapshot`;
  }

  #inSession<T>(work: () => Promise<T>): Promise<T> {
    return inSession(this.#context.limits, this.#context.signal, work);
  }

  /** A session is held only while a page is fetched, since the sink may need one of the same datasource. */
  #paced(pages: AsyncGenerator<Page>): AsyncIterable<Page> {
    const paced = { next: () => this.#inSession(() => pages.next()), return: () => pages.return(undefined) };
    return { [Symbol.asyncIterator]: () => paced };
  }

  async #open(): Promise<KuduTable> {
    return (this.#table ??= await this.#inSession(() => this.#client.openTable(this.#config.table)));
  }

  #predicates({ columns }: KuduTable, filter = this.#config.filter ?? {}): Predicate[] {
    const { timestamps } = this.#config;
    return predicatesOf(columns, filter, { timestamps, zone: this.#context.timezone, option: 'filter' });
  }

  #columns({ columns }: KuduTable): KuduColumn[] {
    const binary = (this.#config.binary_columns ?? []).map((name) => columnNamed(columns, name, 'binary_columns'));
    return columns.map((column) => {
      if (!binary.includes(column)) return column;
      if (isIndirect(column.type)) return { ...column, type: { kind: 'binary' } };
      throw new TidegateError('bad_job', `binary_columns: "${column.name}" is not a string column.`, {
        hint: 'Take it off the list.',
      });
    });
  }

  #unchanged(columns: readonly KuduColumn[], { name, type }: Column): KuduColumn {
    const column = columns.find((candidate) => candidate.name === name);
    if (column && typeName(logicalTypeOf(column.type, this.#config.timestamps)) === typeName(type)) return column;
    throw this.#changed(`lost its column "${name}"`);
  }

  #changed(change: string): TidegateError {
    return new TidegateError('source_changed', `The Kudu table ${this.#config.table} ${change} during the run.`, {
      hint: 'Run the job again.',
    });
  }
}
