// Turns what the user wrote, as `start` or as a cursor's value, into offsets.
import { TidegateError } from '@tidegate/job';
import { DateTime } from 'luxon';
import type { KafkaClient } from '../client/client.ts';
import { listOffsets, nameOf } from '../client/offsets.ts';
import type { KafkaSourceConfig } from './config.ts';
import { groupOffsets } from './group.ts';
import { type GivenOffsets, parsePlace, PLACE_FORMS } from './place.ts';
import type { Log } from './survey.ts';

const MAX_NAMED = 5;

export interface Start {
  text: string;
  /** `start`, or `the cursor`. */
  origin: string;
  fallback: KafkaSourceConfig['fallback'];
  group: string | undefined;
  timezone: string;
}

export const someOf = (items: readonly string[], separator = ', '): string =>
  items.slice(0, MAX_NAMED).join(separator) + (items.length > MAX_NAMED ? ` and ${items.length - MAX_NAMED} more` : '');

function millisecondsOf(text: string, { origin, timezone }: Start): number {
  const time = DateTime.fromISO(text.replace(' ', 'T'), { zone: timezone });
  if (time.isValid && time.toMillis() <= Date.now()) return Math.max(0, time.toMillis());
  throw new TidegateError(
    'bad_job',
    `${origin} is ${text}, which ${time.isValid ? 'lies in the future' : 'is not a time'}`,
    {
      hint: `Write a past time, which is read in the job's zone (${timezone}), or latest.`,
    },
  );
}

function refuseUnknown(given: GivenOffsets, all: readonly Log[], { origin }: Start): void {
  const known = new Set(all.map(nameOf));
  const unknown = [...given]
    .flatMap(([topic, own]) => [...own.keys()].map((index) => `${topic}-${index}`))
    .filter((name) => !known.has(name));
  if (unknown.length === 0) return;
  throw new TidegateError('bad_job', `${origin} names ${someOf(unknown)}, which the source does not read`, {
    hint: 'Check the names of the topics. Partitions count from 0.',
  });
}

function fromGiven(given: GivenOffsets, logs: readonly Log[], { fallback, origin }: Start): Map<Log, number> {
  const own = (log: Log): number | string => given.get(log.topic.name)?.get(log.index) ?? fallback;
  const lacking = logs.filter((log) => own(log) === 'fail');
  if (lacking.length > 0) {
    throw new TidegateError('bad_job', `${origin} has no offset for ${someOf(lacking.map(nameOf))}`, {
      hint: 'Give each partition an offset, earliest or latest, as in orders:0=120,1=earliest. For `start`, or a group, `fallback` can say it for all.',
    });
  }
  return new Map(
    logs.map((log) => {
      const offset = own(log);
      return [log, typeof offset === 'number' ? offset : offset === 'latest' ? log.end : log.first];
    }),
  );
}

/** Where each of `logs` begins. `all` are those of the whole source. */
export async function offsetsAt(
  client: KafkaClient,
  start: Start,
  logs: readonly Log[],
  all: readonly Log[],
): Promise<Map<Log, number>> {
  const place = parsePlace(start.text);
  switch (place?.kind) {
    case 'earliest':
    case 'latest':
      return fromGiven(new Map(), logs, { ...start, fallback: place.kind });
    case 'time': {
      const found = await listOffsets(client, logs, millisecondsOf(place.text, start));
      // The end was taken first, so a record that has come since lies after it.
      const offsetOf = (log: Log, offset = -1): number => (offset < 0 ? log.end : Math.max(offset, log.first));
      return new Map(logs.map((log) => [log, offsetOf(log, found.get(nameOf(log)))]));
    }
    case 'offsets':
      refuseUnknown(place.offsets, all, start);
      return fromGiven(place.offsets, logs, start);
    case 'group': {
      if (start.group === undefined) break;
      const given = await groupOffsets(client, start.group, [...new Set(logs.map(({ topic }) => topic))]);
      return fromGiven(given, logs, { ...start, origin: `the group ${start.group}` });
    }
    case undefined:
  }
  throw new TidegateError(
    'bad_job',
    `${start.origin} is "${start.text.slice(0, 200)}", which is no place in these topics`,
    {
      hint: `Write ${PLACE_FORMS}. For group, the source needs a \`group\`.`,
    },
  );
}
