import { describe, expect, test } from 'vitest';
import { converted, refusal, v1, v2, validated } from './files.ts';

const BATCH = 'spark.streaming.batchDuration = 30';
const kafkaStream = (more = '') =>
  `kafkaStream { topics = "a,b", consumer.bootstrap.servers = "k1:9092,k2:9092", consumer.group.id = g\n${more} }`;
const CLICKHOUSE = 'clickhouse { host = "ch:8123", database = d, table = t, fields = [x] }';
const JSON_FILTER = 'json { source_field = raw_message }';
const jobOf = (text: string) => validated(text).conversion.job;

describe('1.x', () => {
  test("a Kafka stream begins at its group's offsets, and takes the types of its table", () => {
    const job = jobOf(v1({ spark: BATCH, input: kafkaStream(), filter: JSON_FILTER, output: CLICKHOUSE }));
    expect(job).toMatchObject({
      stream: { every: '30s' },
      sources: [{ topic: ['a', 'b'], format: 'json', start: 'group', group: 'g', fallback: 'latest' }],
      transforms: [{ type: 'select', columns: ['x'] }],
    });
  });

  test('a json filter stays where something else needs its rows', () => {
    const filter = `${JSON_FILTER}\nsql { table_name = t, sql = "select * from t" }`;
    const job = jobOf(v1({ spark: BATCH, input: kafkaStream(), filter, output: CLICKHOUSE }));
    expect([job.sources[0].format, ...job.transforms!.map(({ type }) => type)].join(' ')).toBe(
      'lines select json sql select',
    );
  });

  test('SASL and TLS become the connection', () => {
    const jaas = String.raw`consumer.sasl.jaas.config = "x.ScramLoginModule required username='etl' password=\"p\\\";w\";"`;
    const secure = `consumer.security.protocol = SASL_SSL, consumer.sasl.mechanism = SCRAM-SHA-256\n${jaas}`;
    expect(jobOf(v1({ spark: BATCH, input: kafkaStream(secure) })).sources[0].connection).toEqual({
      brokers: 'k1:9092,k2:9092',
      tls: true,
      mechanism: 'SCRAM-SHA-256',
      user: 'etl',
      password: 'p";w',
    });
  });

  test.each([
    ['consumer.security.protocol = SASL_PLAINTEXT', /GSSAPI is not supported/],
    ['consumer.security.protocol = SSL, consumer.ssl.truststore.location = "/a.jks"', /key stores cannot be read/],
    ['consumer.value.deserializer = "io.confluent.KafkaAvroDeserializer"', /value.deserializer is not supported/],
    ['consumer.security.protocol = TLS', /security.protocol cannot be "TLS"/],
    ['consumer.auto.offset.reset = first', /auto.offset.reset cannot be "first"/],
  ])('refuses %s', (option, message) =>
    expect(refusal(() => converted(v1({ spark: BATCH, input: kafkaStream(option) })))).toMatch(message),
  );

  test('no part of a password is taken for the user', () => {
    const jaas = `consumer.sasl.jaas.config = "x required password='a username=b' username='etl';"`;
    const input = kafkaStream(`consumer.security.protocol = SASL_SSL, consumer.sasl.mechanism = PLAIN\n${jaas}`);
    expect(jobOf(v1({ spark: BATCH, input })).sources[0].connection).toMatchObject({
      user: 'etl',
      password: 'a username=b',
    });
  });

  test('the stream is the current table, though a lookup table comes first', () => {
    const job = jobOf(v1({ spark: BATCH, input: `fake { result_table_name = d }\n${kafkaStream()}` }));
    expect([job.stream, job.sources.map(({ type }) => type)]).toEqual([{ every: '30s' }, ['kafka']]);
  });

  test('statements that ran once are not run with every batch', () => {
    const more = 'action { jdbc { url = "jdbc:clickhouse://ch:8123/d", after { actions = ["optimize table t"] } } }';
    const file = v1({ spark: BATCH, input: kafkaStream(), output: CLICKHOUSE, more });
    expect(refusal(() => converted(file))).toContain('with every batch');
  });

  test('a trigger that ran once does not become endless', () => {
    const file = (trigger: string) => v1({ input: kafkaStream(), output: `stdout { trigger_type = ${trigger} }` });
    expect(refusal(() => converted(file('OneTime')))).toContain('until: caught_up');
    expect(jobOf(file('ProcessingTime')).stream).toEqual({ every: '5s' });
    expect(jobOf(v1({ output: 'stdout { trigger_type = OneTime }' })).stream).toBeUndefined();
  });

  test.each(['append', 'error'])('a folder that a restart would rename is refused with %s', (mode) => {
    const output = `file { path = "/out/\${now}", save_mode = ${mode} }`;
    expect(refusal(() => converted(v1({ spark: BATCH, input: kafkaStream(), output })))).toContain('hold the time');
  });

  test.each([
    ['', { auth: undefined, password: undefined }],
    [';AuthMech=0', { auth: 'nosasl', password: undefined }],
    [';UseSasl=0;AuthMech=3', { auth: 'nosasl', password: undefined }],
    [';AuthMech=3;UseSasl=1', { auth: 'plain', password: 'p' }],
  ])('Impala with "%s" gets the password only where the driver sent it', (settings, expected) => {
    const input = `jdbc { url = "jdbc:impala://h/dw${settings}", table = t, user = u, password = p, table_name = t }`;
    const { auth, password } = jobOf(v1({ input })).sources[0].connection as Record<string, unknown>;
    expect({ auth, password }).toEqual(expected);
  });

  test('new files go on into one folder', () => {
    const job = jobOf(v1({ spark: BATCH, input: 'fileStream { path = "/in" }', output: 'file { path = "/out" }' }));
    expect(job).toMatchObject({
      sources: [{ follow: true, start: 'end', format: 'lines' }],
      sinks: [{ mode: 'append' }],
    });
  });

  test.each([
    ['insert', { mode: 'append' }],
    ['insertIgnore', { mode: 'append', ignore_existing: true }],
    ['upsert', { mode: 'upsert' }],
  ])('Kudu takes %s', (mode, step) => {
    const output = `kudu { kudu_master = "m:7051", kudu_table = "impala::d.t", mode = ${mode} }`;
    expect(jobOf(v1({ output })).sinks).toMatchObject([
      { connection: { masters: 'm:7051' }, table: 'impala::d.t', ...step },
    ]);
  });

  test('Impala is read, and not written', () => {
    const jdbc = 'jdbc { url = "jdbc:impala://h/dw;AuthMech=3;UID=u;PWD=p", table = t, result_table_name = t }';
    expect(jobOf(v1({ input: jdbc })).sources).toMatchObject([
      {
        type: 'impala',
        table: 't',
        connection: { port: 21_050, database: 'dw', auth: 'plain', user: 'u', password: 'p' },
      },
    ]);
    expect(refusal(() => converted(v1({ output: jdbc })))).toContain('writing to Impala');
  });
});

