import { Injectable } from '@nestjs/common';
import { TidegateError } from '@tidegate/job';
import type { Caller } from '../auth/caller.ts';
import { Coordinator, type Lock } from '../database/coordinator.ts';
import { Database, type Work } from '../database/database.ts';
import { ApiError } from '../http/errors.ts';
import { withinAMinute } from '../http/time-limit.ts';
import { requirePlacement } from '../pools/placement.ts';
import { Drafts, type Admitted } from './drafts.ts';
import { failed, placeIn } from './rows-of-draft.ts';
import { onlyTaskIn } from './task-files.ts';
import { definitionOf, jobOf, occasionOf, reachOf, requireGrants } from './task-job.ts';
import type { PreviewRequest, RowPreview } from './tasks.schemas.ts';

/** Each preview has a process of its own. These hold over all servers. */
const AT_ONCE = { person: 2, tenant: 4 };
const PATIENCE_MS = 10_000;

/** Shows the rows that a step of a draft gives, within the caller's own grants. */
@Injectable()
export class PreviewService {
  constructor(
    private readonly database: Database,
    private readonly coordinator: Coordinator,
    private readonly drafts: Drafts,
  ) {}

  /** `wanted` is aborted once nobody waits for the answer. */
  async rows(caller: Caller, request: PreviewRequest, wanted: AbortSignal): Promise<RowPreview> {
    const locks: Lock[] = [];
    try {
      locks.push(await this.turn(`${caller.tenantId} ${caller.member.userId}`, AT_ONCE.person, wanted));
      locks.push(await this.turn(caller.tenantId, AT_ONCE.tenant, wanted));
      const admitted = await this.database.inTenant(caller, (work) => this.admit(work, caller, request));
      const aim = { step: request.step, limit: request.limit, keepGoing: request.keepGoing };
      return await withinAMinute((signal) => this.drafts.rows(admitted, aim, AbortSignal.any([signal, wanted])));
    } catch (error) {
      if (!request.keepGoing || !(error instanceof TidegateError)) throw error;
      return failed(error, placeIn(error));
    } finally {
      await Promise.all(locks.map(({ release }) => release()));
    }
  }

  private async turn(owner: string, count: number, wanted: AbortSignal): Promise<Lock> {
    const slots = Array.from({ length: count }, (_, slot) => `preview ${owner} ${slot}`);
    const signal = AbortSignal.any([wanted, AbortSignal.timeout(PATIENCE_MS)]);
    return this.coordinator.lock(slots, signal).catch((error: unknown) => {
      if (!signal.aborted) throw error;
      const limits = `a person may have ${AT_ONCE.person} previews at once, and a tenant ${AT_ONCE.tenant}`;
      throw new ApiError(429, 'too_many_previews', limits, 'Try again once one of them has ended.');
    });
  }

  /** The events are on record before anything is shown. */
  private async admit(
    { db, audit }: Work,
    { tenantId, member }: Caller,
    { definition: text, step, limit, date, parameters }: PreviewRequest,
  ): Promise<Admitted> {
    const definition = definitionOf(onlyTaskIn(text), { step });
    const datasources = await db.datasource.findMany();
    const occasion = occasionOf(definition.settings, date, parameters);
    const job = jobOf(definition, occasion, datasources);
    const reach = await reachOf(job);
    requireGrants(member, 'you', reach);
    await requirePlacement(db, tenantId, job, definition.settings, datasources);
    for (const subject of datasources) {
      const own = reach.filter(({ datasource }) => datasource === subject.name);
      const tables = own.flatMap(({ reads }) => reads).map(({ database, table }) => `${database}.${table}`);
      const details = { tables, step, limit, parameters: job.parameters, draft: definition.text };
      if (own.length > 0) audit({ action: 'datasource.previewed', subject, details });
    }
    return { tenantId, definition, occasion, datasources };
  }
}
