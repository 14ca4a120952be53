import type { TextRows } from '@tidegate/engine/contract';
import { type TableName, tableSql } from '../../sql/names.ts';
import type { Reference, Table, TableColumn } from '../../sql/sink/table.ts';
import { quote } from '../columns.ts';
import { MYSQL } from '../dialect.ts';
import type { MySqlSession } from '../session.ts';
import { about, incarnationOf } from './incarnation.ts';
import { capacityOf } from './types.ts';

type Row = TextRows[number];

/** The rows that share their first cell. */
function groups(rows: TextRows): TextRows[] {
  const byName = new Map<Row[number] | undefined, TextRows>();
  for (const row of rows) byName.set(row[0], [...(byName.get(row[0]) ?? []), row]);
  return [...byName.values()];
}

function columnOf(row: Row, checks: readonly Row[number][] | undefined): TableColumn {
  const [name = '', type = '', characterSet, collation, nullable, given, extra = '', expression] = row.map(
    (cell) => cell ?? undefined,
  );
  const capacity = capacityOf(type, characterSet ?? null);
  const counter = extra.includes('auto_increment') ? 'default' : undefined;
  const isNullable = nullable === 'YES';
  return {
    name,
    type,
    definition: collation ? `${type} CHARACTER SET ${characterSet} COLLATE ${collation}` : type,
    // MariaDB's JSON is text with a constraint.
    capacity: capacity && checks?.includes(`json_valid(${quote(name)})`) ? { ...capacity, form: 'json' } : capacity,
    filledBy: expression ? 'computed' : isNullable || given !== undefined || counter ? 'default' : 'load',
    isNullable,
    counter,
    // MySQL prints a literal without its quotes, and marks an expression.
    defaultSql:
      checks || extra.includes('DEFAULT_GENERATED')
        ? given
        : given?.replace(/^.*$/s, (own) => `'${own.replaceAll("'", "''")}'`),
    // MySQL escapes the quotes in it once more.
    expression: expression ? (checks ? expression : expression.replaceAll(/\\(['\\])/g, '$1')) : undefined,
  };
}

async function keysOf(session: MySqlSession, name: TableName): Promise<string[][]> {
  const parts = await session.rows(`SELECT index_name, column_name, sub_part FROM information_schema.statistics
    WHERE ${about(name)} AND non_unique = 0 ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index`);
  return groups(parts)
    .filter((index) => index.every(([, column, prefix]) => column !== null && prefix === null))
    .map((index) => index.map(([, column]) => String(column)));
}

/** The server lists only those of the tables on which the account has some right. */
async function referencesTo(session: MySqlSession, { database, table }: TableName): Promise<Reference[]> {
  const isNamed = (column: string, value: string): string =>
    `${column} = ${MYSQL.text(value)} AND (@@lower_case_table_names > 0 OR hex(${column}) = hex(${MYSQL.text(value)}))`;
  const parts = await session.rows(`SELECT concat_ws('.', table_schema, table_name, constraint_name),
      table_schema, table_name, column_name, referenced_column_name
    FROM information_schema.key_column_usage
    WHERE table_schema NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')
      AND ${isNamed('referenced_table_schema', database)} AND ${isNamed('referenced_table_name', table)}
    ORDER BY ordinal_position`);
  return groups(parts).map((key) => ({
    child: { database: String(key[0]?.[1]), table: String(key[0]?.[2]) },
    from: key.map((part) => String(part[3])),
    to: key.map((part) => String(part[4])),
  }));
}

function obstacleOf(name: TableName, engine: string | null | undefined): Table['obstacle'] {
  if (!engine) return { reason: 'is a view', hint: 'Load the table that it reads.' };
  if (engine.toLowerCase() === 'innodb') return undefined;
  return {
    reason: `has the engine ${engine}, and only with InnoDB can a load be published, or taken back, as a whole`,
    hint: `Convert it: ALTER TABLE ${tableSql(MYSQL, name)} ENGINE = InnoDB.`,
  };
}

export async function readTable(session: MySqlSession, name: TableName): Promise<Table | undefined> {
  const [found] = await session.rows(`SELECT engine, version() FROM information_schema.tables WHERE ${about(name)}`);
  if (!found) return undefined;
  const [engine, version] = found;
  const checks = version?.includes('MariaDB')
    ? await session.rows(`SELECT check_clause FROM information_schema.check_constraints
        WHERE constraint_schema = ${MYSQL.text(name.database)} AND table_name = ${MYSQL.text(name.table)}`)
    : undefined;
  const columns = await session.rows(`SELECT column_name, column_type, character_set_name, collation_name, is_nullable,
      column_default, extra, generation_expression
    FROM information_schema.columns WHERE ${about(name)} ORDER BY ordinal_position`);
  return {
    name,
    incarnation: await incarnationOf(session, name),
    columns: columns.map((row) => columnOf(row, checks?.flat())),
    keys: await keysOf(session, name),
    references: await referencesTo(session, name),
    obstacle: obstacleOf(name, engine),
  };
}

/** MODIFY takes a column's whole definition, and forgets whatever is left out. */
export async function retyping(
  session: MySqlSession,
  name: TableName,
): Promise<(column: TableColumn, type: string) => string> {
  const table = tableSql(MYSQL, name);
  await session.rows('SET sql_quote_show_create = 1');
  const [[, created] = []] = await session.rows(`SHOW CREATE TABLE ${table}`);
  const lines = String(created).split('\n');
  return (column, type) => {
    const starts = [quote(column.name), `"${column.name}"`].map((own) => `  ${own} ${column.type}`);
    const start = starts.find((own) => lines.some((line) => line.startsWith(own)));
    const rest = start && lines.find((line) => line.startsWith(start))?.slice(start.length);
    if (rest === undefined) throw new Error(`SHOW CREATE TABLE does not have ${column.name} ${column.type}`);
    return `ALTER TABLE ${table} MODIFY COLUMN ${quote(column.name)} ${type}${rest.replace(/,$/, '')}`;
  };
}
