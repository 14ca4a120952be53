import { isUtf8 } from 'node:buffer';
import type { Catalog, RunContext, TableRef } from '@tidegate/engine/contract';
import { checkedLimit, MAX_VALUE_LENGTH, noSuch, sampleOf } from '../shared/browsing.ts';
import { inSession } from '../shared/limits.ts';
import { KafkaClient } from './client/client.ts';
import { type KafkaConnection, topicNameSchema } from './connection.ts';
import { sampleRecords } from './source/sample.ts';
import { isHidden } from './source/selection.ts';
import { type Log, surveyLogs } from './source/survey.ts';

const COLUMNS = { partition: 'int', offset: 'bigint', time: 'timestamp', key: 'string', value: 'string' };
/** A catalog answers a person, who would rather hear of a broker that is away than wait for it. */
const MAX_RETRY_SECONDS = 5;

function textOf(bytes: Uint8Array | null | undefined): string | null {
  if (!bytes) return null;
  const shown = Buffer.from(bytes.subarray(0, 4 * MAX_VALUE_LENGTH + 4));
  return isUtf8(bytes) ? shown.toString() : `0x${shown.toString('hex')}`;
}

/** Shows each topic as `topicRef` names it, with its newest records. */
export function openKafkaCatalog(connection: KafkaConnection, context: RunContext): Catalog {
  const retry_for = Math.min(connection.retry_for, MAX_RETRY_SECONDS);
  const client = KafkaClient.open({ ...connection, retry_for }, context, 'source_failed');
  const asking = <T>(work: () => Promise<T>): Promise<T> =>
    inSession(context.limits, context.signal, () => client.retrying(work));
  const logsOf = ({ database, table }: TableRef): Promise<Log[]> =>
    asking(async () => {
      const isName = database === table && topicNameSchema.safeParse(table).success && !/^\.\.?$/.test(table);
      const topic = isName ? (await client.metadata([table])).topics.get(table) : undefined;
      if (!topic || isHidden(topic)) throw noSuch(`The topic ${table}`);
      return surveyLogs(client, [topic]);
    });
  return {
    check: () =>
      asking(async () => {
        await client.metadata([]);
        const { brokers } = client;
        // The addresses that the brokers advertise are the ones that a run needs.
        await Promise.all(brokers.map((broker) => broker.connect()));
        return `Kafka with ${brokers.length} ${brokers.length === 1 ? 'broker' : 'brokers'}`;
      }),
    databases: () =>
      asking(async () => {
        const { topics } = await client.metadata();
        return [...topics.values()].flatMap((topic) => (isHidden(topic) ? [] : [topic.name])).sort();
      }),
    async tables(database) {
      await logsOf({ database, table: database });
      return [database];
    },
    async describe(table) {
      const rows = (await logsOf(table)).reduce((sum, { first, end }) => sum + end - first, 0);
      const columns = Object.entries(COLUMNS).map(([name, type]) => ({ name, type, comment: null, partition: false }));
      return { kind: 'topic', comment: null, columns, rows, bytes: null };
    },
    partitions: () => Promise.resolve([]),
    async sample(table, limit) {
      const count = checkedLimit(limit);
      const records = await sampleRecords(client, context.limits, await logsOf(table), count, 'newest');
      return sampleOf(
        Object.keys(COLUMNS),
        records.map(({ partition, offset, time, key, value }) => [
          String(partition),
          String(offset),
          time === undefined ? null : new Date(time).toJSON(),
          textOf(key),
          textOf(value),
        ]),
      );
    },
    close: () => Promise.resolve(client.close()),
  };
}
