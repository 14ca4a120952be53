import type { Publication } from '@tidegate/engine/contract';
import type { KuduClient } from '../../client/client.ts';
import type { KuduTable } from '../../client/table.ts';
import type { Link } from '../link.ts';
import { isWholeTable, scopePredicates, scopeText } from '../plan/scope.ts';
import { conditionOf, described } from '../rows/cells.ts';
import { Desk } from '../rows/desk.ts';
import { countRows, holdsRows, LiveRows } from '../rows/live-rows.ts';
import { Shelf } from '../rows/shelf.ts';
import { canLeaveScope, type Decision } from './decide.ts';
import { changeOf } from './target.ts';

async function whyOvertaken(table: KuduTable, { scope: own }: Decision, later: Decision): Promise<string | undefined> {
  const { runId, scope, mode, rows } = later;
  if (mode === 'upsert') return rows === 0 ? undefined : `run ${runId} has merged rows into the table since`;
  if (!scope || !own) return undefined;
  const isSame = isWholeTable(scope) || isWholeTable(own) || scopeText(scope) === scopeText(own);
  const inBoth = [own, scope].flatMap((one) => scopePredicates(table.columns, one));
  return isSame || (await holdsRows(table, inBoth))
    ? `run ${runId} has replaced some of the same rows since`
    : undefined;
}

/** Reads only: whether the kept copy of an overwrite can be put back. */
export async function examine(
  link: Link,
  client: KuduClient,
  decision: Decision,
  later: readonly Decision[],
): ReturnType<Publication['examine']> {
  const { runId, key, old, scope, expiry } = decision;
  const table = await client.findTable(link.label);
  if (table?.id !== decision.tableId) return { obstacle: 'the table has been dropped since' };
  const change = changeOf(table, key, old.columns);
  if (change !== undefined) return { obstacle: `the table ${change}` };
  for (const other of later) {
    const obstacle = await whyOvertaken(table, decision, other);
    if (obstacle !== undefined) return { obstacle };
  }
  const predicates = scopePredicates(table.columns, scope);
  const rows = await countRows(table, predicates);
  if (rows !== decision.rows)
    return {
      obstacle: `its scope holds ${rows} rows where it left ${decision.rows}, so others have written there since`,
    };
  if (old.rows === 0) return { keptRows: 0 };

  const kept = link.workTable(runId, expiry ?? 0);
  if (!(await client.findTable(kept))) return { obstacle: 'the copy of the rows that it replaced is gone' };
  const paths = await (await Shelf.open(client, kept)).fetch(old.files, link.context.workFolder);
  return Desk.use(link.context, async (desk) => {
    await desk.view('old', old.columns, paths);
    if (canLeaveScope(decision, predicates)) {
      await new LiveRows(table, desk, link.context).lookUp('live', old.columns, 'old');
      const moved = await desk.first(`FROM live WHERE NOT ${conditionOf(predicates, old.columns, 'live')}`);
      if (moved) return { obstacle: `the key ${described(key, moved)} now belongs to a row outside its scope` };
    }
    return { keptRows: await desk.count('old') };
  });
}
