import type { Node } from '../convert/flow.ts';
import { ON_SPARK, V23, writtenIn, type Context, type Plugin } from '../convert/plugin.ts';
import { noEffect, noted, read, refused, REQUIRED, same, TUNING, type Honoured } from '../convert/rules.ts';
import { KafkaProperties } from './kafka-link.ts';
import { HAS_SCHEMA, schemaOf } from './schema.ts';
import { BAD_RECORDS } from './streams.ts';

const FALLBACKS: Record<string, string> = {
  ...same('earliest latest'),
  smallest: 'earliest',
  largest: 'latest',
  none: 'fail',
};
const STRUCTURED_COLUMNS = {
  key: 'key_bytes',
  topic: 'origin',
  partition: 'partition',
  offset: 'offset',
  timestamp: 'time',
};

export const CLIENT_PROPERTIES: Honoured = read('connection', {
  how: 'TLS with a PEM file, SASL PLAIN and SCRAM are honoured, and tuning has no effect. Others are refused.',
});

/** Where a partition begins for which the group has no offset. */
function fallbackOf({ options }: Context, properties: KafkaProperties, option: string): string {
  const written = properties.fixed('auto.offset.reset')?.toLowerCase() ?? 'latest';
  if (Object.hasOwn(FALLBACKS, written)) return String(FALLBACKS[written]);
  return options.refuse(option, `auto.offset.reset cannot be "${written}"`, 'Write earliest, latest or none.');
}

function sparkSource(context: Context): Node {
  const { options, settings, dialect } = context;
  const properties = new KafkaProperties(options, 'consumer');
  const group = options.text('consumer.group.id');
  const fallback = fallbackOf(context, properties, 'consumer.auto.offset.reset');
  const link = properties.link(context, options.required('consumer.bootstrap.servers'));
  // Spark Streaming could not start without its batch duration.
  const isStructured = dialect === '1.x' && settings.batchSeconds() === undefined;
  const source = context.source(
    {
      type: 'kafka',
      connection: link.connection,
      topic: options.list('topics'),
      format: 'lines',
      ...(isStructured ? { encoding: 'binary', metadata: STRUCTURED_COLUMNS } : { metadata: { topic: 'origin' } }),
      ...(group === undefined ? { start: fallback } : { start: 'group', group, fallback }),
      bad_records: options.text('bad_records'),
    },
    link,
  );
  source.isEndless = true;
  const columns = isStructured
    ? ['key', { column: 'raw_message', into: 'value' }, 'topic', 'partition', 'offset', 'timestamp']
    : ['topic', 'raw_message'];
  return context.transform({ type: 'select', columns }, source);
}

function lateStart(context: Context, properties: KafkaProperties): object {
  const { options } = context;
  const [mode, fallback] = [options.text('start_mode'), fallbackOf(context, properties, 'kafka.config')];
  if (mode === 'group') return { start: mode, fallback };
  if (mode === 'time') return { start: { time: options.required('start_mode.timestamp') } };
  if (mode !== 'offsets') return { start: mode };
  if (!options.has('start_mode.offsets')) options.missing('start_mode.offsets');
  return { start: { offsets: Object.fromEntries(options.pairs('start_mode.offsets')) }, fallback };
}

function lateSource(context: Context): Node {
  const { options, settings } = context;
  const properties = new KafkaProperties(options, 'kafka.config', true);
  const [schema, format, start] = [schemaOf(options), options.text('format'), lateStart(context, properties)];
  if (schema && format === 'text')
    options.refuse(
      'format',
      'text is not split into the columns of a schema',
      'Remove the schema, and add a Split step.',
    );
  const link = properties.link(context, options.required('bootstrap.servers'));
  const isEndless = settings.isStreaming();
  if (!isEndless && options.text('start_mode') !== 'group')
    options.note('start_mode', 'Only the first run of an append or upsert begins there. Later ones read what is new.');
  const source = context.source(
    {
      type: 'kafka',
      connection: link.connection,
      ...(options.flag('pattern') ? { topic_pattern: options.required('topic') } : { topic: options.list('topic') }),
      ...(schema ? { format: 'json', schema: schema.types } : { format: 'lines' }),
      ...start,
      group: options.text('consumer.group'),
      until: isEndless ? undefined : 'caught_up',
      bad_records: options.text('format_error_handle_way'),
    },
    link,
  );
  Object.assign(source, { isEndless, table: schema?.table });
  return schema ? source : context.transform({ type: 'rename', column: 'raw_message', into: 'content' }, source);
}

export const kafkaSources: Plugin[] = [
  {
    section: 'sources',
    names: 'kafkaStream kafka',
    dialects: ON_SPARK,
    becomes:
      "`kafka`, as a [stream](seatunnel.md#streams). With no `batchDuration`, a 1.x file gets Structured Streaming's columns",
    options: {
      topics: read('topic', REQUIRED),
      'consumer.bootstrap.servers': read('connection', REQUIRED),
      'consumer.group.id': read('group', { how: "`group`. The first batch begins at the group's offsets." }),
      'consumer.failOnDataLoss': noted('Records that are gone before they were read always end the stream.'),
      'consumer.*': CLIENT_PROPERTIES,
      'offset.location': noEffect("The first batch begins at the group's offsets."),
      schema: refused('Parse the value in a json filter.'),
      ...BAD_RECORDS,
    },
    convert: sparkSource,
  },
  {
    section: 'sources',
    names: 'Kafka',
    dialects: V23,
    becomes: '`kafka`: a [stream](seatunnel.md#streams) with `job.mode = STREAMING`, and otherwise `until: caught_up`',
    lacks(block) {
      const format = writtenIn(block, 'format')?.toLowerCase() ?? '';
      if (format.endsWith('_json')) return 'a change stream';
      return /^(avro|protobuf|native)$/.test(format) ? `${format} messages` : undefined;
    },
    options: {
      topic: read('topic', REQUIRED),
      pattern: read('topic_pattern'),
      'bootstrap.servers': read('connection', REQUIRED),
      'consumer.group': read('group', { default: 'SeaTunnel-Consumer-Group' }),
      ...HAS_SCHEMA,
      format: read('format', {
        values: same('json text'),
        how: 'With no `schema`, each message is the text `content`.',
      }),
      format_error_handle_way: read('bad_records', { values: same('fail skip') }),
      start_mode: read('start', {
        default: 'group_offsets',
        values: { ...same('earliest latest'), group_offsets: 'group', specific_offsets: 'offsets', timestamp: 'time' },
        how: '`start`, of the first run. Later ones go on from what was published.',
      }),
      'start_mode.offsets': read('start'),
      'start_mode.timestamp': read('start'),
      'kafka.config': CLIENT_PROPERTIES,
      'kafka.config.*': CLIENT_PROPERTIES,
      table_list: refused('Write a job for each topic, or list topics of one schema in `topic`.'),
      'partition-discovery.interval-millis': noEffect('New partitions are always found.'),
      'commit_on_checkpoint semantics': noEffect('Each record is published once.'),
      'poll.timeout field_delimiter': TUNING,
    },
    convert: lateSource,
  },
];
