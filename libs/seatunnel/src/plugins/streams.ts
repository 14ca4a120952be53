// The endless inputs, but for Kafka.
import type { Node } from '../convert/flow.ts';
import { ON_SPARK, V23, type Context, type Plugin } from '../convert/plugin.ts';
import { list, noEffect, noted, read, REQUIRED, same, text, type Rules } from '../convert/rules.ts';
import { TRIGGER } from '../convert/stream.ts';
import { lackedFileSystem, placeOf } from './file-place.ts';

export const BAD_RECORDS: Rules = {
  bad_records: read('bad_records', {
    values: same('fail skip'),
    how: "Tidegate's own: with `skip`, a record that cannot be read is counted, and does not end the stream.",
  }),
};

export const STRUCTURED_OUTPUT: Rules = {
  streaming_output_mode: noEffect('Rows are only ever added.'),
  [TRIGGER]: read('stream', { how: 'A stream refuses `OneTime`, and treats the others alike.' }),
  interval: noted('Batches follow spark.streaming.batchDuration, or else come every 5 seconds.'),
  checkpointLocation: noted("Spark's checkpoints are not read. A stream keeps its own position."),
};

export const FAKE_STREAM: Rules = {
  content: list('content'),
  rate: text('rate'),
  num_of_fields: read('tokens'),
  text_delimeter: read('delimiter'),
  'data_format json_keys': noEffect('The original ignored it.'),
};

const endless = (node: Node): Node => Object.assign(node, { isEndless: true });

export function fakeStream(context: Context): Node {
  const { options } = context;
  const words = { tokens: options.text('num_of_fields'), delimiter: options.text('text_delimeter') };
  return endless(context.source({ type: 'fakestream', ...options.carried(), ...(!options.has('content') && words) }));
}

function socket(context: Context): Node {
  const { options, resolver } = context;
  const [host, port] = [options.required('host'), options.required('port')];
  const connection = resolver.server?.('socket', `tcp://${host}:${port}`) ?? { host, port };
  const step = { type: 'socket', connection, bad_records: options.text('bad_records') };
  return endless(context.source(step, { type: 'socket', connection }));
}

function lateSocket(context: Context): Node {
  if (!context.settings.isStreaming())
    context.options.refuse('host', 'a socket is read only as a stream', 'Set job.mode = STREAMING in env.');
  return context.transform({ type: 'rename', column: 'raw_message', into: 'value' }, socket(context));
}

function newFiles(context: Context): Node {
  const { options } = context;
  const root = `${options.name.toLowerCase().replace(/stream$/, '')}://`;
  const { where, link } = placeOf(context, options.required('path'), root);
  return endless(
    context.source({ type: 'file', ...where, format: options.text('format'), follow: true, start: 'end' }, link),
  );
}

export const streamSources: Plugin[] = [
  {
    section: 'sources',
    names: 'fakeStream',
    dialects: ON_SPARK,
    becomes: '`fakestream`',
    options: FAKE_STREAM,
    convert: fakeStream,
  },
  {
    section: 'sources',
    names: 'socketStream socket',
    dialects: ON_SPARK,
    becomes: '`socket`',
    options: {
      host: read('connection', { default: 'localhost' }),
      port: read('connection', { default: '9999' }),
      ...BAD_RECORDS,
    },
    convert: socket,
  },
  {
    section: 'sources',
    names: 'Socket',
    dialects: V23,
    becomes: '`socket`, with the column `value`. It needs `job.mode = STREAMING`',
    options: { host: read('connection', REQUIRED), port: read('connection', REQUIRED), ...BAD_RECORDS },
    convert: lateSocket,
  },
  {
    section: 'sources',
    names: 'fileStream hdfsStream s3Stream',
    dialects: ON_SPARK,
    becomes: '`file` with `follow`. As before, the files that are there at the first start are not read',
    lacks: lackedFileSystem,
    options: {
      path: read('path', REQUIRED),
      format: read('format', { default: 'text', values: { text: 'lines' } }),
      rowTag: noEffect('Only XML uses it.'),
    },
    convert: newFiles,
  },
];
