import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { TidegateError } from '@tidegate/job';
import type { Alert, AlertChannel } from '../database/generated/client.ts';
import { stored } from '../database/text.ts';
import type { Problem } from '../http/errors.ts';
import { log } from '../log.ts';
import { Keyring } from '../secrets/keyring.ts';
import { Perimeter } from '../secrets/perimeter.ts';
import { Settings } from '../settings.ts';
import type { ChannelSettings } from './channels.schemas.ts';
import { Mailer } from './mailer.ts';
import { postJson } from './post-json.ts';
import type { AlertMessage } from './raise.ts';
import { CHATS, webhookPost, type Endpoint } from './services.ts';
import { clip, digestOf, headlineOf, linkOf, oneLine, testTextOf, type Medium, type Text } from './wording.ts';

const MAIL: Medium = { maxBytes: 100_000, escape: (text) => text };
const MAX_REASON_BYTES = 160;

/** The same news for programs and for people. */
interface News {
  id: string;
  payload: { type: string; timestamp: Date; data: object };
  textFor(medium: Medium): Text;
}

/** A service may quote the request in its refusal. */
function withoutSecrets(reason: string, { url, secret = '' }: Endpoint): string {
  const { pathname, search, password } = new URL(url);
  const parts = [secret, password, ...`${pathname}${search}`.split(/[/?&]\w+=|[/?&]/)];
  return parts
    .filter((part) => part.length >= 8)
    .reduce((text, part) => text.replaceAll(part, '***'), reason)
    .replaceAll(/[\w+/%=-]{24,}/g, (word) => (/\d/.test(word) ? '***' : word));
}

/** Sends to a channel once. Each method returns why that failed, in words that hold no secret, or null. */
@Injectable()
export class Sender {
  constructor(
    private readonly settings: Settings,
    private readonly keyring: Keyring,
    private readonly perimeter: Perimeter,
    private readonly mailer: Mailer,
  ) {}

  /** A webhook takes one alert at a time. */
  sendAlerts(channel: AlertChannel, [first, ...others]: [Alert, ...Alert[]]): Promise<Problem | null> {
    const { publicUrl } = this.settings;
    const messageOf = ({ message }: Alert): AlertMessage => stored(message);
    const message = messageOf(first);
    const { event, ...facts } = message;
    const data = { ...facts, summary: headlineOf(message), link: linkOf(message, publicUrl) };
    return this.send(channel, {
      id: first.id,
      payload: { type: `${'run' in message ? 'run' : 'stream'}.${event}`, timestamp: first.createdAt, data },
      textFor: (medium) => digestOf([message, ...others.map(messageOf)], publicUrl, medium),
    });
  }

  sendTest(channel: AlertChannel, tenant: string): Promise<Problem | null> {
    const text = testTextOf(tenant, channel.name);
    return this.send(channel, {
      id: randomUUID(),
      payload: { type: 'channel.test', timestamp: new Date(), data: { tenant, summary: text.subject } },
      textFor: () => text,
    });
  }

  private async send({ id, secret }: AlertChannel, news: News): Promise<Problem | null> {
    try {
      const settings = stored<ChannelSettings>(this.keyring.open(secret, id));
      await (settings.type === 'email' ? this.mail(settings.to, news.textFor(MAIL)) : this.post(settings, news));
      return null;
    } catch (err) {
      if (err instanceof TidegateError) return { code: err.code, message: err.message, hint: err.hint };
      log.error({ err, channelId: id }, 'an alert could not be prepared');
      return { code: 'internal', message: 'the server failed', hint: "The cause is in the server's log." };
    }
  }

  private async mail(to: string[], { subject, body }: Text): Promise<void> {
    await this.mailer.send({ to, subject, text: `${body}\n` }).catch((err: unknown) => {
      if (err instanceof TidegateError) throw err;
      // The mail server is the operator's, and so is what it says.
      log.warn({ err }, 'an alert could not be mailed');
      const { code, responseCode } = err as { code?: string; responseCode?: number };
      throw new TidegateError(
        'connection_failed',
        `the mail server did not take the message (${responseCode ?? code})`,
        {
          hint: "Check the recipients. The mail server's reply is in the server's log.",
        },
      );
    });
  }

  private async post(settings: Exclude<ChannelSettings, { type: 'email' }>, news: News): Promise<void> {
    const chat = settings.type === 'webhook' ? undefined : CHATS[settings.type];
    const post = chat?.post(settings, news.textFor(chat).body) ?? webhookPost(settings, news.id, news.payload);
    const reply = await postJson(post, this.perimeter.checkAddress);
    const [{ status }, refusal] = [reply, chat?.refusalIn(reply)];
    if (status >= 200 && status < 300 && refusal === undefined) return;
    const reason =
      refusal === undefined ? '' : `: ${clip(oneLine(withoutSecrets(refusal, settings)), MAX_REASON_BYTES)}`;
    throw new TidegateError('connection_failed', `${post.url.host} refused the message (HTTP ${status})${reason}`, {
      hint:
        status >= 300 && status < 400
          ? 'Redirects are not followed. Give the channel the final URL.'
          : "Check the channel's URL and secret against the receiver's settings.",
    });
  }
}
