// Needs no pg_dump, which the embedded Postgres lacks, and holds no SQL: the migrations make the schema and its grants.
import type { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { messageOf, TidegateError } from '@tidegate/job';
import pg from 'pg';
import copyStreams from 'pg-copy-streams';
import {
  appliedMigrations,
  applyMigrations,
  downgradeError,
  hasTable,
  HISTORY_TABLE,
  knownMigrations,
  MIGRATION_LOCK,
  requireUsed,
  withClient,
} from '../database/migrate.ts';
import { KEYS_IN_USE } from '../secrets/rotation.ts';
import { damaged, END_OF_ROWS, FORMAT, linesOf, readHeader, rowsOf, type Header, type Table } from './archive.ts';
import { MARK_AS_RESTORED, ORIGIN_TABLE, SERVERS } from './origin.ts';

const SESSION = `SET DateStyle = ISO; SET extra_float_digits = 3; SET row_security = off; SET client_encoding = UTF8;
  SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0`;

const TABLES = `
  SELECT relname::text AS name,
    ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = own.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum) AS columns,
    ARRAY(SELECT other.relname::text FROM pg_constraint JOIN pg_class AS other ON other.oid = confrelid
      WHERE conrelid = own.oid AND confrelid <> own.oid) AS parents
  FROM pg_class AS own
  WHERE relkind = 'r' AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
    AND relname NOT IN ('${HISTORY_TABLE}', '${ORIGIN_TABLE}')
  ORDER BY relname`;

const SEQUENCES = `
  SELECT format('SELECT setval(%L, max(%I)) FROM %I', sequence, column_name, table_name) AS statement
  FROM information_schema.columns, pg_get_serial_sequence(format('%I.%I', table_schema, table_name), column_name) AS sequence
  WHERE table_schema = current_schema() AND column_default LIKE 'nextval%'`;

const listed = ({ name, columns }: Table): string =>
  `${pg.escapeIdentifier(name)} (${columns.map((column) => pg.escapeIdentifier(column)).join(', ')})`;

/** Each after those that it refers to. */
async function tablesIn(client: pg.Client): Promise<Table[]> {
  const { rows } = await client.query<Table & { parents: string[] }>(TABLES);
  const [ordered, seen] = [[] as Table[], new Set<string>()];
  const visit = ({ name, columns, parents }: (typeof rows)[number]): void => {
    if (seen.has(name)) return;
    seen.add(name);
    for (const parent of rows.filter((row) => parents.includes(row.name))) visit(parent);
    ordered.push({ name, columns });
  };
  for (const row of rows) visit(row);
  return ordered;
}

/** Writes one snapshot of the database, in whatever schema it has. Servers may be running. */
export function writeBackup(url: string, output: Writable): Promise<Header> {
  return withClient(url, 'the database cannot be read', async (client) => {
    await requireUsed(client);
    await client.query(`${SESSION}; SELECT pg_advisory_lock_shared(${MIGRATION_LOCK})`);
    await client.query('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY');
    const header: Header = {
      format: FORMAT,
      takenAt: new Date().toISOString(),
      migrations: await appliedMigrations(client),
      keys: (await client.query<{ id: string }>(KEYS_IN_USE)).rows.map(({ id }) => id),
      tables: await tablesIn(client),
    };
    async function* contents(): AsyncGenerator<string | Buffer> {
      yield `${JSON.stringify(header)}\n`;
      for (const table of header.tables) {
        yield* client.query(copyStreams.to(`COPY ${listed(table)} TO STDOUT`));
        yield `${END_OF_ROWS}\n`;
      }
    }
    await pipeline(contents, createGzip(), output);
    return header;
  });
}

async function* unpacked(input: Readable): AsyncGenerator<Buffer> {
  const gunzip = createGunzip();
  input.on('error', (error) => gunzip.destroy(error)).pipe(gunzip);
  try {
    yield* gunzip;
  } catch (error) {
    throw damaged(messageOf(error));
  }
}

async function requireEmpty(client: pg.Client, { migrations }: Header): Promise<void> {
  const isUsed = (await hasTable(client, 'User')) && (await client.query('SELECT FROM "User" LIMIT 1')).rowCount !== 0;
  if (!isUsed && (await appliedMigrations(client)).every((name) => migrations.includes(name))) return;
  throw new TidegateError('bad_usage', 'a server has used this database, and a restore replaces nothing', {
    hint: 'Restore into a new data folder, or into a new database, before any server starts on it.',
  });
}

/** It would start the backup's runs and streams before it noticed the restore. */
async function requireNoServer(client: pg.Client): Promise<void> {
  if ((await client.query(SERVERS)).rowCount === 0) return;
  throw new TidegateError('bad_usage', 'a server is running on this database', {
    hint: 'Nothing was restored. Stop every server, and start them once the restore has ended.',
  });
}

/** Fills an empty database, with all of the rows or none. It gets the backup's schema, so that its release can run again. */
export async function readBackup(
  url: string,
  migrations: URL,
  input: Readable,
  accept: (header: Header) => void,
): Promise<Header> {
  const lines = linesOf(unpacked(input));
  const header = await readHeader(lines);
  if (downgradeError(header.migrations, await knownMigrations(migrations)))
    throw new TidegateError('bad_usage', `this backup is of a newer Tidegate, at ${header.migrations.at(-1)}`, {
      hint: 'Restore it with that version.',
    });
  accept(header);
  return withClient(url, 'the backup cannot be restored', async (client) => {
    await requireEmpty(client, header);
    await requireNoServer(client);
    await client.query(SESSION);
    await applyMigrations(client, migrations, header.migrations);
    await client.query('BEGIN');
    for (const table of header.tables)
      await pipeline(rowsOf(lines), client.query(copyStreams.from(`COPY ${listed(table)} FROM STDIN`)));
    // The checksum is at the very end.
    if (!(await lines.next()).done) throw damaged('it goes on after its last table');
    for (const { statement } of (await client.query<{ statement: string }>(SEQUENCES)).rows)
      await client.query(statement);
    await client.query(MARK_AS_RESTORED);
    // One may have started meanwhile.
    await requireNoServer(client);
    await client.query('COMMIT');
    await client.query(`ANALYZE ${header.tables.map(({ name }) => pg.escapeIdentifier(name)).join(', ')}`);
    return header;
  });
}
