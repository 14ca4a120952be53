import type { TableRef } from '@tidegate/engine/contract';
import type { Client } from 'pg';
import type { CatalogQueries, CataloguedDialect } from '../sql/dialect.ts';
import { explained } from '../sql/errors.ts';
import { doubleQuoted } from '../sql/names.ts';
import { type PostgresConnection, tableNameOf } from './connection.ts';
import { troubleOf } from './errors.ts';
import { hashing } from './hashing.ts';
import { PostgresSession } from './session.ts';
import { text } from './text.ts';

const TIME_TYPES = { date: 'DATE', timestamp: 'TIMESTAMP', instant: 'TIMESTAMPTZ' };

const readableIn = (schema: string): string => `pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE nspname = ${text(schema)} AND relkind IN ('r', 'p', 'v', 'm', 'f') AND has_table_privilege(c.oid, 'SELECT')`;
const named = ({ database, table }: TableRef): string => `${readableIn(database)} AND relname = ${text(table)}`;

const catalog: CatalogQueries = {
  product: `SELECT 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1)`,
  databases: `SELECT nspname FROM pg_namespace
    WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' AND has_schema_privilege(oid, 'USAGE') ORDER BY 1`,
  // A partition's rows are read with its parent's. So are an heir's, but not the columns that it adds.
  tables: (database) => `SELECT relname, CASE WHEN relkind IN ('v', 'm') THEN 'view'
    WHEN EXISTS (SELECT FROM pg_inherits JOIN pg_class parent ON parent.oid = inhparent WHERE inhrelid = c.oid
      AND parent.relnamespace = c.relnamespace AND has_table_privilege(parent.oid, 'SELECT')
      AND NOT EXISTS (SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
        EXCEPT SELECT attname FROM pg_attribute WHERE attrelid = parent.oid)) THEN 'part' ELSE 'table' END
    FROM ${readableIn(database)} ORDER BY 1`,
  table: (
    ref,
  ) => `SELECT CASE WHEN relkind IN ('v', 'm') THEN 'view' ELSE 'table' END, obj_description(c.oid, 'pg_class'),
    reltuples::int8, CASE WHEN relkind IN ('r', 'm') THEN pg_table_size(c.oid) END FROM ${named(ref)}`,
  columns: (
    ref,
  ) => `SELECT attname, format_type(atttypid, atttypmod), col_description(attrelid, attnum) FROM pg_attribute
    WHERE attrelid = (SELECT c.oid FROM ${named(ref)}) AND attnum > 0 AND NOT attisdropped ORDER BY attnum`,
  indexed: (
    ref,
  ) => `SELECT DISTINCT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
    WHERE indisvalid AND indpred IS NULL AND indrelid = (SELECT c.oid FROM ${named(ref)})`,
  shown: ({ value }, length) => `left(${value}::text, ${length})`,
};

export const POSTGRES: CataloguedDialect<PostgresConnection, Client> = {
  name: 'postgres',
  product: 'Postgres',
  address: ({ host, port, user, database = user }) => `postgres://${host}:${port}/${database}`,
  connect: (connection, context, purpose) => PostgresSession.open(connection, context, purpose),
  isFull: (error) => troubleOf(error) === 'full',
  explain: (error, failed) => explained('Postgres', error, troubleOf(error), failed),
  quote: doubleQuoted,
  tableName: tableNameOf,
  text,
  time: (value, order) => `${TIME_TYPES[order]} ${text(order === 'instant' ? `${value}+00` : value)}`,
  limit: (select, rows) => `${select} LIMIT ${rows}`,
  clock: `SELECT clock_timestamp() AT TIME ZONE 'UTC', clock_timestamp() AT TIME ZONE reset_val FROM pg_settings WHERE name = 'TimeZone'`,
  async inspect(session, table) {
    if (!table) return {};
    // A key does not hold across tables that inherit.
    const key =
      await session.rows(`SELECT attname FROM pg_constraint, unnest(conkey) WITH ORDINALITY k(number, place), pg_attribute
      WHERE contype = 'p' AND attrelid = conrelid AND attnum = number
        AND conrelid = (SELECT c.oid FROM ${named(table)} AND NOT (relkind = 'r' AND relhassubclass)) ORDER BY place`);
    return { key: key.map(([name]) => String(name)) };
  },
  catalog,
  hashing,
};
