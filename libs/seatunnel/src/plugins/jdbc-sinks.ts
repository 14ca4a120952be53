import type { Link, Node } from '../convert/flow.ts';
import type { Block, Options } from '../convert/options.ts';
import { ON_SPARK, V21, V23, writtenIn, type Context, type Plugin } from '../convert/plugin.ts';
import { noEffect, read, refused, REQUIRED, TUNING, type Rules } from '../convert/rules.ts';
import { asInserted, qualified } from './clickhouse-link.ts';
import { databaseIn, isDatabase, JDBC, JDBC_SERVER, jdbcServer, lackedDatabase, schemeOf } from './jdbc-link.ts';
import { readBoundInsert } from './sql/bound-insert.ts';
import {
  ifAny,
  LATE_SAVE_MODES,
  loadOptions,
  merging,
  saveMode,
  SINK_SQL,
  sourceOf,
  withUpstreamNames,
} from './table-sink.ts';

interface Target {
  link: Link;
  table: string;
  input: Node;
  mode?: string | undefined;
  merge?: { key: string[] | undefined } | undefined;
  byPosition?: boolean;
}

/** JDBC sent the rows through HiveServer2. Tidegate writes the table's files, so it needs HDFS too. */
function withHdfs({ resolver, settings }: Context, link: Link): Link {
  if (link.type !== 'hive' || typeof link.connection !== 'object' || link.connection['webhdfs']) return link;
  const hdfs = resolver.webhdfs?.(undefined, settings.site);
  const files = hdfs && { webhdfs: hdfs.replace(/^.*[@/]/, ''), webhdfs_tls: hdfs.startsWith('swebhdfs:') };
  return { ...link, connection: { ...link.connection, ...files } };
}

const READ_ONLY = new Map(Object.entries({ oracle: 'Oracle', impala: 'Impala' }));

const linkOf = (context: Context): Link => withHdfs(context, jdbcServer(context).link);

function sink(context: Context, { link, table: name, input, mode, merge, byPosition }: Target): Node {
  const { options } = context;
  const { type, connection } = link;
  if (READ_ONLY.has(type))
    options.refuse('url', `${READ_ONLY.get(type)} cannot be written to`, 'Load another database.');
  if (merge && type === 'hive')
    options.refuse('url', 'Hive takes no upsert', 'Append the rows, or replace them with pre_sql.');
  if (byPosition && type === 'clickhouse')
    options.refuse('query', 'the INSERT names no columns', 'List them, as in insert into t (a, b) values (?, ?).');
  const table = type === 'postgres' ? name : qualified(databaseIn(link), name);
  const load = loadOptions(options, table, mode);
  const own = { ...(merge && merging(load, table, merge.key)), ...(type === 'clickhouse' && asInserted(false)) };
  return context.sink({ type, connection, table, ...load, ...own, by_position: byPosition || undefined }, link, input);
}

function boundSink(context: Context, option: string, query: string): Node {
  const { options } = context;
  const { table, columns, rows, merge } = readBoundInsert(query, (...fault) => options.refuse(option, ...fault));
  const input = rows === undefined ? context.input() : context.transform({ type: 'sql', query: rows });
  return sink(context, { link: linkOf(context), table, input, merge, byPosition: !columns });
}

function sparkSink(context: Context): Node {
  const { options } = context;
  const [table, mode, statement] = [
    options.required('table'),
    options.text('saveMode'),
    options.text('customUpdateStmt'),
  ];
  if (statement && mode === 'update') return boundSink(context, 'customUpdateStmt', statement);
  if (statement) options.refuseIgnored('customUpdateStmt', 'it runs only with saveMode = update', 'set that mode');
  const link = linkOf(context);
  if (options.flag('useSsl') && mode === 'update') Object.assign(link.connection ?? {}, { tls: true });
  if (context.dialect === '2.1' && isDatabase(link) && !options.has('saveMode'))
    options.refuse('saveMode', 'its default is error up to 2.1.1, and update after', 'Write the mode that you want.');
  if (mode === 'overwrite' && isDatabase(link))
    options.note('saveMode', `The rows of ${table} are replaced. It is not dropped, so its columns and indexes stay.`);
  const merge = mode === 'update' ? { key: undefined } : undefined;
  return sink(context, { link, table, input: context.input(), mode, merge });
}

/** SeaTunnel quotes the names that it generates, after `field_ide` has set their case. */
function generatedName(options: Options, link: Link, database: string | undefined, table: string): string {
  const letters = options.text('field_ide');
  const parts = table.split('.');
  parts.push(`${options.text('tablePrefix') ?? ''}${parts.pop()}${options.text('tableSuffix') ?? ''}`);
  if (link.type !== 'postgres') return qualified(database, parts.join('.'));
  if (database) Object.assign(link.connection ?? {}, { database });
  const quoted = (part: string): string => (letters === 'lower' || !/[A-Z ]/.test(part) ? part : `"${part}"`);
  return [options.text('schema') ?? parts.at(-2) ?? [], parts.slice(-1)].flat().map(quoted).join('.');
}

