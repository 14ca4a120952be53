import type { TextRows } from '@tidegate/engine/contract';
import { doubleQuoted, type TableName, tableSql } from '../../sql/names.ts';
import type { Table, TableColumn } from '../../sql/sink/table.ts';
import { POSTGRES } from '../dialect.ts';
import type { PostgresSession } from '../session.ts';
import { text } from '../text.ts';
import { capacityOf } from './types.ts';

const OTHER_KINDS: Record<string, string> = { v: 'a view', m: 'a materialized view', f: 'a foreign table' };

/** The definition names a type's schema, so that it is the same under any search path. */
const columnsQuery = (oid: string): string => `SELECT attname, format_type(atttypid, atttypmod),
    CASE WHEN own.typnamespace <> 'pg_catalog'::regnamespace AND pg_type_is_visible(own.oid)
      THEN own.typnamespace::regnamespace || '.' ELSE '' END || format_type(atttypid, atttypmod)
      || coalesce(' COLLATE ' || collnamespace::regnamespace || '.' || quote_ident(collname), ''),
    base.type, base.arrays, base.is_text, attnotnull OR own.typnotnull, attidentity, attgenerated,
    coalesce(pg_get_expr(adbin, adrelid), own.typdefault), base.members
  FROM pg_attribute JOIN pg_type own ON own.oid = atttypid
    LEFT JOIN pg_collation c ON c.oid = attcollation AND attcollation <> own.typcollation
    LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum,
    LATERAL (WITH RECURSIVE step(id, modifier, arrays, depth) AS (
        SELECT atttypid, atttypmod, 0, 0
        UNION ALL
        SELECT CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.typelem END, greatest(modifier, t.typtypmod),
          arrays + (t.typtype <> 'd')::int, depth + 1
        FROM step JOIN pg_type t ON t.oid = id WHERE t.typtype = 'd' OR t.typinput = 'array_in'::regproc)
      SELECT format_type(id, modifier) AS type, arrays, t.typcategory IN ('S', 'E') AS is_text,
        (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = id) AS members
      FROM step JOIN pg_type t ON t.oid = id ORDER BY depth DESC LIMIT 1) base
  WHERE attrelid = ${oid} AND attnum > 0 AND NOT attisdropped ORDER BY attnum`;

/** The names of some columns, as JSON. */
const namesQuery = (table: string, numbers: string): string => `(SELECT json_agg(attname ORDER BY place)
  FROM unnest(${numbers}) WITH ORDINALITY k(number, place) JOIN pg_attribute ON attrelid = ${table} AND attnum = number)`;

const keysQuery = (oid: string): string => `SELECT ${namesQuery('indrelid', '(indkey::int2[])[0:indnkeyatts - 1]')}
  FROM pg_index WHERE indrelid = ${oid} AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
  ORDER BY indisprimary DESC, indexrelid`;

/** A key may also point at one partition. */
const referencesQuery = (oid: string): string => `WITH RECURSIVE family(id) AS (
    SELECT ${oid}::oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = id)
  SELECT DISTINCT nspname, relname, ${namesQuery('conrelid', 'conkey')}::text, ${namesQuery('confrelid', 'confkey')}::text,
    confdeltype NOT IN ('a', 'r') AND row_security_active(c.oid)
  FROM pg_constraint JOIN family ON confrelid = id JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace n ON n.oid = relnamespace
  WHERE contype = 'f' AND (conparentid = 0 OR NOT relispartition)`;

const namesIn = (json: string | null | undefined): string[] => JSON.parse(String(json)) as string[];

