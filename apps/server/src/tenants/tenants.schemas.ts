import { DIRECTIONS, ROLES } from '@tidegate/access';
import * as z from 'zod';
import { instantSchema, nameSchema, titleSchema } from '../http/schemas.ts';
import { poolNameSchema } from '../pools/names.ts';

export const maxRunningSchema = z.int().min(1).max(1000);

export const newTenantSchema = z.strictObject({
  slug: z.string().regex(/^[a-z\d][a-z\d-]{0,39}$/, 'expected up to 40 of a-z, 0-9 and -'),
  name: titleSchema,
  maxRunning: maxRunningSchema.optional(),
});
export type NewTenant = z.output<typeof newTenantSchema>;

export const tenantChangeSchema = z.strictObject({ name: titleSchema, logDays: z.int().min(1).max(3650) }).partial();
export type TenantChange = z.output<typeof tenantChangeSchema>;
export const quotaSchema = z
  .strictObject({
    maxRunning: maxRunningSchema,
    maxStreams: z.int().min(0).max(1000),
    pools: z.array(poolNameSchema).max(100),
  })
  .partial()
  .refine((quota) => Object.keys(quota).length > 0, 'expected maxRunning, maxStreams or pools');
export type Quota = z.output<typeof quotaSchema>;

export const tenantSchema = z
  .object({
    slug: z.string(),
    name: z.string(),
    maxRunning: z.int().describe('The quota: how many of its runs may be running at once.'),
    maxStreams: z.int().describe('How many of its streams may be started at once.'),
    pools: z.array(z.string()).describe('The worker pools that its datasources may name, besides `default`.'),
    logDays: z.int().describe("How long runs' logs are kept. Their statements and checks stay."),
    createdAt: instantSchema,
  })
  .meta({ id: 'Tenant' });
export type TenantView = z.output<typeof tenantSchema>;

const grantSchema = z.strictObject({
  datasource: nameSchema,
  direction: z.enum(DIRECTIONS),
  databases: z
    .array(z.string().regex(/^(?=.)[^*]{0,200}\*?$/, 'expected a name, a prefix such as ads_*, or *'))
    .min(1)
    .max(200),
});

const standing = {
  role: z.enum(ROLES),
  grants: z.array(grantSchema).max(200).describe('What an analyst may read and write.'),
  freeSql: z.boolean().describe('Lets an analyst run SQL that Tidegate cannot hold to the grants.'),
};
export const memberChangeSchema = z.strictObject(standing).partial();
export type MemberChange = z.output<typeof memberChangeSchema>;

export const memberSchema = z
  .object({ userId: z.string(), email: z.string(), name: z.string(), ...standing })
  .meta({ id: 'Member' });
export type MemberView = z.output<typeof memberSchema>;
