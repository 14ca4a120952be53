// Tidegate's own Kafka reader, which only finds each message's bytes and counts them.
import { KafkaClient } from '../../libs/connectors/src/kafka/client/client.ts';
import { LATEST, listOffsets, nameOf } from '../../libs/connectors/src/kafka/client/offsets.ts';
import { connectionSchema } from '../../libs/connectors/src/kafka/connection.ts';
import { readRanges } from '../../libs/connectors/src/kafka/source/read.ts';

const [brokers, name] = process.argv.slice(2);
const client = KafkaClient.open(connectionSchema.parse({ brokers }), {}, 'source_failed');
const topic = (await client.metadata([name])).topics.get(name);
const partitions = topic.partitions.map((_, index) => ({ topic, index }));
const ends = await listOffsets(client, partitions, LATEST, 'committed');
const ranges = partitions.map((own) => {
  const epoch = topic.partitions[own.index].leaderEpoch;
  return {
    topic: name,
    topicId: topic.id,
    partition: own.index,
    epoch,
    from: 0,
    to: ends.get(nameOf(own)),
    bytes: 2 ** 30,
  };
});
process.stdout.write(String(await readRanges(client, undefined, ranges, () => true)));
client.close();
