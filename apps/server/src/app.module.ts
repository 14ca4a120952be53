import { Module, type DynamicModule, type ModuleMetadata, type Provider } from '@nestjs/common';
import { APP_FILTER, APP_GUARD, APP_INTERCEPTOR } from '@nestjs/core';
import { ChannelsController } from './alerts/channels.controller.ts';
import { ChannelsService } from './alerts/channels.service.ts';
import { Courier } from './alerts/courier.ts';
import { Mailer } from './alerts/mailer.ts';
import { Sender } from './alerts/sender.ts';
import { AuditController } from './audit/audit.controller.ts';
import { AuditService } from './audit/audit.service.ts';
import { AccessGuard } from './auth/access.guard.ts';
import { AuthController } from './auth/auth.controller.ts';
import { Authenticator } from './auth/authenticator.ts';
import { HiddenRowsInterceptor } from './auth/hidden-rows.ts';
import { LinksService } from './auth/links.service.ts';
import { OidcAccounts } from './auth/oidc-accounts.ts';
import { OidcProvider } from './auth/oidc-provider.ts';
import { OidcController } from './auth/oidc.controller.ts';
import { PasswordsService } from './auth/passwords.service.ts';
import { TokensController } from './auth/tokens.controller.ts';
import { CursorsController } from './cursors/cursors.controller.ts';
import { CursorsService } from './cursors/cursors.service.ts';
import { BrowserService } from './datasources/browser.service.ts';
import { Connections } from './datasources/connections.ts';
import { ConnectorsController } from './datasources/connectors.controller.ts';
import { DatasourcesController } from './datasources/datasources.controller.ts';
import { DatasourcesService } from './datasources/datasources.service.ts';
import { DriftController } from './drift/drift.controller.ts';
import { DriftService } from './drift/drift.service.ts';
import { ErrorFilter } from './http/error.filter.ts';
import { ImportsController } from './imports/imports.controller.ts';
import { ImportsService } from './imports/imports.service.ts';
import { LaunchesService } from './imports/launches.service.ts';
import { Drain } from './operations/drain.ts';
import { Metrics } from './operations/metrics.ts';
import { Presence } from './operations/presence.ts';
import { ProbesController } from './operations/probes.controller.ts';
import { Pulse } from './operations/pulse.ts';
import { OverviewController } from './overview/overview.controller.ts';
import { Answers } from './pools/answers.ts';
import { CallTaker } from './pools/call-taker.ts';
import { Calls } from './pools/calls.ts';
import { Vantages } from './pools/vantages.ts';
import { BackfillsService } from './runs/backfills.service.ts';
import { RunStream } from './runs/run-stream.ts';
import { RunsController } from './runs/runs.controller.ts';
import { RunsService } from './runs/runs.service.ts';
import { TriggersController } from './runs/triggers.controller.ts';
import { TriggersService } from './runs/triggers.service.ts';
import { Dispatcher } from './schedules/dispatcher.ts';
import { SchedulerService } from './schedules/scheduler.service.ts';
import { Sweeper } from './schedules/sweeper.ts';
import { Ticker } from './schedules/ticker.ts';
import type { ServerRole } from './settings.ts';
import { Keeper } from './streams/keeper.service.ts';
import { MonitorService } from './streams/monitor.service.ts';
import { StreamsController } from './streams/streams.controller.ts';
import { StreamsService } from './streams/streams.service.ts';
import { Parents } from './tables/parents.ts';
import { TablesController } from './tables/tables.controller.ts';
import { Drafts } from './tasks/drafts.ts';
import { GitService } from './tasks/git.service.ts';
import { PlanService } from './tasks/plan.service.ts';
import { PreviewService } from './tasks/preview.service.ts';
import { TasksController } from './tasks/tasks.controller.ts';
import { TasksService } from './tasks/tasks.service.ts';
import { InvitationsController } from './tenants/invitations.controller.ts';
import { InvitationsService } from './tenants/invitations.service.ts';
import { MembersController } from './tenants/members.controller.ts';
import { MembersService } from './tenants/members.service.ts';
import { QueuesController } from './tenants/queues.controller.ts';
import { TenantsController } from './tenants/tenants.controller.ts';
import { TenantsService } from './tenants/tenants.service.ts';
import { Assignments } from './worker/assignments.ts';
import { AttemptSteps } from './worker/attempt-steps.ts';
import { DiskSweeper } from './worker/disk-sweeper.ts';
import { Queues } from './worker/queues.ts';
import { SplitSteps } from './worker/split-steps.ts';
import { Waits } from './worker/waits.ts';
import { WorkerService } from './worker/worker.service.ts';

type Part = Pick<ModuleMetadata, 'controllers' | 'providers'>;

const COMMON: Part = {
  controllers: [ProbesController],
  providers: [
    Authenticator,
    Calls,
    Connections,
    Drafts,
    Drain,
    LinksService,
    Mailer,
    Metrics,
    PasswordsService,
    Presence,
    Pulse,
    Queues,
    Sender,
    Vantages,
    { provide: APP_GUARD, useClass: AccessGuard },
    { provide: APP_INTERCEPTOR, useClass: HiddenRowsInterceptor },
    { provide: APP_FILTER, useClass: ErrorFilter },
  ],
};

const PARTS: Record<ServerRole, Part[]> = {
  api: [
    { controllers: [AuthController, TokensController] },
    { controllers: [OidcController], providers: [OidcProvider, OidcAccounts] },
    {
      controllers: [TenantsController, MembersController, InvitationsController, QueuesController],
      providers: [TenantsService, MembersService, InvitationsService],
    },
    { controllers: [ConnectorsController, DatasourcesController], providers: [DatasourcesService, BrowserService] },
    { controllers: [TasksController], providers: [TasksService, GitService, PlanService, PreviewService] },
    {
      controllers: [TriggersController, RunsController],
      providers: [TriggersService, BackfillsService, RunsService, RunStream],
    },
    { controllers: [StreamsController], providers: [StreamsService, MonitorService] },
    { controllers: [CursorsController], providers: [CursorsService] },
    { controllers: [DriftController], providers: [DriftService] },
    { controllers: [ImportsController], providers: [ImportsService, LaunchesService] },
    { controllers: [TablesController] },
    { controllers: [OverviewController] },
    { controllers: [ChannelsController], providers: [ChannelsService] },
    { controllers: [AuditController], providers: [AuditService] },
  ],
  scheduler: [{ providers: [SchedulerService, Ticker, Dispatcher, Sweeper, Parents] }, { providers: [Courier] }],
  worker: [
    { providers: [WorkerService, Assignments, AttemptSteps, SplitSteps, DiskSweeper, Waits, Keeper] },
    { providers: [CallTaker, Answers] },
  ],
};

@Module({})
class AppModule {}

/** `opened` provides what must exist before Nest starts. */
export function appModule(roles: readonly ServerRole[], opened: Provider[]): DynamicModule {
  const parts = [COMMON, ...roles.flatMap((role) => PARTS[role])];
  return {
    module: AppModule,
    controllers: parts.flatMap(({ controllers = [] }) => controllers),
    providers: [...opened, ...parts.flatMap(({ providers = [] }) => providers)],
  };
}
