import { sqlText, sqlTokens } from '@tidegate/job';
import type { Node } from '../convert/flow.ts';
import { hasMarks } from '../convert/open-text.ts';
import type { Options } from '../convert/options.ts';
import { ON_SPARK, V21, V23, type Context, type Plugin } from '../convert/plugin.ts';
import { noEffect, read, refused, REQUIRED, TUNING, type Rules } from '../convert/rules.ts';
import type { Server } from './database-link.ts';
import { isDatabase, JDBC, JDBC_SERVER, jdbcServer } from './jdbc-link.ts';
import { closers, isWord, nameIn, splitAtCommas } from './sql/text.ts';

type Relation = { table: string; query?: undefined } | { table?: undefined; query: string };
type Split = Record<'column' | 'count' | 'from' | 'to', string | undefined>;

const TABLE_NAME = /^(?:[\p{L}\p{N}_$#.@\uFDD1-]|"[^"]*"|`[^`]*`)(?:[\p{L}\p{N}_$#.@\uFDD0\uFDD1-]|"[^"]*"|`[^`]*`)*$/u;
/** With these, each split's run of the query would give a row another value. */
const UNSTEADY = 'rand random dbms_random uuid sys_guid gen_random_uuid rownum row_number ntile'.split(' ');
const SPLIT = { how: '`split`. ClickHouse and Hive are read in splits of their own.' };

const selectOf = ({ table, query }: Relation): string => query ?? `select * from ${table}`;
const narrowed = (relation: Relation, where: string): Relation => ({
  query: `select * from ${relation.table ?? `(${relation.query.replace(/[\s;]+$/, '')}\n)`} tmp ${where}`,
});

/** `table` is a name, or a query in brackets with an alias. */
function relationOf(table: string): Relation {
  if (TABLE_NAME.test(table.trim())) return { table: table.trim() };
  const tokens = sqlTokens(table);
  const close = closers(tokens).get(0);
  const after = tokens.slice((close ?? 0) + 1).map(({ text }) => text);
  const isWhole = close !== undefined && /^(as )?\S*$/i.test(after.join(' '));
  return { query: isWhole ? sqlText(table, tokens.slice(1, close)) : `select * from ${table}` };
}

function splitOf({ options }: Context, { query = '' }: Relation, split: Split): object | undefined {
  if (split.column === undefined || split.count === undefined || split.count === '1') return undefined;
  if (!sqlTokens(query).some((token) => isWord(token, ...UNSTEADY)))
    return { ...split, column: split.column.replace(/^(["`])(.*)\1$/, '$2'), unless_text: true };
  options.note('url', 'The query numbers its rows or draws lots, so splits could lose and repeat rows. It runs once.');
  return undefined;
}

function source(context: Context, { link, reading }: Server, relation: Relation, split: Split): Node {
  const { type, connection } = link;
  if (isDatabase(link) || type === 'impala')
    return context.source(
      { type, connection, ...relation, split: splitOf(context, relation, split), ...reading },
      link,
    );
  const init_sql = type === 'hive' ? context.options.text('jdbc.sessionInitStatement') : undefined;
  return context.source({ type, connection, query: selectOf(relation), init_sql }, link);
}

function splitIn(options: Options, ...names: string[]): Split {
  const [column, count, from, to] = names.map((name) => options.text(name));
  return { column, count, from, to };
}

function sparkSource(context: Context): Node {
  const { options } = context;
  const split = splitIn(options, 'jdbc.partitionColumn', 'jdbc.numPartitions', 'jdbc.lowerBound', 'jdbc.upperBound');
  const server = jdbcServer(context, options.matching('jdbc.*'));
  let node = source(context, server, relationOf(options.required('table')), split);
  const schema = options.fixed('jdbc.customSchema') ?? '';
  for (const [name, ...type] of schema ? splitAtCommas(sqlTokens(schema)) : []) {
    const step = { type: 'convert', column: nameIn(name), to: sqlText(schema, type), on_error: 'fail' };
    node = context.transform(step, node);
  }
  return node;
}

/** A query's splits were cut from its bounds, so unlike Spark's they left out the rows beyond. */
function withinBounds(options: Options, relation: Relation, { column, from, to }: Split): Relation {
  if (column === undefined || (from ?? to) === undefined) return relation;
  const hint = 'Give both bounds as numbers, or write the range in the query.';
  if (![from, to].every((bound) => bound !== undefined && (hasMarks(bound) || /^-?\d+(\.\d+)?$/.test(bound))))
    options.refuse('partition_column', 'versions differ on what such bounds leave out', hint);
  options.note('partition_column', `Only rows with ${column} from ${from} to ${to} are read, as they were.`);
  return narrowed(relation, `where ${column} between ${from} and ${to}`);
}

/** Postgres and Oracle are written `database.schema.table`, and the names are those of their catalogs. */
function tableAt({ link }: Server, path: string): string {
  if (link.type !== 'postgres' && link.type !== 'oracle') return path;
  const parts = path.split('.');
  if (link.type === 'postgres' && parts.length === 3) Object.assign(link.connection ?? {}, { database: parts[0] });
  const isKept = (part: string): boolean => link.type === 'oracle' || !/[A-Z]/.test(part) || hasMarks(part);
  return parts
    .slice(-2)
    .map((part) => (isKept(part) ? part : `"${part}"`))
    .join('.');
}

/** `own` is the source's block, or an item of its `table_list`. */
function tableSource(context: Context, own: Options): Node {
  const { options, settings } = context;
  const server = jdbcServer(context);
  const [path, query, where] = [own.text('table_path'), own.text('query'), options.text('where_condition')];
  const split = splitIn(own, 'partition_column', 'partition_num', 'partition_lower_bound', 'partition_upper_bound');
  split.count ??= split.column && settings.parallelism();
  let relation: Relation = query === undefined ? { table: tableAt(server, path ?? own.missing('query')) } : { query };
  if (query !== undefined && own === options) relation = withinBounds(own, relation, split);
  if (where) relation = narrowed(relation, where);
  return Object.assign(source(context, server, relation, split), { table: path });
}

const PARTITIONS: Rules = {
  partition_column: read('split', SPLIT),
  partition_num: read('split', { how: "`split`. By default the job's `parallelism`." }),
  partition_lower_bound: read('split', { how: "With the source's own `query`, rows below it are left out." }),
  partition_upper_bound: read('split', { how: 'Likewise, rows above it.' }),
};

const TABLE: Rules = {
  query: read('query'),
  table_path: read('table'),
  ...PARTITIONS,
  use_regex: refused('List the tables, or load a whole database with a native job.', 'false'),
  'use_select_count skip_analyze': TUNING,
};

function lateSource(context: Context): Node {
  const { options } = context;
  const listed = options.blocks('table_list', TABLE);
  const [first = tableSource(context, options), ...others] = listed.map((own) => tableSource(context, own));
  return Object.assign(first, { others });
}

export const jdbcSources: Plugin[] = [
  {
    ...JDBC,
    section: 'sources',
    names: 'jdbc mysql',
    dialects: ON_SPARK,
    options: {
      ...JDBC_SERVER,
      table: read('table', { ...REQUIRED, how: 'A `table`, or in brackets a `query`.' }),
      'jdbc.partitionColumn': read('split', SPLIT),
      'jdbc.numPartitions': read('split'),
      'jdbc.lowerBound': read('split', { how: '`split`. Rows below it are read too.' }),
      'jdbc.upperBound': read('split', { how: '`split`. Rows above it are read too.' }),
      'jdbc.customSchema': read('to', { how: 'A `convert` step for each column.' }),
      'jdbc.sessionInitStatement': read('init_sql', { how: '`init_sql`, on Hive only.' }),
      'jdbc.fetchsize jdbc.queryTimeout jdbc.pushDownPredicate jdbc.socket_timeout jdbc.isolationLevel': TUNING,
      'jdbc.*': read('connection', { how: "As the URL's own settings." }),
    },
    convert: sparkSource,
  },
  {
    ...JDBC,
    section: 'sources',
    names: 'JdbcSource',
    dialects: V21,
    options: { ...JDBC_SERVER, query: read('query', REQUIRED), ...PARTITIONS, 'fetch_size parallelism': TUNING },
    convert: (context) => tableSource(context, context.options),
  },
  {
    ...JDBC,
    section: 'sources',
    names: 'Jdbc',
    dialects: V23,
    options: {
      ...JDBC_SERVER,
      ...TABLE,
      table_list: read('table', { how: 'A source for each item. Every step that reads them is repeated for each.' }),
      where_condition: read('query'),
      'split.*': noEffect('Tidegate chooses the size of splits.'),
      'decimal_type_narrowing int_type_narrowing handle_blob_as_string': noEffect('Values are carried as they are.'),
      'fetch_size connection_check_timeout_sec': TUNING,
    },
    convert: lateSource,
  },
];
