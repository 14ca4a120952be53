// Reads the target into a desk, and writes a desk's rows to the target.
import { allFinished, PublicationRefused, type RunContext } from '@tidegate/engine/contract';
import pLimit from 'p-limit';
import type { KuduTable } from '../../client/table.ts';
import type { Operation, Predicate, Row, RowError, Value } from '../../client/types.ts';
import { namesOf, type Stored } from '../plan/columns.ts';
import { described, fieldsOf } from './cells.ts';
import type { Desk } from './desk.ts';

const [KEYS_PER_SCAN, SCANS_AT_ONCE] = [5000, 8];
/** Asking for one key takes about as long as a scan needs to pass so many rows. */
const ROWS_PER_LOOKUP = 5000;
/** Stands in for the table's size while the master does not know it. */
const ASSUMED_ROWS = 10_000_000;

const idOf = (cell: Row[number]): string =>
  cell instanceof Uint8Array ? Buffer.from(cell.buffer, cell.byteOffset, cell.length).toString('base64') : String(cell);

const piecesOf = <T>(items: readonly T[], size: number): T[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));

export async function countRows(table: KuduTable, predicates: readonly Predicate[]): Promise<number> {
  const snapshot = await table.snapshot();
  let rows = 0;
  for (const { id } of await table.tablets()) rows += await table.count(id, { predicates, snapshot });
  return rows;
}

export async function holdsRows(table: KuduTable, predicates: readonly Predicate[] = []): Promise<boolean> {
  const options = { columns: table.key, predicates, snapshot: await table.snapshot(), limit: 1 };
  for (const { id } of await table.tablets())
    for await (const page of table.scan(id, options)) if (page.rowCount > 0) return true;
  return false;
}

/** Every list of columns here begins with the key. */
export class LiveRows {
  readonly table: KuduTable;
  readonly #desk: Desk;
  readonly #context: RunContext;
  readonly #key: Stored[];

  constructor(table: KuduTable, desk: Desk, context: RunContext) {
    [this.table, this.#desk, this.#context] = [table, desk, context];
    this.#key = table.columns.filter(({ isKey }) => isKey);
  }

  /** Makes the table `name` of the rows that meet the predicates. */
  async scan(name: string, columns: readonly Stored[], predicates: readonly Predicate[]): Promise<void> {
    const options = { columns: namesOf(columns), predicates, snapshot: await this.table.snapshot() };
    await this.#desk.fill(name, columns, async (add) => {
      for (const { id } of await this.table.tablets())
        for await (const page of this.table.scan(id, options)) add(page.rows('bytes'));
    });
  }

  /**
   * Makes the table `name` of the rows that have the keys of `from`, which holds each once. Kudu answers a list of keys
   * by passing all rows between the first and the last, so keys that are few for the table are asked for one by one.
   */
  async lookUp(name: string, columns: readonly Stored[], from: string): Promise<void> {
    const [desk, table, list] = [this.#desk, this.table, fieldsOf(this.#key)];
    const areFew = (await desk.count(from)) * ROWS_PER_LOOKUP < ((await table.statistics()).rows ?? ASSUMED_ROWS);
    const [snapshot, limit] = [await table.snapshot(), pLimit(SCANS_AT_ONCE)];
    const keyOf = (row: Row): string => this.#key.map((_, at) => idOf(row[at] ?? null)).join();
    await desk.fill(name, columns, (add) =>
      desk.each(`SELECT ${list} FROM ${from} ORDER BY ${list}`, async (keys) => {
        const scans = [...(await this.#byTablet(keys))].flatMap(([tablet, own]) =>
          piecesOf(own, areFew ? 1 : KEYS_PER_SCAN).map((some) => async () => {
            // With several columns, the lists also match their other combinations.
            const wanted = new Set(some.map(keyOf));
            const options = { columns: namesOf(columns), predicates: this.#listsOf(some), snapshot };
            for await (const page of table.scan(tablet, options))
              add(page.rows('bytes').filter((row) => wanted.has(keyOf(row))));
          }),
        );
        let hasFailed = false;
        const attempt = (scan: () => Promise<void>): Promise<void> | undefined =>
          hasFailed
            ? undefined
            : scan().catch((error: unknown) => {
                hasFailed = true;
                throw error;
              });
        await allFinished(scans.map((scan) => limit(attempt, scan)));
      }),
    );
  }

  /** Throws at a row that Kudu refuses, unless it does so for the reason `passes`. Returns how many it passed. */
  async write(
    operation: Operation,
    columns: readonly Stored[],
    select: string,
    passes?: RowError['kind'],
  ): Promise<number> {
    let passed = 0;
    await this.#desk.each(select, async (rows) => {
      this.#context.fence?.();
      const errors = await this.table.write(operation, namesOf(columns), rows);
      const refused = errors.find(({ kind }) => kind !== passes);
      passed += errors.length;
      if (!refused) return;
      const message = `${this.table.name} refused the row with ${described(this.#key, rows[refused.row] ?? [])}: ${refused.message}`;
      throw new PublicationRefused('bad_data', message, {
        hint: 'The old rows were restored. Mend the row or the table, and run the job again.',
      });
    });
    return passed;
  }

  /** A key that lies in no partition has no row. */
  async #byTablet(keys: readonly Row[]): Promise<Map<string, Row[]>> {
    const groups = new Map<string, Row[]>();
    for (const [at, tablet] of (await this.table.locate(keys)).entries()) {
      if (tablet === undefined) continue;
      const own = groups.get(tablet) ?? [];
      if (own.push(keys[at] ?? []) === 1) groups.set(tablet, own);
    }
    return groups;
  }

  #listsOf(keys: readonly Row[]): Predicate[] {
    return this.#key.map(({ name }, at) => {
      const distinct = new Map(keys.map((key) => [idOf(key[at] ?? null), key[at] as Value]));
      return { column: name, oneOf: [...distinct.values()] };
    });
  }
}