function columnOf(row: TextRows[number]): TableColumn {
  const [
    name = '',
    type = '',
    definition = '',
    base = '',
    arrays,
    isText,
    notNull,
    identity,
    generated,
    given,
    members,
  ] = row.map((cell) => cell ?? undefined);
  const counter =
    identity === 'a' ? 'always' : identity === 'd' || given?.startsWith('nextval(') ? 'default' : undefined;
  const isNullable = notNull !== 't';
  return {
    name,
    type,
    definition,
    capacity: Number(arrays) > 1 ? undefined : capacityOf(base, isText === 't'),
    isArray: arrays === '1',
    members: members === undefined ? undefined : namesIn(members),
    filledBy: generated ? 'computed' : isNullable || given !== undefined || counter ? 'default' : 'load',
    isNullable,
    counter,
    defaultSql: generated ? undefined : given,
    expression: generated ? given : undefined,
  };
}

/** A policy makes UPDATE and DELETE skip rows without an error. */
const ROW_SECURITY: Table['obstacle'] = {
  reason: 'has row-level security that applies to this account, so a load could miss rows',
  hint: "Use the table's owner, or an account with BYPASSRLS.",
};

function obstacleOf(kind: string, isInherited: boolean): Table['obstacle'] {
  if (kind === 'p' || (kind === 'r' && !isInherited)) return undefined;
  // The rows of a table that inherits would be deleted with the parent's, and restored into the parent.
  const reason = kind === 'r' ? 'has tables that inherit from it' : `is ${OTHER_KINDS[kind] ?? 'not a table'}`;
  return { reason, hint: 'Load the table that holds its rows.' };
}

export async function readTable(session: PostgresSession, name: TableName): Promise<Table | undefined> {
  const [[oid, kind, isInherited, hasPolicies] = []] =
    await session.rows(`SELECT c.oid, relkind, EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid),
      row_security_active(c.oid)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE nspname = ${text(name.database)} AND relname = ${text(name.table)}`);
  if (!oid) return undefined;
  return {
    name,
    incarnation: oid,
    columns: (await session.rows(columnsQuery(oid))).map(columnOf),
    keys: (await session.rows(keysQuery(oid))).map(([names]) => namesIn(names)),
    references: (await session.rows(referencesQuery(oid))).map(([database, table, from, to, isVeiled]) => ({
      child: { database: String(database), table: String(table) },
      from: namesIn(from),
      to: namesIn(to),
      isVeiled: isVeiled === 't',
    })),
    obstacle: hasPolicies === 't' ? ROW_SECURITY : obstacleOf(String(kind), isInherited === 't'),
  };
}

/** The sequence that a column owns, or that its default draws from. */
const sequenceQuery = (table: string, column: string): string =>
  `SELECT pg_get_serial_sequence(${text(table)}, ${text(column)})::regclass::oid
  UNION SELECT refobjid FROM pg_attrdef d JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
    JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = d.oid AND refclassid = 'pg_class'::regclass
  WHERE adrelid = ${text(table)}::regclass AND attname = ${text(column)}`;

/** Otherwise the application's next INSERT would be given a number that a loaded row has. */
export async function advanceCounters(
  session: PostgresSession,
  name: TableName,
  columns: readonly TableColumn[],
): Promise<string[]> {
  const table = tableSql(POSTGRES, name);
  const notes: string[] = [];
  for (const column of columns.filter(({ counter, capacity }) => counter && capacity?.type.kind !== 'string')) {
    const [[sequence, mayMove, most] = []] = await session.rows(`SELECT seqrelid::regclass,
        has_sequence_privilege(seqrelid, 'UPDATE') AND has_sequence_privilege(seqrelid, 'SELECT'), seqmax
      FROM pg_sequence WHERE seqincrement > 0 AND seqrelid IN (${sequenceQuery(table, column.name)})`);
    if (!sequence) continue;
    if (mayMove === 't') {
      await session.rows(`SELECT setval(${text(sequence)}, least(highest, ${most})::bigint)
        FROM (SELECT max(${doubleQuoted(column.name)}) AS highest FROM ${table}) loaded, ${sequence} 
        WHERE highest > last_value OR (highest = last_value AND NOT is_called)`);
    } else
      notes.push(`${sequence} may lag behind the loaded ${column.name}: the account may not SELECT and UPDATE it.`);
  }
  return notes;
}
