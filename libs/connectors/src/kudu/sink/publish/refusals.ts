// What is wrong with the rows named `staged`, found before any of them is written to the target.
import { TidegateError } from '@tidegate/job';
import { keyEncoder } from '../../client/keys.ts';
import type { KuduTable } from '../../client/table.ts';
import type { Row } from '../../client/types.ts';
import type { Link } from '../link.ts';
import { isBytes, MAX_KEY_BYTES } from '../plan/columns.ts';
import type { Intent } from '../plan/load.ts';
import { scopePredicates, scopeText } from '../plan/scope.ts';
import { conditionOf, described, fieldsOf, sameValues } from '../rows/cells.ts';
import type { Desk } from '../rows/desk.ts';

async function refuseOutsiders({ label }: Link, desk: Desk, table: KuduTable, intent: Intent): Promise<void> {
  const { scope, columns } = intent;
  const predicates = scopePredicates(table.columns, scope);
  if (!scope || predicates.length === 0) return;
  const named = columns.filter(({ name }) => predicates.some(({ column }) => column === name));
  const row = await desk.first(
    `SELECT ${fieldsOf(named)} FROM staged WHERE NOT ${conditionOf(predicates, columns, 'staged')}`,
  );
  if (!row) return;
  const message = `the source has a row with ${described(named, row)}, outside the scope ${scopeText(scope)} of ${label}`;
  throw new TidegateError('outside_scope', message, {
    hint: 'Nothing was published. Narrow the source, or widen the scope.',
  });
}

async function refuseRepeatedKeys({ label }: Link, desk: Desk, { key }: Intent): Promise<void> {
  const row = await desk.first(`SELECT ${fieldsOf(key)}, count(*) FROM staged GROUP BY ALL HAVING count(*) > 1`);
  if (!row) return;
  const message = `the load of ${label} has ${Number(row.at(-1))} rows with the same key: ${described(key, row)}`;
  throw new TidegateError('bad_data', message, {
    hint: "Nothing was published. Choose a key that tells the rows apart, or keep one row for each key in the source's query or a transform.",
  });
}

async function refuseUnfitKeys({ label }: Link, desk: Desk, table: KuduTable, { key }: Intent): Promise<void> {
  if (table.partitioning.range.length === 0 && !key.some(({ type }) => isBytes(type))) return;
  const encode = keyEncoder(table.columns.filter(({ isKey }) => isKey).map((column, place) => ({ column, place })));
  const refuse = (row: Row, problem: string, remedy: string): never => {
    const message = `${label} cannot hold the row with ${described(key, row)}: ${problem}`;
    throw new TidegateError('value_does_not_fit', message, { hint: `Nothing was published. ${remedy}` });
  };
  await desk.each(`SELECT ${fieldsOf(key)} FROM staged`, async (keys) => {
    const long = keys.find((row) => encode(row).length > MAX_KEY_BYTES);
    if (long) refuse(long, `its key is longer than ${MAX_KEY_BYTES} bytes`, 'Use a shorter key, such as its hash.');
    const homeless = keys[(await table.locate(keys)).indexOf(undefined)];
    if (homeless)
      refuse(homeless, 'it lies in no range partition', 'Add the range to the table, or filter such rows out.');
  });
}

export async function refuseBadRows(link: Link, desk: Desk, table: KuduTable, intent: Intent): Promise<void> {
  await refuseOutsiders(link, desk, table, intent);
  await refuseRepeatedKeys(link, desk, intent);
  await refuseUnfitKeys(link, desk, table, intent);
}

/** `old` are the live rows that have staged keys, and perhaps others. */
export async function refuseConflicts({ label }: Link, desk: Desk, table: KuduTable, intent: Intent): Promise<void> {
  const { key, columns, mode, ignoresExisting } = intent;
  const both = `SELECT ${fieldsOf(key)} FROM staged JOIN old USING (${fieldsOf(key)})`;
  if (mode === 'append') {
    const row = ignoresExisting ? undefined : await desk.first(both);
    if (!row) return;
    throw new TidegateError('bad_data', `${label} already has a row with ${described(key, row)}`, {
      hint: 'Nothing was published. Use mode: upsert to replace such rows, or ignore_existing: true to keep them.',
    });
  }
  for (const column of columns.filter(({ name }) =>
    table.columns.some((own) => own.name === name && own.isImmutable),
  )) {
    const row = await desk.first(`${both} WHERE NOT (${sameValues([column], 'staged', 'old')})`);
    if (!row) continue;
    const message = `${column.name} of ${label} is immutable, and the load changes it in the row with ${described(key, row)}`;
    throw new TidegateError('bad_data', message, {
      hint: 'Nothing was published. Mend the value in the source, or let the column change.',
    });
  }
}

export function keyOutsideScope({ label }: Link, row: string): [message: string, details: { hint: string }] {
  return [
    `the row of ${label} with ${row} lies outside the scope, and the source has a row with the same key`,
    {
      hint: "Nothing was published. Widen the scope, delete that row, or give the table a key with the scope's columns.",
    },
  ];
}
