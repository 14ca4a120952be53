import { Body, Controller, Param, Query } from '@nestjs/common';
import { TheCaller, ThePerson, type Caller, type Person } from '../auth/caller.ts';
import { byName, pageOf, type ByName, type Page } from '../http/paging.ts';
import { Route, TENANT_PATH } from '../http/route.ts';
import {
  newTenantSchema,
  quotaSchema,
  tenantChangeSchema,
  tenantSchema,
  type NewTenant,
  type Quota,
  type TenantChange,
  type TenantView,
} from './tenants.schemas.ts';
import { TenantsService } from './tenants.service.ts';

@Controller()
export class TenantsController {
  constructor(private readonly tenants: TenantsService) {}

  @Route('GET', 'tenants', { needs: 'operator', summary: 'List all tenants', returns: pageOf(tenantSchema) })
  listTenants(@Query({ schema: byName }) query: ByName): Promise<Page<TenantView>> {
    return this.tenants.list(query);
  }

  @Route('POST', 'tenants', {
    needs: 'operator',
    summary: 'Create a tenant, with you as its admin',
    returns: tenantSchema,
  })
  createTenant(@ThePerson() person: Person, @Body({ schema: newTenantSchema }) body: NewTenant): Promise<TenantView> {
    return this.tenants.create(person, body);
  }

  @Route('PUT', `${TENANT_PATH}/quota`, {
    needs: 'operator',
    summary: "Set a tenant's quota and pools",
    returns: tenantSchema,
  })
  setQuota(
    @ThePerson() person: Person,
    @Param('tenant') slug: string,
    @Body({ schema: quotaSchema }) quota: Quota,
  ): Promise<TenantView> {
    return this.tenants.setQuota(person, slug, quota);
  }

  @Route('GET', TENANT_PATH, { needs: 'read Tenant', summary: "A tenant's settings", returns: tenantSchema })
  getTenant(@TheCaller() caller: Caller): Promise<TenantView> {
    return this.tenants.get(caller);
  }

  @Route('PATCH', TENANT_PATH, { needs: 'change Tenant', summary: "Change a tenant's settings", returns: tenantSchema })
  changeTenant(
    @TheCaller() caller: Caller,
    @Body({ schema: tenantChangeSchema }) body: TenantChange,
  ): Promise<TenantView> {
    return this.tenants.change(caller, body);
  }
}
