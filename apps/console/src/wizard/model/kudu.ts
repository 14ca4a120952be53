// Kudu has no databases. Impala names its tables impala::database.table, and the catalog lists all others under one name.
const NO_DATABASE = '(kudu)';

export const isKudu = (end: { type?: string | undefined } | undefined): boolean => end?.type === 'kudu';

export const kuduName = (database: string, table: string): string =>
  database === '' || database === NO_DATABASE ? table : `impala::${database}.${table}`;

/** Also of a template, whose database may hold `${database}`. */
export function kuduParts(name: string): { database: string; table: string } {
  const [, database, table] = /^impala::([\w${}]+)\.(.*)$/s.exec(name) ?? [];
  return database === undefined ? { database: NO_DATABASE, table: name } : { database, table: table ?? '' };
}
