// Where each partition goes on, and whether its log still is the one that was read.
import { TidegateError } from '@tidegate/job';
import type { KafkaClient } from '../client/client.ts';
import { groupBy, LATEST, listOffsets, nameOf } from '../client/offsets.ts';
import { type Edge, spellOffsets } from './place.ts';
import { MAX_IDLE_TOPICS, type Position, type TopicPosition } from './position.ts';
import { topicTest } from './selection.ts';
import { offsetsAt, someOf, type Start } from './start.ts';
import { epochOf, findDivergence, isRemade, type Log, type Reached } from './survey.ts';

const MAX_HINT_LENGTH = 4000;

/** A log, and the next offset to read in it. */
export type Resumed = Log & Reached;

export interface Resumption {
  client: KafkaClient;
  logs: readonly Log[];
  saved: Position | undefined;
  /** For the topics that `saved` does not answer for. */
  start: Start;
  note(text: string): void;
}

const knownTopics = (saved: Position | undefined): Map<string, TopicPosition> =>
  new Map([...(saved?.idle ?? []), ...(saved?.topics ?? [])].map((topic) => [topic.name, topic]));

/** What has befallen a partition, and where it could go on. */
interface Harm {
  problem: string;
  remedy: number | Edge;
}

async function findHarm({ client, saved }: Resumption, resumed: readonly Resumed[]): Promise<Map<Resumed, Harm>> {
  const known = knownTopics(saved);
  const harmed = new Map<Resumed, Harm>();
  for (const log of resumed) {
    const before = known.get(log.topic.name);
    if (before && isRemade(log.topic, before))
      harmed.set(log, { problem: `${log.topic.name} was deleted and made again`, remedy: 'earliest' });
  }
  const same = resumed.filter((log) => !harmed.has(log));
  const diverged = await findDivergence(client, same);
  // An open transaction may hold the stable end below a valid offset.
  const highest = await listOffsets(
    client,
    same.filter(({ offset, end }) => offset > end),
    LATEST,
    'uncommitted',
  );
  for (const log of same) {
    const [name, { offset, first }] = [nameOf(log), log];
    const [cut, top = offset] = [diverged.get(name), highest.get(name)];
    if (offset < first) {
      const problem = `offsets ${offset} to ${first - 1} of ${name} were deleted before they were read`;
      harmed.set(log, { problem, remedy: 'earliest' });
    } else if (cut !== undefined) {
      const problem = `${name} was cut back from offset ${offset} to ${cut} when its leader changed`;
      harmed.set(log, { problem, remedy: cut < first ? 'earliest' : cut });
    } else if (offset > top) {
      harmed.set(log, { problem: `${name} ends at offset ${top}, before ${offset}`, remedy: 'earliest' });
    }
  }
  return harmed;
}

function harmError(
  { saved, start }: Resumption,
  resumed: readonly Resumed[],
  harmed: Map<Resumed, Harm>,
): TidegateError {
  const problems = [...new Set([...harmed.values()].map(({ problem }) => problem))];
  const value = spellOffsets(
    [...groupBy(resumed, ({ topic }) => topic.name)].map(([name, logs]) => ({
      name,
      offsets: logs.map((log) => harmed.get(log)?.remedy ?? log.offset),
    })),
  );
  const place = value.length > MAX_HINT_LENGTH ? 'its offsets, with earliest for those partitions' : `"${value}"`;
  const action = saved || start.origin !== 'start' ? 'reset the cursor (`tidegate cursor --to`)' : 'set `start`';
  return new TidegateError(
    'source_changed',
    `Kafka no longer holds what the job would go on from: ${someOf(problems, '; ')}.`,
    {
      hint: `Nothing was skipped. To go on with what is there, ${action} to ${place}. A longer retention gives a stopped job more time.`,
    },
  );
}

/** Where each log would go on, whatever has befallen it. */
export async function beginnings(resumption: Resumption): Promise<Resumed[]> {
  const { client, logs, saved, start } = resumption;
  const known = knownTopics(saved);
  const unknown = logs.filter(({ topic }) => !known.has(topic.name));
  // A topic that the job would have read, had it been there, is new. Any other was added by an edit.
  const isNew = saved && unknown.length > 0 ? topicTest(saved.pattern) : () => false;
  const unstarted = unknown.filter(({ topic }) => !isNew(topic.name));
  const started = unstarted.length > 0 ? await offsetsAt(client, start, unstarted, logs) : undefined;
  return logs.map((log): Resumed => {
    const before = known.get(log.topic.name);
    if (before) return { ...log, offset: before.offsets[log.index] ?? 0, epoch: before.epochs[log.index] ?? -1 };
    if (!started?.has(log) && log.first > 0)
      resumption.note(`${nameOf(log)} is new to this job, and its offsets before ${log.first} were deleted already.`);
    return { ...log, offset: started?.get(log) ?? log.first, epoch: epochOf(log) };
  });
}

/** Asks once. Throws rather than pass over a record. */
export async function resume(resumption: Resumption): Promise<Resumed[]> {
  const resumed = await beginnings(resumption);
  const harmed = await findHarm(resumption, resumed);
  if (harmed.size > 0) throw harmError(resumption, resumed, harmed);
  return resumed;
}

/** The position once each log has been read for so many more offsets. */
export function positionAfter(
  resumed: readonly Resumed[],
  taken: (log: Resumed) => number,
  saved: Position | undefined,
  pattern: string,
): Position {
  const known = knownTopics(saved);
  const topics = [...groupBy(resumed, ({ topic }) => topic)].map(([{ name, id }, logs]): TopicPosition => {
    // A broker that is behind may not list the newest partitions.
    const { offsets = [], epochs = [] } = known.get(name) ?? {};
    known.delete(name);
    return {
      name,
      ...(id !== undefined && { id }),
      offsets: [...logs.map((log) => log.offset + taken(log)), ...offsets.slice(logs.length)],
      epochs: [...logs.map((log) => (taken(log) > 0 ? epochOf(log) : log.epoch)), ...epochs.slice(logs.length)],
    };
  });
  return { pattern, topics, idle: [...known.values()].slice(-MAX_IDLE_TOPICS) };
}
