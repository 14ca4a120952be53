import { countSchema, listOf } from '@tidegate/job';
import * as z from 'zod';
import { recordOptions } from '../../records/config.ts';
import { connectionSchema } from '../connection.ts';
import { parsePlace, PLACE_FORMS } from './place.ts';

const MAX_TOPICS = 1000;
const LAST_TIME = Date.UTC(9999, 0);

const startSchema = z.union(
  [
    z.string(),
    z.strictObject({ time: countSchema(0, LAST_TIME).describe('Milliseconds since 1970.') }),
    z.strictObject({
      offsets: z
        .record(z.string(), countSchema(0, Number.MAX_SAFE_INTEGER))
        .describe('By topic and partition, such as {orders-0: 120}.'),
    }),
  ],
  { error: `expected ${PLACE_FORMS}` },
);

/** As a cursor's value would spell it. */
export function startText(start: z.output<typeof startSchema>): string {
  if (typeof start === 'string') return start;
  if ('time' in start) return new Date(start.time).toISOString();
  return Object.entries(start.offsets)
    .map(([partition, offset]) => `${partition.replace(/-(\d+)$/, ':$1')}=${offset}`)
    .join(' ');
}

export const kafkaSourceSchema = z
  .strictObject({
    connection: connectionSchema.describe('kafka://user:password@host1:9092,host2:9092'),
    topic: listOf(z.string().regex(/^[\w.*-]{1,249}$/, 'expected letters, digits, ".", "_", "-" and the wildcard "*"'))
      .refine(({ length }) => length >= 1 && length <= MAX_TOPICS, `expected 1 to ${MAX_TOPICS} topics`)
      // The sink keeps the positions of every job there.
      .refine(
        (names) => !names.some((name) => name.startsWith('_tidegate')),
        'names that begin with _tidegate are reserved',
      )
      .optional()
      .describe('A topic, or a list of them. * stands for any characters.'),
    topic_pattern: z
      .string()
      .min(1)
      .max(1000)
      .optional()
      .describe('In place of `topic`: a regular expression that whole names match.'),
    ...recordOptions,
    start: startSchema
      .refine((start) => parsePlace(startText(start)) !== undefined, `expected ${PLACE_FORMS}`)
      .default('earliest')
      .describe('Where a first run begins: earliest, latest, group, a time, or offsets such as orders:0=120,1=98.'),
    fallback: z
      .enum(['earliest', 'latest', 'fail'])
      .default('earliest')
      .describe('Where a partition begins for which the group or `start` has no offset.'),
    group: z
      .string()
      .min(1)
      .max(255)
      .optional()
      .describe('A consumer group that is told the published offsets, for monitoring.'),
    until: z
      .enum(['caught_up'])
      .optional()
      .describe('Ends the job at the records that were there when it began. Without it, the job is a stream.'),
  })
  .refine(({ topic, topic_pattern }) => (topic === undefined) !== (topic_pattern === undefined), {
    error: 'give either topic or topic_pattern',
  })
  .refine(({ start, group }) => start !== 'group' || group !== undefined, { error: '`start: group` needs a `group`' });

export type KafkaSourceConfig = z.output<typeof kafkaSourceSchema>;

/** Names, and prefixes such as `logs.*`, that cover every topic that it could ever read. */
export function grantNamesOf({ topic, topic_pattern = '' }: KafkaSourceConfig): string[] {
  if (topic) return topic.map((name) => name.replace(/\*.*/, '*'));
  // A choice may start anywhere. A count, even after flags or an empty quotation, may drop the character before it.
  const [prefix = ''] = /\||\(\?|\\Q/.test(topic_pattern)
    ? []
    : (/^(?:(?:[\w-]|\\[.-])(?![*?{]))*/.exec(topic_pattern.replace(/^\^/, '')) ?? []);
  return [`${prefix.replaceAll('\\', '')}*`];
}
