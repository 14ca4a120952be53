import { Injectable } from '@nestjs/common';
import type { Caller, Person } from '../auth/caller.ts';
import { Database, type Work } from '../database/database.ts';
import type { Tenant, User } from '../database/generated/client.ts';
import { conflict, found } from '../http/errors.ts';
import { page, type ByName, type Page } from '../http/paging.ts';
import type { NewTenant, Quota, TenantChange, TenantView } from './tenants.schemas.ts';

export const DEFAULT_QUEUE = 'default';
export const BACKFILL_QUEUE = 'backfill';

function tenantView({ slug, name, maxRunning, maxStreams, pools, logDays, createdAt }: Tenant): TenantView {
  return { slug, name, maxRunning, maxStreams, pools, logDays, createdAt: createdAt.toISOString() };
}

export async function createTenant({ db, audit }: Work, fields: NewTenant, admin: User): Promise<Tenant> {
  if (await db.tenant.findUnique({ where: { slug: fields.slug } }))
    throw conflict(`a tenant "${fields.slug}" exists`, 'Choose another slug.');
  const tenant = await db.tenant.create({
    data: { ...fields, members: { create: { userId: admin.id, role: 'admin' } } },
  });
  // A tenant's backfills leave room for its own schedules.
  const backfill = { tenantId: tenant.id, name: BACKFILL_QUEUE, maxRunning: Math.ceil(tenant.maxRunning / 2) };
  await db.queue.createMany({ data: [{ tenantId: tenant.id, name: DEFAULT_QUEUE }, backfill] });
  const event = {
    action: 'tenant.created',
    subject: { id: tenant.id, name: tenant.slug },
    details: { admin: admin.email },
  };
  audit(event);
  audit({ ...event, tenantId: tenant.id });
  return tenant;
}

@Injectable()
export class TenantsService {
  constructor(private readonly database: Database) {}

  async list({ limit, after }: ByName): Promise<Page<TenantView>> {
    const tenants = await this.database.system.tenant.findMany({
      where: { slug: { gt: after } },
      orderBy: { slug: 'asc' },
      take: limit + 1,
    });
    return page(tenants, limit, ({ slug }) => slug, tenantView);
  }

  async create({ user, actor }: Person, fields: NewTenant): Promise<TenantView> {
    return tenantView(await this.database.asSystem(actor, (work) => createTenant(work, fields, user)));
  }

  setQuota({ actor }: Person, slug: string, quota: Quota): Promise<TenantView> {
    return this.database.asSystem(actor, async ({ db, audit, signal }) => {
      const { id } = found(await db.tenant.findUnique({ where: { slug } }), `tenant "${slug}"`);
      audit({ tenantId: id, action: 'tenant.updated', subject: { id, name: slug }, details: quota });
      signal('dispatch');
      return tenantView(await db.tenant.update({ where: { id }, data: quota }));
    });
  }

  async get(caller: Caller): Promise<TenantView> {
    return tenantView(await this.database.inTenant(caller, ({ db }) => db.tenant.findFirstOrThrow()));
  }

  change(caller: Caller, change: TenantChange): Promise<TenantView> {
    return this.database.inTenant(caller, async ({ db, audit }) => {
      const tenant = await db.tenant.update({ where: { id: caller.tenantId }, data: change });
      audit({ action: 'tenant.updated', subject: { id: tenant.id, name: tenant.slug }, details: change });
      return tenantView(tenant);
    });
  }
}
