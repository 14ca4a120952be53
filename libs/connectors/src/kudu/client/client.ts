import { TidegateError } from '@tidegate/job';
import type { KuduConnection } from '../connection.ts';
import { Setback, TableExists } from './errors.ts';
import { newTableRequest } from './new-table.ts';
import { declared } from './schema.ts';
import { Session } from './session.ts';
import { KuduTable } from './table.ts';
import type { ClientOptions } from './transport.ts';
import type { ColumnSpec, TableSpec } from './types.ts';

const ADD_COLUMN = 1;

function undefinedIfMissing(error: unknown): undefined {
  if (error instanceof TidegateError && error.code === 'not_found') return undefined;
  throw error;
}

/** Speaks Kudu's own protocol. It connects at its first call, and must be closed. */
export class KuduClient {
  readonly #session: Session;

  constructor(connection: KuduConnection, options: ClientOptions = {}) {
    this.#session = new Session(connection, options);
  }

  /** Reaches the leading master and a tablet server, and returns the product, such as `Kudu 1.18.0`. */
  async check(): Promise<string> {
    const { masters, transport } = this.#session;
    const { servers } = await masters.call('ListTabletServers', {});
    const addresses = servers.flatMap(({ registration }) => registration?.addresses.slice(0, 1) ?? []);
    await Promise.any(addresses.map((address) => transport.linkTo(address))).catch(
      ({ errors }: { errors: Error[] }) => {
        const reason = errors[0]?.message ?? 'the master knows none';
        throw (
          errors.find((error) => !(error instanceof Setback)) ??
          new TidegateError('connection_failed', `No tablet server of Kudu is in reach (${reason}).`, {
            hint: 'Check that they are up, and that this machine can reach them by the names that they advertise.',
            transient: true,
          })
        );
      },
    );
    return `Kudu ${/\d[\w.-]*/.exec(servers[0]?.registration?.version ?? '')?.[0] ?? ''}`.trim();
  }

  async listTables(): Promise<string[]> {
    return (await this.#session.masters.call('ListTables', {})).tables.map(({ name }) => name).toSorted();
  }

  /** False if it existed, or if an answer was lost. Either way its tablets run when this resolves. */
  async createTable(spec: TableSpec): Promise<boolean> {
    const { request, features } = newTableRequest(spec);
    let isNew = true;
    try {
      await this.#session.masters.call('CreateTable', request, { features });
    } catch (error) {
      if (!(error instanceof TableExists)) throw error;
      isNew = false;
    }
    await this.#finish('IsCreateTableDone', spec.name);
    return isNew;
  }

  async findTable(name: string): Promise<KuduTable | undefined> {
    const schema = await this.#session.masters.call('GetTableSchema', { table: { name } }).catch(undefinedIfMissing);
    return schema && new KuduTable(this.#session, { ...schema, name });
  }

  async openTable(name: string): Promise<KuduTable> {
    const table = await this.findTable(name);
    if (table) return table;
    throw new TidegateError('not_found', `The Kudu table ${name} does not exist.`, {
      hint: 'Check the name and its case. A table that Impala made is named impala::database.table.',
    });
  }

  async addColumns(name: string, columns: readonly ColumnSpec[]): Promise<void> {
    const steps = columns.map((own) => ({ type: ADD_COLUMN, add: { column: declared({ ...own, isKey: false }) } }));
    await this.#session.masters.call('AlterTable', { table: { name }, steps });
    await this.#finish('IsAlterTableDone', name);
  }

  /** False if it is missing, if the new name is taken, or if an answer was lost. */
  async renameTable(name: string, newName: string): Promise<boolean> {
    try {
      await this.#session.masters.call('AlterTable', { table: { name }, steps: [], newName });
    } catch (error) {
      if (!(error instanceof TableExists)) undefinedIfMissing(error);
      return false;
    }
    await this.#finish('IsAlterTableDone', newName);
    return true;
  }

  /** False if it did not exist. */
  async deleteTable(name: string): Promise<boolean> {
    return (
      (await this.#session.masters.call('DeleteTable', { table: { name } }).catch(undefinedIfMissing)) !== undefined
    );
  }

  close(): void {
    this.#session.transport.close();
  }

  #finish(method: 'IsCreateTableDone' | 'IsAlterTableDone', name: string): Promise<void> {
    const { transport, masters } = this.#session;
    return transport.persist(`make the table ${name} ready`, async () => {
      const { isDone } = await masters.tryCall(method, { table: { name } });
      if (!isDone) throw new Setback('wait', 'some of its tablets are not ready');
    });
  }
}
