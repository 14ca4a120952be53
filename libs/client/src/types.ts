// The build writes this file from the server's OpenAPI document.
import type { components } from '../dist/api.js';

export type { paths } from '../dist/api.js';

/** Every named schema of the API. */
export type Schemas = components['schemas'];

export type Actor = Schemas['Actor'];
export type AuditEvent = Schemas['AuditEvent'];
export type Backfill = Schemas['Backfill'];
export type Check = Schemas['Check'];
export type Connectors = Schemas['Connectors'];
export type Datasource = Schemas['Datasource'];
export type Invitation = Schemas['Invitation'];
export type LogLine = Schemas['LogLine'];
export type Me = Schemas['Me'];
export type Member = Schemas['Member'];
export type Plan = Schemas['Plan'];
export type Problem = Schemas['Problem'];
export type Publication = Schemas['Publication'];
export type Queue = Schemas['Queue'];
export type RowPreview = Schemas['RowPreview'];
export type Run = Schemas['Run'];
export type RunDetails = Schemas['RunDetails'];
export type RunStatus = Schemas['RunStatus'];
export type SignInMethods = Schemas['SignInMethods'];
export type Split = Schemas['Split'];
export type Table = Schemas['Table'];
export type TableRun = Schemas['TableRun'];
export type TableStatus = Schemas['TableStatus'];
export type Task = Schemas['Task'];
export type TaskDetails = Schemas['TaskDetails'];
export type Tenant = Schemas['Tenant'];
export type Token = Schemas['Token'];
export type Verification = Schemas['Verification'];
