import type { TableRef } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import type { Connection } from 'mysql2';
import type { CatalogQueries, CataloguedDialect } from '../sql/dialect.ts';
import { explained } from '../sql/errors.ts';
import { quote, ZONE_OFFSET } from './columns.ts';
import { type MySqlConnection, tableNameOf } from './connection.ts';
import { troubleOf } from './errors.ts';
import { hashing } from './hashing.ts';
import { MySqlSession } from './session.ts';

const text = (value: string): string =>
  `'${value.replaceAll('\\', '\\\\').replaceAll("'", "''").replaceAll('\0', '\\0')}'`;

/** Far from the years of a TIMESTAMP the zone does not matter, and adding it could leave the calendar. */
const time: CataloguedDialect['time'] = (value, order) => {
  const literal = `${order === 'date' ? 'DATE' : 'TIMESTAMP'} ${text(value)}`;
  return order === 'instant' && value > '1900' && value < '9000' ? `${literal} + ${ZONE_OFFSET}` : literal;
};

const about = ({ database, table }: TableRef): string =>
  `table_schema = ${text(database)} AND table_name = ${text(table)}`;

const catalog: CatalogQueries = {
  product: `SELECT CONCAT(IF(VERSION() LIKE '%MariaDB%', 'MariaDB ', 'MySQL '), SUBSTRING_INDEX(VERSION(), '.', 2))`,
  databases: `SELECT schema_name FROM information_schema.schemata
    WHERE schema_name NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys') ORDER BY 1`,
  tables: (database) => `SELECT table_name, IF(table_type = 'VIEW', 'view', 'table') FROM information_schema.tables
    WHERE table_schema = ${text(database)} AND table_type <> 'SEQUENCE' ORDER BY 1`,
  table: (
    ref,
  ) => `SELECT IF(table_type = 'VIEW', 'view', 'table'), IF(table_type = 'VIEW', NULL, table_comment), table_rows, data_length
    FROM information_schema.tables WHERE ${about(ref)}`,
  columns: (ref) => `SELECT column_name, column_type, column_comment FROM information_schema.columns
    WHERE ${about(ref)} ORDER BY ordinal_position`,
  indexed: (ref) => `SELECT DISTINCT column_name FROM information_schema.statistics
    WHERE ${about(ref)} AND seq_in_index = 1 AND column_name IS NOT NULL`,
  stamped: (ref) =>
    `SELECT column_name FROM information_schema.columns WHERE ${about(ref)} AND extra LIKE '%on update%'`,
  shown: ({ type, value }, length) =>
    `LEFT(${type.kind === 'binary' ? `HEX(LEFT(${value}, ${length}))` : value}, ${length})`,
};

export const MYSQL: CataloguedDialect<MySqlConnection, Connection> = {
  name: 'mysql',
  product: 'MySQL',
  address: ({ host, port, database = '' }) => `mysql://${host}:${port}/${database}`,
  connect: (connection, context, purpose) => MySqlSession.open(connection, context, purpose),
  isFull: (error) => troubleOf(error) === 'full',
  explain(error, failed) {
    if ((error as { code?: string }).code !== 'PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED')
      return explained('MySQL', error, troubleOf(error), failed);
    return new TidegateError(
      'access_denied',
      'MySQL asks for the password under a key that cannot be verified without TLS.',
      {
        hint: 'Set tls=true in the connection, or on a network that you trust, allow_public_key_retrieval=true.',
      },
    );
  },
  quote,
  tableName: tableNameOf,
  text,
  time,
  limit: (select, rows) => `${select} LIMIT ${rows}`,
  clock: 'SELECT UTC_TIMESTAMP(6), NOW(6)',
  async inspect(session, table) {
    if (!table) return {};
    const key = await session.rows(`SELECT column_name FROM information_schema.statistics
      WHERE ${about(table)} AND index_name = 'PRIMARY' ORDER BY seq_in_index`);
    const withoutSnapshots = await session.rows(`SELECT 1 FROM information_schema.tables WHERE ${about(table)}
      AND engine IN (SELECT engine FROM information_schema.engines WHERE transactions = 'NO')`);
    return { key: key.map(([name]) => String(name)), countBy: withoutSnapshots.length > 0 ? 'subquery' : undefined };
  },
  catalog,
  hashing,
};
