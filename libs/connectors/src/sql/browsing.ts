// What the catalogs of all SQL dialects share.
import type { RowSample, RunContext, TableRef } from '@tidegate/engine/contract';
import { checkedLimit, MAX_VALUE_LENGTH, sampleOf } from '../shared/browsing.ts';
import type { SqlConnection } from './connection.ts';
import type { CatalogQueries, Dialect } from './dialect.ts';
import { tableSql } from './names.ts';
import { fetched } from './relation.ts';
import { Sessions } from './sessions.ts';

/** Someone is looking, so a full server is reported at once. */
export const browsingSessions = <Connection extends SqlConnection, Driver>(
  dialect: Dialect<Connection, Driver>,
  connection: Connection,
  context: RunContext,
): Sessions<Connection, Driver> =>
  new Sessions(dialect, { ...connection, session_wait: Math.min(connection.session_wait, 10) }, context);

export function sampleTable(
  sessions: Pick<Sessions, 'use'>,
  dialect: Dialect & { catalog?: CatalogQueries },
  ref: TableRef,
  limit: number,
): Promise<RowSample> {
  const [count, from] = [checkedLimit(limit), `${tableSql(dialect, ref)} t`];
  return sessions.use(async (session) => {
    const columns = await session.describe(from, {});
    const values = columns.map((column) =>
      column.type.kind === 'unsupported'
        ? dialect.text(`(${column.native})`)
        : (dialect.catalog?.shown?.(column, MAX_VALUE_LENGTH + 1) ?? fetched(column)),
    );
    const rows = await session.rows(
      dialect.limit(`SELECT ${values.map((value, at) => `${value} AS c${at}`).join(', ')} FROM ${from}`, count),
    );
    return sampleOf(
      columns.map(({ name }) => name),
      rows,
    );
  });
}
