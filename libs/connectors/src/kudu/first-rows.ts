import type { KuduTable } from './client/table.ts';
import type { Cell, Predicate } from './client/types.ts';

/** Up to `limit` rows, from as few tablets as it takes. */
export async function firstRows(
  table: KuduTable,
  columns: readonly string[],
  limit: number,
  predicates: readonly Predicate[] = [],
): Promise<Cell[][]> {
  const [tablets, snapshot] = [await table.tablets(), await table.snapshot()];
  const rows: Cell[][] = [];
  for (const { id } of tablets) {
    for await (const page of table.scan(id, { columns, predicates, snapshot, limit: limit - rows.length }))
      rows.push(...page.rows());
  }
  return rows;
}
