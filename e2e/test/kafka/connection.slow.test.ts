import { connectors } from '@tidegate/connectors';
import type { Limits } from '@tidegate/engine';
import { TidegateError } from '@tidegate/job';
import { freePort, secureKafkaUrl } from '@tidegate/lab';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { cappedAt, newContext } from '../conformance/context.ts';
import { uniqueName } from './java-client.ts';
import { kafkaSource, openLines, sharedKafka } from './sources.ts';

const kafka = sharedKafka();
let topic: string;
beforeAll(async () => {
  topic = await kafka.java.createTopic();
  await kafka.java.produce(topic, ['a']);
});

const rowsOver = async (connection: string, limits?: Limits) =>
  (await (await openLines({ connection, topic }, { limits })).next()).rows;
const closed = (what: string) => new TidegateError('access_denied', `${what} is closed`, { hint: '' });

test.each([
  ['sasl', ''],
  ['sasl', '?mechanism=SCRAM-SHA-256'],
  ['sasl', '?mechanism=PLAIN'],
  ['tls', ''],
  ['saslTls', '&mechanism=PLAIN'],
] as const)('reads over %s%s', async (listener, options) => {
  expect(await rowsOver((await secureKafkaUrl(listener)) + options)).toEqual(['a']);
});

test.each([
  ['a wrong password', 'sasl', /p%40ss/, 'wrong', 'access_denied', /password/],
  ['a wrong password in PLAIN', 'sasl', /p%40ss(.*)/, 'wrong$1?mechanism=PLAIN', 'access_denied', /password/],
  ['no user', 'sasl', /lab:.*@/, '', 'connection_failed', /a user/],
  ['no TLS', 'tls', /\?.*/, '', 'connection_failed', /tls=true/],
  ['an unknown authority', 'saslTls', /&ca_file.*/, '', 'connection_failed', /ca_file/],
  ['a name that the certificate lacks', 'saslTls', /127.0.0.1/, 'localhost', 'connection_failed', /ca_file/],
  ['no client certificate', 'tls', /&cert_file.*/, '', 'connection_failed', /cert_file|tls=true/],
  ['a key that is not there', 'tls', /client.key/, 'none.key', 'bad_job', /key/],
] as const)('refuses %s, with a remedy', async (_, listener, part, replacement, code, hint) => {
  const error = await rowsOver((await secureKafkaUrl(listener)).replace(part, replacement)).catch((thrown) => thrown);
  expect(error).toMatchObject({ code, hint: expect.stringMatching(hint) });
  expect(error.message).not.toMatch(/wrong|w:rd/);
});

test('passes by a listed broker that is down', async () => {
  expect(await rowsOver(kafka.url.replace('//', `//127.0.0.1:${await freePort()},`))).toEqual(['a']);
});

test('a named topic that the user may not read is refused, also beside a wildcard', async () => {
  const secret = await kafka.java.createTopic();
  await kafka.java.allowOnly(secret, 'someone');
  const { source } = await openLines({ connection: await secureKafkaUrl('sasl'), topic: [secret, `${topic}*`] });
  await expect.poll(() => source.check().catch((error) => error.code)).toBe('access_denied');
});

test('the address that a broker advertises passes the guard too', async () => {
  const asked: string[] = [];
  const limits: Limits = {
    ...cappedAt(1).limits,
    checkAddress(address) {
      if (address !== '127.0.0.1' || asked.push(address) > 1) throw closed(address);
    },
  };
  // The broker is reached by this name, and then advertises its number.
  await expect(rowsOver(kafka.url.replace('127.0.0.1', 'localhost'), limits)).rejects.toThrow('127.0.0.1 is closed');
  expect(asked).toHaveLength(2);
});

test("a key file must lie under the operator's roots", async () => {
  const limits: Limits = {
    ...cappedAt(1).limits,
    checkPath(path) {
      if (path.endsWith('.key')) throw closed('the key');
    },
  };
  await expect(rowsOver(await secureKafkaUrl('tls'), limits)).rejects.toThrow('the key is closed');
});

test('grants must cover each topic, and a group takes more than a grant to read', async () => {
  const accessOf = (options: object) =>
    kafkaSource.access(kafkaSource.schema.parse({ connection: kafka.url, format: 'json', ...options }), []);
  expect(await accessOf({ topic: ['a', 'logs.*'] })).toMatchObject({
    reads: [{ database: 'a' }, { database: 'logs.*' }],
    freeSql: [],
  });
  expect(await accessOf({ topic_pattern: 'a|b', group: 'g' })).toMatchObject({
    reads: [{ database: '*' }],
    freeSql: { length: 1 },
  });
});

test('the catalog shows topics and their newest committed records, within one session', async () => {
  const [own, hidden] = [
    await kafka.java.createTopic(),
    await kafka.java.createTopic({ name: uniqueName('_tidegate') }),
  ];
  await kafka.java.produce(own, ['old', { key: { base64: '/wA=' }, value: 'x'.repeat(2000), time: 1000 }]);
  const doomed = await kafka.java.begin();
  await doomed.produce(own, Array(50).fill('aborted'));
  await doomed.abort();
  const datasource = connectors.datasources.find(({ type }) => type === 'kafka')!;
  const { limits, sessions } = cappedAt(1);
  const catalog = await datasource.open(datasource.schema.parse(kafka.url), { ...newContext(), limits });
  onTestFinished(() => catalog.close());
  const ref = { database: own, table: own };
  expect(await catalog.check()).toBe('Kafka with 1 broker');
  const names = await catalog.databases();
  expect([own, hidden, '__transaction_state'].map((name) => names.includes(name))).toEqual([true, false, false]);
  expect(await catalog.tables(own)).toEqual([own]);
  await expect.poll(() => catalog.describe(ref)).toMatchObject({ kind: 'topic', rows: 53 });
  expect((await catalog.sample(ref, 1)).rows).toEqual([
    ['0', '1', '1970-01-01T00:00:01.000Z', '0xff00', `${'x'.repeat(1000)}…`],
  ]);
  for (const name of ['no_such', '..', 'a/b', hidden])
    await expect(catalog.sample({ database: name, table: name }, 1)).rejects.toMatchObject({ code: 'not_found' });
  expect(sessions).toEqual({ open: 0, most: 1 });
});
