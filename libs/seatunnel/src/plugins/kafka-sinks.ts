import type { Node } from '../convert/flow.ts';
import { ON_SPARK, V23, type Context, type Plugin } from '../convert/plugin.ts';
import { noEffect, read, refused, REQUIRED } from '../convert/rules.ts';
import { TRIGGER } from '../convert/stream.ts';
import { KafkaProperties } from './kafka-link.ts';
import { CLIENT_PROPERTIES } from './kafka-sources.ts';
import { STRUCTURED_OUTPUT } from './streams.ts';
import { ifAny } from './table-sink.ts';

const FORMAT = read('format', {
  default: 'json',
  values: { json: 'json', text: 'lines' },
  how: '`format`. Text takes one column.',
});

function sink(context: Context, properties: KafkaProperties, brokers: string, more?: object): Node {
  const { options } = context;
  const compression = properties.fixed('compression.type');
  const link = properties.link(context, options.required(brokers));
  const own = { topic: options.required('topic'), mode: 'append', format: options.text('format'), compression };
  return context.sink({ type: 'kafka', connection: link.connection, ...own, ...more }, link);
}

function lateSink(context: Context): Node {
  const { options } = context;
  const message_key = ifAny(options.list('partition_key_fields'));
  if (message_key?.length === 1)
    options.note(
      'partition_key_fields',
      "A key is now the field's own text, so it may go to another partition than before.",
    );
  const properties = new KafkaProperties(options, 'kafka.config', true);
  return sink(context, properties, 'bootstrap.servers', { message_key, partition: options.text('partition') });
}

export const kafkaSinks: Plugin[] = [
  {
    section: 'sinks',
    names: 'kafka',
    dialects: ON_SPARK,
    becomes: '`kafka`',
    options: {
      topic: read('topic', REQUIRED),
      'producer.bootstrap.servers': read('connection', REQUIRED),
      'producer.*': CLIENT_PROPERTIES,
      'serializer format': FORMAT,
      ...STRUCTURED_OUTPUT,
    },
    convert(context) {
      context.options.skip(TRIGGER);
      return sink(context, new KafkaProperties(context.options, 'producer'), 'producer.bootstrap.servers');
    },
  },
  {
    section: 'sinks',
    names: 'Kafka',
    dialects: V23,
    becomes: '`kafka`',
    options: {
      topic: read('topic', {
        ...REQUIRED,
        how: '`topic`. `${name}` in it is a variable, and never a field of the row.',
      }),
      'bootstrap.servers': read('connection', REQUIRED),
      format: FORMAT,
      partition_key_fields: read('message_key'),
      partition: read('partition'),
      'kafka.config': CLIENT_PROPERTIES,
      'kafka.config.*': CLIENT_PROPERTIES,
      assign_partitions: refused('Use partition_key_fields.'),
      field_delimiter: noEffect('Text takes one column.'),
      'semantics transaction_prefix': noEffect('Each run is one transaction.'),
    },
    convert: lateSink,
  },
];
