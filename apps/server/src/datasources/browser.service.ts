import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { Injectable } from '@nestjs/common';
import { DIRECTIONS, mayUse, type Direction } from '@tidegate/access';
import { browse, type Catalog, type Relay, type RowSample, type TableRef } from '@tidegate/engine';
import type { Caller } from '../auth/caller.ts';
import { Database, type Work } from '../database/database.ts';
import { forbidden } from '../http/errors.ts';
import { page, type Page } from '../http/paging.ts';
import { withinAMinute } from '../http/time-limit.ts';
import { Calls } from '../pools/calls.ts';
import { requireOpenPools } from '../pools/placement.ts';
import type { ConnectorQuestion, Unsaved } from '../pools/questions.ts';
import { Connections, datasourceType, parseConnection } from './connections.ts';
import type { Reached, SampleQuery, Search, Trial } from './datasources.schemas.ts';
import { datasourceNamed, DatasourcesService } from './datasources.service.ts';

type Event = Parameters<Work['audit']>[0];

function pageOfNames(names: string[], { search, limit, after }: Search): Page<string> {
  const matching = names.filter(
    (name) => (after === undefined || name > after) && name.toLowerCase().includes(search.toLowerCase()),
  );
  return page(matching.toSorted(), limit, String, String);
}

const isOpen = (
  { member }: Caller,
  datasource: string,
  database: string,
  directions: readonly Direction[] = DIRECTIONS,
): boolean => directions.some((direction) => mayUse(member, datasource, direction, database));

/** Looks into datasources, within the caller's grants. */
@Injectable()
export class BrowserService {
  constructor(
    private readonly database: Database,
    private readonly connections: Connections,
    private readonly datasources: DatasourcesService,
    private readonly calls: Calls,
  ) {}

  /** Of a connection that is not saved. */
  async tryOut(caller: Caller, { type, connection: written, name, pool: given }: Trial): Promise<Reached> {
    const unsaved = await this.database.inTenant(caller, async ({ db, audit }): Promise<Unsaved> => {
      const stored = name === undefined ? null : await db.datasource.findFirst({ where: { name, type } });
      const pool = given === undefined ? (stored?.pool ?? null) : given;
      await requireOpenPools(db, caller.tenantId, [{ pool }]);
      const connection = stored
        ? this.datasources.inheritingPassword(stored, written, pool)
        : parseConnection(type, written);
      audit({
        action: 'datasource.tested',
        subject: { name },
        details: { type, pool, connection: { ...connection, password: undefined, keytab: undefined } },
      });
      const { id, maxSessions } = stored ?? { id: randomUUID(), maxSessions: null };
      return { id, type, maxSessions, pool, ...this.datasources.sealed(connection, id) } as Unsaved;
    });
    return { product: await this.open(caller, unsaved, unsaved, (catalog) => catalog.check()) };
  }

  async test(caller: Caller, name: string): Promise<Reached> {
    return { product: await this.look(caller, name, (catalog) => catalog.check(), { action: 'datasource.tested' }) };
  }

  async databases(caller: Caller, name: string, search: Search): Promise<Page<string>> {
    const all = await this.look(caller, name, (catalog) => catalog.databases());
    return pageOfNames(
      all.filter((database) => isOpen(caller, name, database)),
      search,
    );
  }

  async tables(caller: Caller, name: string, database: string, search: Search): Promise<Page<string>> {
    return pageOfNames(await this.inDatabase(caller, name, database, (catalog) => catalog.tables(database)), search);
  }

  /** Its layout is open to whoever may read or write it. */
  inDatabase<T>(caller: Caller, name: string, database: string, use: (catalog: Catalog) => Promise<T>): Promise<T> {
    if (!isOpen(caller, name, database)) throw forbidden(`you have no grant on ${database} in the datasource ${name}`);
    return this.look(caller, name, use);
  }

  sample(caller: Caller, name: string, { limit, ...table }: SampleQuery): Promise<RowSample> {
    if (!isOpen(caller, name, table.database, ['read']))
      throw forbidden(`you may not read ${table.database} in the datasource ${name}`);
    const details = { ...(table satisfies TableRef), limit };
    return this.look(caller, name, (catalog) => catalog.sample(table, limit), {
      action: 'datasource.previewed',
      details,
    });
  }

  /** The event is on record before anything is shown. */
  private async look<T>(
    caller: Caller,
    name: string,
    use: (catalog: Catalog) => Promise<T>,
    event?: Event,
  ): Promise<T> {
    const datasource = await this.database.inTenant(caller, async ({ db, audit }) => {
      const subject = await datasourceNamed(db, caller, name, 'browse Datasource');
      await requireOpenPools(db, caller.tenantId, [subject]);
      if (event) audit({ ...event, subject });
      return subject;
    });
    return this.open(caller, datasource, datasource.id, use);
  }

  /** One that names a pool is opened by a worker of that pool, which knows it as `known`. */
  private open<T>(
    { tenantId }: Caller,
    datasource: Unsaved,
    known: ConnectorQuestion['datasource'],
    use: (catalog: Catalog) => Promise<T>,
  ): Promise<T> {
    const { pool } = datasource;
    const relay: Relay | undefined =
      pool === null
        ? undefined
        : {
            pool,
            call: (request, signal) =>
              this.calls.ask({ tenantId, pool, signal }, { about: 'connector', datasource: known, request }),
          };
    const connection = relay ? datasource.connection : this.connections.withPassword(datasource);
    const limits = this.connections.limitsOf(datasource);
    return withinAMinute((signal) =>
      browse(datasourceType(datasource.type), connection, { workRoot: tmpdir(), signal, limits, relay }, use),
    );
  }
}
