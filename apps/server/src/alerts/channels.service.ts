import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { TidegateError } from '@tidegate/job';
import type { Caller } from '../auth/caller.ts';
import { Database, type Db } from '../database/database.ts';
import type { Alert, AlertChannel } from '../database/generated/client.ts';
import { stored } from '../database/text.ts';
import { badRequest, conflict, forbidden, found, type Problem } from '../http/errors.ts';
import { page, type ById, type ByName, type Page } from '../http/paging.ts';
import { readableRuns } from '../runs/find-run.ts';
import { Keyring } from '../secrets/keyring.ts';
import { Perimeter } from '../secrets/perimeter.ts';
import { lockDefinitions } from '../tasks/find-task.ts';
import type {
  ChannelChange,
  ChannelSettings,
  ChannelType,
  ChannelView,
  Delivery,
  NewChannel,
  SavedChannel,
  TestOutcome,
} from './channels.schemas.ts';
import { Mailer } from './mailer.ts';
import { guardOf } from './post-json.ts';
import type { AlertEvent, AlertMessage } from './raise.ts';
import { Sender } from './sender.ts';
import { newWebhookSecret } from './services.ts';
import { taskNameOf } from './wording.ts';

const MAX_CHANNELS = 100;

const channelView = ({ name, type, summary, events, allTasks }: AlertChannel): ChannelView => ({
  name,
  type: type as ChannelType,
  summary,
  events: events as AlertEvent[],
  allTasks,
});

function deliveryView({ id, runId, message, tries, error, createdAt, sentAt, nextTryAt }: Alert): Delivery {
  const told = stored<AlertMessage>(message);
  return {
    id,
    event: told.event,
    runId,
    task: taskNameOf(told),
    interval: 'run' in told ? told.run.interval.label : null,
    status: sentAt ? 'sent' : nextTryAt ? 'pending' : 'given_up',
    tries,
    error: error === null ? null : stored<Problem>(error),
    createdAt: createdAt.toISOString(),
    sentAt: sentAt?.toISOString() ?? null,
    nextTryAt: nextTryAt?.toISOString() ?? null,
  };
}

const channelNamed = async (db: Db, name: string): Promise<AlertChannel> =>
  found(await db.alertChannel.findFirst({ where: { name } }), `channel "${name}"`);

@Injectable()
export class ChannelsService {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly perimeter: Perimeter,
    private readonly mailer: Mailer,
    private readonly sender: Sender,
  ) {}

  async list(caller: Caller, { limit, after }: ByName): Promise<Page<ChannelView>> {
    const channels = await this.database.inTenant(caller, ({ db }) =>
      db.alertChannel.findMany({ where: { name: { gt: after } }, orderBy: { name: 'asc' }, take: limit + 1 }),
    );
    return page(channels, limit, ({ name }) => name, channelView);
  }

  create(caller: Caller, { settings, ...fields }: NewChannel): Promise<SavedChannel> {
    const id = randomUUID();
    const { columns, madeSecret } = this.sealed(settings, id);
    return this.database.inTenant(caller, async ({ db, audit }) => {
      if (await db.alertChannel.findFirst({ where: { name: fields.name } }))
        throw conflict(`a channel "${fields.name}" exists`, 'Choose another name, or change that one.');
      if ((await db.alertChannel.count()) >= MAX_CHANNELS)
        throw conflict(`a tenant can have ${MAX_CHANNELS} channels`, 'Delete one that is no longer used.');
      const channel = await db.alertChannel.create({ data: { id, tenantId: caller.tenantId, ...fields, ...columns } });
      audit({ action: 'channel.created', subject: channel, details: channelView(channel) });
      return { ...channelView(channel), secret: madeSecret };
    });
  }

  change(caller: Caller, name: string, { settings, ...fields }: ChannelChange): Promise<SavedChannel> {
    return this.database.inTenant(caller, async ({ db, audit }) => {
      const before = await channelNamed(db, name);
      const sealed = settings && this.sealed(settings, before.id);
      const data = { ...fields, ...sealed?.columns };
      const after = channelView(await db.alertChannel.update({ where: { id: before.id }, data }));
      const details = { before: channelView(before), after, areSettingsNew: settings !== undefined };
      audit({ action: 'channel.updated', subject: before, details });
      return { ...after, secret: sealed?.madeSecret };
    });
  }

  remove(caller: Caller, name: string): Promise<void> {
    return this.database.inTenant(caller, async ({ db, audit }) => {
      await lockDefinitions(db, caller);
      const channel = await channelNamed(db, name);
      const task = await db.task.findFirst({ where: { liveName: { not: null }, channels: { has: name } } });
      if (task)
        throw conflict(`the task ${task.name} names the channel ${name}`, "Take it out of the task's alerts first.");
      await db.alertChannel.delete({ where: { id: channel.id } });
      audit({ action: 'channel.deleted', subject: channel });
    });
  }

  async test(caller: Caller, name: string): Promise<TestOutcome> {
    const { channel, tenant } = await this.database.inTenant(caller, async ({ db, audit }) => {
      const subject = await channelNamed(db, name);
      audit({ action: 'channel.tested', subject });
      return { channel: subject, tenant: await db.tenant.findUniqueOrThrow({ where: { id: caller.tenantId } }) };
    });
    const error = await this.sender.sendTest(channel, tenant.slug);
    return { isSent: error === null, error };
  }

  async deliveries(caller: Caller, name: string, { limit, after }: ById): Promise<Page<Delivery>> {
    const alerts = await this.database.inTenant(caller, async ({ db }) => {
      const task = { tenantId: caller.tenantId, ownerId: caller.access.filter('read Task').ownerId };
      const readable = [{ run: readableRuns(caller) }, { task }];
      const where = { channelId: (await channelNamed(db, name)).id, id: { lt: after }, OR: readable };
      return db.alert.findMany({ where, orderBy: { id: 'desc' }, take: limit + 1 });
    });
    return page(alerts, limit, ({ id }) => id, deliveryView);
  }

  private sealed(
    settings: ChannelSettings,
    id: string,
  ): { columns: Pick<AlertChannel, 'type' | 'summary' | 'secret'>; madeSecret: string | undefined } {
    this.refuseUnreachable(settings);
    const { type } = settings;
    const madeSecret = type === 'webhook' && settings.secret === undefined ? newWebhookSecret() : undefined;
    const summary = type === 'email' ? settings.to.join(', ') : new URL(settings.url).host;
    const secret = this.keyring.seal(JSON.stringify({ secret: madeSecret, ...settings }), id);
    return { columns: { type, summary, secret }, madeSecret };
  }

  /** What can be known without sending. */
  private refuseUnreachable(settings: ChannelSettings): void {
    if (settings.type === 'email') {
      if (this.mailer.isSetUp) return;
      throw badRequest('this server cannot send e-mail', 'Its operator must set TIDEGATE_SMTP_URL.');
    }
    try {
      guardOf(new URL(settings.url), this.perimeter.checkAddress);
    } catch (error) {
      throw error instanceof TidegateError ? forbidden(error.message, error.hint) : error;
    }
  }
}
