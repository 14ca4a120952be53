import { createAPI, offsetCommitV8, type Reader, Writer } from '@platformatic/kafka';
import { TidegateError } from '@tidegate/job';
import type { KafkaClient, Topic } from '../client/client.ts';
import { KafkaError } from '../client/errors.ts';
import type { GivenOffsets } from './place.ts';
import type { TopicPosition } from './position.ts';

/** A commit from outside the group's membership. */
const NO_GENERATION = -1;

interface Committed {
  topics: { name: string; partitions: { index: number; offset: number; errorCode: number }[] }[];
  errorCode: number;
}

function createRequest(group: string, topics: Topic[]): Writer {
  const writer = Writer.create().appendString(group, false).appendInt32(topics.length);
  for (const { name, partitions } of topics) {
    writer.appendString(name, false).appendInt32(partitions.length);
    for (const index of partitions.keys()) writer.appendInt32(index);
  }
  return writer;
}

function parseResponse(reader: Reader): Committed {
  const list = <Item>(item: () => Item): Item[] => reader.readArray(item, false, false);
  const partition = (): Committed['topics'][number]['partitions'][number] => {
    const [index, offset] = [reader.readInt32(), Number(reader.readInt64())];
    reader.skip(4).readNullableString(false);
    return { index, offset, errorCode: reader.readInt16() };
  };
  reader.skip(4);
  const topics = list(() => ({ name: reader.readString(false), partitions: list(partition) }));
  return { topics, errorCode: reader.readInt16() };
}

/** OffsetFetch v5, since the library's oldest needs Kafka 3.0. */
const offsetFetch = createAPI<[string, Topic[]], Committed>(
  9,
  5,
  createRequest,
  (_id, _key, _version, reader) => parseResponse(reader),
  false,
  false,
);

/** Asks once. */
export async function groupOffsets(client: KafkaClient, group: string, topics: Topic[]): Promise<GivenOffsets> {
  const answer = await (await client.coordinator('group', group)).answer(offsetFetch, group, topics);
  const codes = [answer, ...answer.topics.flatMap(({ partitions }) => partitions)];
  for (const { errorCode } of codes) client.check(errorCode, `to give the offsets of the group ${group}`);
  return new Map(
    answer.topics.map(({ name, partitions }) => [
      name,
      new Map(partitions.filter(({ offset }) => offset >= 0).map(({ index, offset }) => [index, offset])),
    ]),
  );
}

/** Tries once. */
export async function commitOffsets(client: KafkaClient, group: string, topics: TopicPosition[]): Promise<void> {
  const offsets = topics.map(({ name, offsets: own }) => ({
    name,
    partitions: own.map((offset, partitionIndex) => ({
      partitionIndex,
      committedOffset: BigInt(offset),
      committedLeaderEpoch: -1,
    })),
  }));
  const coordinator = await client.coordinator('group', group);
  await coordinator.request(offsetCommitV8.api, group, NO_GENERATION, '', null, offsets).catch((error: unknown) => {
    if (!(error instanceof KafkaError && error.id === 'UNKNOWN_MEMBER_ID')) throw error;
    throw new TidegateError('source_failed', `other consumers are at work in the group ${group}`, {
      hint: 'Give this job a group of its own.',
    });
  });
}
