import type { TableRef } from '@tidegate/job';

/** Kudu has no databases. This one, which Impala could not name, stands for the tables that are not Impala's. */
export const NO_DATABASE = '(kudu)';

/** No two names give the same pair, so a grant on one table never opens another. */
export function tableRefOf(name: string): TableRef {
  const [, database, table] = /^impala::(\w+)\.(.+)$/s.exec(name) ?? [];
  return database && table ? { database, table } : { database: NO_DATABASE, table: name };
}

export const tableNameOf = ({ database, table }: TableRef): string =>
  database === NO_DATABASE ? table : `impala::${database}.${table}`;