function generatedMerge({ options }: Context, link: Link, input: Node): Target['merge'] {
  const keys = ifAny(options.list('primary_keys')?.filter(Boolean));
  if (options.flag('enable_upsert') === false) return undefined;
  if (keys && !keys.some((key) => /^\$\{(primary|unique)_key\}$/.test(key))) return { key: keys };
  // Only a table_path told SeaTunnel of a key.
  const { link: from, table } = sourceOf(input);
  if (!keys && !(isDatabase(link) && from && isDatabase(from) && table !== undefined)) return undefined;
  options.note('primary_keys', `Rows are merged by the key of ${table}. If it has none, set enable_upsert = false.`);
  return { key: undefined };
}

function lateSink(context: Context): Node {
  const { options } = context;
  const [query, isGenerated] = [options.text('query'), options.flag('generate_sink_sql')];
  if (query !== undefined) {
    options.skip('database', 'table', 'primary_keys', 'enable_upsert', 'field_ide');
    return boundSink(context, 'query', withUpstreamNames(context, 'query', query, context.input()));
  }
  if (!isGenerated) options.missing('query');
  const [link, input] = [linkOf(context), context.input()];
  const [database, name = ''] = ['database', 'table'].map((option) => {
    const written = options.text(option);
    return written && withUpstreamNames(context, option, written, input);
  });
  const table = generatedName(options, link, database, name);
  return sink(context, { link, table, input, merge: generatedMerge(context, link, input) });
}

const jdbcSink = {
  ...JDBC,
  section: 'sinks',
  becomes: '`clickhouse`, `hive`, `mysql` or `postgres`, as the URL says',
  lacks(block: Block) {
    const name = READ_ONLY.get(schemeOf(writtenIn(block, 'url') ?? '').slice(0, -1));
    return name ? `writing to ${name}` : lackedDatabase(block);
  },
} as const;

const MODES = saveMode('append');
const SPARK_SINK: Rules = {
  ...JDBC_SERVER,
  'table dbTable': read('table', REQUIRED),
  'save_mode saveMode': {
    ...MODES,
    values: { ...MODES.values, update: 'update' },
    how: '`overwrite` replaces all rows, and keeps the columns. `update` is an upsert. 2.1 must state it for MySQL and Postgres.',
  },
  customUpdateStmt: read('table', { how: 'With `update`: an [INSERT with placeholders](seatunnel.md#jdbc-sinks).' }),
  duplicateIncs: refused('A rerun would add the values again. Compute the totals, and load those.', ''),
  useSsl: read('connection', { how: '`tls`, with `update`.' }),
  ...SINK_SQL,
  'batchsize isolationLevel showSql': TUNING,
};
const BOUND = { how: 'One [INSERT with placeholders](seatunnel.md#jdbc-sinks).' };

export const jdbcSinks: Plugin[] = [
  { ...jdbcSink, names: 'jdbc mysql', dialects: ON_SPARK, options: SPARK_SINK, convert: sparkSink },
  {
    ...jdbcSink,
    names: 'JdbcSink',
    dialects: V21,
    options: {
      ...JDBC_SERVER,
      query: read('table', { ...REQUIRED, ...BOUND }),
      ...SINK_SQL,
      ignore_post_sql_exceptions: refused('A statement that fails must fail the run.', 'false'),
      'batch_size batch_interval batch_max_retries parallelism': TUNING,
    },
    convert: (context) => boundSink(context, 'query', context.options.required('query')),
  },
  {
    ...jdbcSink,
    names: 'Jdbc',
    dialects: V23,
    options: {
      ...JDBC_SERVER,
      query: read('table', BOUND),
      generate_sink_sql: read('table'),
      database: read('table'),
      schema: read('table', { how: '`table`, in Postgres.' }),
      table: read('table', { default: '${table_name}' }),
      tablePrefix: read('table'),
      tableSuffix: read('table'),
      primary_keys: read('key', { how: 'The `key` of an upsert. By default that of a `table_path` which is read.' }),
      enable_upsert: read('mode'),
      ...LATE_SAVE_MODES,
      ...SINK_SQL,
      field_ide: read('table', {
        values: { original: 'original', lowercase: 'lower', uppercase: 'upper' },
        how: '`LOWERCASE` folds the name of a Postgres table. Columns are matched in any case.',
      }),
      'is_exactly_once xa_data_source_class_name max_commit_attempts transaction_timeout_sec auto_commit max_retries':
        noEffect('Every load is published once.'),
      is_primary_key_updated: noEffect('Only a change stream uses it.'),
      support_upsert_by_insert_only: refused('Set enable_upsert = false.', 'false'),
      'batch_size batch_interval_ms connection_check_timeout_sec create_index use_copy_statement support_upsert_by_query_primary_key_exist':
        TUNING,
    },
    convert: lateSink,
  },
];