describe('2.3', () => {
  const kafka = (more = '') => `Kafka { topic = t, bootstrap.servers = "k:9092"\n${more} }`;

  test('Kafka ends in a batch job, and never in a streaming one', () => {
    const source = kafka('schema { fields { id = bigint } }, start_mode = earliest, format_error_handle_way = skip');
    const step = { format: 'json', schema: { id: 'bigint' }, start: 'earliest', bad_records: 'skip' };
    expect(jobOf(v2({ source })).sources).toMatchObject([{ ...step, until: 'caught_up' }]);
    const job = jobOf(v2({ env: 'job.mode = STREAMING, checkpoint.interval = 2500', source }));
    expect([job.stream, job.sources[0].until]).toEqual([{ every: '3s' }, undefined]);
  });

  test.each([
    ['', { start: 'group', group: 'SeaTunnel-Consumer-Group', fallback: 'latest' }],
    ['kafka.config = { auto.offset.reset = earliest, max.poll.records = 5 }', { start: 'group', fallback: 'earliest' }],
    ['start_mode = timestamp, start_mode.timestamp = 1000', { start: { time: '1000' } }],
    ['start_mode = specific_offsets, start_mode.offsets = { t-0 = 7 }', { start: { offsets: { 't-0': '7' } } }],
  ])('begins where "%s" says', (more, step) =>
    expect(jobOf(v2({ source: kafka(more) })).sources).toMatchObject([step]),
  );

  test('a batch job says that it no longer begins at start_mode every time', () =>
    expect(converted(v2({ source: kafka('start_mode = earliest') })).notes).toMatchObject([
      { message: expect.stringContaining('Only the first run') },
    ]));

  test("a socket is not taken for 2.1's", () => {
    const source = 'Socket { host = h, port = 1 }';
    expect(validated(v2({ env: 'job.mode = STREAMING', source })).conversion).toMatchObject({
      dialect: '2.3',
      job: { stream: {}, transforms: [{ into: 'value' }] },
    });
    expect(refusal(() => converted(v2({ source })))).toContain('job.mode = STREAMING');
    expect(converted(v2({ env: 'spark.stream.batchDuration = 5', source })).dialect).toBe('2.1');
  });

  test.each([
    ['data_save_mode = CUSTOM_PROCESSING, custom_sql = "update n set a = a + 1"', 'with every batch'],
    ['data_save_mode = ERROR_WHEN_DATA_EXISTS', 'no longer empty'],
  ])('what happened once at the start is refused: %s', (mode, message) => {
    const sink = `Jdbc { url = "jdbc:mysql://h/d", user = u, database = d, table = t, generate_sink_sql = true, ${mode} }`;
    expect(refusal(() => converted(v2({ env: 'job.mode = STREAMING', source: kafka(), sink })))).toContain(message);
  });

  test('a Kafka sink keeps its keys and compression', () => {
    const sink = kafka('partition_key_fields = [a], kafka.config = { acks = all, compression.type = lz4 }');
    expect(jobOf(v2({ sink })).sinks).toMatchObject([{ format: 'json', message_key: ['a'], compression: 'lz4' }]);
  });
});
