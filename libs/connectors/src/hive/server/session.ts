import { setTimeout as sleep } from 'node:timers/promises';
import type { Limits } from '@tidegate/engine/contract';
import { type HiveConnection, userOf } from '../connection.ts';
import { type Batch, decodeBatch, decodeSchema, type ResultColumn, textRows } from './columns.ts';
import { SocketTransport } from './socket-transport.ts';
import { SqlError } from './sql-error.ts';
import { encodeCall, ProtocolError, type Request, type Struct } from './thrift.ts';
import { connectionError, type Transport } from './transport.ts';

/** HIVE_CLI_SERVICE_PROTOCOL_V10. Results are columns from V6 on. */
const PROTOCOL = { wanted: 9, oldest: 5 };
const STATUS = { error: 3, invalidHandle: 4 };
const STATE = { finished: 2, cancelled: 3, closed: 4, error: 5, timedOut: 8 };
const INFO = { product: 17, version: 18 };
const OPEN_MS = 60_000;
const CLEAN_UP_MS = 10_000;
const MAX_POLL_GAP_MS = 500;
const BATCH = { firstRows: 1000, maxRows: 10_000, bytes: 8 * 2 ** 20 };

export interface Result {
  columns(): Promise<ResultColumn[]>;
  /** Fetches the next batch only when asked. */
  batches(): AsyncGenerator<Batch>;
}

export interface StatementOptions {
  signal?: AbortSignal;
  /** Server settings for this statement alone. */
  settings?: Record<string, string>;
  /** Runs within one call, which cannot be cancelled on the server. For statements that only read the metastore. */
  brief?: boolean;
}

const handleOf = (handle: Struct): Request => ({ 1: { 1: handle.struct(1).bytes(1), 2: handle.struct(1).bytes(2) } });

function sizeOf({ columns }: Batch): number {
  let bytes = 0;
  for (const cells of columns) for (const cell of cells) bytes += Buffer.isBuffer(cell) ? cell.length + 4 : 8;
  return bytes;
}

/** A session on HiveServer2 or a server that speaks its protocol. Statements take turns. */
export class Session {
  readonly #connection: HiveConnection;
  readonly #transport: Transport;
  #handle?: Request;
  #turn: Promise<unknown> = Promise.resolve();
  #broken = false;

  private constructor(connection: HiveConnection, transport: Transport) {
    this.#connection = connection;
    this.#transport = transport;
  }

  static async open(connection: HiveConnection, signal?: AbortSignal, limits?: Limits): Promise<Session> {
    const transport =
      connection.transport === 'http'
        ? new (await import('./http-transport.ts')).HttpTransport(connection, limits)
        : new SocketTransport(connection, limits);
    const session = new Session(connection, transport);
    try {
      const reply = await session.#call('OpenSession', { 1: PROTOCOL.wanted, 2: userOf(connection) }, signal);
      if ((reply.number(2) ?? 0) < PROTOCOL.oldest) throw new ProtocolError('it is older than Hive 0.13');
      session.#handle = handleOf(reply.struct(3));
      return session;
    } catch (error) {
      transport.close();
      throw error instanceof ProtocolError ? connectionError(connection, error, false) : error;
    }
  }

  /** The connection was lost or a call was abandoned: open a new session. */
  get broken(): boolean {
    return this.#broken;
  }

