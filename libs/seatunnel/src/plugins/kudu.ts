import type { Link, Node } from '../convert/flow.ts';
import { ON_SPARK, V23, type Context, type Plugin } from '../convert/plugin.ts';
import { noEffect, read, refused, REQUIRED, TUNING, type Rules } from '../convert/rules.ts';
import { HAS_SCHEMA, schemaOf } from './schema.ts';
import { picked, withUpstreamNames } from './table-sink.ts';

const TIMES = '`kudu`, with `timestamps: instant`';
const EARLY: Rules = { kudu_master: read('connection', REQUIRED), kudu_table: read('table', REQUIRED) };
const LATE: Rules = {
  kudu_masters: read('connection', REQUIRED),
  table_name: read('table', REQUIRED),
  enable_kerberos: refused('A Kudu that demands authentication cannot be used.', 'false'),
  'kerberos_*': noEffect('Only enable_kerberos uses it.'),
  'client_*': TUNING,
};

function stepOf({ options, resolver }: Context, option: string, table: string): [Node['step'], Link] {
  const masters = options.required(option);
  const connection = resolver.server?.('kudu', `kudu://${masters}`) ?? { masters };
  return [
    { type: 'kudu', connection, table, timestamps: 'instant' },
    { type: 'kudu', connection },
  ];
}

function sink(context: Context, option: string, table: string, mode: string | undefined): Node {
  const [step, link] = stepOf(context, option, table);
  return context.sink({ ...step, ...(mode === 'ignore' ? { mode: 'append', ignore_existing: true } : { mode }) }, link);
}

function lateSource(context: Context): Node {
  const { options } = context;
  const [table, filter, schema] = [options.required('table_name'), options.text('filter'), schemaOf(options)];
  const source = Object.assign(context.source(...stepOf(context, 'kudu_masters', table)), {
    table: table.replace(/^impala::/, ''),
  });
  const rows = filter
    ? context.transform({ type: 'sql', query: `select * from input where ${filter}` }, source)
    : source;
  return picked(context, schema && Object.keys(schema.types), rows);
}

function lateSink(context: Context): Node {
  const { options } = context;
  const table = withUpstreamNames(context, 'table_name', options.required('table_name'), context.input());
  const [mode, ignores] = [options.text('save_mode'), options.flag('ignore_not_duplicate')];
  return sink(context, 'kudu_masters', table, mode === 'append' && ignores ? 'ignore' : mode);
}

export const kuduPlugins: Plugin[] = [
  {
    section: 'sources',
    names: 'kudu',
    dialects: ON_SPARK,
    becomes: TIMES,
    options: EARLY,
    convert: (context) => context.source(...stepOf(context, 'kudu_master', context.options.required('kudu_table'))),
  },
  {
    section: 'sinks',
    names: 'kudu',
    dialects: ON_SPARK,
    becomes: TIMES,
    options: {
      ...EARLY,
      mode: read('mode', { default: 'insert', values: { insert: 'append', upsert: 'upsert', insertignore: 'ignore' } }),
    },
    convert: (context) =>
      sink(context, 'kudu_master', context.options.required('kudu_table'), context.options.text('mode')),
  },
  {
    section: 'sources',
    names: 'Kudu',
    dialects: V23,
    becomes: TIMES,
    options: {
      ...LATE,
      ...HAS_SCHEMA,
      filter: read('query', { how: 'A `sql` step, so all rows are read.' }),
      table_list: refused('Write a source for each table.'),
      'scan_token_*': TUNING,
    },
    convert: lateSource,
  },
  {
    section: 'sinks',
    names: 'Kudu',
    dialects: V23,
    becomes: TIMES,
    options: {
      ...LATE,
      save_mode: read('mode', {
        default: 'append',
        values: { append: 'append', overwrite: 'upsert' },
        how: '`mode`. As it did, `overwrite` merges by key and deletes nothing.',
      }),
      ignore_not_duplicate: read('ignore_existing'),
      ignore_not_found: noEffect('Only a change stream uses it.'),
      'session_flush_mode batch_size buffer_flush_interval multi_table_sink_replica': TUNING,
    },
    convert: lateSink,
  },
];
