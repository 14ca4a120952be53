import { createHash, randomUUID } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { messageOf, TidegateError } from '@tidegate/job';
import pg from 'pg';

/** Prisma's own lock and table, so that its tools can take over. Its migration engine is a download that we avoid. */
export const MIGRATION_LOCK = 72_707_369;
export const HISTORY_TABLE = '_prisma_migrations';
const HISTORY = `CREATE TABLE IF NOT EXISTS ${HISTORY_TABLE} (
  id varchar(36) PRIMARY KEY, checksum varchar(64) NOT NULL, finished_at timestamptz, migration_name varchar(255) NOT NULL,
  logs text, rolled_back_at timestamptz, started_at timestamptz NOT NULL DEFAULT now(), applied_steps_count int NOT NULL DEFAULT 0)`;

/** Runs `work` on a connection of its own. `failing` begins the message for whatever Postgres refuses. */
export async function withClient<T>(url: string, failing: string, work: (client: pg.Client) => Promise<T>): Promise<T> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 15_000 });
  // The statement in hand fails too, and says why.
  client.on('error', () => {});
  await client.connect().catch((cause: unknown) => {
    throw new TidegateError('connection_failed', `Postgres cannot be reached: ${messageOf(cause)}`, {
      hint: 'Check DATABASE_URL, and that the database exists.',
    });
  });
  try {
    return await work(client);
  } catch (error) {
    if (!(error instanceof pg.DatabaseError)) throw error;
    throw new TidegateError('bad_usage', `${failing}: ${error.message}`, {
      hint: 'It takes PostgreSQL 15 or later, and a database of its own whose owner has CREATEROLE.',
    });
  } finally {
    await client.end();
  }
}

export async function hasTable(client: pg.Client, name: string): Promise<boolean> {
  return (await client.query('SELECT WHERE to_regclass(quote_ident($1)) IS NOT NULL', [name])).rowCount === 1;
}

export async function requireUsed(client: pg.Client): Promise<void> {
  if (await hasTable(client, 'AuditEvent')) return;
  throw new TidegateError('bad_usage', 'no Tidegate server has used this database', {
    hint: "Give the server's --data folder or its DATABASE_URL.",
  });
}

export async function appliedMigrations(client: pg.Client): Promise<string[]> {
  if (!(await hasTable(client, HISTORY_TABLE))) return [];
  const { rows } = await client.query<{ name: string }>(`SELECT migration_name AS name FROM ${HISTORY_TABLE}`);
  return rows.map(({ name }) => name).toSorted();
}

export const knownMigrations = async (folder: URL): Promise<string[]> =>
  (await readdir(folder)).filter((name) => /^\d/.test(name)).toSorted();

/** What to say if this release is older than the database. */
export function downgradeError(applied: readonly string[], known: readonly string[]): TidegateError | undefined {
  const unknown = applied.findLast((name) => !known.includes(name));
  if (unknown === undefined) return undefined;
  return new TidegateError('bad_usage', `a newer Tidegate has migrated this database, to ${unknown}`, {
    hint: 'Run that version, or restore a backup from before the upgrade.',
  });
}

/** Applies those of `wanted` that the database lacks, each whole or not at all, and returns their names. */
export async function applyMigrations(client: pg.Client, folder: URL, wanted: readonly string[]): Promise<string[]> {
  const pending = async (): Promise<string[]> => {
    const applied = await appliedMigrations(client);
    const refusal = downgradeError(applied, wanted);
    if (refusal) throw refusal;
    return wanted.filter((name) => !applied.includes(name));
  };
  // A backup holds the lock for long, and an ordinary start must not wait for it.
  if ((await pending()).length === 0) return [];
  await client.query(`SELECT pg_advisory_lock(${MIGRATION_LOCK})`);
  await client.query(HISTORY);
  const names = await pending();
  for (const name of names) {
    const sql = await readFile(new URL(`${name}/migration.sql`, folder), 'utf8');
    await client.query('BEGIN');
    await client.query(sql);
    await client.query(
      `INSERT INTO ${HISTORY_TABLE} (id, checksum, migration_name, finished_at, applied_steps_count) VALUES ($1, $2, $3, now(), 1)`,
      [randomUUID(), createHash('sha256').update(sql).digest('hex'), name],
    );
    await client.query('COMMIT');
  }
  return names;
}

/** Brings the database up to the migrations in `folder`, and returns those that it lacked. */
export function migrate(url: string, folder: URL, { mustExist = false } = {}): Promise<string[]> {
  return withClient(url, 'the database cannot be migrated', async (client) => {
    if (mustExist) await requireUsed(client);
    return applyMigrations(client, folder, await knownMigrations(folder));
  });
}
