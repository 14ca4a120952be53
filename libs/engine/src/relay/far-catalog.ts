import type { Catalog, Relay, RunContext, TableRef } from '../contract/index.ts';
import { askPool } from './ask.ts';
import type { Answers, ArgumentsOf, ResultOf } from './messages.ts';

export const CATALOG_ANSWERS = {
  check: (catalog) => catalog.check(),
  databases: (catalog) => catalog.databases(),
  tables: (catalog, database: string) => catalog.tables(database),
  describe: (catalog, table: TableRef) => catalog.describe(table),
  partitions: (catalog, table: TableRef, limit: number) => catalog.partitions(table, limit),
  sample: (catalog, table: TableRef, limit: number) => catalog.sample(table, limit),
  async kinds(catalog, database: string) {
    const kinds = await catalog.kinds?.(database);
    return kinds && [...kinds];
  },
} satisfies Answers<Catalog>;

type Known = typeof CATALOG_ANSWERS;

/** Stands in for the catalog of a datasource in another pool. */
export function farCatalog(relay: Relay, context: RunContext): Catalog {
  const far =
    <Method extends keyof Known>(method: Method) =>
    (...args: ArgumentsOf<Known[Method]>): Promise<ResultOf<Known[Method]>> =>
      askPool(relay, { method, args }, context, context.signal);
  return {
    check: far('check'),
    databases: far('databases'),
    tables: far('tables'),
    describe: far('describe'),
    partitions: far('partitions'),
    sample: far('sample'),
    kinds: (database) => far('kinds')(database).then((kinds) => kinds && new Map(kinds)),
    close: () => Promise.resolve(),
  };
}
