import { Controller, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import type * as z from 'zod';
import { TheCaller, type Caller } from '../auth/caller.ts';
import { shownTo } from '../auth/hidden-rows.ts';
import { Database } from '../database/database.ts';
import { download, DOWNLOAD_TYPES, type Row } from '../http/download.ts';
import { allItems, pageOf, type Page } from '../http/paging.ts';
import { Route, TENANT_PATH } from '../http/route.ts';
import {
  anchorSchema,
  checkExportSchema,
  checkQuerySchema,
  eventExportSchema,
  eventQuerySchema,
  eventSchema,
  publicationQuerySchema,
  publicationSchema,
  verdictSchema,
  verificationSchema,
  type CheckQuery,
  type EventQuery,
  type EventView,
  type PublicationQuery,
  type PublicationView,
  type VerificationView,
} from './audit.schemas.ts';
import { AuditService, eventsOf } from './audit.service.ts';
import { PLATFORM, type Verdict } from './chain.ts';

const EXPORT_BATCH = 500;
const EVENT_COLUMNS = [
  'number',
  'at',
  'action',
  'actor.kind',
  'actor.email',
  'actor.token',
  'address',
  'subjectId',
  'subjectName',
  'details',
  'hash',
];
const CHECK_COLUMNS = [
  'at',
  'table',
  'interval',
  'task',
  'version',
  'run',
  'kind',
  'attempt',
  'startedBy',
  'token',
  'check',
  'status',
  'source',
  'target',
  'reason',
];

async function* checkRows(verifications: AsyncIterable<VerificationView>): AsyncGenerator<Row> {
  for await (const { at, table, attempt, run, checks } of verifications) {
    const { id, kind, task, interval, startedBy } = run;
    const origin = {
      at,
      table,
      interval: interval.label,
      task: task.name,
      version: task.version,
      run: id,
      kind,
      attempt,
      startedBy: startedBy.email ?? startedBy.kind,
      token: startedBy.token,
    };
    for (const { name, status, source, target, reason } of checks)
      yield { ...origin, check: name, status, source, target, reason };
  }
}

@Controller()
export class AuditController {
  constructor(
    private readonly database: Database,
    private readonly audit: AuditService,
  ) {}

  @Route('GET', 'audit', {
    needs: 'operator',
    summary: "List the platform's own events, newest first",
    returns: pageOf(eventSchema),
  })
  listPlatformEvents(@Query({ schema: eventQuerySchema }) query: EventQuery): Promise<Page<EventView>> {
    return eventsOf(this.database.system, PLATFORM, query);
  }

  @Route('GET', `${TENANT_PATH}/audit`, {
    needs: 'read Audit',
    summary: 'List audit events, newest first',
    returns: pageOf(eventSchema),
  })
  listEvents(
    @TheCaller() caller: Caller,
    @Query({ schema: eventQuerySchema }) query: EventQuery,
  ): Promise<Page<EventView>> {
    return this.audit.events(caller, query);
  }

  @Route('GET', `${TENANT_PATH}/audit/export`, {
    needs: 'read Audit',
    summary: 'Audit events as a file',
    returns: DOWNLOAD_TYPES,
  })
  async exportEvents(
    @TheCaller() caller: Caller,
    @Query({ schema: eventExportSchema }) { format, ...filter }: z.output<typeof eventExportSchema>,
    @Res() response: Response,
  ): Promise<void> {
    await this.audit.noteExport(caller, 'audit', filter);
    const events = allItems((after) =>
      this.audit.events(caller, {
        ...filter,
        limit: EXPORT_BATCH,
        after: after === undefined ? undefined : Number(after),
      }),
    );
    await download(response, { name: 'audit', format, columns: EVENT_COLUMNS }, events);
  }

  @Route('GET', `${TENANT_PATH}/audit/verify`, {
    needs: 'read Audit',
    summary: 'Check that no event was altered or removed',
    returns: verdictSchema,
  })
  verifyAudit(
    @TheCaller() caller: Caller,
    @Query({ schema: anchorSchema }) { head }: z.output<typeof anchorSchema>,
  ): Promise<Verdict> {
    return this.audit.verify(caller, head);
  }

  @Route('GET', `${TENANT_PATH}/checks`, {
    needs: 'read Task',
    summary: 'List checks, by attempt and table, newest first',
    returns: pageOf(verificationSchema),
  })
  listChecks(
    @TheCaller() caller: Caller,
    @Query({ schema: checkQuerySchema }) query: CheckQuery,
  ): Promise<Page<VerificationView>> {
    return this.audit.checks(caller, query);
  }

  @Route('GET', `${TENANT_PATH}/checks/export`, {
    needs: 'read Task',
    summary: 'Checks as a file, a row for each',
    returns: DOWNLOAD_TYPES,
  })
  async exportChecks(
    @TheCaller() caller: Caller,
    @Query({ schema: checkExportSchema }) { format, ...filter }: z.output<typeof checkExportSchema>,
    @Res() response: Response,
  ): Promise<void> {
    await this.audit.noteExport(caller, 'checks', filter);
    const verifications = allItems(async (after) =>
      shownTo(caller, await this.audit.checks(caller, { ...filter, limit: 100, after })),
    );
    await download(response, { name: 'checks', format, columns: CHECK_COLUMNS }, checkRows(verifications));
  }

  @Route('GET', `${TENANT_PATH}/publications`, {
    needs: 'read Task',
    summary: "Which runs are behind a table's rows, newest first",
    returns: pageOf(publicationSchema),
  })
  listPublications(
    @TheCaller() caller: Caller,
    @Query({ schema: publicationQuerySchema }) query: PublicationQuery,
  ): Promise<Page<PublicationView>> {
    return this.audit.publications(caller, query);
  }
}
