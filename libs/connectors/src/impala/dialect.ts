import { quoteName, quoteTable, quoteText } from '../hive/sql-text.ts';
import type { Dialect } from '../sql/dialect.ts';
import { tableNameOf } from './config.ts';
import type { ImpalaConnection } from './connection.ts';
import { explain } from './errors.ts';
import { ImpalaSession } from './session.ts';

/** `live` is the source's option. */
export const impalaDialect = (live?: boolean): Dialect<ImpalaConnection, ImpalaSession> => ({
  name: 'impala',
  product: 'Impala',
  address: ({ host, port, database }) => `impala://${host}:${port}/${database}`,
  connect: (connection, context) => ImpalaSession.open(connection, context),
  isFull: (error) => error instanceof Error && /Number of sessions for user/i.test(error.message),
  explain,
  quote: quoteName,
  tableName: tableNameOf,
  text: quoteText,
  time: (value, order) => `CAST('${value}' AS ${order === 'date' ? 'date' : 'timestamp'})`,
  limit: (select, rows) => `${select} LIMIT ${rows}`,
  clock: 'SELECT CAST(utc_timestamp() AS string), CAST(now() AS string)',
  async inspect({ driver }, table) {
    const { key, isKudu = false } = table ? await driver.describeTable(quoteTable(table)) : {};
    // A window gathers all rows on one node, so rows that stand still are counted by a second statement.
    return { key, countBy: (live ?? isKudu) ? 'window' : undefined };
  },
});
