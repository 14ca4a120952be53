import { isUtf8 } from 'node:buffer';
import type { RunContext, TextRows } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { type Batch, type Cell, type ResultColumn, textRows } from '../hive/server/columns.ts';
import { type Result, Session as ThriftSession } from '../hive/server/session.ts';
import type { Session, SqlColumn } from '../sql/dialect.ts';
import { Misfit, type RowCell } from '../sql/rows/cells.ts';
import type { RowWriter } from '../sql/rows/row-writer.ts';
import { columnOf, type DescribedTable, parseDescribe } from './columns.ts';
import type { ImpalaConnection } from './connection.ts';
import { inImpalasWords } from './errors.ts';
import { type Flavour, flavourOf } from './flavour.ts';

/** A server without security speaks bare Thrift. One with SASL hangs up on that at once. */
async function signIn(connection: ImpalaConnection, { signal, limits }: RunContext): Promise<ThriftSession> {
  const { auth, password, transport } = connection;
  const open = (mode: NonNullable<ImpalaConnection['auth']>): Promise<ThriftSession> =>
    ThriftSession.open({ ...connection, auth: mode, product: 'Impala' }, signal, limits);
  if (auth !== undefined || password !== '' || transport === 'http') return open(auth ?? 'plain');
  return open('nosasl').catch((error: unknown) => {
    if (error instanceof TidegateError && error.code === 'connection_failed' && !error.transient) return open('plain');
    throw error;
  });
}

function rowsOf({ rows, columns }: Batch, writer: RowWriter): RowCell[][] {
  const cellOf = (cell: Cell, at: number): RowCell => {
    if (typeof cell === 'bigint') return String(cell);
    if (!Buffer.isBuffer(cell) || writer.columns[at]?.type.kind === 'binary') return cell;
    if (isUtf8(cell)) return cell.toString();
    throw writer.explain(new Misfit('bytes that are not UTF-8'), at);
  };
  return Array.from({ length: rows }, (_, row) => columns.map((cells, at) => cellOf(cells[row] ?? null, at)));
}

export class ImpalaSession implements Session<ImpalaSession> {
  readonly driver = this;
  readonly clock: string | undefined;
  readonly #thrift: ThriftSession;
  readonly #flavour: Flavour;
  readonly #closed = new AbortController();

  constructor(thrift: ThriftSession, flavour: Flavour) {
    [this.#thrift, this.#flavour, this.clock] = [thrift, flavour, flavour.clock];
  }

  static async open(connection: ImpalaConnection, context: RunContext): Promise<ImpalaSession> {
    const thrift = await inImpalasWords(signIn(connection, context));
    try {
      const session = new ImpalaSession(thrift, await inImpalasWords(flavourOf(thrift, connection, context.signal)));
      if (connection.database !== 'default') await session.rows(`USE \`${connection.database}\``);
      return session;
    } catch (error) {
      await thrift.close();
      throw error;
    }
  }

  /** Such as `Impala 4.4.0`. */
  async product(): Promise<string> {
    const { signal } = this.#closed;
    const [name, version] = [await this.#thrift.info('product', signal), await this.#thrift.info('version', signal)];
    return `${name} ${/\d+(\.\d+)+/.exec(version)?.[0] ?? version}`;
  }

  /** The name of each table and view, and whether it is a view. */
  tables(database: string): Promise<Map<string, boolean>> {
    return inImpalasWords(this.#thrift.tables(database, this.#closed.signal));
  }

  rows(sql: string, limit = Infinity): Promise<TextRows> {
    return this.#run(sql, (result) => this.#gather(result, limit));
  }

  /** `table` is quoted. */
  describeTable(table: string): Promise<DescribedTable> {
    return this.#run(`DESCRIBE ${table}`, async (result) => {
      const headings = (await result.columns()).map(({ name }) => name);
      return parseDescribe(headings, await this.#gather(result, Infinity));
    });
  }

  /** Impala's `*` leaves nested columns out. They are found all the same, so that none is lost unnoticed. */
  async describe(from: string): Promise<SqlColumn[]> {
    const columns = from.startsWith('(')
      ? await this.#queryColumns(from)
      : (await this.describeTable(from.replace(/ t$/, ''))).columns;
    return columns.map((column) => columnOf(column, this.#flavour));
  }

  /** Impala has no transactions: each statement takes its own look. */
  begin(): Promise<void> {
    return Promise.resolve();
  }

  end(): Promise<void> {
    return Promise.resolve();
  }

  stream(sql: string, writer: RowWriter): Promise<void> {
    return this.#run(sql, async (result) => {
      for await (const batch of result.batches()) await writer.add(rowsOf(batch, writer));
    });
  }

  close(): Promise<void> {
    this.#closed.abort();
    return this.#thrift.close();
  }

  async #queryColumns(from: string): Promise<ResultColumn[]> {
    const { namePrefix, nestedToo } = this.#flavour;
    const look = async (settings?: Record<string, string>): Promise<ResultColumn[]> => {
      const columns = await this.#run(`SELECT * FROM ${from} LIMIT 0`, (result) => result.columns(), settings);
      return columns.map(({ name, type }) => ({ name: name.slice(namePrefix.length), type }));
    };
    const plain = await look();
    if (!nestedToo) return plain;
    // The protocol calls a nested value a string.
    const isPlain = new Set(plain.map(({ name }) => name));
    return (await look(nestedToo)).map(({ name, type }) => ({
      name,
      type: isPlain.has(name) ? type : 'array, map or struct',
    }));
  }

  async #gather(result: Result, limit: number): Promise<TextRows> {
    const rows: TextRows = [];
    for await (const batch of result.batches()) {
      for (const row of textRows(batch)) rows.push(row);
      if (rows.length > limit) break;
    }
    return rows;
  }

  #run<T>(sql: string, use: (result: Result) => Promise<T>, more?: Record<string, string>): Promise<T> {
    const options = { settings: { ...this.#flavour.settings, ...more }, signal: this.#closed.signal };
    return inImpalasWords(this.#thrift.run(sql, options, use));
  }
}
