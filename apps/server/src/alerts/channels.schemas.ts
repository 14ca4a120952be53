import * as z from 'zod';
import { problemSchema } from '../http/errors.ts';
import { emailSchema, instantSchema, nameSchema } from '../http/schemas.ts';
import { ALERT_EVENTS, STREAM_EVENTS } from './raise.ts';

const WRITE_ONLY = { writeOnly: true, format: 'password' };

const urlSchema = (description: string): z.ZodURL =>
  z
    .url({ protocol: /^https?$/, error: 'expected an http or https URL' })
    .max(2000)
    .meta({ title: 'URL', description, writeOnly: true });
const botSecretSchema = (description: string): z.ZodOptional<z.ZodString> =>
  z
    .string()
    .trim()
    .min(1)
    .max(200)
    .meta({ title: 'Signing secret', description, ...WRITE_ONLY })
    .optional();

export const channelSettingsSchema = z
  .discriminatedUnion('type', [
    z
      .strictObject({
        type: z.literal('webhook'),
        url: urlSchema('Each alert is posted to it as JSON, signed as Standard Webhooks describes.'),
        secret: z
          .string()
          .regex(
            /^whsec_(?:[A-Za-z0-9+/]{4}){8,21}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/,
            'expected whsec_ and 24 to 64 bytes in base64',
          )
          .meta({
            title: 'Signing secret',
            description: 'whsec_ and 24 to 64 bytes in base64. Without it, one is made and shown once.',
            ...WRITE_ONLY,
          })
          .optional(),
      })
      .meta({ title: 'Webhook' }),
    z
      .strictObject({
        type: z.literal('email'),
        to: z.array(emailSchema).min(1).max(50).meta({ title: 'Recipients', description: 'Up to 50 addresses.' }),
      })
      .meta({ title: 'E-mail' }),
    z
      .strictObject({ type: z.literal('slack'), url: urlSchema("The URL of a Slack app's incoming webhook.") })
      .meta({ title: 'Slack' }),
    z
      .strictObject({
        type: z.literal('dingtalk'),
        url: urlSchema("The webhook of a group's custom robot, with its access_token."),
        secret: botSecretSchema('If the robot asks for signatures. It begins with SEC.'),
      })
      .meta({ title: 'DingTalk' }),
    z
      .strictObject({ type: z.literal('wecom'), url: urlSchema("The webhook of a group's robot, with its key.") })
      .meta({ title: 'WeCom' }),
    z
      .strictObject({
        type: z.literal('feishu'),
        url: urlSchema("The webhook of a group's custom bot, in Feishu or Lark."),
        secret: botSecretSchema('If the bot verifies signatures.'),
      })
      .meta({ title: 'Feishu' }),
  ])
  .meta({ id: 'ChannelSettings', description: 'Where alerts go. They are never shown again.' });
export type ChannelSettings = z.output<typeof channelSettingsSchema>;
export type ChannelType = ChannelSettings['type'];

const eventsSchema = z.array(z.enum(ALERT_EVENTS)).min(1).max(ALERT_EVENTS.length).describe('What it is told of.');
const allTasksSchema = z.boolean().describe('Otherwise only the tasks that name it under `alerts`.');

export const newChannelSchema = z.strictObject({
  name: nameSchema,
  settings: channelSettingsSchema,
  events: eventsSchema.default([...ALERT_EVENTS]),
  allTasks: allTasksSchema.default(true),
});
export type NewChannel = z.output<typeof newChannelSchema>;

export const channelChangeSchema = z
  .strictObject({ settings: channelSettingsSchema, events: eventsSchema, allTasks: allTasksSchema })
  .partial();
export type ChannelChange = z.output<typeof channelChangeSchema>;

export const channelSchema = z
  .object({
    name: z.string(),
    type: z.enum(channelSettingsSchema.options.map(({ shape }) => shape.type.value)),
    summary: z.string().describe('The host, or the recipients.'),
    events: eventsSchema,
    allTasks: allTasksSchema,
  })
  .meta({ id: 'Channel' });
export type ChannelView = z.output<typeof channelSchema>;

export const savedChannelSchema = channelSchema.extend({
  secret: z.string().optional().describe("A webhook's signing secret, if one was made. It is shown only this once."),
});
export type SavedChannel = z.output<typeof savedChannelSchema>;

export const testOutcomeSchema = z
  .object({ isSent: z.boolean(), error: problemSchema.nullable() })
  .meta({ id: 'ChannelTest' });
export type TestOutcome = z.output<typeof testOutcomeSchema>;

export const deliverySchema = z
  .object({
    id: z.string(),
    event: z.enum([...ALERT_EVENTS, ...STREAM_EVENTS]),
    runId: z.string().nullable().describe('Null where it is about a stream.'),
    task: z.string(),
    interval: z.string().nullable(),
    status: z.enum(['pending', 'sent', 'given_up']),
    tries: z.int(),
    error: problemSchema.nullable().describe('Why the last try failed.'),
    createdAt: instantSchema,
    sentAt: instantSchema.nullable(),
    nextTryAt: instantSchema.nullable(),
  })
  .meta({ id: 'Delivery' });
export type Delivery = z.output<typeof deliverySchema>;
