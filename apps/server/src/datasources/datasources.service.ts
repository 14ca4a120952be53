import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { Permission } from '@tidegate/access';
import type { Caller } from '../auth/caller.ts';
import { Database, type Db, type Work } from '../database/database.ts';
import type { Datasource, Prisma } from '../database/generated/client.ts';
import { badRequest, conflict, forbidden, found } from '../http/errors.ts';
import { page, type ByName, type Page } from '../http/paging.ts';
import { refuseMoveWhilePublishing } from '../pools/moving.ts';
import { requireOpenPools } from '../pools/placement.ts';
import { releaseTenant } from '../pools/waiting.ts';
import { Keyring } from '../secrets/keyring.ts';
import { lockDefinitions } from '../tasks/find-task.ts';
import { Connections, parseConnection, type Connection } from './connections.ts';
import type { DatasourceChange, DatasourceView, NewDatasource } from './datasources.schemas.ts';

const SECRETS = ['password', 'keytab'] as const;
/** Changing these cannot send that secret, or a ticket made with it, anywhere else. */
const HARMLESS_FIELDS = {
  password: [...SECRETS, 'database', 'timeout', 'hdfs_name', 'webhdfs', 'webhdfs_tls', 'kerberos_principal'],
  keytab: [...SECRETS, 'database', 'timeout', 'hdfs_name'],
};

function datasourceView({
  name,
  type,
  description,
  connection,
  secret,
  keytab,
  maxSessions,
  pool,
  updatedAt,
}: Datasource): DatasourceView {
  return {
    name,
    type,
    description,
    connection: connection as Connection,
    hasPassword: secret !== null,
    hasKeytab: keytab !== null,
    maxSessions,
    pool,
    updatedAt: updatedAt.toISOString(),
  };
}

export async function datasourceNamed(
  db: Db,
  { access }: Caller,
  name: string,
  permission: Permission,
): Promise<Datasource> {
  const datasource = found(await db.datasource.findFirst({ where: { name } }), `datasource "${name}"`);
  if (!access.can(permission, datasource)) throw forbidden(`you have no grant on the datasource ${name}`);
  return datasource;
}

@Injectable()
export class DatasourcesService {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly connections: Connections,
  ) {}

  async list(caller: Caller, { limit, after }: ByName): Promise<Page<DatasourceView>> {
    const where = { AND: [caller.access.filter('read Datasource'), { name: { gt: after } }] };
    const rows = await this.database.inTenant(caller, ({ db }) =>
      db.datasource.findMany({ where, orderBy: { name: 'asc' }, take: limit + 1 }),
    );
    return page(rows, limit, ({ name }) => name, datasourceView);
  }

  async get(caller: Caller, name: string): Promise<DatasourceView> {
    return datasourceView(
      await this.database.inTenant(caller, ({ db }) => datasourceNamed(db, caller, name, 'read Datasource')),
    );
  }

  async create(caller: Caller, datasource: NewDatasource): Promise<DatasourceView> {
    return datasourceView(await this.database.inTenant(caller, (work) => this.add(work, caller, datasource)));
  }

  async add({ db, audit }: Work, { tenantId }: Caller, { connection, ...fields }: NewDatasource): Promise<Datasource> {
    const id = randomUUID();
    const data = { id, tenantId, ...fields, ...this.sealed(parseConnection(fields.type, connection), id) };
    if (await db.datasource.findFirst({ where: { name: fields.name } }))
      throw conflict(`a datasource "${fields.name}" exists`, 'Choose another name, or change that one.');
    await requireOpenPools(db, tenantId, [fields]);
    const created = await db.datasource.create({ data });
    audit({ action: 'datasource.created', subject: data, details: datasourceView(created) });
    return created;
  }

  change(caller: Caller, name: string, { connection, ...fields }: DatasourceChange): Promise<DatasourceView> {
    return this.database.inTenant(caller, async ({ db, audit }) => {
      const before = await datasourceNamed(db, caller, name, 'change Datasource');
      const { pool = before.pool } = fields;
      const written = connection ?? (pool === before.pool ? undefined : (before.connection as Connection));
      const merged = written === undefined ? undefined : this.inheritingPassword(before, written, pool);
      if (pool !== before.pool) {
        await requireOpenPools(db, caller.tenantId, [{ pool }]);
        await releaseTenant(db, caller.tenantId);
      }
      const data = { ...fields, ...(merged && this.sealed(merged, before.id)) };
      const after = datasourceView(await db.datasource.update({ where: { id: before.id }, data }));
      if (pool !== before.pool) await refuseMoveWhilePublishing(this.database.system, before);
      const [isPasswordNew, isKeytabNew] = SECRETS.map(
        (secret) =>
          merged !== undefined && (merged[secret] || undefined) !== this.connections.withPassword(before)[secret],
      );
      audit({
        action: 'datasource.updated',
        subject: before,
        details: { before: datasourceView(before), after, isPasswordNew, ...(isKeytabNew && { isKeytabNew }) },
      });
      return after;
    });
  }

  remove(caller: Caller, name: string): Promise<void> {
    return this.database.inTenant(caller, async ({ db, audit }) => {
      await lockDefinitions(db, caller);
      const datasource = await datasourceNamed(db, caller, name, 'change Datasource');
      const task = await db.task.findFirst({ where: { liveName: { not: null }, datasources: { has: name } } });
      if (task)
        throw conflict(
          `the task ${task.name} uses the datasource ${name}`,
          'Change or delete the tasks that use it first.',
        );
      if (datasource.pool !== null) await releaseTenant(db, caller.tenantId);
      await db.datasource.delete({ where: { id: datasource.id } });
      audit({ action: 'datasource.deleted', subject: datasource });
    });
  }

  /** A connection keeps the stored password and keytab, but only for the same server and account. `""` removes one. */
  inheritingPassword(stored: Datasource, written: string | Record<string, unknown>, pool: string | null): Connection {
    const connection = parseConnection(stored.type, written);
    const old = this.connections.withPassword(stored);
    for (const secret of SECRETS) {
      const isGiven = Boolean(connection[secret]) || (typeof written === 'object' && written[secret] === '');
      if (isGiven || old[secret] === undefined) continue;
      const fields = Object.keys({ ...old, ...connection }).filter((field) => !HARMLESS_FIELDS[secret].includes(field));
      const changed = fields.find((field) => !isDeepStrictEqual(old[field], connection[field]));
      // In another pool's network, the same address may be another server.
      if (changed !== undefined || pool !== stored.pool)
        throw badRequest(
          `${changed === undefined ? 'pool' : `connection.${changed}`} changes, so the ${secret} must be given again`,
          `Send the ${secret}, or ${secret}: "" for none.`,
        );
      connection[secret] = old[secret];
    }
    return connection;
  }

  sealed(
    { password, keytab, ...connection }: Connection,
    id: string,
  ): { connection: Prisma.InputJsonObject; secret: string | null; keytab: string | null } {
    return {
      connection: connection as Prisma.InputJsonObject,
      secret: password ? this.keyring.seal(password, id) : null,
      keytab: keytab ? this.keyring.seal(keytab, id) : null,
    };
  }
}