  /** The product is `Apache Hive`, `Spark SQL` or `Impala`. */
  info(what: keyof typeof INFO, signal?: AbortSignal): Promise<string> {
    return this.#inTurn(async () => {
      const reply = await this.#call('GetInfo', { 1: this.#handle, 2: INFO[what] }, signal);
      return reply.struct(2).text(1) ?? '';
    });
  }

  /** Runs a statement to its end and lends its result to `use`. */
  run<T>(sql: string, options: StatementOptions, use: (result: Result) => Promise<T>): Promise<T> {
    const { signal, settings = {}, brief = false } = options;
    return this.#inTurn(async () => {
      const request = { 1: this.#handle, 2: sql, 3: new Map(Object.entries(settings)), 4: !brief };
      const started = (await this.#call('ExecuteStatement', request, signal)).struct(2);
      const operation = { ...handleOf(started), 2: started.number(2), 3: started.flag(3) };
      try {
        const hasRows = (!brief && (await this.#awaitEnd(operation, signal))) || started.flag(3);
        return await use({
          columns: async () =>
            hasRows ? decodeSchema((await this.#call('GetResultSetMetadata', { 1: operation }, signal)).struct(2)) : [],
          batches: () => this.#batches(hasRows ? operation : undefined, signal),
        });
      } finally {
        await this.#release(operation, signal?.aborted ?? false);
      }
    });
  }

  query(sql: string, options: StatementOptions = {}): Promise<(string | null)[][]> {
    return this.run(sql, options, async (result) => {
      const batches = [];
      for await (const batch of result.batches()) batches.push(textRows(batch));
      return batches.flat();
    });
  }

  /** The name of each table and view of a database, and whether it is a view. */
  tables(database: string, signal?: AbortSignal): Promise<Map<string, boolean>> {
    return this.#inTurn(async () => {
      const started = (await this.#call('GetTables', { 1: this.#handle, 3: database, 4: '%' }, signal)).struct(2);
      const operation = { ...handleOf(started), 2: started.number(2), 3: true };
      const found = new Map<string, boolean>();
      try {
        for await (const batch of this.#batches(operation, signal)) {
          // The server takes the name for a pattern, in which _ is any character.
          for (const [, schema, name, kind] of textRows(batch))
            if (name && schema?.toLowerCase() === database.toLowerCase()) found.set(name, /view/i.test(kind ?? ''));
        }
        return found;
      } finally {
        await this.#release(operation, false);
      }
    });
  }

  async close(): Promise<void> {
    const handle = this.#handle;
    this.#handle = undefined;
    if (handle) await this.#inTurn(() => this.#tidy([['CloseSession', handle]]));
    this.#broken = true;
    this.#transport.close();
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#turn.then(work).catch((error: unknown) => {
      throw error instanceof ProtocolError ? connectionError(this.#connection, error, true) : error;
    });
    this.#turn = done.catch(() => {});
    return done;
  }

  async #call(method: string, request: Request, signal: AbortSignal | undefined): Promise<Struct> {
    signal?.throwIfAborted();
    const established = method !== 'OpenSession';
    const silenceMs = Math.min(this.#connection.timeout * 1000, established ? Infinity : OPEN_MS);
    const abandon = (): void => this.#transport.close();
    signal?.addEventListener('abort', abandon);
    let reply: Struct;
    try {
      reply = await this.#transport.exchange(encodeCall(method, request), silenceMs);
    } catch (error) {
      this.#broken = true;
      this.#transport.close();
      signal?.throwIfAborted();
      throw connectionError(this.#connection, error, established);
    } finally {
      signal?.removeEventListener('abort', abandon);
    }
    const status = reply.struct(1);
    if (status.number(1) === STATUS.error || status.number(1) === STATUS.invalidHandle) {
      const error = new SqlError(status.text(5) ?? 'Invalid OperationHandle');
      this.#broken ||= error.transient;
      throw error;
    }
    return reply;
  }

  /** Returns whether there are rows to fetch. */
  async #awaitEnd(operation: Request, signal: AbortSignal | undefined): Promise<boolean> {
    for (let gapMs = 2; ; gapMs = Math.min(gapMs * 2, MAX_POLL_GAP_MS)) {
      const askedAt = performance.now();
      const reply = await this.#call('GetOperationStatus', { 1: operation }, signal);
      const state = reply.number(2);
      if (state === STATE.finished) return reply.flag(9);
      if (state === STATE.error) throw new SqlError(reply.text(5) ?? reply.struct(1).text(5) ?? '');
      if (state === STATE.timedOut) throw new SqlError("The statement exceeded the server's time limit");
      if (state === STATE.cancelled || state === STATE.closed)
        throw new SqlError('The statement was cancelled on the server');
      // Hive and Spark hold this call until the state changes, so there is seldom any time left to wait.
      const leftMs = gapMs - (performance.now() - askedAt);
      if (leftMs > 0) await sleep(leftMs);
    }
  }

  async *#batches(operation: Request | undefined, signal: AbortSignal | undefined): AsyncGenerator<Batch> {
    for (let wanted = BATCH.firstRows; operation;) {
      const reply = await this.#call('FetchResults', { 1: operation, 2: 0, 3: BigInt(wanted) }, signal);
      const batch = reply.fields.has(3) ? decodeBatch(reply.struct(3)) : { rows: 0, columns: [] };
      // Hive says "no more rows" with every batch, and Impala sends empty batches while it works.
      if (batch.rows === 0 && !reply.flag(2)) return;
      if (batch.rows === 0) {
        await sleep(10);
        continue;
      }
      wanted = Math.min(BATCH.maxRows, Math.ceil((BATCH.bytes * batch.rows) / sizeOf(batch)));
      yield batch;
    }
  }

  #release(operation: Request, cancel: boolean): Promise<void> {
    const close = ['CloseOperation', operation] as const;
    return this.#tidy(cancel || this.#broken ? [['CancelOperation', operation], close] : [close]);
  }

  /** Frees things on the server, over a new connection if ours is gone. The server expires whatever this misses. */
  async #tidy(calls: (readonly [method: string, handle: Request])[]): Promise<void> {
    const transport = this.#broken ? this.#transport.twin() : this.#transport;
    const silenceMs = Math.min(CLEAN_UP_MS, this.#connection.timeout * 1000);
    try {
      for (const [method, handle] of calls) await transport.exchange(encodeCall(method, { 1: handle }), silenceMs);
    } catch {
      this.#broken = true;
    }
    if (this.#broken) transport.close();
  }
}
