import type { TableRef } from '@tidegate/job';
import * as z from 'zod';

/** Kudu has no databases. This one, which Impala could not name, stands for the tables that are not Impala's. */
export const NO_DATABASE = '(kudu)';

/** The sink's, which hold other jobs' rows: staged, or replaced and kept. */
export const isWorkTable = (name: string): boolean => /(^|\.)_tidegate_/.test(name);

export const tableNameSchema = z
  .string()
  .min(1)
  .refine((name) => !isWorkTable(name), 'names that begin with _tidegate_ are reserved');

/** No two names give the same pair, so a grant on one table never opens another. */
export function tableRefOf(name: string): TableRef {
  const [, database, table] = /^impala::(\w+)\.(.+)$/s.exec(name) ?? [];
  return database && table ? { database, table } : { database: NO_DATABASE, table: name };
}

export const tableNameOf = ({ database, table }: TableRef): string =>
  database === NO_DATABASE ? table : `impala::${database}.${table}`;
