// The limit of the Kafka part: the client library's own consumer, which does nothing with the messages.
import { randomUUID } from 'node:crypto';
import { Consumer, stringDeserializers } from '@platformatic/kafka';

const [broker, topic, expected] = process.argv.slice(2);
const consumer = new Consumer({
  clientId: 'bench',
  groupId: randomUUID(),
  bootstrapBrokers: [broker],
  deserializers: stringDeserializers,
});
// It is half as fast again with small fetches as with its default of 10 MB.
const messages = await consumer.consume({ topics: [topic], mode: 'earliest', autocommit: false, maxBytes: 2 ** 19 });
let count = 0;
messages.on('data', () => {
  if (++count === Number(expected)) process.stdout.write(String(count), () => process.exit(0));
});
